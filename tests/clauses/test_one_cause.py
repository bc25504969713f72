"""One cause is one finding, which keeps its fingerprint and its entries in older baselines."""

import pytest

from mcp_trace.report.baseline import Baseline, Entry
from tests.clauses.cases_envelope import NO_ID
from tests.clauses.cases_pagination import page
from tests.clauses.http_steps import STREAM, TOOLS
from tests.traces import ABSENT, Trace, judge


def printing(*lines):
    trace = Trace().open()
    for line in lines:
        trace.server(line, raw=type(line) is str).call("ping")
    return trace


def accepting(*names):
    common = {"revision": "2025-11-25", "party": "server", "reason": "Known."}
    return Baseline(Entry(clause=c, check=check, subject=s, **common) for c, check, s in names)


@pytest.mark.parametrize(
    "form",
    [
        "[INFO] {}",
        "INFO:garden:{}",
        "info: {}",
        "2026-09-01 10:00:00,123 - garden - {}",
        "2026/09/01 10:00:00 {}",
        "Tue Sep  1 10:00:00 2026 {}",
        "\x1b[2m10:00:00\x1b[0m {}",
        'time=now level=info msg="{}"',
        "[garden] {}",
        "ERRO[0002] {}",
        "fail: {}",
        "Sep 01, 2026 10:00:00 AM {}",
        "garden:db {} +3ms",
        "│ {} │",
    ],
)
def test_a_logger_is_one_finding_with_the_same_fingerprint_in_each_run(form):
    runs = (("opening beds", "reading seeds"), ("saving", "closing", "done"))
    (first,), (second,) = (judge(printing(*map(form.format, run))).findings for run in runs)
    assert first.fingerprint == second.fingerprint
    assert len({occurrence.excerpt for occurrence in second.occurrences}) == 3


def test_a_structured_logger_and_its_stack_trace_are_one_finding():
    lines = ({"level": 50, "msg": "failed"}, "TypeError: no beds", "    at plant (a.js:1:2)")
    assert len(judge(printing(*lines)).findings) == 1


def test_a_print_with_an_id_keeps_its_fingerprint():
    ids = ("4b0e7d1c-52aa-4f39-9c60-1e8d7a35b2f4", "c7f1a2e9-0b3d-4c58-a6e4-d92b8f70a1c3")
    assert len(judge(printing(*(f"Serving {name}" for name in ids))).findings) == 1


@pytest.mark.parametrize(("known", "verdict"), [(2, "pass"), (1, "fail")])
def test_an_older_baseline_accepts_a_logger_if_it_had_each_line(known, verdict):
    lines = ["[INFO] opening", "[INFO] closing"]
    names = [("TRAN-004", "payload_is_a_message", f"stdout {line}") for line in lines[:known]]
    assert judge(printing(*lines), baseline=accepting(*names)).verdict == verdict


def test_a_keep_alive_is_one_finding_on_any_stream():
    trace = Trace(http=True).open()
    for method, result in (("ping", {}), ("tools/list", TOOLS)):
        trace.request(method).http_response(200, STREAM).server("alive", raw=True).result(result)
    assert len(judge(trace).findings) == 1


def answering_every_notification():
    trace = Trace().open().server(NO_ID).request("tools/list")
    return trace.notify("notifications/roots/list_changed").server(NO_ID).result(TOOLS)


def test_an_answer_to_every_notification_is_one_finding():
    (finding,) = judge(answering_every_notification()).findings
    assert (finding.check, finding.count) == ("notification_gets_no_response", 2)


def test_a_result_for_a_notification_need_not_also_have_a_type():
    trace = Trace("2026-07-28").open().notify("notifications/garden")
    trace.server({"jsonrpc": "2.0", "id": None, "result": {}})
    assert [finding.check for finding in judge(trace).findings] == ["notification_gets_no_response"]


def test_an_older_baseline_accepts_an_answer_that_was_taken_for_a_requests():
    trace = Trace().open().request("tools/list").server(NO_ID).result(TOOLS)
    older = accepting(("BASE-009", "error_answers_an_open_request", "session"))
    assert (judge(trace).verdict, judge(trace, baseline=older).verdict) == ("fail", "pass")


def test_a_result_that_lacks_both_caching_hints_is_seen_once():
    trace = Trace("2026-07-28").open()
    page(trace, ttlMs=ABSENT, cacheScope=ABSENT)
    assert [(f.clauses[0], f.count) for f in judge(trace).findings] == [("CACH-001", 1)]
