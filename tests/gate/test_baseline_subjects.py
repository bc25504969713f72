"""A baseline entry accepts the fault that it names, in the next run too, and no other."""

import json
import random
import uuid
from pathlib import Path

import pytest

import mcp_trace
from mcp_trace.render import render
from tests.traces import Trace

pytestmark = pytest.mark.usefixtures("project")

STRING = {"type": "string"}
PLACE = {"type": "object", "properties": {"city": STRING, "zip": STRING}}


def validate(trace, **options):
    return mcp_trace.validate(trace.write(Path("t.jsonl")), **options)


def verdict_after_accepting(accepted, trace):
    assert validate(accepted).verdict == "fail"
    assert validate(accepted, write_baseline="b.json").verdict == "pass"
    return validate(trace, baseline="b.json").verdict


def write_baseline_of_1_0(clause, check, *subjects):
    entry = {"clause": clause, "revision": "2025-11-25", "party": "server", "check": check}
    entries = [entry | {"subject": subject, "reason": "Known."} for subject in subjects]
    Path("b.json").write_text(json.dumps({"format": 1, "accepted": entries}))


def crash(*tools, stderr=None):
    trace = Trace().open()
    for name in tools:
        trace.request("tools/call", {"name": name})
    return trace.close(event="transport-abort", exit={"code": 1, "stderr_tail": stderr})


def hang(tool):
    trace = Trace().open().request("tools/call", {"name": tool})
    return trace.close("client", "transport-abort", timeout=15)


def broken_stream(tool):
    trace = Trace(http=True).open().request("tools/call", {"name": tool})
    return trace.http_response(media="text/event-stream").close()


def dropped_connection(tool):
    trace = Trace(http=True).open().request("tools/call", {"name": tool})
    return trace.close(event="transport-abort")


def unreadable_resource(uri):
    trace = Trace().open().request("resources/read", {"uri": uri})
    return trace.close(event="transport-abort", exit={"code": 1})


@pytest.mark.parametrize("death", [crash, hang, dropped_connection, unreadable_resource])
def test_one_tools_death_does_not_accept_anothers(death):
    assert verdict_after_accepting(death("search"), death("search")) == "pass"
    assert validate(death("delete"), baseline="b.json").verdict == "fail"


def test_a_stream_that_ends_unanswered_names_its_tool():
    assert [str(f.subject) for f in validate(broken_stream("search")).findings] == ["tool search"]


def test_a_crash_during_two_calls_blames_neither_alone():
    (finding,) = validate(crash("search", "delete")).findings
    assert str(finding.subject) == "calls delete, search"
    assert 'tool "delete" or tool "search"' in finding.message


@pytest.mark.parametrize("format", ["text", "markdown", "junit", "json"])
def test_a_crash_shows_the_end_of_standard_error_without_secrets(format):
    report = validate(crash("search", stderr=["password=hunter2x", "KeyError: city"]))
    shown = render(report, format)
    assert "KeyError: city" in shown
    assert "hunter2x" not in shown


def test_a_crash_that_1_0_accepted_stays_accepted_and_a_rewrite_names_the_tool():
    write_baseline_of_1_0("RPC-501", "request_is_answered_before_closing", "method tools/call")
    report = validate(crash("search"), baseline="b.json")
    assert (report.verdict, report.unused_baseline) == ("pass", [])
    validate(crash("search"), write_baseline="b.json")
    (entry,) = json.loads(Path("b.json").read_text())["accepted"]
    assert (entry["subject"], entry["reason"]) == ("tool search", "Known.")


def test_a_comparison_knows_a_finding_under_its_former_subject():
    validate(crash("search"), json="before.json")
    before = json.loads(Path("before.json").read_text())
    (finding,) = before["findings"]
    finding |= {"subject": finding.pop("formerly")[0]["subject"], "fingerprint": "of 1.0.0"}
    Path("before.json").write_text(json.dumps(before))
    changes = validate(crash("search"), compare="before.json").comparison
    assert (changes.new, changes.fixed) == ([], [])


def returning(schema, value):
    tool = {"name": "t", "inputSchema": {"type": "object"}, "outputSchema": schema}
    trace = Trace().open().call("tools/list", result={"tools": [tool]})
    result = {"content": [{"type": "text", "text": json.dumps(value)}], "structuredContent": value}
    return trace.call("tools/call", {"name": "t"}, result)


def holding(member):
    return {"type": "object", "properties": {"at": member}, "$defs": {"Place": PLACE}}


REFERENCE = {"$ref": "#/$defs/Place"}
ONE, BOTH = {"city": 1, "zip": "a"}, {"city": 1, "zip": 2}


@pytest.mark.parametrize(
    ("schema", "first", "second"),
    [
        (PLACE, ONE, BOTH),
        ({"type": "object", "required": ["city", "zip"]}, {"zip": "a"}, {}),
        (holding(REFERENCE), {"at": ONE}, {"at": BOTH}),
        (holding(REFERENCE), {"at": ONE}, {"at": {"zip": 2}}),
        (holding({"anyOf": [REFERENCE, {"type": "null"}]}), {"at": ONE}, {"at": BOTH}),
        (holding({"items": PLACE}), {"at": [ONE] * 600}, {"at": [ONE] * 600 + [BOTH]}),
    ],
)
def test_a_second_misfit_does_not_hide_behind_the_first(schema, first, second):
    assert verdict_after_accepting(returning(schema, first), returning(schema, second)) == "fail"


def test_a_misfit_behind_a_reference_that_1_0_accepted_stays_accepted():
    write_baseline_of_1_0(
        "TOOL-011", "result_fits_output_schema", "tool t outputSchema/properties/at"
    )
    assert validate(returning(holding(REFERENCE), {"at": ONE}), baseline="b.json").verdict == "pass"


def test_a_fault_does_not_hide_behind_500_others_in_one_message():
    def result(*last):
        blocks = [{"type": "text", "text": 1}] * 600 + list(last)
        return Trace().open().call("tools/call", {"name": "t"}, {"content": blocks})

    other = {"type": "text", "text": "", "annotations": 1}
    assert verdict_after_accepting(result(), result(other)) == "fail"


def listing(uri):
    return Trace().open().call("resources/list", result={"resources": [{"uri": uri}]})


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("2026-03-01T09:15:02.123Z", "2026-11-20T23:01:59.900Z"),
        ("20260301-091502", "20261120-230159"),
        ("2026-03-01", "2026-11-20"),
        ("1772356502123", "1795215719900"),
        ("Sun Mar  1 09:15:02", "Fri Nov 20 23:01:59"),
    ],
)
def test_a_subject_with_a_time_matches_the_next_run(first, second):
    before, after = (listing(f"log://run/{time}/out") for time in (first, second))
    assert verdict_after_accepting(before, after) == "pass"
    assert validate(listing(f"log://run/{second}/err"), baseline="b.json").verdict == "fail"


@pytest.mark.parametrize("form", ["job://{}", "job://a/run-{}.txt", "job://a/x_{0.hex}"])
def test_every_uuid_gives_one_fingerprint(form):
    numbers = random.Random(1)
    trace = Trace().open()
    for _ in range(100):
        uri = form.format(uuid.UUID(int=numbers.getrandbits(128), version=4))
        trace.call("resources/list", result={"resources": [{"uri": uri}]})
    assert len(validate(trace).open_findings("error")) == 1


def test_the_date_in_a_tools_name_is_part_of_it():
    assert verdict_after_accepting(crash("v2026-03-01"), crash("v2026-11-20")) == "fail"


@pytest.mark.parametrize(
    "form", ["started {}", "job-{}", "run_{}_done", "/tmp/{}/out.txt", "id={}"]
)
def test_a_stray_line_has_one_subject_whatever_its_uuid(form):
    numbers, trace = random.Random(1), Trace().open()
    for _ in range(200):
        line = form.format(uuid.UUID(int=numbers.getrandbits(128), version=4))
        trace.server(line, raw=True).call("ping")
    assert [finding.count for finding in validate(trace).findings] == [200]


def junk_body(tool):
    trace = Trace(http=True).open().call("ping").request("tools/call", {"name": tool})
    return trace.http_response().server("Oops", raw=True)


def test_a_junk_body_names_its_tool():
    assert verdict_after_accepting(junk_body("search"), junk_body("search")) == "pass"
    assert validate(junk_body("delete"), baseline="b.json").verdict == "fail"
    (finding,) = validate(junk_body("search")).findings
    write_baseline_of_1_0(finding.clauses[0], finding.check, "method tools/call")
    assert validate(junk_body("search"), baseline="b.json").verdict == "pass"


def test_a_null_task_stays_accepted_by_the_entry_of_1_0():
    trace = Trace().open(server={"tools": {}, "tasks": {"requests": {"tools": {"call": {}}}}})
    tool = {"name": "find", "inputSchema": PLACE, "execution": {"taskSupport": "optional"}}
    trace.call("tools/list", None, {"tools": [tool]})
    trace.call("tools/call", {"name": "find", "task": {}}, {"content": [], "task": None})
    assert [f.check for f in validate(trace).findings] == ["accepted_task_gets_a_handle"]
    write_baseline_of_1_0("WIRE-503", "result_has_its_shape", "tool find result/task")
    assert validate(trace, baseline="b.json", fail_on="warning").verdict == "pass"


def test_a_ping_refused_for_its_batch_stays_accepted_by_the_entry_of_1_0():
    trace = Trace("2025-03-26").open().client([{"jsonrpc": "2.0", "id": 9, "method": "ping"}])
    trace.error(-32600, "No batches", id=9)
    assert [f.check for f in validate(trace).findings] == ["batch_is_accepted"]
    write_baseline_of_1_0("PING-001", "ping_gets_empty_result", "method ping")
    Path("b.json").write_text(Path("b.json").read_text().replace("2025-11-25", "2025-03-26"))
    assert validate(trace, baseline="b.json").verdict == "pass"
