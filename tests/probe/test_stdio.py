import json
from subprocess import DEVNULL

import pytest

from mcp_trace.protocol.revisions import STATELESS_REVISIONS
from tests.capture.support import run
from tests.probe.probing import NEWEST, invoke, probe, scripted, spawn
from tests.probe.scripted import MODERN, REVISIONS

pytestmark = pytest.mark.usefixtures("no_pause_for_notifications")

SHORT_TIMEOUT = ("--timeout", "1")


def test_a_sound_server_passes_quietly_on_every_revision(tmp_path):
    probed = probe(tmp_path, *scripted())
    assert (probed.exit_code, probed.report["findings"], probed.stderr) == (0, [], "")
    assert probed.revisions == sorted(REVISIONS)
    assert probed.own_faults() == []
    assert len(probed.sent("server/discover")) == 1


def test_a_server_of_the_stateless_revision_alone_is_judged_on_no_other(tmp_path):
    probed = probe(tmp_path, *scripted("modern"))
    assert (probed.exit_code, probed.report["findings"]) == (0, [])
    # A later stateless revision is tried first, and its refusal is judged under that one.
    assert probed.revisions == [date for date in STATELESS_REVISIONS if date >= MODERN]
    assert probed.own_faults() == []


def test_a_stateless_server_that_takes_any_version_fails(tmp_path):
    probed = probe(tmp_path, *scripted("modern", "any-version"))
    assert [finding["clauses"][0] for finding in probed.errors] == ["VERS-001"]


def test_a_stateless_server_that_demands_the_clients_name_fails(tmp_path):
    probed = probe(tmp_path, *scripted("modern", "needs-name"))
    assert [finding["clauses"][0] for finding in probed.errors] == ["DISC-001"]
    assert "clientInfo, which is optional" in probed.errors[0]["message"]
    assert probed.own_faults() == []


def test_a_server_with_one_revision_is_probed_once(tmp_path):
    probed = probe(tmp_path, *scripted("only=2025-03-26"))
    assert (probed.exit_code, probed.revisions) == (0, ["2025-03-26"])
    assert [call.get("arguments") for call in probed.sent("tools/call")].count({}) == 1
    assert probed.own_faults() == []


def test_a_revision_that_the_server_declines_is_an_error(tmp_path):
    probed = probe(tmp_path, *NEWEST, *scripted("only=2025-03-26"))
    assert probed.exit_code == 2
    assert "answered 2025-03-26 when asked for 2025-11-25" in probed.stderr


def test_a_server_that_echoes_any_version_is_still_judged(tmp_path):
    probed = probe(tmp_path, *NEWEST, *scripted("echo-version"))
    assert [p["protocolVersion"] for p in probed.sent("initialize", True)] == ["1900-01-01"]
    assert probed.report["verdict"] == "fail"
    assert [finding["clauses"][0] for finding in probed.errors] == ["LIFE-006"]


@pytest.mark.parametrize("quirk", ["ignore=server/discover", "die-at=server/discover"])
@pytest.mark.slow
def test_an_older_server_may_ignore_discovery_or_die_of_it(tmp_path, quirk):
    probed = probe(tmp_path, *SHORT_TIMEOUT, *scripted(quirk, "only=2025-11-25"))
    assert (probed.exit_code, probed.report["findings"], probed.timeouts) == (0, [], [])
    assert "look" in probed.called()
    assert probed.stderr == ""


def test_ignored_discovery_does_not_cost_the_timeout(tmp_path, monkeypatch):
    monkeypatch.setattr("mcp_trace.capture.probe.opening._PROMPT_SECONDS", 0.01)
    monkeypatch.setattr("mcp_trace.capture.probe.opening._LATE_ANSWER_SECONDS", 0.01)
    quirks = scripted("ignore=server/discover", "only=2025-11-25")
    probed = probe(tmp_path, "--timeout", "1000", "--max-time", "100", *quirks)
    assert (probed.exit_code, probed.revisions) == (0, ["2025-11-25"])
    assert (
        f"did not answer server/discover, so {STATELESS_REVISIONS[-1]} was not probed"
        in probed.notes
    )
    assert probed.own_faults() == []


@pytest.mark.parametrize("quirk", ["modern", "both", "only=2025-11-25", "die-at=server/discover"])
@pytest.mark.slow
def test_a_server_that_is_slow_to_start_is_judged_like_a_quick_one(tmp_path, monkeypatch, quirk):
    quick = probe(tmp_path, *scripted(quirk))
    monkeypatch.setattr("mcp_trace.capture.probe.opening._PROMPT_SECONDS", 0.01)
    slow = probe(tmp_path, "--force", *scripted(quirk, "start-in=0.1"))
    assert (slow.exit_code, slow.revisions, slow.notes) == (0, quick.revisions, quick.notes)
    assert slow.report["clauses"] == quick.report["clauses"]


def test_an_empty_result_for_any_method_does_not_make_a_server_stateless(tmp_path):
    probed = probe(tmp_path, *scripted("catch-all", "only=2025-11-25"))
    assert len(probed.sent("server/discover")) == 1
    assert probed.sent("tools/list")[0] == {}


def test_a_server_that_must_be_stateless_fails_by_refusing_discovery(tmp_path):
    probed = probe(tmp_path, "--revision", MODERN, *scripted())
    assert probed.exit_code == 1
    assert probed.sent("initialize") == []


@pytest.mark.slow
def test_a_batch_is_sent_only_when_its_revision_is_named(tmp_path):
    def batches(*arguments):
        events = probe(tmp_path, "--force", *arguments, *scripted()).events
        return [event for event in events if isinstance(event.get("payload"), list)]

    assert len(batches("--revision", "2025-03-26")) == 2
    assert batches() == []


@pytest.mark.parametrize(
    ("options", "called"),
    [
        ((), {"look", "environment"}),
        (("--skip", "environment"), {"look"}),
        (("--call", "erase"), {"erase"}),
        (("--call-all",), {"look", "erase", "environment"}),
        (("--call-all", "--call", "erase", "--skip", "erase"), {"look", "environment"}),
    ],
)
def test_only_the_chosen_tools_are_called(tmp_path, options, called):
    assert probe(tmp_path, *NEWEST, *options, *scripted()).called() == called


def test_given_arguments_are_sent_as_they_are(tmp_path):
    calls = ('--call=look={"word": "a=b"}', '--call=look={"word": "c"}')
    probed = probe(tmp_path, *NEWEST, *calls, *scripted())
    assert [p["arguments"] for p in probed.sent("tools/call")] == [{"word": "a=b"}, {"word": "c"}]


def test_the_tools_that_were_left_out_are_named(tmp_path):
    assert 'not marked read-only: "erase"' in probe(tmp_path, *NEWEST, *scripted()).notes


def test_a_tool_that_the_server_lacks_is_an_error(tmp_path):
    probed = probe(tmp_path, *NEWEST, "--call", "lock", *scripted())
    assert probed.exit_code == 2
    assert "--call lock: the server lists no such tool" in probed.stderr


def test_a_misspelt_skip_ends_the_probe_before_any_call(tmp_path):
    probed = probe(tmp_path, *NEWEST, "--skip", "enviroment", *scripted())
    assert (probed.exit_code, probed.called()) == (2, set())
    assert "is environment meant?" in probed.stderr


def test_the_server_gets_only_the_variables_that_are_named(tmp_path, monkeypatch):
    monkeypatch.setenv("PROBE_TEST_HIDDEN", "hidden")
    monkeypatch.setenv("PROBE_TEST_NAMED", "named")
    variables = ("--env", "PROBE_TEST_NAMED", "--env", "PROBE_TEST_SET=a=b")
    probed = probe(tmp_path, *NEWEST, *variables, *scripted())
    results = [event["payload"].get("result", {}) for event in probed.messages("server")]
    text = next(result["content"][0]["text"] for result in results if "content" in result)
    assert json.loads(text) == {"PROBE_TEST_NAMED": "named", "PROBE_TEST_SET": "a=b"}


def test_a_key_given_with_env_reaches_neither_the_trace_nor_the_terminal(tmp_path):
    key = "--env=PROBE_TEST_KEY=open-sesame"
    probed = probe(tmp_path, *NEWEST, key, *scripted("die-at=environment"))
    assert "REDACTED" in probed.received()
    assert "  | REDACTED" in probed.stderr
    assert "open-sesame" not in probed.trace.read_text() + probed.stderr


def test_the_password_in_a_url_given_with_env_stays_out_of_the_trace(tmp_path):
    address = "--env=PROBE_TEST_DATABASE=postgres://app:open%40sesame@db/notes"
    probed = probe(tmp_path, *NEWEST, address, *scripted())
    assert "postgres://app:REDACTED@db/notes" in probed.received()
    assert "sesame" not in probed.trace.read_text()


def test_a_server_that_dies_at_start_gives_a_finding_and_its_stderr(tmp_path):
    probed = probe(tmp_path, *scripted("crash"))
    assert (probed.exit_code, len(probed.errors)) == (1, 1)
    assert "  | ModuleNotFoundError: no module named 'weather'" in probed.stderr
    assert "pass others with --env NAME" in probed.notes


@pytest.mark.parametrize("flags", [(), ("--ignore", "RPC-501")])
def test_the_log_has_the_stderr_of_a_crash_once(flags):
    done = run("probe", "--no-config", *flags, *scripted("crash"))
    assert (done.stdout + done.stderr).count(b"no module named 'weather'") == 1


@pytest.mark.parametrize("method", ["initialize", "ping", "tools/list", "mcp-trace-probe/unknown"])
@pytest.mark.slow
def test_a_server_that_hangs_gives_one_finding(tmp_path, method):
    probed = probe(tmp_path, *NEWEST, *SHORT_TIMEOUT, *scripted(f"ignore={method}"))
    assert [event["event"] for event in probed.timeouts] == ["transport-abort"]
    assert f"did not answer {method}" in probed.notes
    assert (probed.exit_code, len(probed.errors)) == (1, 1)
    assert probed.own_faults() == []
    assert ("flush" in probed.notes) == (method == "initialize")


def test_the_probe_goes_on_in_a_new_process_after_a_crash(tmp_path):
    probed = probe(tmp_path, *NEWEST, *scripted("die-at=environment"))
    assert probed.exit_code == 1
    assert probed.sent("mcp-trace-probe/unknown", deliberate=True) == [{}]
    assert "At the tool environment on 2025-11-25, the server exited with status 1" in probed.stderr
    assert "\x1b" not in probed.stderr
    assert not any(line.lstrip().startswith("::") for line in probed.stderr.splitlines())


@pytest.mark.slow
def test_a_slow_tool_is_cancelled_and_not_held_against_the_server(tmp_path):
    probed = probe(tmp_path, *NEWEST, *SHORT_TIMEOUT, *scripted("ignore=environment"))
    assert (probed.exit_code, probed.timeouts) == (0, [])
    assert "environment was cancelled after --timeout" in probed.notes
    assert probed.own_faults() == []


@pytest.mark.slow
def test_a_tool_that_blocks_the_whole_server_is_a_hang(tmp_path):
    probed = probe(tmp_path, *NEWEST, *SHORT_TIMEOUT, *scripted("block-at=environment"))
    assert (probed.exit_code, len(probed.timeouts)) == (1, 1)


@pytest.mark.parametrize("quirk", ["junk", "text-ids"])
def test_faulty_output_is_a_finding_and_no_hang(tmp_path, quirk):
    probed = probe(tmp_path, *NEWEST, *scripted(quirk))
    assert (probed.exit_code, probed.timeouts) == (1, [])
    assert "look" in probed.called()


def test_a_template_is_filled_in_and_read(tmp_path):
    probed = probe(tmp_path, *NEWEST, *scripted("template=db://{a}{/b*}{?c,d}"))
    assert probed.sent("resources/read")[0]["uri"] == "db://1/1?c=1&d=1"


def test_a_malformed_template_is_noted_and_the_probe_goes_on(tmp_path):
    probed = probe(tmp_path, *NEWEST, *scripted("template=db://{a:x}"))
    assert probed.sent("resources/read") == []
    assert '"db://{a:x}" could not be filled in' in probed.notes
    assert "look" in probed.called()


def test_endless_paging_is_cut_off(tmp_path):
    probed = probe(tmp_path, *NEWEST, *scripted("endless"))
    assert "Only the first 50 pages of tools/list" in probed.notes


@pytest.mark.slow
def test_a_flood_ends_the_probe(tmp_path, monkeypatch):
    monkeypatch.setattr("mcp_trace.capture.probe.budget._MAX_BYTES", 2**20)
    probed = probe(tmp_path, *NEWEST, *scripted("flood"))
    assert "stopped early" in probed.notes
    assert probed.exit_code != 0
    assert probed.trace.stat().st_size < 2 * 2**20


def test_requests_are_bounded(tmp_path):
    probed = probe(tmp_path, "--max-requests", "6", *scripted())
    assert len(probed.messages("client")) == 6
    assert "--max-requests (6)" in probed.notes


@pytest.mark.slow
def test_running_out_of_time_is_not_the_servers_fault(tmp_path):
    probed = probe(tmp_path, *NEWEST, "--max-time", "2", *scripted("ignore=tools/list"))
    assert (probed.timeouts, probed.errors) == ([], [])
    assert "--max-time (2 s)" in probed.notes


@pytest.mark.slow
def test_reports_are_the_same_from_run_to_run_when_no_trace_is_kept(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first, second = (invoke("--format", "json", *NEWEST, *scripted("junk")) for _ in range(2))
    assert first.stdout == second.stdout
    assert json.loads(first.stdout)["traces"][0]["path"] == "probe.jsonl"
    assert list(tmp_path.iterdir()) == []


def test_the_options_of_validate_apply(tmp_path):
    sarif = tmp_path / "out.sarif"
    options = ("--fail-on", "never", "--sarif", str(sarif))
    assert probe(tmp_path, *NEWEST, *options, *scripted("junk")).exit_code == 0
    assert json.loads(sarif.read_text("utf-8"))["runs"][0]["results"]


def test_a_trace_is_not_overwritten_unasked(tmp_path):
    (trace := tmp_path / "kept.jsonl").write_text("earlier")
    done = invoke("-o", str(trace), *scripted())
    assert (done.exit_code, trace.read_text()) == (2, "earlier")


def test_a_command_that_cannot_start_leaves_no_trace(tmp_path):
    probed = probe(tmp_path, "--", str(tmp_path / "absent"))
    assert (probed.exit_code, probed.trace.exists()) == (2, False)
    assert "cannot run" in probed.stderr


def test_a_command_that_cannot_start_does_not_cost_the_old_trace(tmp_path):
    (tmp_path / "trace.jsonl").write_text("earlier")
    probed = probe(tmp_path, "--force", "--", str(tmp_path / "absent"))
    assert (probed.exit_code, probed.trace.read_text()) == (2, "earlier")


@pytest.mark.slow
def test_a_trace_cut_short_by_a_full_disk_does_not_pass(tmp_path):
    resource = pytest.importorskip("resource")

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

    assert spawn(*NEWEST, *scripted(), preexec_fn=limit_files, stderr=DEVNULL).wait() == 2
