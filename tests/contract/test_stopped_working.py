"""What worked under the contract and fails now is a breaking change, however it fails."""

import pytest

import mcp_trace
from tests.clauses.cases_wire import TASK
from tests.contract.support import FAILED, calling, classes, compared, listing, saved, serving, tool
from tests.traces import LATEST_STATELESS, Trace

SEARCH = {"name": "search", "arguments": {}}
URI = "notes://all"
GREET = {"name": "greet", "arguments": [{"name": "who", "required": True}]}


def with_500(session):
    return session.request("tools/call", SEARCH).http_response(500, "text/html")


def as_task(session):
    return session.call("tools/call", SEARCH | {"task": {}}, {"task": TASK})


def with_failed_task(session):
    failed = TASK | {"status": "failed", "statusMessage": "It broke."}
    return as_task(session).call("tasks/get", {"taskId": TASK["taskId"]}, failed)


def with_failed_task_result(session):
    return as_task(session).call("tasks/result", {"taskId": TASK["taskId"]}, FAILED)


@pytest.mark.parametrize(
    ("fail", "said"),
    [(with_500, "HTTP 500"), (with_failed_task, "It broke"), (with_failed_task_result, "It broke")],
)
def test_a_tool_fails_in_other_ways_than_with_an_error(folder, fail, said):
    before = calling(serving(tool("search"), http=True), "search")
    report = compared(folder, before, fail(serving(tool("search"), http=True)))
    assert classes(report) == {"tool search": "breaking"}
    assert said in report.changes[0]["message"]


def test_the_failure_of_a_variant_proves_nothing(folder):
    after = serving(tool("search")).request("tools/call", SEARCH, variant=True).result(FAILED)
    assert compared(folder, calling(serving(tool("search")), "search"), after).changes == []


def offering(revision="2025-11-25"):
    session = Trace(revision).open(server={"prompts": {}, "resources": {}})
    session.call("resources/list", None, {"resources": [{"uri": URI, "name": "all"}]})
    return session.call("prompts/list", None, {"prompts": [GREET]})


def reading(session, uri=URI):
    return session.request("resources/read", {"uri": uri})


def greeting(session, **arguments):
    return session.request("prompts/get", {"name": "greet", "arguments": arguments})


def working(revision="2025-11-25"):
    session = greeting(offering(revision), who="Ada").result({"messages": []})
    for uri in (URI, "notes://1"):
        reading(session, uri).result({"contents": [{"uri": uri, "text": "A note."}]})
    return session


@pytest.mark.parametrize("revision", ["2025-11-25", LATEST_STATELESS])
def test_a_listed_resource_and_prompt_that_now_fail(folder, revision):
    after = greeting(reading(offering(revision)).error(-32603), who="Ada").error(-32603)
    report = compared(folder, working(revision), after)
    assert classes(report) == {f"resource {URI}": "breaking", "prompt greet": "breaking"}
    assert report.verdict == "fail"


def test_an_invalid_request_and_an_unlisted_resource_prove_nothing(folder):
    after = greeting(reading(offering(), "notes://1").error(-32002)).error(-32602)
    report = compared(folder, working(), after)
    assert (report.changes, report.verdict) == ([], "pass")
    assert f"`prompt greet` and `resource {URI}`" in report.contract.not_compared[0]


def test_one_success_outweighs_a_failure(folder):
    assert compared(folder, working(), [reading(offering()).error(-32603), working()]).changes == []


@pytest.mark.parametrize(("allow_partial", "exit_code"), [(False, 1), (True, 2)])
def test_a_server_that_dies_at_the_start_fails_on_that(folder, allow_partial, exit_code):
    dead = Trace().open()
    del dead.events[1:]
    dead.close(event="transport-abort", exit={"code": 1})
    assert compared(folder, working(), dead, allow_partial=allow_partial).exit_code == exit_code


def test_the_base_among_the_traces_hides_no_removal(folder):
    traces = saved(folder / "traces", [serving(tool("a"), tool("b")), serving(tool("a"))])
    report = mcp_trace.validate(traces, contract="traces/0.jsonl")
    assert classes(report) == {"tool b": "breaking"}
    assert [trace.path for trace in report.traces] == ["traces/1.jsonl"]


def before_the_handshake():
    early = Trace(http=True).request("tools/call", SEARCH).error(-32600, "Not initialized")
    return listing(early.open(server={"tools": {"listChanged": True}}), tool("search"))


def refused_with(status):
    session = serving(tool("search"), http=True).request("tools/call", SEARCH)
    return session.error(-32000, status=status)


@pytest.mark.parametrize("after", [before_the_handshake(), refused_with(404), refused_with(406)])
def test_a_refusal_that_is_not_the_tools_proves_nothing(folder, after):
    assert compared(folder, calling(serving(tool("search")), "search"), after).changes == []


@pytest.mark.parametrize(
    ("seconds", "reason", "changes"),
    [(15, "Request timed out", 1), (1, "Request timed out", 0), (15, "The user left.", 0)],
)
def test_a_tool_that_now_hangs(folder, seconds, reason, changes):
    after = serving(tool("search")).request("tools/call", SEARCH, id=9, ts="2026-01-01T00:00:00.0Z")
    cancellation = {"requestId": 9, "reason": reason}
    after.notify("notifications/cancelled", cancellation, ts=f"2026-01-01T00:00:{seconds:02}.0Z")
    report = compared(folder, calling(serving(tool("search")), "search"), after)
    assert (len(report.changes), report.exit_code) == (changes, changes)


def test_an_accepted_change_stays_accepted_when_the_server_gains_a_revision(folder):
    compared(folder, serving(tool("a"), tool("b")), serving(tool("a")), write_baseline="b.json")
    later = [serving(tool("a")), serving(tool("a"), revision=LATEST_STATELESS)]
    options = {"contract": "contract.json", "baseline": "b.json"}
    report = mcp_trace.validate(saved(folder / "later", later), **options)
    assert (report.verdict, len(report.changes), report.unused_baseline) == ("pass", 1, [])
