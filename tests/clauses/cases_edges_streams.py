"""Traces on either side of the guards on cancellation, pings, progress, logs and subscriptions."""

from mcp_trace.revisions import LEGACY
from tests.clauses import cases_logging as logging
from tests.clauses.asking import SAMPLE, variants
from tests.clauses.cases import breaks, keeps, silent
from tests.clauses.cases_cancellation import CANCELLED, cancel, hang_up
from tests.clauses.cases_progress import DONE, SSE, STREAMABLE, report, unnumbered, work
from tests.clauses.cases_subscriptions import acknowledge, deliver, finish, listen

NO_REPLY = "cancelled_request_gets_no_reply"
STOPPED = "client_closes_input_before_signalling"
MISPLACED = ["get_stream_is_about_no_request"]
GRACEFUL = "subscription_ends_gracefully"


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


@silent("closed_stream_gets_no_message", http=True)
def stream_closed_after_its_response(t):
    report(work(t.open()), 1).result(DONE).close(by="client")


@silent("cancelled_request_was_issued", revisions=LEGACY)
def cancelled_request_may_be_the_garbled_line(t):
    t.open().client('{"jsonrpc": "2.0", "id": "a", "meth', raw=True, deliberate=True)
    cancel(t)


@keeps("server_cancels_only_subscriptions", http=True, also=[GRACEFUL])
def subscription_is_cancelled_on_its_own_stream(t):
    acknowledge(listen(t.open())).server_notify(CANCELLED, {"requestId": "sub"})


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


@breaks("progress_increases", says="fell from 2")
def progress_falls_under_a_token_that_is_used_again(t):
    work(t.open()).result(DONE)
    report(report(work(t), 2), 1).result(DONE)


@silent("progress_increases", http=True, revisions=STREAMABLE, also=MISPLACED)
def progress_on_two_streams_has_no_order(t):
    t.open().http_request("GET").http_response(200, SSE)
    other = t.exchange
    report(report(work(t), 2), 1, exchange=other).result(DONE)


@breaks("progress_increases", http=True, revisions=STREAMABLE, also=MISPLACED, says="stayed at")
def no_order_of_two_streams_explains_a_repeat(t):
    t.open().http_request("GET").http_response(200, SSE)
    other = t.exchange
    report(report(work(t), 1), 1, exchange=other).result(DONE)


def client_reports(t, first_status=202, overlap=False):
    work(t.open()).server_request(
        "sampling/createMessage", SAMPLE | {"_meta": {"progressToken": 9}}
    )
    for value, status in ((2, first_status), (1, 202)):
        params = {"progressToken": 9, "progress": value}
        t.http_request().client(
            {"jsonrpc": "2.0", "method": "notifications/progress", "params": params}
        )
        if not overlap:
            t.http_response(status)
    if overlap:
        t.http_response(202).http_response(202, exchange=t.exchange - 1)


variants(breaks("progress_increases", http=True, revisions=STREAMABLE), client_reports, 202)
variants(
    silent("progress_increases", http=True, revisions=STREAMABLE), client_reports, 503, (202, True)
)


@silent("progress_token_was_given", revisions=LEGACY)
def token_may_be_in_the_garbled_line(t):
    report(t.open().client('{"params": {"_meta": {"progressTo', raw=True, deliberate=True), 1)


@silent("progress_token_was_given", http=True, revisions=STREAMABLE, forced=True)
def token_may_be_older_than_the_recording(t):
    report(t.http_request("GET", {"mcp-protocol-version": t.revision}), 1)


@silent("log_was_asked_for", http=True)
def unnumbered_log_may_belong_to_either_request(t):
    logging.log(logging.work(t.open()))
    logging.log(logging.work(t, None))
    del t.events[len(t.events) - 5]
    unnumbered(t)


def logs_under(t, token, data):
    logging.log(logging.work(t.open(), headers={"authorization": token}), data).result(DONE)


variants(
    keeps("log_holds_no_credential", http=True),
    logs_under,
    (f"Bearer {logging.TOKEN}", "Working"),
    ("Bearer 0123456789abcde", "Order 0123456789abcde"),
    ("Bearer 0123456701234567", "Order 0123456701234567"),
    ("Bearer [masked]-0123456789", "Token [masked]-0123456789"),
)
variants(
    breaks("log_holds_no_credential", http=True, says="access token"),
    logs_under,
    ("Bearer 0123456780123456", "Token 0123456780123456"),
)


@keeps("notification_names_its_subscription")
def progress_belongs_to_no_subscription(t):
    report(work(acknowledge(listen(t.open()))), 1).result(DONE)


@keeps("notification_names_its_subscription", http=True)
def progress_on_another_stream_belongs_to_no_subscription(t):
    report(work(acknowledge(listen(t.open()))), 1).result(DONE)


@keeps("notification_was_subscribed_to")
def update_of_the_very_resource(t):
    wanted = {"resourceSubscriptions": ["note://a"]}
    deliver(acknowledge(listen(t.open(), wanted), wanted), "resources/updated", uri="note://a")


@breaks("notification_was_subscribed_to", says="did not ask")
def id_of_an_ended_subscription_is_used_again(t):
    wanted = {"promptsListChanged": True}
    finish(acknowledge(listen(t.open())))
    deliver(acknowledge(listen(t, wanted), wanted))


@keeps(GRACEFUL, http=True)
def stream_closes_after_the_result(t):
    finish(acknowledge(listen(t.open()))).close()


@silent(GRACEFUL, http=True)
def stream_closes_before_the_subscription_began(t):
    listen(t.open()).http_response(200, SSE).close()


@silent(GRACEFUL)
def cancelled_subscription_gets_an_error(t):
    cancel(acknowledge(listen(t.open())), "sub").error(-32603, id="sub")


def exits(t, exit):
    acknowledge(listen(t.open())).call("tools/list", result={"tools": []}).close(exit=exit)


variants(breaks(GRACEFUL, says="closed the connection"), exits, {"code": 0})
variants(silent(GRACEFUL, also=[STOPPED]), exits, {"code": 0, "by": "client"})
variants(silent(GRACEFUL), exits, {"code": 1})
