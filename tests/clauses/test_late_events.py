"""An event that was recorded late, or whose cause predates the recording, blames nobody."""

import pytest

from tests.clauses.cases_lifecycle import answer_initialize, send_initialize
from tests.clauses.http_steps import OTHER_ID, STREAM, TOOLS
from tests.traces import LATEST_STATELESS, Trace, faults, judge


def checks(trace):
    return [check for check, _, _ in faults(judge(trace))]


def restarted():
    trace = Trace().open().close("client")
    return send_initialize(trace.event("client-to-server", "lifecycle", event="transport-open"))


@pytest.mark.parametrize("exit", [None, {"code": 0}, {"code": 1}, {"signal": 15, "by": "client"}])
def test_a_process_that_answers_has_not_exited(exit):
    assert checks(answer_initialize(restarted().close(exit=exit))) == []


def test_a_clean_exit_is_taken_for_the_previous_process():
    assert checks(restarted().close(exit={"code": 0})) == []


@pytest.mark.parametrize("earlier_exits", [0, 1])
def test_the_next_process_can_still_crash(earlier_exits):
    trace = restarted()
    for code in [0] * earlier_exits + [1]:
        trace.close(exit={"code": code})
    assert checks(trace) == ["request_is_answered_before_closing"]


def test_a_stateless_recording_starts_on_an_answer():
    trace = Trace(LATEST_STATELESS).result(TOOLS, id=57).call("tools/list", result=TOOLS)
    assert checks(trace) == []


def test_a_stateless_recording_starts_with_an_earlier_request_open():
    trace = Trace(LATEST_STATELESS).request("tools/list", id=58)
    trace.result(TOOLS, id=57).result(TOOLS)
    assert checks([event | {"seq": event["seq"] + 140} for event in trace.events]) == []


def test_a_stream_closes_after_other_requests_were_answered():
    trace = Trace(http=True).open().request("ping").http_response(200, STREAM).result()
    assert checks(trace.call("ping").request("tools/list").close().unnumbered()) == []


def test_a_closed_connection_may_be_another_clients():
    trace = Trace(http=True).open(session_id=OTHER_ID).open().request("tools/list")
    assert checks(trace.close().unnumbered()) == []


@pytest.mark.parametrize(
    ("status", "found"), [(202, []), (200, ["post_accepts_json_and_stream"])], ids=str
)
def test_an_answer_that_overtakes_its_202_shows_the_old_transport(status, found):
    trace = answer_initialize(send_initialize(Trace(http=True)).http_response(status))
    trace.events[0]["headers"]["accept"] = "*/*"
    head, body, response, answer = trace.unnumbered().events
    assert checks([head, body, answer | {"seq": 2}, response | {"seq": 3}]) == found
