from mcp_trace.protocol.revisions import HANDSHAKE_REVISIONS, REVISIONS, STATELESS_REVISIONS
from tests.clauses.asking import variants
from tests.clauses.cases import breaks, keeps, silent
from tests.clauses.cases_envelope import REUSED_ID, TOOLS, edit
from tests.clauses.cases_framing import STREAM, old_transport

STREAMABLE = REVISIONS[1:]
CLOSING = "request_is_answered_before_closing"
IN_TIME = "request_is_answered_in_time"


def asking(t):
    return t.open().request("tools/list")


def crash(t):
    return t.close(event="transport-abort", exit={"code": 1})


def give_up(t):
    return t.close(by="client", event="transport-abort", timeout=10)


@breaks(CLOSING, says='exited with code 1 with the "tools/list" request unanswered')
def crash_in_a_call(t):
    crash(asking(t))


@breaks(CLOSING, also=["payload_is_a_message"])
def a_print_is_no_answer(t):
    crash(asking(t).server("Traceback (most recent call last):", raw=True))


@breaks(CLOSING, revisions=HANDSHAKE_REVISIONS, says="initialize")
def crash_on_start(t):
    del t.open().events[1:]
    crash(t)


@breaks(CLOSING, http=True, revisions=STREAMABLE)
def connection_dropped(t):
    asking(t).close(event="transport-abort")


@breaks(CLOSING, http=True, revisions=STREAMABLE, says="broke off")
def connection_dropped_in_a_plain_recording(t):
    for event in asking(t).close(event="transport-abort").events:
        del event["exchange"]


@breaks(CLOSING, http=True, revisions=STREAMABLE, says="closed the connection")
def server_closes_first_in_a_plain_recording(t):
    asking(t).http_response().close().close(by="client").unnumbered()


@keeps(CLOSING, http=True, revisions=STREAMABLE)
def earlier_stream_closes_late_in_a_plain_recording(t):
    asking(t).http_response(200, "text/event-stream").result({"tools": []})
    t.request("tools/list").close().unnumbered()


@keeps(CLOSING, http=True, revisions=STREAMABLE)
def client_closes_first_in_a_plain_recording(t):
    asking(t).http_response().close(by="client").close().unnumbered()


@breaks(CLOSING, http=True, revisions=STREAMABLE, says="an empty body")
def empty_body(t):
    asking(t).http_response(headers={"content-length": "0"})


@breaks(CLOSING, http=True, revisions=STATELESS_REVISIONS)
def stream_that_cannot_be_resumed_ends(t):
    asking(t).http_response(200, "text/event-stream").close()


@keeps(CLOSING, http=True, revisions=["2025-11-25"])
def stream_that_can_be_resumed_ends(t):
    asking(t).http_response(200, "text/event-stream").close(sse_before=[{"id": "1", "retry": 500}])


@keeps(CLOSING)
@keeps(CLOSING, http=True)
@keeps(IN_TIME)
def recording_stops(t):
    asking(t)


@keeps(CLOSING)
@keeps(IN_TIME)
def client_leaves_first(t):
    asking(t).close(by="client").close(exit={"code": 0})


@keeps(CLOSING)
def cancelled_before_the_exit(t):
    crash(asking(t).notify("notifications/cancelled", {"requestId": t.last_id}))


@keeps(CLOSING, revisions=STATELESS_REVISIONS)
def subscription_open_at_the_exit(t):
    crash(t.open().request("subscriptions/listen", {"notifications": {"toolsListChanged": True}}))


@keeps(CLOSING, revisions=HANDSHAKE_REVISIONS)
def probe_that_a_legacy_server_ignores(t):
    t.stateless = True
    t.request("server/discover", id="probe")
    t.stateless = False
    t.open().close(exit={"code": 0})


@breaks(CLOSING, says="and 1 more")
def crash_in_two_calls(t):
    crash(asking(t).request("prompts/list"))


@keeps(CLOSING, also=["message_follows_jsonrpc"])
def malformed_request_is_owed_no_answer(t):
    edit(asking(t), jsonrpc="1.0")
    crash(t)


@keeps(CLOSING, http=True)
@keeps(IN_TIME, http=True)
def refusal_by_status_is_an_answer(t):
    give_up(asking(t).http_response(503, "text/plain"))
    t.request("tools/list").http_response(503, "text/plain").close()


@breaks(CLOSING, says="died of signal 11")
def server_is_killed_by_the_system(t):
    asking(t).close(event="transport-abort", exit={"signal": 11})


@breaks(CLOSING, says="broke off")
def exit_has_no_known_code(t):
    asking(t).close(event="transport-abort", exit={})


@breaks(CLOSING, revisions=STATELESS_REVISIONS, says='"ping"')
def ping_is_a_request_like_any_other_once_it_is_withdrawn(t):
    crash(t.open().request("ping"))


@breaks(CLOSING, revisions=STATELESS_REVISIONS, says="server/discover")
def crash_in_a_discovery(t):
    crash(t.open().request("server/discover"))


@keeps(CLOSING, revisions=HANDSHAKE_REVISIONS)
def discovery_that_a_legacy_session_ignores(t):
    crash(t.open().request("server/discover"))


@keeps(CLOSING, also=["result_answers_an_open_request"])
def answer_under_a_wrong_id_is_one_fault(t):
    crash(asking(t).result(TOOLS, id="other"))


@keeps(CLOSING, also=REUSED_ID)
def two_requests_under_one_id_are_the_clients_fault(t):
    crash(asking(t).request("prompts/list", id=t.last_id))


@keeps(CLOSING, http=True, revisions=STREAMABLE, also=["payload_is_a_message"])
def body_that_is_no_message_is_one_fault(t):
    asking(t).http_response().server("OK", raw=True).close()


@breaks(CLOSING, http=True, revisions=STREAMABLE, says="holds no response")
def body_holds_only_a_notification(t):
    asking(t).http_response().server_notify("com.example/tick")


@keeps(CLOSING, http=True, revisions=STREAMABLE, also=["request_gets_json_or_stream"])
def web_page_is_one_fault_in_a_plain_recording(t):
    asking(t).http_response(200, "text/html").close().unnumbered()


@keeps(CLOSING, http=True, revisions=STREAMABLE)
def client_has_left_the_exchange(t):
    asking(t).close("client").close()


@keeps(CLOSING, http=True, revisions=HANDSHAKE_REVISIONS[1:])
def session_is_deleted_with_a_request_open(t):
    asked = asking(t).exchange
    t.http_request("DELETE").http_response(200).close(exchange=asked)


@keeps(CLOSING, http=True, revisions=HANDSHAKE_REVISIONS, forced=True)
def old_transport_ends_the_post_and_answers_later(t):
    old_transport(t, id=2, method="ping").http_response(200, headers={"content-length": "0"})


@keeps(CLOSING, http=True, revisions=HANDSHAKE_REVISIONS, forced=True)
def old_transport_closes_the_post_and_answers_later(t):
    old_transport(t, id=2, method="ping").http_response(200).close()


@breaks(CLOSING, http=True, revisions=HANDSHAKE_REVISIONS[1:])
def first_request_is_taken_and_dropped(t):
    del t.open().events[2:]
    t.http_response(exchange=1).close(exchange=1)


@breaks(CLOSING, http=True, revisions=STATELESS_REVISIONS)
def stream_that_cannot_be_resumed_ends_in_a_plain_recording(t):
    asking(t).http_response(200, STREAM).close().unnumbered()


@keeps(CLOSING, http=True, revisions=HANDSHAKE_REVISIONS[1:])
def closing_may_be_that_of_the_get_stream(t):
    t.open().http_request("GET").http_response(200, STREAM)
    t.request("tools/list").close().unnumbered()


@keeps(CLOSING, http=True, revisions=STREAMABLE)
def only_the_client_closes_in_a_plain_recording(t):
    asking(t).close("client").unnumbered()


@keeps(CLOSING, http=True, revisions=STREAMABLE, forced=True)
def request_follows_the_closing_in_a_plain_recording(t):
    t.open().close().request("tools/list").close("client").unnumbered()


@breaks(CLOSING, says='"tools/list"')
def answer_to_another_request_is_no_attempt_at_this_one(t):
    crash(asking(t).request("com.example/status").error(-32601))


@breaks(IN_TIME, says="after 10 s")
@breaks(IN_TIME, http=True, says="after 10 s")
def hang(t):
    give_up(asking(t))


@breaks(IN_TIME)
def hang_on_an_unknown_method(t):
    give_up(t.open().request("no/such", deliberate=True))


@keeps(IN_TIME, revisions=HANDSHAKE_REVISIONS)
def server_waits_for_the_client(t):
    give_up(asking(t).server_request("roots/list"))


@keeps(IN_TIME)
def client_gives_up_with_nothing_asked(t):
    give_up(t.open())


@keeps(IN_TIME, also=[CLOSING])
def waiting_for_a_dead_server_is_one_fault(t):
    give_up(crash(asking(t)))


@breaks(IN_TIME, http=True, revisions=HANDSHAKE_REVISIONS[1:])
def hang_on_a_resumed_stream(t):
    asking(t).http_response(200, STREAM).close("client", sse_before=[{"id": "1"}])
    give_up(t.http_request("GET", {"last-event-id": "1"}).http_response(200, STREAM))


def stopped(t, seconds):
    t.open().close(by="client", ts="2026-01-01T00:00:00Z")
    killed = {"signal": 15, "by": "client"}
    t.close(event="transport-abort", exit=killed, ts=f"2026-01-01T00:00:{seconds:02}Z")


@keeps("client_closes_input_before_signalling")
def signal_after_closing(t):
    stopped(t, 2)


@breaks("client_closes_input_before_signalling")
def signal_with_the_input_open(t):
    asking(t).close(event="transport-abort", exit={"signal": 9, "by": "client"})


@breaks("server_exits_when_input_ends", says="5 s")
def server_outlives_its_input(t):
    stopped(t, 5)


@keeps("server_exits_when_input_ends")
def server_exits_by_itself(t):
    t.open().close(by="client").close(exit={"code": 0})


@silent("server_exits_when_input_ends")
def server_is_still_at_work_when_it_is_stopped(t):
    stopped(t, 9)
    ending, t.events = t.events[-2:], t.events[:-2]
    t.request("tools/list")
    t.events += [event | {"seq": len(t.events) + n} for n, event in enumerate(ending)]


variants(breaks("server_exits_when_input_ends"), stopped, 4)


variants(silent("server_exits_when_input_ends"), stopped, 3)


@silent("server_exits_when_input_ends")
def recording_has_no_times(t):
    t.open().close("client").close(event="transport-abort", exit={"signal": 15, "by": "client"})


@silent("server_exits_when_input_ends")
def client_gave_up_without_closing_the_input(t):
    stopped(t, 9)
    t.events[-2] |= {"event": "transport-abort", "timeout": 10}


@breaks("ping_is_answered_before_closing", says='"ping" request unanswered')
def ping_is_left_at_the_end(t):
    t.open().request("ping").call("tools/list", result={"tools": []}).close()


@keeps("ping_is_answered_before_closing")
def ping_is_answered_before_the_end(t):
    t.open().call("ping").close()


@silent("ping_is_answered_before_closing", also=[CLOSING])
def ping_is_one_of_several_requests_in_a_crash(t):
    crash(asking(t).request("ping"))


@silent("request_is_answered_before_closing", revisions=STATELESS_REVISIONS)
@silent("request_is_answered_in_time", revisions=STATELESS_REVISIONS)
def recording_stops_while_the_first_request_waits(t):
    t.request("tools/list")


@silent("client_closes_input_before_signalling")
def server_crashes_unsignalled(t):
    crash(t.open())


@silent("request_is_answered_in_time", revisions=STATELESS_REVISIONS)
def client_leaves_without_saying_how_long_it_waited(t):
    t.request("tools/list").close(by="client", event="transport-abort")
