from mcp_trace.revisions import LEGACY, MODERN
from tests.clauses.asking import variants
from tests.clauses.cases import breaks, keeps, silent
from tests.clauses.cases_progress import DONE, STREAMABLE, report, work
from tests.clauses.cases_subscriptions import acknowledge, deliver, listen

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


@breaks("cancelled_request_gets_no_reply", revisions=[MODERN], says="read past")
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


@silent("cancelled_request_was_issued", revisions=LEGACY)
def cancelled_request_may_be_the_garbled_line(t):
    t.open().client('{"jsonrpc": "2.0", "id": "a", "meth', raw=True, deliberate=True)
    cancel(t)


@keeps("server_cancels_only_subscriptions", http=True, also=["subscription_ends_gracefully"])
def subscription_is_cancelled_on_its_own_stream(t):
    acknowledge(listen(t.open())).server_notify(CANCELLED, {"requestId": "sub"})
