from mcp_trace.revisions import LEGACY, MODERN
from tests.clauses.cases import breaks, keeps, silent
from tests.clauses.cases_progress import DONE, STREAMABLE, report, work
from tests.clauses.cases_subscriptions import acknowledge, deliver, listen

CANCELLED = "notifications/cancelled"


def cancel(t, id="a"):
    return t.notify(CANCELLED, {"requestId": id})


@keeps("cancellation_names_a_request")
@keeps("cancelled_request_was_issued")
@keeps("initialize_is_not_cancelled")
@keeps("cancelled_request_gets_no_reply")
def cancelled_and_dropped(t):
    cancel(work(t.open(), id="a"))


@breaks("cancellation_names_a_request")
def no_request_id(t):
    work(t.open()).notify(CANCELLED, {"reason": "Too slow"})


@breaks("cancelled_request_was_issued", says='"70"')
@breaks("cancelled_request_was_issued", http=True, revisions=STREAMABLE)
def id_changes_type(t):
    cancel(work(t.open(), id=70), "70")


@breaks("cancelled_request_was_issued", revisions=LEGACY, says="Only the client")
def server_cancels_the_request_of_the_client(t):
    work(t.open(), id="a").server_notify(CANCELLED, {"requestId": "a"})


@keeps("cancelled_request_was_issued")
def cancellation_crosses_the_response(t):
    cancel(work(t.open(), id="a").result(DONE))


@keeps("cancelled_request_was_issued", http=True, revisions=STREAMABLE)
def cancellation_overtakes_its_request(t):
    work(cancel(t.open()), id="a").result(DONE)


@breaks("initialize_is_not_cancelled")
def initialize_cancelled(t):
    cancel(t.open(), 1)


@breaks("cancelled_request_gets_no_reply", says="no response at all")
@breaks("cancelled_request_gets_no_reply", http=True, revisions=STREAMABLE)
def cancellation_is_acknowledged(t):
    cancel(work(t.open(), id="a")).error(0, "Request cancelled")


@silent("cancelled_request_gets_no_reply")
def response_and_progress_cross_the_cancellation(t):
    report(cancel(work(t.open(), id="a")), 1).result(DONE)


@silent("cancelled_request_gets_no_reply")
def a_later_answer_shows_nothing_of_an_earlier_one(t):
    cancel(work(t.open(), id="a")).request("tools/list", id="b")
    t.result(DONE, id="a").result({"tools": []}, id="b")


@breaks("cancelled_request_gets_no_reply", says="read past")
def cancellation_is_read_and_ignored(t):
    cancel(work(t.open(), id="a")).call("tools/list", result={"tools": []})
    t.result(DONE, id="a")


def hang_up(t):
    return report(work(t.open()), 1).close(by="client", ts="2026-08-01T10:00:00.000Z")


@keeps("closed_stream_gets_no_message", http=True)
def closed_and_dropped(t):
    hang_up(t)


@breaks("closed_stream_gets_no_message", http=True, says="5 seconds")
def work_goes_on_after_the_stream_closed(t):
    hang_up(t).result(DONE, ts="2026-08-01T10:00:05.000Z")


@silent("closed_stream_gets_no_message", http=True)
def response_crosses_the_closing(t):
    hang_up(t).result(DONE, ts="2026-08-01T10:00:00.010Z")


@silent("closed_stream_gets_no_message", http=True)
def stream_closes_after_its_response(t):
    report(work(t.open()), 1).result(DONE).close(by="client")


@breaks("server_cancels_only_subscriptions")
@breaks("server_cancels_only_subscriptions", http=True, revisions=[MODERN])
def server_cancels_a_call(t):
    work(t.open(), id="a").server_notify(CANCELLED, {"requestId": "a"})


@keeps("server_cancels_only_subscriptions")
def server_cancels_a_subscription(t):
    acknowledge(listen(t.open())).server_notify(CANCELLED, {"requestId": "sub"})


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


@breaks("cancelled_request_gets_no_reply", revisions=[MODERN], says="read past")
def cancelled_subscription_goes_on(t):
    deliver(cancel(acknowledge(listen(t.open())), "sub").call("tools/list", result={"tools": []}))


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


@keeps("ping_is_answered")
def ping_is_answered_late(t):
    work(work(t.open().request("ping", id="p")).result(DONE)).result(DONE).result(id="p")


@silent("ping_is_answered")
def recording_stops_before_the_answer_to_a_ping(t):
    work(work(t.open().request("ping")).result(DONE))


@silent("ping_is_answered")
def cancelled_ping_is_dropped(t):
    work(work(cancel(t.open().request("ping", id="a"))).result(DONE)).result(DONE)
