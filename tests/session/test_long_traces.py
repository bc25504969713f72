"""Old exchanges are forgotten, and no verdict that they are still owed goes with them."""

import pytest

from tests.traces import Trace, faults, judge


def pings(trace, count):
    for _ in range(count):
        trace.call("ping")
    return trace


@pytest.mark.parametrize("others", [5, 50, 500])
def test_the_late_end_of_an_answered_exchange_is_no_gap(others):
    t = Trace(http=True).open().call("ping")
    first = t.exchange
    report = judge(pings(t, others).close(exchange=first))
    assert (faults(report), report.traces[0].notes) == ([], [])


@pytest.mark.parametrize("others", [5, 50, 500])
def test_a_slow_answer_is_judged(others):
    t = Trace(http=True).open().request("tools/list", id="slow")
    report = judge(pings(t, others).result({"tools": None}, id="slow"))
    assert faults(report) == [("result_has_its_shape", "server", len(t.events))]


@pytest.mark.parametrize("others", [5, 100])
def test_a_stream_that_outlives_its_response_is_still_watched(others):
    t = Trace(http=True).open().request("ping").http_response(200, "text/event-stream").result()
    stream = t.exchange
    late = {"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}
    report = judge(pings(t, others).server(late, exchange=stream))
    assert [check for check, *_ in faults(report)] == ["stream_ends_after_response"]
