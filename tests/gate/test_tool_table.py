"""The table of tools counts each call once, and every format shows it."""

import json
from xml.etree import ElementTree

import pytest

from mcp_trace import merge, validate
from mcp_trace.render import json_report, junit, markdown, sarif, text
from tests.clauses.cases_tools import listing, tool
from tests.clauses.cases_wire import TASK
from tests.traces import LATEST_STATELESS, SESSION_ID, Trace, judge

ADD = {"name": "add"}
DONE = {"content": [{"type": "text", "text": "3"}]}


def failure(words):
    return {"content": [{"type": "text", "text": words}], "isError": True}


def serving(*names, revision="2025-11-25", http=False):
    return listing(Trace(revision, http).open(), *(tool(name=n) for n in names or ["add"]))


def counts(trace):
    return {t.name: (t.calls, t.succeeded, t.failed) for t in judge(trace).tools}


@pytest.mark.parametrize("revision", ["2024-11-05", "2025-11-25", LATEST_STATELESS])
def test_results_and_both_kinds_of_error_are_counted(revision):
    t = serving("add", "idle", revision=revision).call("tools/call", ADD, DONE)
    t.request("tools/call", ADD).error(-32603, "Boom")
    t.call("tools/call", ADD, failure("Disk\n full")).call("tools/call", ADD, failure("Disk full"))
    report = judge(t)
    assert counts(t) == {"add": (4, 1, 3), "idle": (0, 0, 0)}
    assert report.tools[0].errors == {"Disk full": 2, "error -32603: Boom": 1}
    assert report.tools[0].commonest_error == "Disk full"
    assert "1 of 2 tools succeeded" in report.reason


def test_deliberate_faults_and_unknown_names_do_not_count():
    t = serving().request("tools/call", ADD, deliberate=True).result(failure("Missing argument"))
    t.request("tools/call", {"name": "no_such_tool"}).error(-32602)
    assert counts(t) == {"add": (0, 0, 0)}


def test_cancelled_and_running_calls_neither_succeed_nor_fail():
    t = serving().request("tools/call", ADD, id="a")
    t.notify("notifications/cancelled", {"requestId": "a"}).error(0, "Request cancelled", id="a")
    t.request("tools/call", ADD).close(by="client").close()
    assert counts(t) == {"add": (2, 0, 0)}


def test_a_call_fails_when_the_server_dies_in_it():
    assert counts(serving().request("tools/call", ADD).close(exit={"code": 1})) == {
        "add": (1, 0, 1)
    }


def test_an_http_refusal_is_one_failure_with_or_without_a_body():
    t = serving(http=True).request("tools/call", ADD).http_response(503)
    t.request("tools/call", ADD).error(-32603, f"No session {SESSION_ID}", status=500)
    t.request("tools/call", ADD).http_response(307).call("tools/call", ADD, DONE)
    assert counts(t) == {"add": (3, 1, 2)}
    assert judge(t).tools[0].errors == {"HTTP 503": 1, "error -32603: No session [masked]": 1}


def test_rounds_of_input_are_one_call():
    t, state = serving(revision=LATEST_STATELESS), {"requestState": "s"}
    t.call("tools/call", ADD, {"resultType": "input_required", **state})
    assert counts(t) == {"add": (1, 0, 0)}
    t.call("tools/call", ADD | state, {"resultType": "input_required", **state})
    assert counts(t.call("tools/call", ADD | state, DONE)) == {"add": (1, 1, 0)}


@pytest.mark.parametrize(
    ("status", "result", "expected"),
    [
        ("working", None, (1, 0, 0)),
        ("completed", None, (1, 1, 0)),
        ("completed", DONE, (1, 1, 0)),
        ("completed", failure("No"), (1, 0, 1)),
        ("failed", None, (1, 0, 1)),
        ("failed", failure("No"), (1, 0, 1)),
        ("cancelled", failure("Cancelled"), (1, 0, 0)),
    ],
)
def test_a_task_is_one_call(status, result, expected):
    t, named = serving(), {"taskId": TASK["taskId"]}
    t.call("tools/call", ADD | {"task": {}}, {"task": TASK | {"status": "working"}})
    for _ in range(2):
        t.call("tasks/get", named, TASK | {"status": status})
    for _ in range(2 if result else 0):
        t.call("tasks/result", named, result)
    assert counts(t) == {"add": expected}


@pytest.mark.parametrize(("result", "expected"), [(DONE, (1, 1, 0)), (failure("No"), (1, 0, 1))])
def test_a_task_of_the_extension_holds_its_result(result, expected):
    t, named = serving(revision=LATEST_STATELESS), {"taskId": "t"}
    t.call("tools/call", ADD, {"resultType": "task", "status": "working", **named})
    t.call("tasks/get", named, {"status": "completed", "result": result, **named})
    assert counts(t) == {"add": expected}


def test_the_result_in_a_task_of_the_extension_must_fit_the_output_schema():
    schema, named = {"type": "object", "required": ["sum"]}, {"taskId": "t"}
    t = listing(Trace(LATEST_STATELESS).open(), tool(outputSchema=schema))
    t.call("tools/call", ADD, {"resultType": "task", "status": "working", **named})
    result = DONE | {"structuredContent": {}}
    t.call("tasks/get", named, {"status": "completed", "result": result, **named})
    (found,) = (f for f in judge(t).findings if "TOOL-040" in f.clauses)
    assert found.occurrences[0].pointer == "/result/result/structuredContent/sum"


def test_an_error_in_the_tools_own_result_class_is_only_a_notice():
    t = listing(Trace().open(), tool(outputSchema={"type": "object", "title": "Sum"}))
    t.call("tools/call", ADD, failure("Error executing tool add: 1 validation error for Sum\nsum"))
    assert [f.severity for f in judge(t).findings if "TOOL-011" in f.clauses] == ["notice"]


def test_the_commonest_error_survives_many_different_ones():
    t = serving()
    for number in range(40):
        t.call("tools/call", ADD, failure(f"Request {number} timed out"))
        t.call("tools/call", ADD, failure("Disk full" if number > 20 else f"Row {number}"))
    assert judge(t).tools[0].commonest_error == "Disk full"


def test_a_pass_without_a_working_tool_says_so_loudly():
    report = judge(serving().call("tools/call", ADD, failure("Boom")))
    assert report.verdict == "pass"
    for render in (text, markdown, sarif, junit):
        assert "NO TOOL WAS SHOWN TO WORK" in render.render(report)


def test_results_are_unchecked_only_where_no_list_came():
    t = Trace().open().call("tools/call", ADD, DONE)
    assert "1 result unchecked" in text.render(judge(t))
    assert judge(listing(t, tool())).tools[0].unchecked == 0


def test_every_format_has_the_table_and_keeps_hostile_text_as_text():
    name, words = "::error::a|b`\x1b[2J", "<img src=x>\n##[error] @all \ud800 \x00"
    report = judge(serving(name).call("tools/call", {"name": name}, failure(words)))
    for shown in (text.render(report), markdown.render(report), junit.render(report)):
        assert "@all" in shown
        assert not any(bad in shown.encode() for bad in (b"\x1b", b"\x00", b"##[", b"\n::"))
    suite = ElementTree.fromstring(junit.render(report)).find("testsuite[@name='Tools']")
    assert "1 failed" in suite.find("testcase/skipped").get("message")
    assert json.loads(sarif.render(report))["runs"][0]["properties"]["tools"][0]["failed"] == 1
    assert json.loads(json_report.render(report))["tools"][0]["name"] == name


def test_merged_reports_have_the_table_of_one_run(tmp_path):
    traces = [
        serving().call("tools/call", ADD, failure("Boom")).write(tmp_path / "a.jsonl"),
        serving(revision=LATEST_STATELESS)
        .call("tools/call", ADD, DONE)
        .write(tmp_path / "b.jsonl"),
    ]
    for trace in traces:
        validate(trace, json_file=f"{trace}.json")
    merged = merge([f"{trace}.json" for trace in reversed(traces)])
    assert merged.tools == validate(traces).tools
    assert [(t.calls, t.succeeded, t.failed) for t in merged.tools] == [(2, 1, 1)]


@pytest.mark.parametrize("http", [False, True])
def test_a_variant_counts_only_if_it_succeeds(http):
    t = serving(http=http).call("tools/call", ADD, failure("No."))
    t.request("tools/call", ADD, variant=True).result(failure("Unusual."))
    t.request("tools/call", ADD, variant=True).error(-32602)
    assert counts(t) == {"add": (1, 0, 1)}
    assert counts(t.request("tools/call", ADD, variant=True).result(DONE)) == {"add": (2, 1, 1)}
