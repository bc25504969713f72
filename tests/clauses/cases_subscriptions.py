from tests.clauses.asking import variants
from tests.clauses.cases import breaks, keeps, silent
from tests.clauses.cases_progress import DONE, SSE, report, work
from tests.traces import ABSENT, META

TAG = f"{META}subscriptionId"
TOOLS = {"toolsListChanged": True}
STOPPED = "client_closes_input_before_signalling"
GRACEFUL = "subscription_ends_gracefully"


def listen(t, wanted=TOOLS, id="sub"):
    return t.request("subscriptions/listen", {"notifications": wanted}, id=id)


def deliver(t, kind="tools/list_changed", id="sub", **params):
    tag = {} if id is None else {"_meta": {TAG: id}}
    return t.server_notify(f"notifications/{kind}", params | tag)


def acknowledge(t, agreed=TOOLS, id="sub"):
    return deliver(t, "subscriptions/acknowledged", id, notifications=agreed)


def finish(t, id="sub", **members):
    return t.result({"_meta": {TAG: id}, **members}, id="sub")


def on_both_transports(expect, check, **options):
    return lambda case: expect(check, **options)(expect(check, http=True, **options)(case))


@on_both_transports(keeps, "notification_names_its_subscription")
@on_both_transports(keeps, "notification_was_subscribed_to")
@on_both_transports(keeps, "subscription_is_acknowledged_first")
@on_both_transports(keeps, "subscription_ends_gracefully")
def whole_subscription(t):
    finish(deliver(acknowledge(listen(t.open()))))


@on_both_transports(breaks, "notification_names_its_subscription", says="has no")
def untagged(t):
    deliver(acknowledge(listen(t.open())), id=None)


@on_both_transports(breaks, "notification_names_its_subscription", says='"7"')
def tag_changes_type(t):
    deliver(acknowledge(listen(t.open(), id=7), id="7"), id=7)


@on_both_transports(breaks, "notification_was_subscribed_to", says="promptsListChanged")
def kind_outside_the_filter(t):
    deliver(acknowledge(listen(t.open())), "prompts/list_changed")


@breaks("notification_was_subscribed_to", says="no subscription")
def change_with_no_subscription(t):
    deliver(t.open(), id=None)


@keeps("notification_was_subscribed_to")
def update_of_a_sub_resource(t):
    wanted = {"resourceSubscriptions": ["file:///notes"]}
    acknowledge(listen(t.open(), wanted), wanted)
    deliver(t, "resources/updated", uri="file:///notes/today.txt")


@silent("notification_was_subscribed_to")
def notification_crosses_the_reuse_of_an_id(t):
    acknowledge(listen(t.open())).notify("notifications/cancelled", {"requestId": "sub"})
    deliver(listen(t, {"promptsListChanged": True}))


@on_both_transports(breaks, "subscription_is_acknowledged_first")
def change_before_the_acknowledgment(t):
    acknowledge(deliver(listen(t.open())))


@keeps("subscription_is_acknowledged_first")
def another_subscription_comes_between(t):
    listen(acknowledge(listen(t.open())), id="second")
    acknowledge(deliver(t), id="second")


@breaks("subscription_ends_gracefully", says="delivered")
def closing_result_with_data(t):
    finish(acknowledge(listen(t.open())), delivered=7)


@breaks("subscription_ends_gracefully", says="other")
def closing_result_names_another(t):
    finish(acknowledge(listen(t.open())), id="other")


@breaks("subscription_ends_gracefully", http=True, says="without answering")
def stream_closed_with_no_result(t):
    acknowledge(listen(t.open())).close()


@silent("subscription_ends_gracefully", http=True)
def client_leaves_first(t):
    acknowledge(listen(t.open())).close(by="client").close()


@silent("subscription_ends_gracefully", http=True)
def connection_drops(t):
    acknowledge(listen(t.open())).close(event="transport-abort")


@on_both_transports(breaks, "notification_was_subscribed_to", says="did not name it")
def update_of_another_resource(t):
    wanted = {"resourceSubscriptions": ["file:///notes"]}
    deliver(acknowledge(listen(t.open(), wanted), wanted), "resources/updated", uri="file:///mail")


@breaks("notification_was_subscribed_to", says="already ended")
def change_after_the_closing_result(t):
    deliver(finish(acknowledge(listen(t.open()))))


@breaks("notification_was_subscribed_to", http=True, says="tools/call")
def change_on_the_stream_of_a_call(t):
    deliver(t.open().request("tools/call", {"name": "install"}), id=None).result({"content": []})


@breaks("subscription_ends_gracefully", says="closed the connection")
def server_shuts_down_with_no_result(t):
    acknowledge(listen(t.open())).close()


@breaks("subscription_ends_gracefully", http=True, says="closed the connection")
def unnumbered_stream_closed_with_no_result(t):
    for event in acknowledge(listen(t.open())).close().events:
        del event["exchange"]


@on_both_transports(breaks, "subscription_ends_gracefully", says="error -32603")
def subscription_ends_in_an_error(t):
    acknowledge(listen(t.open())).error(-32603, "Shutting down")


@silent("subscription_ends_gracefully")
def client_closes_the_input_first(t):
    acknowledge(listen(t.open())).close(by="client").close()


@silent("subscription_ends_gracefully")
def subscription_is_refused(t):
    listen(t.open()).error(-32603, "Too many subscriptions")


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
    acknowledge(listen(t.open())).notify("notifications/cancelled", {"requestId": "sub"})
    t.error(-32603, id="sub")


def exits(t, exit):
    acknowledge(listen(t.open())).call("tools/list", result={"tools": []}).close(exit=exit)


variants(breaks(GRACEFUL, says="closed the connection"), exits, {"code": 0})
variants(silent(GRACEFUL, also=[STOPPED]), exits, {"code": 0, "by": "client"})
variants(silent(GRACEFUL), exits, {"code": 1})


@on_both_transports(breaks, GRACEFUL, says="without answering")
def cancellation_by_the_server_is_no_closing_result(t):
    acknowledge(listen(t.open())).server_notify("notifications/cancelled", {"requestId": "sub"})
    t.close()


@on_both_transports(silent, GRACEFUL)
def server_closes_what_the_client_cancelled(t):
    acknowledge(listen(t.open()))
    stream = {"exchange": t.exchange} if t.http else {}
    t.notify("notifications/cancelled", {"requestId": "sub"}).close(**stream)


@silent(GRACEFUL)
def server_is_killed(t):
    acknowledge(listen(t.open())).close(event="transport-abort")


@silent(GRACEFUL)
def server_exits_before_the_subscription_began(t):
    listen(t.open()).close()


@silent(GRACEFUL, also=["payload_is_a_message"])
def closing_result_may_be_the_garbled_line(t):
    acknowledge(listen(t.open())).server('{"jsonrpc": "2.0", "id": "sub", "res', raw=True).close()


@silent(GRACEFUL, http=True)
def broken_stream_is_then_closed(t):
    acknowledge(listen(t.open())).close(event="transport-abort").close()


@silent(GRACEFUL, http=True)
def stream_ends_after_the_client_has_left(t):
    acknowledge(listen(t.open())).close(by="client", exchange=ABSENT).close()


@silent(GRACEFUL, http=True)
def some_other_connection_may_have_closed(t):
    acknowledge(listen(t.open())).close(exchange=ABSENT)


@silent(GRACEFUL, http=True)
def gateway_refuses_the_subscription_with_a_page(t):
    listen(t.open()).http_response(503, "text/html").server("<h1>Busy</h1>", raw=True).close()


@silent(GRACEFUL, also=["result_has_its_shape"])
@silent("subscription_is_acknowledged_first", also=["result_has_its_shape"])
def untagged_result_ends_a_subscription_that_never_began(t):
    listen(t.open()).result()


@breaks("subscription_is_acknowledged_first", says="its closing result")
def tagged_result_comes_before_any_acknowledgment(t):
    finish(listen(t.open()))


@silent("subscription_is_acknowledged_first", http=True)
def subscription_is_torn_down_before_it_began(t):
    listen(t.open()).server_notify("notifications/cancelled", {"requestId": "sub"})


@silent("notification_was_subscribed_to", http=True)
def tag_on_the_stream_of_a_call_may_be_that_of_any_client(t):
    acknowledge(listen(t.open())).request("tools/call", {"name": "install"})
    deliver(t).result({"content": []})


@silent("notification_was_subscribed_to", http=True)
def unnumbered_change_may_be_for_a_subscription_older_than_the_recording(t):
    deliver(t.open(), id="older").unnumbered()


@keeps("notification_names_its_subscription", http=True)
def unnumbered_tag_may_name_a_subscription_older_than_the_recording(t):
    acknowledge(listen(acknowledge(listen(t.open())), id="second"), id="second")
    deliver(t, id="older").unnumbered()


@keeps("notification_was_subscribed_to", http=True)
def unnumbered_change_may_have_been_sent_before_the_closing_result(t):
    deliver(finish(acknowledge(listen(t.open())))).unnumbered()


@keeps("subscription_is_acknowledged_first", http=True)
def unnumbered_change_may_belong_to_the_last_subscription_with_its_id(t):
    deliver(listen(finish(acknowledge(listen(t.open()))))).unnumbered()


@silent(GRACEFUL, http=True)
def stream_of_a_notification_is_no_subscription(t):
    t.open().notify("notifications/example/idle").close()


@silent("notification_names_its_subscription")
def progress_needs_no_subscription(t):
    report(work(listen(t.open())), 1)


@silent(GRACEFUL, http=True)
def unnumbered_stream_of_an_answered_call_closes_late(t):
    report(work(t.open()), 1).result(DONE)
    acknowledge(listen(t)).close().unnumbered()
