"""Legal HTTP traffic earns no finding, with the optional members of a trace and without."""

import pytest

from mcp_trace.protocol.revisions import STATELESS_REVISIONS
from tests.traces import ABSENT, INFO, Trace, faults, judge, outcome

STREAM = "text/event-stream"
TOOLS = {"tools": []}
OPTIONAL = ("exchange", "sse", "sse_before", "target", "exit", "ts")
LEGACY = ("2025-03-26", "2025-06-18", "2025-11-25")
ALL = (*LEGACY, *STATELESS_REVISIONS)
NO_SESSION = {"mcp-session-id": ABSENT, "mcp-protocol-version": ABSENT}
IDS = ("0c9e4b7a5d1f48e2", "7d1c52e09b3f4a68")
SCENES = []


def scene(*revisions):
    def register(build):
        for revision in revisions or ALL:
            SCENES.append(pytest.param(build, revision, id=f"{build.__name__}-{revision}"))
        return build

    return register


def stripped(events):
    kept = [e for e in events if not (e["kind"] == "lifecycle" and "exchange" in e)]
    return [{name: v for name, v in event.items() if name not in OPTIONAL} for event in kept]


def reorder(t, *order):
    """Puts the last events in this order."""
    tail = t.events[-len(order) :]
    t.events[-len(order) :] = [tail[index] for index in order]
    for seq, event in enumerate(t.events):
        event["seq"] = seq


def initialize_params(t):
    return {"protocolVersion": t.revision, "capabilities": {}, "clientInfo": INFO}


@scene(*LEGACY)
def get_and_delete_owe_little(t):
    t.open().http_request("GET", {"accept": STREAM}).http_response(405)
    t.http_request("DELETE", {"accept": ABSENT}).http_response(405).call("ping")


@scene()
def posts_interleave(t):
    t.open().request("tools/list", id="a").request("prompts/list", id="b")
    reorder(t, 0, 2, 1, 3)
    t.result({"prompts": []}, id="b").result(TOOLS, id="a")


@scene()
def bodies_overtake_each_other(t):
    t.open().request("tools/list", id="a").request("prompts/list", id="b")
    reorder(t, 0, 2, 3, 1)
    t.result(TOOLS, id="a").result({"prompts": []}, id="b")


@scene(*LEGACY)
def a_notification_and_a_get_overlap_a_request(t):
    t.open().request("tools/list", id="a").notify("notifications/roots/list_changed")
    t.http_request("GET").http_response(405).result(TOOLS, id="a")
    reorder(t, 0, 2, 5, 1, 3, 6, 7, 4, 8)


@scene()
def sent_again_after_307(t):
    t.open().request("tools/list", id="a", target="/mcp")
    t.http_response(307, ABSENT, {"location": "/mcp/"})
    t.request("tools/list", id="a", target="/mcp/").result(TOOLS)


@scene(*LEGACY)
def initialize_is_redirected_to_another_path(t):
    t.request("initialize", initialize_params(t), id=1, target="/old")
    t.http_response(308, ABSENT, {"location": "/mcp"}).open().call("ping")


@scene()
def sent_again_after_401(t):
    challenge = {"www-authenticate": 'Bearer resource_metadata="https://example.com/m", scope="a"'}
    t.open().request("tools/list", id="a").http_response(401, headers=challenge)
    t.server({"error": "invalid_token", "error_description": "Expired"})
    t.request("tools/list", id="a").result(TOOLS)


@scene()
def sent_again_after_an_error_with_no_id(t):
    t.open().request("tools/list", id="a").http_response(503)
    t.server({"jsonrpc": "2.0", "error": {"code": -32603, "message": "Busy"}})
    t.request("tools/list", id="a").result(TOOLS)


@scene()
def a_refusal_is_plain_text(t):
    t.open().request("tools/list").http_response(429, "text/plain").server("Slow down", raw=True)
    t.call("tools/list", result=TOOLS)


@scene()
def two_refusals_are_earned(t):
    headers = {"origin": "https://elsewhere.invalid", "mcp-protocol-version": "1999-01-01"}
    for status in (400, 403):
        t.open(session_id=None).request("tools/list", headers=headers, deliberate=True)
        t.http_response(status)


@scene()
def a_stream_closes_after_its_response(t):
    for by in ("server", "client"):
        t.open(session_id=None).request("tools/list").http_response(200, STREAM)
        t.result(TOOLS, sse={"event": "message"}).close(by=by, sse_before=[{"event": "ping"}])


@scene()
def two_clients_share_ids_and_tokens(t):
    for session_id in IDS:
        t.open(session_id=session_id)
    streams = []
    for session_id in IDS:
        t.session_id = None if t.stateless else session_id
        t.request("tools/list", {"_meta": {"progressToken": 1}}, id="a").http_response(200, STREAM)
        streams.append(t.exchange)
    for stream in streams:
        params = {"progressToken": 1, "progress": 1}
        t.server_notify("notifications/progress", params, exchange=stream)
    for stream in streams:
        t.result(TOOLS, exchange=stream)


@scene(*LEGACY)
def two_handshakes_overlap(t):
    t.request("initialize", initialize_params(t), id=0).request(
        "initialize", initialize_params(t), id=0
    )
    reorder(t, 0, 2, 1, 3)
    result = {"protocolVersion": t.revision, "capabilities": {}, "serverInfo": INFO}
    for exchange, session_id in zip((2, 1), IDS, strict=True):
        t.http_response(headers={"mcp-session-id": session_id}, exchange=exchange)
        t.result(result, exchange=exchange)
    t._opened = True
    for t.session_id in IDS:
        t.notify("notifications/initialized").request("ping", id=1).result()


@scene("2025-06-18", "2025-11-25")
def a_stateless_server_has_clients_of_two_revisions(t):
    revision, t.revision = t.revision, "2025-03-26"
    t.open(session_id=None)
    t.revision = revision
    t.open(session_id=None)
    for t.revision in ("2025-03-26", revision):
        t.request("ping", id="a").result()


@scene()
def a_browser_asks_first(t):
    page = {"origin": "https://app.example.com"}
    preflight = NO_SESSION | page | {"accept": "*/*", "access-control-request-method": "POST"}
    t.http_request("OPTIONS", preflight).http_response(204, ABSENT).open()
    t.http_request("OPTIONS", preflight).http_response(200, "text/plain").server("OK", raw=True)
    t.request("tools/list", headers=page).result(TOOLS)


@scene("2025-06-18", "2025-11-25", *STATELESS_REVISIONS)
def recording_starts_in_mid_flow(t):
    t.open().request("tools/list").http_response(200, STREAM)
    t.result(TOOLS, sse={"id": "9"}, sse_before=[{"id": "8"}]).close()
    del t.events[:-3]
    t.call("tools/list", result=TOOLS)


@scene("2025-06-18", "2025-11-25")
def recording_starts_with_a_resumption(t):
    t.open().request("tools/list", id="a")
    t.http_request("GET", {"last-event-id": "8"}).http_response(200, STREAM)
    t.result(TOOLS, exchange=t.exchange, sse={"id": "9"})
    del t.events[:-3]


@scene()
def an_event_with_no_data_is_recorded_as_a_message(t):
    t.open().request("tools/list").http_response(200, STREAM).server("", raw=True).result(TOOLS)


@scene(*LEGACY)
def an_answer_that_predates_the_recording_follows_a_202(t):
    t.open().request("tools/list").http_response(200, STREAM).notify("notifications/example")
    t.events[-1]["headers"] = {"content-type": "application/json"}
    del t.result(TOOLS).events[:-4]
    t.events[0]["headers"]["mcp-protocol-version"] = t.revision


@scene()
def recording_stops_in_mid_flow(t):
    t.open().request("tools/list").http_response(200, STREAM).http_request()


@scene(*LEGACY)
def a_session_expires(t):
    t.open(session_id=IDS[0]).request("ping").http_response(404)
    t.http_request("DELETE").http_response(404).open(session_id=IDS[1]).call("ping")


@scene(*LEGACY)
def a_response_is_delivered_again(t):
    t.open().request("tools/list").http_response(200, STREAM)
    t.result(TOOLS, sse={"id": "1"}, sse_before=[{"id": "0"}]).close(by="client")
    t.http_request("GET", {"last-event-id": "0"}).http_response(200, STREAM)
    t.result(TOOLS, exchange=t.exchange, sse={"id": "1"})


def use_old_transport(t):
    t.http_request("GET", {"accept": STREAM}, target="/sse").http_response(200, STREAM)
    stream = t.exchange
    t.server("/messages/?session_id=1", raw=True, sse={"event": "endpoint"})

    def post(**members):
        t.http_request(headers={"accept": "*/*"}, target="/messages/")
        t.client({"jsonrpc": "2.0", **members}).http_response(202).server("Accepted", raw=True)

    def answer(id, result):
        message = {"jsonrpc": "2.0", "id": id, "result": result}
        t.server(message, exchange=stream, sse={"event": "message"})

    post(id=1, method="initialize", params=initialize_params(t))
    answer(1, {"protocolVersion": t.revision, "capabilities": {}, "serverInfo": INFO})
    post(method="notifications/initialized")
    post(id=2, method="ping")
    answer(2, {})


@scene("2024-11-05", *LEGACY)
def old_transport(t):
    use_old_transport(t)


@scene("2024-11-05", *LEGACY)
def fallback_to_the_old_transport(t):
    t.request("initialize", initialize_params(t), id=1, target="/sse").http_response(
        405, "text/plain"
    )
    use_old_transport(t)


@scene("2024-11-05", "2025-11-25")
def two_clients_of_the_old_transport(t):
    use_old_transport(t)
    use_old_transport(t)


@pytest.mark.parametrize("strip", [list, stripped])
@pytest.mark.parametrize(("build", "revision"), SCENES)
def test_legal_traffic_has_no_faults(build, revision, strip):
    trace = Trace(revision, http=True)
    build(trace)
    report = judge(strip(trace.events))
    assert report.errors == []
    assert faults(report) == []
    assert revision in report.traces[0].revisions


def test_the_rules_of_http_do_not_bind_stdio():
    report = judge(Trace().open().call("ping"))
    assert {outcome(report, f"TRAN-0{n}") for n in (13, 17, 25)} == {"not-applicable"}
    assert outcome(report, "TRAN-049") == "not-observed"


def test_the_rules_of_stdio_do_not_bind_http():
    report = judge(Trace(http=True).open().call("ping"))
    outcomes = {outcome(report, clause) for clause in ("TRAN-001", "TRAN-004", "LIFE-014")}
    assert outcomes == {"not-applicable"}


def test_streamable_clauses_do_not_bind_the_old_transport():
    trace = Trace(http=True)
    use_old_transport(trace)
    assert outcome(judge(trace), "TRAN-025") == "not-applicable"


def without_endpoint_event(t, status=202, accept="*/*", answer_first=False):
    def post(**members):
        t.http_request(headers={"accept": accept}).client({"jsonrpc": "2.0", **members})
        t.http_response(status, ABSENT)

    post(id=1, method="initialize", params=initialize_params(t))
    result = {"protocolVersion": t.revision, "capabilities": {}, "serverInfo": INFO}
    t.server({"jsonrpc": "2.0", "id": 1, "result": result})
    if answer_first:
        reorder(t, 1, 0)
    post(method="notifications/initialized")
    report = judge(stripped(t.events))
    return faults(report), outcome(report, "TRAN-029")


def listening(t):
    return t.http_request("GET", {"accept": STREAM}).http_response(200, STREAM)


@pytest.mark.parametrize("how", [{"status": 200}, {"answer_first": True}], ids=str)
def test_a_stream_ahead_of_the_handshake_shows_the_old_transport(how):
    assert without_endpoint_event(listening(Trace(http=True)), **how) == ([], "not-applicable")


def test_the_old_transport_shows_without_its_stream():
    assert without_endpoint_event(Trace(http=True)) == ([], "not-applicable")


def test_a_client_falls_back_to_the_old_transport():
    trace = Trace(http=True)
    listening(
        trace.request("initialize", initialize_params(trace)).http_response(405, "text/plain")
    )
    found = without_endpoint_event(trace, accept=f"application/json, {STREAM}")
    assert found == ([], "not-applicable")


def test_a_202_to_a_client_that_takes_a_stream_is_no_old_transport():
    found = without_endpoint_event(Trace(http=True), accept=f"application/json, {STREAM}")
    assert found[1] == "fail"


def test_an_endpoint_event_does_not_undo_a_streamable_handshake():
    trace = listening(Trace(http=True).open(session_id=None))
    trace.server("/mcp", raw=True, sse={"event": "endpoint"}).request("ping").http_response(202)
    assert outcome(judge(trace), "TRAN-029") == "fail"


def test_accept_is_judged_where_the_body_is_in_doubt():
    trace = Trace(http=True).open()
    trace.request("ping", headers={"accept": "application/json"}).request("ping")
    reorder(trace, 0, 2, 1, 3)
    found = faults(judge(stripped(trace.events)))
    assert found == [("post_accepts_json_and_stream", "client", 8)]


def test_a_405_on_another_path_is_not_the_endpoints():
    trace = Trace(http=True).open().request("ping", target="/health").http_response(405)
    assert faults(judge(trace)) == []
