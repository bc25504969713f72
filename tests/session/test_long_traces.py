"""Old exchanges are forgotten, and no verdict that they are still owed goes with them."""

import json

import pytest

import mcp_trace
from tests.trace.samples import HELLO, READY, WELCOME, entry, har, request, result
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


def test_only_so_many_http_sessions_stay_open(tmp_path, monkeypatch):
    monkeypatch.setattr("mcp_trace.session.http.flows._MOST_OPEN", 3)
    opened = [entry(20 * n, HELLO, WELCOME) for n in range(6)]
    version = {"MCP-Protocol-Version": "2025-11-25"}
    opened += [entry(20 * n + 10, READY, headers=version) for n in range(6)]
    later = [
        entry(200 + 10 * n, request(1, "tools/list"), result(1, tools=[]), headers=version)
        for n in range(6)
    ]
    later[0] = entry(200, request(1, "tools/list"), result(1, tools="none"), headers=version)
    named = [json.dumps(e).replace('"s1"', f'"s{n % 6}"') for n, e in enumerate(opened + later)]
    text = har(*map(json.loads, named))
    (tmp_path / "a.har").write_text(text)
    bounded = mcp_trace.validate(tmp_path / "a.har")
    monkeypatch.undo()
    whole = mcp_trace.validate(tmp_path / "a.har")

    assert "longest idle" in " ".join(bounded.traces[0].notes)
    assert {f.fingerprint for f in bounded.findings} == {f.fingerprint for f in whole.findings}
    assert any("`tools`" in finding.message for finding in bounded.findings)
