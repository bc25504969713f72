from mcp_trace.protocol.revisions import HANDSHAKE_REVISIONS, STATELESS_REVISIONS
from tests.clauses.asking import variants
from tests.clauses.cases import breaks, keeps, silent
from tests.clauses.cases_progress import unnumbered
from tests.clauses.cases_subscriptions import acknowledge, deliver, listen, on_both_transports
from tests.traces import META

DONE = {"content": []}
TOKEN = "made-up-0123456789abcdef"
LINE = {"level": "info", "data": "Working"}


def work(t, level="info", **members):
    meta = {"_meta": {f"{META}logLevel": level}} if level and t.stateless else {}
    return t.request("tools/call", {"name": "work", **meta}, **members)


def log(t, data="Working"):
    return t.server_notify("notifications/message", {"level": "info", "data": data})


@breaks("unknown_log_level_is_refused", says="got a result")
def made_up_level_is_set(t):
    t.open().request("logging/setLevel", {"level": "loud"}, deliberate=True).result()


@keeps("unknown_log_level_is_refused")
def made_up_level_is_not_set(t):
    t.open().request("logging/setLevel", {"level": "loud"}, deliberate=True).error(-32602)


@silent("unknown_log_level_is_refused")
def server_without_logging(t):
    t.open(server={}).request("logging/setLevel", {"level": "loud"}, deliberate=True).error(-32601)


@breaks("unknown_request_log_level_is_refused")
def made_up_level_is_served(t):
    work(t.open(), "loud", deliberate=True).result(DONE)


@keeps("unknown_request_log_level_is_refused")
def made_up_level_is_not_served(t):
    work(t.open(), "loud", deliberate=True).error(-32602)


@on_both_transports(keeps, "log_was_asked_for")
@on_both_transports(keeps, "log_stays_off_subscriptions")
def log_while_a_subscription_is_open(t):
    log(work(acknowledge(listen(t.open())))).result(DONE)


@on_both_transports(breaks, "log_was_asked_for")
def level_of_an_earlier_request_lingers(t):
    work(t.open()).result(DONE)
    log(work(t, None)).result(DONE)


@keeps("log_was_asked_for")
def one_of_two_running_requests_asked(t):
    log(work(work(t.open()), None))


@on_both_transports(breaks, "log_stays_off_subscriptions")
def log_on_a_subscription(t):
    deliver(acknowledge(listen(t.open())), "message", level="info", data="Working")


@breaks("log_holds_no_credential", says="private key")
def key_in_a_log(t):
    log(work(t.open()), {"config": ["-----BEGIN PRIVATE KEY-----\n" + "A" * 64]}).result(DONE)


@breaks(
    "log_holds_no_credential",
    http=True,
    revisions=["2025-11-25", *STATELESS_REVISIONS],
    says="access token",
)
def token_in_a_log(t):
    work(t.open(), headers={"authorization": f"Bearer {TOKEN}"})
    log(t, f"Calling with {TOKEN}").result(DONE)


@keeps("log_holds_no_credential")
def log_speaks_of_keys(t):
    log(work(t.open()), "Expected -----BEGIN PRIVATE KEY----- on the first line").result(DONE)


@breaks("log_comes_before_the_response")
def log_after_the_response(t):
    log(work(t.open()).result(DONE))


@on_both_transports(keeps, "log_comes_before_the_response")
def log_before_the_response(t):
    log(work(t.open())).result(DONE)


@breaks("unknown_request_log_level_is_refused", says="-32603")
def made_up_level_is_an_internal_error(t):
    work(t.open(), "loud", deliberate=True).error(-32603)


@breaks("declared_capability_is_served", says="declares logging")
def logging_is_declared_but_its_level_cannot_be_set(t):
    t.open().request("logging/setLevel", {"level": "info"}).error(-32601, "Method not found")


@keeps("declared_capability_is_served")
def level_is_set(t):
    t.open().call("logging/setLevel", {"level": "info"})


@silent("log_was_asked_for", http=True)
def unnumbered_log_may_belong_to_either_request(t):
    log(work(t.open()))
    log(work(t, None))
    del t.events[len(t.events) - 5]
    unnumbered(t)


def logs_under(t, token, data):
    log(work(t.open(), headers={"authorization": token}), data).result(DONE)


variants(
    keeps("log_holds_no_credential", http=True),
    logs_under,
    (f"Bearer {TOKEN}", "Working"),
    ("Bearer 0123456789abcde", "Order 0123456789abcde"),
    ("Bearer 0123456701234567", "Order 0123456701234567"),
    ("Bearer [masked]-0123456789", "Token [masked]-0123456789"),
)
variants(
    breaks("log_holds_no_credential", http=True, says="access token"),
    logs_under,
    ("Bearer 0123456780123456", "Token 0123456780123456"),
)


@breaks("log_stays_off_subscriptions", http=True)
@silent("log_was_asked_for", http=True, also=["log_stays_off_subscriptions"])
def untagged_log_on_the_stream_of_a_subscription(t):
    log(acknowledge(listen(t.open())))


@silent("log_comes_before_the_response", also=["log_stays_off_subscriptions"])
def log_on_a_subscription_is_about_no_request(t):
    log_on_a_subscription(work(t).result(DONE))


@breaks("log_comes_before_the_response", http=True, also=["stream_ends_after_response"])
def log_follows_the_response_on_its_stream_while_another_request_runs(t):
    log(work(work(t.open(), None))).result(DONE)
    log(t)


@keeps(
    "log_comes_before_the_response",
    http=True,
    also=["log_was_asked_for", "stream_ends_after_response"],
)
def log_that_nobody_asked_for_is_not_also_late(t):
    work(t.open()).result(DONE)
    log(log(work(t, None)).result(DONE))


@breaks("log_was_asked_for", says="no running request")
@silent("log_comes_before_the_response", also=["log_was_asked_for"])
def log_of_an_idle_server(t):
    log(t.open())


@keeps("log_comes_before_the_response", http=True)
@silent("log_was_asked_for", http=True)
def unnumbered_log_may_be_for_a_request_older_than_the_recording(t):
    log(work(t.open()).result(DONE)).unnumbered()


@breaks("log_was_asked_for", http=True, says="tools/call")
def unnumbered_log_belongs_to_the_only_open_stream(t):
    log(work(t.open(), None)).result(DONE).unnumbered()


@silent("log_was_asked_for", http=True)
def unnumbered_log_comes_before_the_only_request_has_a_stream(t):
    work(t.open(), None).server(
        {"jsonrpc": "2.0", "method": "notifications/message", "params": LINE}
    )
    t.result(DONE).unnumbered()


@silent("log_was_asked_for", http=True)
def unnumbered_log_cannot_be_part_of_a_json_response(t):
    log(work(t.open(), None).http_response()).result(DONE).unnumbered()


@silent("log_was_asked_for", http=True)
def unnumbered_log_may_belong_to_another_client_with_the_same_id(t):
    work(t.open(), id=7).http_response(200, "text/event-stream")
    log(work(t, None, id=7)).unnumbered()


@silent("unknown_request_log_level_is_refused", http=True)
def request_is_refused_for_a_capability_before_its_level_is_read(t):
    work(t.open(), "loud", deliberate=True)
    t.error(-32021, data={"requiredCapabilities": {"sampling": {"tools": {}}}}, status=400)


@breaks("unknown_request_log_level_is_refused", http=True, says="-32603")
def made_up_level_is_a_bad_request_with_the_wrong_code(t):
    work(t.open(), "loud", deliberate=True).error(-32603, status=400)


@silent("unknown_log_level_is_refused", http=True, revisions=HANDSHAKE_REVISIONS[1:])
def transport_refuses_before_the_level_is_read(t):
    t.open().request("logging/setLevel", {"level": "loud"}, deliberate=True)
    t.error(-32000, "Bad Request", status=400)


@silent("unknown_log_level_is_refused", also=["error_code_is_integer"])
def code_that_is_no_number_is_one_fault(t):
    t.open().request("logging/setLevel", {"level": "loud"}, deliberate=True).error("-32602")


@silent("log_stays_off_subscriptions", http=True)
def subscription_carries_a_change_and_no_log(t):
    deliver(acknowledge(listen(t.open())))


@silent("log_holds_no_credential")
def log_has_no_text(t):
    log(work(t.open()), 7).result(DONE)
