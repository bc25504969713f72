"""Pairing over HTTP where a message is repeated, or the head of its request is missing."""

import pytest

from tests.traces import ABSENT, META, Trace, faults, judge, outcome


def test_a_response_may_be_posted_again_after_a_redirect_but_only_once():
    t = Trace("2025-03-26", http=True).open().request("tools/list").server_request("ping")
    t.http_request().client({"jsonrpc": "2.0", "id": "s1", "result": {}})
    t.http_response(307, headers={"location": "/mcp/"}).client_result()
    assert faults(judge(t)) == []
    t.client_result()
    assert faults(judge(t)) == [("result_answers_an_open_request", "client", len(t.events) - 1)]


def test_a_status_is_paired_with_a_body_whose_head_was_not_recorded():
    t = Trace("2026-07-28", http=True)
    t.request("tools/list", {"_meta": {f"{META}clientCapabilities": ABSENT}}).error(-32602)
    events = [{k: v for k, v in event.items() if k != "exchange"} for event in t.events[1:]]
    assert outcome(judge(events), "BASE-032") == "fail"


def test_an_id_that_holds_a_huge_integer_is_a_finding_and_no_crash():
    report = judge(Trace().open().request("ping", id="a").client({"id": [10**5000], "result": {}}))
    assert report.errors == []
    assert ("result_answers_an_open_request", "client", 5) in faults(report)


def test_a_stream_that_predates_the_recording_is_not_taken_for_another_clients():
    t = Trace(http=True).open().request("tools/list", {"_meta": {"progressToken": 1}})
    t.server_notify("notifications/progress", {"progressToken": 1, "progress": 1})
    report = judge(t.server(t.events[-1]["payload"], exchange=99).result({"tools": []}))
    assert faults(report) == []
    assert "lacks the requests" in report.traces[0].notes[0]


def test_the_tail_of_an_earlier_exchange_is_no_part_of_the_next_session():
    t = Trace(http=True).client({"jsonrpc": "2.0", "id": "a", "method": "ping"})
    t.http_response().server({"jsonrpc": "2.0", "id": "a", "result": {}})
    assert faults(judge(t.open().request("ping", id="a").result())) == []


@pytest.mark.parametrize("http", [False, True])
@pytest.mark.parametrize("extra", [{}, {"params": None}])
@pytest.mark.parametrize("method", ["", None, "tools/list"])
def test_a_response_with_a_method_is_still_a_response(method, extra, http):
    t = Trace(http=http).open().call("ping").request("tools/list").error(-32603).close()
    for event in t.events:
        if event["direction"] == "server-to-client" and "payload" in event:
            event["payload"] |= {"method": method, **extra}
    assert faults(judge(t)) == []


def test_a_request_with_a_null_result_is_still_a_request():
    t = Trace().open().request("ping")
    t.events[-1]["payload"] |= {"result": None, "error": None}
    assert faults(judge(t.result())) == []
