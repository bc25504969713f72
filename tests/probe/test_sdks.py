"""The probe against servers on the real SDKs."""

import sys
from pathlib import Path

import pytest

from mcp_trace.capture.child import Child
from tests.probe.everything import HARMLESS_CALLS
from tests.probe.probing import NEWEST, probe, spawn
from tests.probe.scripted import MODERN, REVISIONS
from tests.servers.launch import SDKS, server_command, serving

pytestmark = pytest.mark.slow

SERVERS = [(sdk, transport) for sdk in SDKS for transport in ("stdio", "http")]


@pytest.fixture(scope="module", params=[*SERVERS, ("python-json", "http")], ids="-".join)
def probed(request, tmp_path_factory, server_url):
    (name, transport), folder = request.param, tmp_path_factory.mktemp("probe")
    if transport == "stdio":
        return probe(folder, "--", *server_command(name))
    return probe(folder, "--url", server_url(name))


def test_both_eras_are_covered_with_no_hang(probed):
    assert probed.report["verdict"] != "incomplete"
    assert probed.revisions == sorted([*REVISIONS, MODERN])
    assert probed.timeouts == []


def test_no_error_is_charged_to_a_sound_server(probed):
    # The Python server logs without declaring the capability.
    assert {finding["clauses"][0] for finding in probed.errors} <= {"LOG-001"}


def test_a_sound_server_gets_no_notice_of_what_its_sdk_does(probed):
    clauses = {clause for finding in probed.report["findings"] for clause in finding["clauses"]}
    assert clauses.isdisjoint({"PAGE-003", "PAGE-011", "RES-008"})


def test_the_probes_own_traffic_is_faultless(probed):
    assert probed.own_faults() == []


def test_sampling_elicitation_and_roots_are_answered_in_mid_call(probed):
    for text in ("The model said: An example reply.", "Hello, example", "file:///"):
        assert text in probed.received()


def test_what_is_declared_is_used_and_nothing_is_written(probed):
    assert "write_note" not in probed.called()
    assert {"uri": "note://item/first"}.items() <= probed.sent("resources/read")[2].items()
    assert probed.sent("prompts/get")[0]["arguments"] == {"name": "first"}
    assert probed.sent("subscriptions/listen")


@pytest.mark.parametrize("revision", [MODERN, "2025-11-25"])
@pytest.mark.parametrize("sdk", SDKS)
def test_a_cancellation_reaches_the_tool(tmp_path, server_url, sdk, revision):
    url, label = server_url(sdk), f"cut short on {revision}"
    wait = f'--call=wait={{"seconds": 0.8, "label": "{label}"}}'
    probe(tmp_path, "--revision", revision, wait, "--url", url)
    asked = probe(tmp_path, "--force", "--revision", MODERN, "--call=cancelled", "--url", url)
    assert label in asked.received()


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_two_runs_observe_the_same_clauses(tmp_path, server_url, transport):
    name = "typescript"
    server = ["--url", server_url(name)] if transport == "http" else ["--", *server_command(name)]
    first, second = (probe(tmp_path, "--force", *server).report["clauses"] for _ in range(2))
    assert [row["outcome"] for row in first] == [row["outcome"] for row in second]


def test_two_probes_of_each_era_can_share_a_server(server_url):
    url = server_url("typescript")
    probes = [spawn("--revision", revision, "--url", url) for revision in [MODERN, NEWEST[1]] * 2]
    assert [process.wait() for process in probes] == [0] * 4


def test_tasks_run_in_both_directions(tmp_path):
    with serving("everything") as url:
        probed = probe(tmp_path, *NEWEST, *HARMLESS_CALLS, "--url", url)
    assert probed.timeouts == []
    assert probed.own_faults() == []
    for text in ("Research Report", '"status": "cancelled"', "Async sampling completed"):
        assert text in probed.received()


def test_mirrored_arguments_are_sent_right_and_wrong(tmp_path):
    with Child([sys.executable, str(Path(__file__).with_name("mirroring_server.py"))]) as child:
        url = child.process.stdout.readline().decode().strip()
        probed = probe(tmp_path, "--revision", MODERN, "--url", url)
    outcomes = {row["id"]: row["outcome"] for row in probed.report["clauses"]}
    wanted = ("TRAN-091", "TRAN-096", "TRAN-101", "TRAN-131", "TRAN-135", "TRAN-136")
    assert {id: outcomes[id] for id in wanted} == dict.fromkeys(wanted, "pass")
    assert probed.own_faults() == []
