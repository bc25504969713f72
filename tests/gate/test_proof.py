"""A run passes only if it shows that the server works."""

import json
from pathlib import Path

import pytest

import mcp_trace
from mcp_trace.trace.events import CUT_SHORT
from tests.action.runner import run_action
from tests.contract.support import listing, named, serving, tool
from tests.sample_runs import client_fault, run_cli, session
from tests.traces import INFO, LATEST_STATELESS, Trace, judge

HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": INFO}


def answered_with(status):
    return Trace(http=True).request("initialize", HELLO).http_response(status)


def failing(method="tools/list", code=-32603, params=None, trace=None, **members):
    return (trace or Trace().open()).request(method, params, **members).error(code)


def lacking(name, payload=None):
    trace = session("fine")
    notice = {"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}
    return trace.server(payload or notice, lacks=[name])


def noted(effect):
    trace = session("fine")
    trace.events[-1]["recorder_notes"] = [{"text": "The probe gave up.", "effect": effect}]
    return trace


def down_after_opening():
    trace = Trace(http=True).open()
    for name in ("a", "b"):
        trace.request("tools/call", {"name": name}).http_response(503)
    return trace


def losing_sessions(*ids):
    trace = Trace(http=True)
    for session_id in ids:
        trace.open(session_id=session_id).request("ping").http_response(404)
    return trace


def unknown_methods():
    trace = Trace(LATEST_STATELESS, http=True).open()
    return trace.request("a").error(-32601, status=404).request("b").error(-32601, status=404)


def first_page(**options):
    return listing(serving(**options), tool("a"), then="2")


def second_page_failing(trace=None, code=-32603):
    return failing(code=code, params={"cursor": "2"}, trace=trace or first_page())


UNPROVEN = {
    "next page of tools/list got error -32603": second_page_failing(),
    "next page of tools/list got error -32602": second_page_failing(
        first_page(revision=LATEST_STATELESS), -32602
    ),
    "next page of tools/list got HTTP 500": first_page(http=True)
    .request("tools/list", {"cursor": "2"})
    .http_response(500),
    "the same page and cursor again": listing(first_page(), tool("a"), cursor="2", then="2"),
    "ping got HTTP 404": losing_sessions("0c9e4b7a5d1f48e2a6b3", "f15e94a8d07c3b6a2e84"),
    "initialize got HTTP 503": answered_with(503),
    "initialize got HTTP 404": answered_with(404),
    "initialize got error -32603": failing("initialize", params=HELLO, trace=Trace()),
    "initialize got no answer": Trace().request("initialize", HELLO).close("client"),
    "no successful result;": Trace().request("initialize", HELLO),
    "tools/list got error -32603": failing(),
    "resources/templates/list got error": failing("resources/templates/list"),
    "prompts/list got error": failing("prompts/list", trace=Trace(LATEST_STATELESS).open()),
    "tools/list got HTTP 500": Trace(http=True).open().request("tools/list").http_response(500),
    "tools/list got no answer": Trace().open().request("tools/list").close("client"),
    "served nothing": down_after_opening(),
    "lost events": lacking("events"),
    "the recording lost": lacking("payload"),
    "the probe gave up": noted("partial"),
}
PROVEN = {
    "the client read one page": first_page(),
    "the client left midway": first_page().request("tools/list", {"cursor": "2"}).close("client"),
    "the next page came later": listing(second_page_failing(), tool("b"), cursor="2"),
    "the cursor went stale": second_page_failing(
        first_page().server_notify("notifications/tools/list_changed"), -32602
    ),
    "an empty cursor ends it": failing(
        params={"cursor": ""},
        trace=serving().call("tools/list", None, {"tools": [], "nextCursor": ""}),
    ),
    "one cursor serves all pages": listing(first_page(), tool("b"), cursor="2", then="2"),
    "one session expired": losing_sessions("0c9e4b7a5d1f48e2a6b3"),
    "unknown methods": unknown_methods(),
    "the list worked once": failing().call("tools/list", result={"tools": []}),
    "a deliberate fault": failing(deliberate=True),
    "a made-up cursor": failing(code=-32602, params={"cursor": "x"}),
    "no templates": failing("resources/templates/list", -32601),
    "an unknown tool": failing("tools/call", -32602, {"name": "x"}),
    "no token": Trace(http=True).open().request("tools/list").http_response(403),
    "the recording ended": Trace().open().request("tools/list"),
    "it began midway": Trace(LATEST_STATELESS).call("tools/list", result={"tools": []}),
    "it says so": lacking("start"),
    "no order": lacking("order"),
    "a message was cut short": lacking("payload", CUT_SHORT),
    "a plain note": noted("of a later release"),
}


@pytest.mark.parametrize("cause", UNPROVEN)
def test_a_run_that_proves_too_little_is_incomplete_unless_that_is_allowed(cause):
    for fail_on in ("error", "never"):
        report = judge(UNPROVEN[cause], fail_on=fail_on)
        assert (report.verdict, report.exit_code) == ("incomplete", 2)
        assert cause in report.reason
        assert "--allow-partial" in report.reason
    allowed = judge(UNPROVEN[cause], allow_partial=True)
    assert (allowed.verdict, allowed.exit_code) == ("pass", 0)
    assert cause.rstrip(";") in allowed.reason


@pytest.mark.parametrize("name", PROVEN)
def test_a_refusal_with_a_reason_or_a_short_recording_is_no_gap(name):
    report = judge(PROVEN[name], parties=("server",))
    assert (report.verdict, report.gaps) == ("pass", [])


def test_a_server_that_leaves_nothing_to_examine_is_named_as_the_cause():
    assert "HTTP 503" in judge(answered_with(503), parties=("server",)).reason
    assert judge(answered_with(503), parties=("server",), allow_partial=True).verdict == "pass"
    assert judge([], allow_partial=True).verdict == "incomplete"


def test_an_undeclared_list_need_not_work():
    trace = failing(code=-32601, trace=Trace().open(server={}))
    assert judge(trace, parties=("server",)).verdict == "pass"


def test_a_client_is_judged_without_a_working_server():
    assert judge(answered_with(503), parties=("client",)).verdict == "pass"
    assert judge(lacking("events"), parties=("client",)).verdict == "incomplete"


def test_a_run_that_fails_still_exits_1():
    report = judge(failing().server("Listening", raw=True))
    assert (report.verdict, report.exit_code) == ("fail", 1)
    assert "never worked" in report.reason


def test_the_users_own_limit_is_named_and_passes():
    report = judge(noted("limit"))
    assert report.verdict == "pass"
    assert "the probe gave up." in report.reason


def test_a_recorders_error_is_not_lifted():
    assert judge(noted("error"), allow_partial=True).errors == ["The probe gave up."]


@pytest.mark.parametrize("refusals", [answered_with(503), failing()])
def test_one_sound_trace_is_proof_enough_also_in_a_merge(project, refusals):
    refusals.write(project / "refusals.jsonl")
    assert mcp_trace.validate(["refusals.jsonl", "traces/sound.jsonl"]).verdict == "pass"
    mcp_trace.validate("refusals.jsonl", json="a.json", allow_partial=True)
    mcp_trace.validate("traces/sound.jsonl", json="b.json")
    assert mcp_trace.merge("a.json").verdict == "incomplete"
    assert mcp_trace.merge(["a.json", "b.json"]).verdict == "pass"


@pytest.mark.parametrize(
    ("broken", "other", "verdict"),
    [
        (failing, named("two", serving(tool("a"))), "incomplete"),
        (failing, named("one", serving(tool("a"))), "pass"),
        (failing, named("", serving(tool("a"))), "pass"),
        (second_page_failing, named("one", first_page()), "incomplete"),
        (second_page_failing, named("one", listing(first_page(), cursor="2")), "pass"),
    ],
)
def test_only_the_same_list_of_the_same_server_is_proof(project, broken, other, verdict):
    jobs = [report_on(named("one", broken()), "a"), report_on(other, "b")]
    report = mcp_trace.validate(["a.jsonl", "b.jsonl"])
    assert (report.verdict, mcp_trace.merge(jobs).reason) == (verdict, report.reason)
    assert ('server "one"' in report.reason) == (verdict == "incomplete" and broken is failing)


@pytest.mark.parametrize(("status", "is_named"), [(503, True), (404, True), (403, False)])
def test_a_server_that_was_down_in_one_job_is_named(project, status, is_named):
    jobs = [report_on(answered_with(status), "a"), report_on(session("fine"), "b")]
    merged = mcp_trace.merge(jobs, party="server")
    assert (merged.verdict, f"HTTP {status} at a.jsonl" in merged.reason) == ("pass", is_named)


def test_every_output_of_the_action_says_that_the_run_is_incomplete(project):
    answered_with(503).write(project / "down.jsonl")
    step = run_action(project, traces="down.jsonl")
    assert (step.exit_code, step.outputs["verdict"]) == (2, "incomplete")
    files = (Path(name).read_text() for name in ("mcp-trace.sarif", "mcp-trace.junit.xml"))
    assert all("HTTP 503" in text for text in (step.summary, step.commands[0], *files))
    assert run_action(project, traces="down.jsonl", allow_partial="true").exit_code == 0


def test_a_partial_run_writes_no_baseline(project):
    failing().server("Listening", raw=True).write(project / "t.jsonl")
    assert run_cli("validate", "t.jsonl", "--write-baseline", "b.json").exit_code == 2
    assert not Path("b.json").exists()
    done = run_cli("validate", "t.jsonl", "--write-baseline", "b.json", "--allow-partial")
    assert done.exit_code == 0


def report_on(trace, name, *, of_1_0=False, **options):
    mcp_trace.validate(trace.write(Path(f"{name}.jsonl")), json=f"{name}.json", **options)
    if of_1_0:
        report = json.loads(Path(f"{name}.json").read_text())
        del report["gaps"]
        for entry in report["traces"]:
            del entry["service"], entry["gaps"], entry["parties"]
        Path(f"{name}.json").write_text(json.dumps(report))
    return f"{name}.json"


@pytest.mark.usefixtures("project")
@pytest.mark.parametrize("of_1_0", [False, True])
class TestMerge:
    @pytest.mark.parametrize(
        ("trace", "options"),
        [(Trace(), {}), (session(junk="Listening"), {"party": "client"}), (lacking("events"), {})],
    )
    def test_a_sound_job_hides_no_other(self, of_1_0, trace, options):
        jobs = [report_on(session("fine"), "a"), report_on(trace, "b", of_1_0=of_1_0, **options)]
        merged = mcp_trace.merge(jobs, json="merged.json")
        assert merged.verdict == "incomplete"
        assert "b.json" in merged.reason
        assert mcp_trace.merge("merged.json").reason == merged.reason
        assert mcp_trace.merge(jobs, allow_partial=True).verdict == "pass"

    def test_a_job_that_left_out_the_client_is_named(self, of_1_0):
        job = report_on(client_fault(), "a", of_1_0=of_1_0, party="server")
        assert mcp_trace.merge(job, party="server").gaps == []
        merged = mcp_trace.merge(job)
        assert merged.verdict == "pass"
        assert "the client was not judged in a.jsonl" in merged.reason

    def test_a_job_on_the_client_serves_a_merge_on_the_client(self, of_1_0):
        job = report_on(session("fine"), "a", of_1_0=of_1_0, party="client")
        assert mcp_trace.merge(job, party="client").verdict == "pass"

    def test_a_server_that_was_down_is_still_seen(self, of_1_0):
        assert mcp_trace.merge(report_on(answered_with(503), "a", of_1_0=of_1_0)).exit_code == 2
