from mcp_trace.protocol.revisions import HANDSHAKE_REVISIONS, STATELESS_REVISIONS
from tests.clauses.asking import NOVEMBER, variants
from tests.clauses.cases import breaks, keeps, silent
from tests.clauses.cases_content import PNG
from tests.clauses.cases_envelope import REUSED_ID
from tests.clauses.cases_progress import DONE, STREAMABLE, report, work
from tests.clauses.cases_subscriptions import acknowledge, deliver, finish, listen
from tests.traces import INFO, SERVER_CAPABILITIES

CANCELLED = "notifications/cancelled"
NO_REPLY = "cancelled_request_gets_no_reply"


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


@breaks("cancelled_request_was_issued", revisions=HANDSHAKE_REVISIONS, says="Only the client")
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
@breaks("server_cancels_only_subscriptions", http=True, revisions=STATELESS_REVISIONS)
def server_cancels_a_call(t):
    work(t.open(), id="a").server_notify(CANCELLED, {"requestId": "a"})


@keeps("server_cancels_only_subscriptions")
def server_cancels_a_subscription(t):
    acknowledge(listen(t.open())).server_notify(CANCELLED, {"requestId": "sub"})


@breaks("cancelled_request_gets_no_reply", revisions=STATELESS_REVISIONS, says="read past")
def cancelled_subscription_goes_on(t):
    deliver(cancel(acknowledge(listen(t.open())), "sub").call("tools/list", result={"tools": []}))


def failed(text):
    return {"content": [{"type": "text", "text": text}], "isError": True}


def crossing(t, result):
    cancel(work(t.open(), id="a")).result(result)


variants(
    silent(NO_REPLY),
    crossing,
    failed("The disk is full."),
    {"content": [{"type": "text", "text": "The request was cancelled by the airline."}]},
)
variants(breaks(NO_REPLY, says="to say"), crossing, failed("The request was cancelled."))


@silent(NO_REPLY)
def error_crosses_the_cancellation(t):
    cancel(work(t.open(), id="a")).error(-32603)


@silent(NO_REPLY, http=True, revisions=STREAMABLE)
def later_post_overtakes_the_cancellation(t):
    cancel(work(t.open(), id="a")).call("ping").result(DONE, id="a")


@breaks(NO_REPLY, says="read past")
def older_answer_does_not_undo_having_read_on(t):
    cancel(work(work(t.open(), "u", id="old"), id="a")).call("tools/list", result={"tools": []})
    t.result(DONE, id="old").result(DONE, id="a")


@breaks("closed_stream_gets_no_message", http=True, says="to say that it was cancelled")
def closed_stream_is_told_of_its_cancellation(t):
    hang_up(t).error(-32800)


@breaks("closed_stream_gets_no_message", http=True, says="2 seconds")
def message_two_seconds_after_the_close(t):
    hang_up(t).result(DONE, ts="2026-08-01T10:00:02.000Z")


@silent("closed_stream_gets_no_message", http=True)
def message_just_under_two_seconds_after_the_close(t):
    hang_up(t).result(DONE, ts="2026-08-01T10:00:01.999Z")


@silent("cancelled_request_was_issued", revisions=HANDSHAKE_REVISIONS)
def cancelled_request_may_be_the_garbled_line(t):
    t.open().client('{"jsonrpc": "2.0", "id": "a", "meth', raw=True, deliberate=True)
    cancel(t)


@keeps("server_cancels_only_subscriptions", http=True)
def subscription_is_cancelled_on_its_own_stream(t):
    acknowledge(listen(t.open())).server_notify(CANCELLED, {"requestId": "sub"})


@breaks("cancelled_request_was_issued")
def cancellation_cannot_overtake_its_request_on_stdio(t):
    work(cancel(t.open()), id="a")


@keeps("cancelled_request_was_issued")
def running_request_with_a_very_long_id(t):
    cancel(work(t.open(), id="a" * 300), "a" * 300)


@silent("cancelled_request_was_issued")
def finished_request_with_an_id_too_long_to_remember(t):
    cancel(work(t.open(), id="a" * 300).result(DONE), "a" * 300)


@keeps("initialize_is_not_cancelled", also=["request_id_is_unused"])
def later_request_under_the_id_of_initialize(t):
    cancel(work(t.open(), id=1), 1)


@silent(NO_REPLY, also=["initialize_is_not_cancelled"], revisions=HANDSHAKE_REVISIONS)
def initialize_is_answered_despite_its_cancellation(t):
    params = {"protocolVersion": t.revision, "capabilities": {}, "clientInfo": INFO}
    cancel(t.request("initialize", params, id="a")).error(-32800)
    t.open()


@silent(NO_REPLY, revisions=NOVEMBER, also=["task_is_not_cancelled_by_notification"])
def request_for_a_task_is_not_ended_by_the_notification(t):
    t.open(SERVER_CAPABILITIES | {"tasks": {"requests": {"tools": {"call": {}}}}})
    cancel(t.request("tools/call", {"name": "work", "task": {}}, id="a")).error(-32800)


@silent(NO_REPLY)
def tool_speaks_of_its_own_cancelling(t):
    cancel(t.open().request("tools/call", {"name": "cancel_order"}, id="a"))
    t.error(-32603, "The order was already cancelled")


@silent(NO_REPLY)
def failure_that_crosses_the_cancellation_is_a_picture(t):
    crossing(t, {"content": [PNG], "isError": True})


@silent(NO_REPLY, also=["progress_stops_at_response"])
def progress_after_a_crossing_response_is_one_fault(t):
    crossing(t, DONE)
    report(t.call("tools/list", result={"tools": []}), 1)


@breaks(NO_REPLY, says="reported progress on")
def progress_goes_on_after_the_cancellation_was_read(t):
    report(cancel(work(t.open(), id="a")).call("tools/list", result={"tools": []}), 1)


@keeps(NO_REPLY, also=["progress_token_was_given", "result_answers_an_open_request"])
def stray_messages_are_no_replies_to_the_cancelled_request(t):
    report(cancel(work(t.open(), id="a")), 1, "other").result(DONE, id="other")


@keeps(NO_REPLY, revisions=HANDSHAKE_REVISIONS)
def list_changes_after_a_cancellation(t):
    cancel(work(t.open(), id="a")).call("ping").server_notify("notifications/tools/list_changed")


@keeps(NO_REPLY, revisions=STATELESS_REVISIONS)
def server_answers_the_subscription_that_it_cancelled_itself(t):
    cancel(work(acknowledge(listen(t.open())), id="a"))
    t.server_notify(CANCELLED, {"requestId": "sub"}).call("tools/list", result={"tools": []})
    finish(t)


@silent("closed_stream_gets_no_message", http=True, also=["request_is_answered_before_closing"])
def client_only_follows_the_server_in_closing(t):
    report(work(t.open()), 1).close(event="transport-abort").close(by="client")


@silent("closed_stream_gets_no_message", http=True)
def late_message_on_a_stream_closed_after_its_response(t):
    report(work(t.open()), 1).result(DONE).close(by="client", ts="2026-08-01T10:00:00.000Z")
    t.server_notify("notifications/example/done", ts="2026-08-01T10:00:05.000Z")


@breaks("server_cancels_only_subscriptions", http=True)
def call_is_cancelled_on_the_stream_of_a_subscription(t):
    acknowledge(listen(work(t.open(), id="a"))).server_notify(CANCELLED, {"requestId": "a"})


@silent("server_cancels_only_subscriptions", also=["notification_has_its_shape"])
def server_cancels_nothing(t):
    t.open().server_notify(CANCELLED, {"reason": "Shutting down"})


@silent("server_cancels_only_subscriptions", http=True)
def cancelled_subscription_may_be_older_than_the_recording(t):
    work(t.open()).result(DONE).server_notify(CANCELLED, {"requestId": "sub"})
    t.unnumbered()


@silent(NO_REPLY, http=True, revisions=STREAMABLE)
def closing_a_stream_cancels_nothing_before_the_stateless_revision(t):
    hang_up(t)


@silent(NO_REPLY, also=REUSED_ID)
def either_of_two_requests_of_one_id_may_be_cancelled(t):
    cancel(work(work(t.open(), id="a"), "u", id="a"))


@silent("closed_stream_gets_no_message", http=True)
def posted_cancellation_closes_no_stream(t):
    cancel(work(t.open(), id="a"))


@silent("initialize_is_not_cancelled", http=True, revisions=HANDSHAKE_REVISIONS[2:])
def id_of_initialize_was_not_recorded(t):
    t.open().start_recording()
    cancel(work(t, id=1), 1)


@silent("cancellation_names_a_request", http=True, revisions=STATELESS_REVISIONS)
def client_cancels_by_closing_the_stream(t):
    hang_up(t)
