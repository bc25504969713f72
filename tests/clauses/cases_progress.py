from mcp_trace.protocol.revisions import HANDSHAKE_REVISIONS, STATELESS_REVISIONS
from tests.clauses.asking import NOVEMBER, SAMPLE, variants
from tests.clauses.cases import breaks, keeps, silent
from tests.clauses.cases_envelope import REUSED_ID
from tests.clauses.cases_wire import TASK
from tests.traces import INFO, META, SERVER_CAPABILITIES

DONE = {"content": []}
STREAMABLE = HANDSHAKE_REVISIONS[1:]
SSE = "text/event-stream"
MISPLACED = ["get_stream_is_about_no_request"]


def work(t, token="t", **members):
    return t.request("tools/call", {"name": "work", "_meta": {"progressToken": token}}, **members)


def report(t, value, token="t", **members):
    params = {"progressToken": token, "progress": value}
    return t.server_notify("notifications/progress", params, **members)


def unnumbered(t):
    for event in t.events:
        event.pop("exchange", None)


@breaks("progress_token_is_string_or_integer", says="1.5")
def fractional_token(t):
    work(t.open(), 1.5).result(DONE)


@keeps("progress_token_is_string_or_integer")
def whole_float_token(t):
    work(t.open(), 60000.0).result(DONE)


@breaks("progress_token_is_unique")
def token_of_a_running_request(t):
    work(work(t.open()))


@keeps("progress_token_is_unique")
def token_of_a_finished_request(t):
    work(work(t.open()).result(DONE))


@keeps("progress_token_is_unique")
def number_and_text_are_two_tokens(t):
    work(work(t.open(), 1), "1")


@keeps("progress_token_is_unique")
def token_of_a_cancelled_request(t):
    work(t.open(), id="a").notify("notifications/cancelled", {"requestId": "a"})
    work(t)


@silent("progress_token_is_unique", http=True, revisions=STATELESS_REVISIONS)
@keeps("progress_increases", http=True, revisions=STATELESS_REVISIONS)
@keeps("progress_stops_at_response", http=True, revisions=STATELESS_REVISIONS)
def two_clients_share_a_token(t):
    work(t.open(), id=7)
    first = t.exchange
    work(t, id=7)
    report(t, 5, exchange=first)
    report(t, 1).result(DONE)
    report(t, 6, exchange=first)


@breaks("progress_token_was_given", says='"1"')
@breaks("progress_token_was_given", http=True, revisions=[*STREAMABLE, *STATELESS_REVISIONS])
def token_changes_type(t):
    report(work(t.open(), 1), 1, "1").result(DONE)


@keeps("progress_token_was_given")
@keeps("progress_increases")
@keeps("progress_stops_at_response")
def steady_progress(t):
    report(report(work(t.open()), 0), 0.5).result(DONE)


@breaks("progress_increases", says="stayed at 1")
def progress_repeats(t):
    report(report(work(t.open()), 1), 1.0).result(DONE)


@breaks("progress_increases", says="fell from 2 to 1")
@breaks("progress_increases", http=True, revisions=[*STREAMABLE, *STATELESS_REVISIONS])
def progress_falls(t):
    report(report(work(t.open()), 2), 1).result(DONE)


@breaks("progress_increases", revisions=HANDSHAKE_REVISIONS)
def progress_of_the_client_falls(t):
    t.open().server_request("roots/list", {"_meta": {"progressToken": "t"}})
    for value in (2, 1):
        t.notify("notifications/progress", {"progressToken": "t", "progress": value})


@keeps("progress_increases")
def progress_restarts_with_a_new_request(t):
    report(report(work(t.open()), 1), 2).result(DONE)
    report(work(t), 1).result(DONE)


@breaks("progress_stops_at_response")
def progress_after_the_response(t):
    report(work(t.open()).result(DONE), 1)


@silent("progress_stops_at_response", http=True, revisions=STREAMABLE)
def progress_on_another_stream_is_in_no_order(t):
    t.open().http_request("GET").http_response(media=SSE)
    listening = t.exchange
    report(work(t).result(DONE), 1, exchange=listening)


@silent("progress_stops_at_response", http=True, revisions=STREAMABLE)
def progress_on_an_unknown_stream_is_in_no_order(t):
    progress_on_another_stream_is_in_no_order(t)
    unnumbered(t)


@breaks("progress_token_was_given", says="no token")
def progress_that_nobody_asked_for_has_a_null_token(t):
    report(t.open().request("tools/call", {"name": "work"}), 1, None).result(DONE)


@breaks("progress_token_is_string_or_integer")
def bad_token_is_echoed(t):
    report(work(t.open(), 1.5), 1, 1.5).result(DONE)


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


@silent("progress_token_was_given", revisions=HANDSHAKE_REVISIONS)
def token_may_be_in_the_garbled_line(t):
    report(t.open().client('{"params": {"_meta": {"progressTo', raw=True, deliberate=True), 1)


@silent("progress_token_was_given", http=True, revisions=STREAMABLE, forced=True)
def token_may_be_older_than_the_recording(t):
    report(t.http_request("GET", {"mcp-protocol-version": t.revision}), 1)


@silent("progress_increases")
@silent("progress_stops_at_response")
def cancelled_request_may_still_report_under_a_token_that_is_used_again(t):
    work(t.open(), id="a").notify("notifications/cancelled", {"requestId": "a"})
    report(report(work(work(t).result(DONE)), 7), 1).result(DONE)


def start_task(t):
    t.open(SERVER_CAPABILITIES | {"tasks": {"requests": {"tools": {"call": {}}}}})
    params = {"name": "work", "task": {"ttl": 60000}, "_meta": {"progressToken": "t"}}
    return t.call("tools/call", params, {"task": TASK})


@keeps("progress_increases", revisions=NOVEMBER)
@silent("progress_stops_at_response", revisions=NOVEMBER)
def task_reports_after_its_handle(t):
    report(report(start_task(t), 1), 2)


@silent("progress_increases", revisions=NOVEMBER)
def task_may_still_report_under_a_token_that_is_used_again(t):
    report(report(work(start_task(t)), 7), 1).result(DONE)


@silent("progress_stops_at_response", revisions=STATELESS_REVISIONS)
def client_with_the_tasks_extension_may_have_started_a_task(t):
    t.open(client={"extensions": {f"{META}tasks": {}}})
    report(work(t).result(DONE), 1)


@breaks("progress_stops_at_response", revisions=HANDSHAKE_REVISIONS[:3])
def task_member_means_nothing_before_there_were_tasks(t):
    params = {"name": "work", "task": {}, "_meta": {"progressToken": "t"}}
    report(t.open().call("tools/call", params, DONE), 1)


@silent("progress_increases", also=["progress_stops_at_response"])
def lower_progress_after_the_response_is_one_fault(t):
    report(report(work(t.open()), 2).result(DONE), 1)


@breaks("progress_stops_at_response", http=True, revisions=[*STREAMABLE, *STATELESS_REVISIONS])
def progress_follows_the_response_on_its_stream(t):
    report(report(work(t.open()), 1).result(DONE), 2)


@breaks("progress_increases", http=True, revisions=[*STREAMABLE, *STATELESS_REVISIONS])
def progress_falls_on_the_only_stream_of_an_unnumbered_trace(t):
    report(report(work(t.open()), 2), 1).result(DONE).unnumbered()


@breaks("progress_increases", http=True, revisions=HANDSHAKE_REVISIONS[:1])
def progress_falls_on_the_one_stream_of_the_old_transport(t):
    t.http_request("GET").http_response(200, SSE)
    stream = t.exchange
    params = {"protocolVersion": t.revision, "capabilities": {}}
    t.request("initialize", params | {"clientInfo": INFO}, id=1).http_response(202)
    t.result(params | {"capabilities": {"tools": {}}, "serverInfo": INFO}, exchange=stream)
    work(t.notify("notifications/initialized")).http_response(202)
    report(report(t, 2, exchange=stream), 1, exchange=stream).unnumbered()


@silent("progress_increases", http=True, revisions=STREAMABLE)
def resumed_stream_replays_progress(t):
    report(work(t.open()), 1).close(event="transport-abort")
    t.http_request("GET", {"last-event-id": "0"}).http_response(200, SSE)
    report(t, 1, exchange=t.exchange)


def client_posts(t, *payloads):
    """All are under way before any is accepted."""
    work(t.open()).server_request("roots/list", {"_meta": {"progressToken": 9}})
    for payload in payloads:
        t.http_request().client({"jsonrpc": "2.0"} | payload)
    for back in range(len(payloads)):
        t.http_response(202, exchange=t.exchange - back)


HALFWAY = {"method": "notifications/progress", "params": {"progressToken": 9, "progress": 0.5}}


@silent("progress_increases", http=True, revisions=STREAMABLE)
def client_may_be_retrying_a_post(t):
    client_posts(t, HALFWAY, HALFWAY)


@silent("progress_stops_at_response", http=True, revisions=STREAMABLE)
def response_of_the_client_overtakes_its_progress(t):
    client_posts(t, {"id": "s1", "result": {"roots": []}}, HALFWAY)


@silent("progress_increases", http=True, revisions=STREAMABLE)
def unnumbered_posts_that_overlap_have_no_order(t):
    client_posts(t, HALFWAY, HALFWAY | {"params": {"progressToken": 9, "progress": 0.25}})
    t.unnumbered()


@silent("progress_increases", http=True, revisions=STREAMABLE, also=["progress_token_was_given"])
def progress_under_another_token_is_not_that_of_the_stream(t):
    report(report(work(t.open()), 2), 1, "other").result(DONE)


@silent("progress_token_was_given", http=True, revisions=STATELESS_REVISIONS)
def unnumbered_progress_may_be_for_a_request_older_than_the_recording(t):
    report(work(t.open()).result(DONE), 1, "older").unnumbered()


@keeps("progress_token_is_unique", http=True, revisions=STREAMABLE)
def token_of_a_request_that_the_transport_refused(t):
    work(work(t.open()).http_response(503)).result(DONE)


@keeps("progress_token_is_unique", also=["payload_is_a_message"])
def token_of_a_request_whose_answer_may_be_the_garbled_line(t):
    work(work(t.open()).server('{"jsonrpc": "2.0", "id": 4, "res', raw=True)).result(DONE)


@keeps("progress_token_is_unique", also=REUSED_ID)
def request_sent_twice_is_one_fault(t):
    work(work(t.open(), id="a"), id="a")


@silent("progress_increases", http=True, revisions=STREAMABLE)
def second_post_began_before_the_first_was_accepted(t):
    client_posts(t, HALFWAY, HALFWAY | {"params": {"progressToken": 9, "progress": 0.25}})
    t.events.insert(-2, t.events.pop())
    for seq, event in enumerate(t.events):
        event["seq"] = seq


@silent("progress_token_is_string_or_integer")
def metadata_asks_for_no_progress(t):
    t.open().call("tools/call", {"name": "work", "_meta": {"com.example/token": 1.5}}, DONE)
