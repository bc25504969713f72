"""Each scenario catches a client with just its fault, and finds nothing in a sound one."""

import json

import pytest

from mcp_trace.capture.serve.scenarios import SCENARIOS
from tests.serve.probing import NEW, OLD, broken, client, invoke, probe

FAULTS = [
    ("tools_call", OLD, "http", "omits-the-version", "LIFE-018"),
    ("tools_call", OLD, "stdio", "signals-the-server", "LIFE-014"),
    ("tools_call", NEW, "stdio", "signals-the-server", "TRAN-125"),
    ("streamed-answers", OLD, "http", "reads-only-json", "TRAN-030"),
    ("unknown-version", OLD, "http", "takes-any-version", "LIFE-013"),
    ("unknown-version", OLD, "stdio", "takes-any-version", "LIFE-013"),
    ("refused-version", NEW, "http", "falls-back", "TRAN-107"),
    ("ended-session", OLD, "http", "gives-up-a-session", "TRAN-016"),
    ("sse-retry", OLD, "http", "resumes-at-once", "TRAN-033"),
    ("sse-retry", OLD, "http", "never-resumes", "TRAN-138"),
    ("ping", OLD, "http", "ignores-pings", "PING-001"),
    ("slow-answers", OLD, "stdio", "cancels-initialize", "CANC-019"),
    ("slow-call", NEW, "stdio", "cancels-without-an-id", "CANC-005"),
    ("pagination", OLD, "http", "trims-cursors", "PAGE-002"),
    ("pagination", NEW, "http", "trims-cursors", "PAGE-010"),
    ("expired-cursor", NEW, "http", "keeps-a-dead-cursor", "CACH-014"),
    ("unknown-result-type", NEW, "http", "follows-any-state", "BASE-050"),
    ("missing-result-type", NEW, "http", "follows-any-state", "BASE-051"),
    ("json-schema-ref-no-deref", NEW, "http", "fetches-schemas", "BASE-074"),
    ("declared-capabilities", OLD, "http", "samples-unbalanced", "SAMP-012"),
    ("declared-capabilities", NEW, "http", "root-is-a-path", "ROOT-014"),
    ("undeclared-capabilities", OLD, "http", "serves-anything", "ROOT-001 SAMP-005 ELIC-004"),
    ("undeclared-capabilities", NEW, "stdio", "serves-anything", "ROOT-013 SAMP-027 ELIC-057"),
    ("elicitation-sep1034-client-defaults", OLD, "http", "misfit", "ELIC-049"),
    ("elicitation-sep1034-client-defaults", OLD, "http", "accepts-any-mode", "ELIC-021"),
    ("sep-2322-client-request-state", NEW, "http", "trims-the-state", "MRTR-003"),
    ("http-standard-headers", NEW, "http", "omits-the-name", "TRAN-141"),
    ("http-custom-headers", NEW, "http", "sends-a-lookalike", "TRAN-092"),
    ("http-invalid-tool-headers", NEW, "http", "keeps-invalid-tools", "TOOL-035"),
    ("changed-tool-headers", NEW, "http", "keeps-stale-tools", "TRAN-094"),
]
WAITING = {"ping", "slow-call", "slow-answers"}
WITHOUT_AUTHORIZATION = [name for name in SCENARIOS if not name.startswith("auth/")]


@pytest.mark.parametrize(
    ("scenario", "revision", "transport", "fault", "clauses"),
    [pytest.param(*row, marks=[pytest.mark.slow] * (row[0] in WAITING)) for row in FAULTS],
)
def test_a_client_with_one_fault_is_caught(scenario, revision, transport, fault, clauses):
    choice = ["--scenario", scenario, "--revision", revision, "--transport", transport]
    report = probe(client(fault), *choice, "--fail-on", "warning")
    assert (report["verdict"], broken(report)) == ("fail", set(clauses.split()))


def test_every_scenario_has_a_faulty_client():
    assert {row[0] for row in FAULTS} == set(WITHOUT_AUTHORIZATION)


@pytest.mark.slow
@pytest.mark.parametrize(
    "flags",
    [
        ["--transport", "http"],
        ["--transport", "stdio"],
        ["--revision", "2025-03-26"],
        ["--transport", "stdio", "--revision", "2024-11-05"],
    ],
    ids=" ".join,
)
def test_a_sound_client_passes_and_the_traces_blame_nobody(flags, tmp_path):
    report = probe(client(), *flags, "-o", tmp_path)
    assert (report["verdict"], report["findings"]) == ("pass", [])
    assert all("did not try to sign in" in gap["cause"] for gap in report["gaps"])
    assert not any("not provoked" in note for trace in report["traces"] for note in trace["notes"])
    both = json.loads(invoke("validate", "--no-config", "--format", "json", tmp_path).stdout)
    assert (both["verdict"], both["findings"]) == ("pass", [])
