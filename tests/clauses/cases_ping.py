from mcp_trace.protocol.revisions import HANDSHAKE_REVISIONS
from tests.clauses.asking import variants
from tests.clauses.cases import breaks, keeps, silent
from tests.clauses.cases_cancellation import cancel
from tests.clauses.cases_progress import DONE, STREAMABLE, work


@keeps("ping_gets_empty_result")
def ping_with_only_metadata(t):
    t.open().call("ping", result={"_meta": {"com.example/load": 1}})


@breaks("ping_gets_empty_result", says="-32601")
def ping_unknown_to_the_server(t):
    t.open().request("ping").error(-32601)


@breaks("ping_gets_empty_result", says="pong")
def client_answers_pong(t):
    t.open().server_request("ping").client_result({"pong": True})


@silent("ping_gets_empty_result", http=True, revisions=STREAMABLE)
def ping_stopped_by_a_gateway(t):
    t.open().request("ping").error(-32603, status=503)


@breaks("ping_gets_empty_result", says="-32600")
def ping_called_invalid(t):
    t.open().request("ping").error(-32600)


@breaks("ping_is_answered", says="2 later requests")
def ping_is_passed_over(t):
    work(work(t.open().request("ping")).result(DONE)).result(DONE)


@breaks("ping_is_answered", says="2 later requests")
def client_passes_a_ping_over(t):
    t.open().server_request("ping", id="p")
    for id in ("a", "b"):
        t.server_request("roots/list", id=id).client_result({"roots": []}, id=id)


def scripted_ping_is_ignored(t, seconds):
    t.open().request("tools/list", id="list").server_request("ping", id="p")
    t.events[-1] |= {"deliberate": True, "ts": "2026-01-01T00:00:00Z"}
    t.result({"tools": []}, id="list").events[-1]["ts"] = f"2026-01-01T00:00:{seconds}Z"


variants(breaks("ping_is_answered", says="4 seconds"), scripted_ping_is_ignored, "04.0")
variants(silent("ping_is_answered"), scripted_ping_is_ignored, "03.9")


@keeps("ping_is_answered")
def ping_is_answered_late(t):
    work(work(t.open().request("ping", id="p")).result(DONE)).result(DONE).result(id="p")


@silent("ping_is_answered")
def recording_stops_before_the_answer_to_a_ping(t):
    work(work(t.open().request("ping")).result(DONE))


@silent("ping_is_answered")
def cancelled_ping_is_dropped(t):
    work(work(cancel(t.open().request("ping", id="a"))).result(DONE)).result(DONE)


@silent("ping_gets_empty_result")
def odd_pings_are_refused(t):
    t.open().request("ping", deliberate=True).error(-32603)
    t.request("ping", {"echo": 1}).error(-32602)
    cancel(t.request("ping", id="a")).error(-32600)


@silent("ping_gets_empty_result", http=True, revisions=STREAMABLE)
def ping_is_turned_away_by_the_transport(t):
    t.open().request("ping").error(-32600, status=400)


@silent("ping_is_answered")
def deliberately_faulty_ping_is_dropped(t):
    t.open().request("ping", deliberate=True)
    for _ in range(2):
        t.call("tools/list", result={"tools": []})


@breaks("ping_is_answered", says="2 later requests")
def ping_after_an_answered_and_a_cancelled_one_is_dropped(t):
    cancel(t.open().call("ping").request("ping", id="a")).request("ping")
    for _ in range(2):
        t.call("tools/list", result={"tools": []})


@silent("ping_gets_empty_result")
def ping_is_refused_until_the_handshake_is_over(t):
    t.open().events.pop()
    t.request("ping").error(-32600).notify("notifications/initialized")


@silent("ping_gets_empty_result", also=["message_follows_jsonrpc"])
def ping_of_another_jsonrpc_is_refused(t):
    t.open().client({"jsonrpc": "1.0", "id": "p", "method": "ping"}).error(-32603, id="p")


@silent("ping_gets_empty_result", also=["request_id_is_string_or_integer"])
def ping_with_a_fractional_id_is_called_invalid(t):
    t.open().request("ping", id=1.5).error(-32600)


@silent("ping_gets_empty_result")
def ping_could_not_be_parsed(t):
    t.open().request("ping").error(-32700)


@silent("ping_gets_empty_result", http=True, revisions=STREAMABLE, also=["ended_session_gets_404"])
def ping_after_the_end_of_the_session(t):
    t.open().http_request("DELETE").http_response(200)
    t.request("ping").error(-32000, "No such session")


def two_more_calls(t):
    return work(work(t).result(DONE)).result(DONE)


@silent("ping_is_answered", also=["message_follows_jsonrpc"])
def ping_of_another_jsonrpc_is_dropped(t):
    two_more_calls(t.open().client({"jsonrpc": "1.0", "id": "p", "method": "ping"}))


@silent("ping_is_answered", also=["payload_is_a_message"])
def answer_to_a_ping_may_be_the_garbled_line(t):
    two_more_calls(t.open().request("ping").server('{"jsonrpc": "2.0", "id": 4, "res', raw=True))


@silent("ping_is_answered", also=["ping_is_answered_before_closing"])
def ping_left_by_a_server_that_exits_is_one_fault(t):
    two_more_calls(t.open().request("ping")).close()


def client_skips_a_ping(t, closed_by):
    t.open().request("tools/call", {"name": "work"})
    stream = t.exchange
    t.server_request("ping", id="skipped")
    for id in ("s2", "s3"):
        t.server_request("ping", id=id).client_result(id=id)
    t.result({"content": []}).close(closed_by, exchange=stream)


OVER_HTTP = {"http": True, "revisions": HANDSHAKE_REVISIONS[1:]}
variants(breaks("ping_is_answered", **OVER_HTTP), client_skips_a_ping, "server")
variants(silent("ping_is_answered", **OVER_HTTP), client_skips_a_ping, "client")
