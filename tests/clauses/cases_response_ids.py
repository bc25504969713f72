from mcp_trace.protocol.revisions import HANDSHAKE_REVISIONS, REVISIONS, STATELESS_REVISIONS
from tests.clauses.asking import variants
from tests.clauses.cases import NO_REVISION_SHOWN, breaks, keeps, silent
from tests.clauses.cases_envelope import NO_ID, TOOLS, edit, lacking
from tests.clauses.cases_framing import STREAM, STREAMABLE, old_transport
from tests.clauses.cases_ids import listed
from tests.traces import ABSENT


@breaks("result_answers_an_open_request", says="its request has the ID 70")
@breaks("result_answers_an_open_request", http=True, says="its request has the ID 70")
def id_turned_into_a_string(t):
    edit(listed(t.open(), 70), id="70")


@breaks("result_answers_an_open_request")
@breaks("result_answers_an_open_request", http=True, revisions=STREAMABLE)
def second_result(t):
    t.open().request("tools/list", id=70)
    if t.http:
        t.http_response(200, "text/event-stream")
    t.result(TOOLS).result(TOOLS)


@breaks("result_answers_an_open_request", http=True, revisions=STREAMABLE)
def id_turned_into_a_string_on_a_stream_in_a_plain_recording(t):
    t.open().request("tools/list", id=70).http_response(200, "text/event-stream")
    edit(t.result(TOOLS), id="70")
    t.unnumbered()


@breaks("result_answers_an_open_request", says="no `id`")
def result_with_no_id(t):
    edit(listed(t.open(), 70), id=ABSENT)


@breaks("result_answers_an_open_request", revisions=HANDSHAKE_REVISIONS)
def client_answers_nothing(t):
    t.open().client_result(id="never-sent")


@keeps("result_answers_an_open_request")
@keeps("error_answers_an_open_request")
def answers_out_of_order(t):
    t.open().request("tools/list", id=70).request("tools/list", id=71)
    t.error(-32603, id=71).result(TOOLS, id=70)


@silent("result_answers_an_open_request", http=True, forced=NO_REVISION_SHOWN, revisions=STREAMABLE)
def result_on_a_resumed_stream_for_a_request_that_predates_the_recording(t):
    t.http_request("GET", {"last-event-id": "1"}).http_response(200, STREAM)
    t.result(TOOLS, id=70, sse={"id": "2"})


@breaks("result_answers_an_open_request", http=True, revisions=STREAMABLE, says="has the ID 70")
def json_body_has_another_id(t):
    edit(listed(t.open(), 70), id=99)


@breaks("result_answers_an_open_request", http=True, revisions=STREAMABLE, says="has the ID 70")
def json_body_has_another_id_in_a_plain_recording(t):
    json_body_has_another_id(t)
    t.unnumbered()


@breaks(
    "result_answers_an_open_request",
    http=True,
    revisions=HANDSHAKE_REVISIONS[1:],
    says="no such request",
)
def stream_of_one_request_may_carry_any_answer(t):
    t.open().request("tools/list", id=70).http_response(200, STREAM)
    edit(t.result(TOOLS), id=99)


@breaks("result_answers_an_open_request", says="no such request")
def id_resembles_no_open_request(t):
    t.open().request("tools/list", id=70).result(TOOLS, id="other")


@breaks("result_answers_an_open_request", also=["payload_is_a_message"])
def garbage_earns_no_result(t):
    t.open().client("hello", raw=True).result(TOOLS, id=99)


@breaks("error_answers_an_open_request")
def error_after_a_result(t):
    listed(t.open(), 70).error(-32603)


@breaks("error_answers_an_open_request", says="id: null")
@breaks("error_answers_an_open_request", http=True, says="id: null")
def error_loses_the_id(t):
    edit(t.open().request("tools/list").error(-32603), id=None)


@breaks("error_answers_an_open_request", also=["payload_is_a_message"])
def garbage_that_was_refused_explains_no_later_error(t):
    t.open().client("hello", raw=True).server(NO_ID).request("tools/list").server(NO_ID)


@silent("error_answers_an_open_request", also=["payload_is_a_message"])
def garbage_is_refused_after_the_next_request_was_sent(t):
    t.open().client("hello", raw=True).request("tools/list").server(NO_ID)


@silent("error_answers_an_open_request", http=True)
def refusal_with_an_id_of_its_own(t):
    edit(t.open().request("tools/list").error(-32603, status=503), id="server-error")


@silent("error_answers_an_open_request", also=["request_id_is_string_or_integer"])
def error_for_an_unreadable_id(t):
    t.open().request("tools/list", id=[7]).server(NO_ID)


def stray_cases(check, answer):
    def stray(t):
        """The recording began after any handshake, and does not tell streams apart."""
        del t.open().request("tools/list", id=70).events[:-2]
        edit(answer(t.http_response(200, "text/event-stream")), id=99)
        return t

    @breaks(check, http=True, forced=NO_REVISION_SHOWN, says="only open request")
    def stream_carries_another_id_and_no_more(t):
        stray(t).unnumbered()

    @keeps(check, http=True, forced=NO_REVISION_SHOWN)
    def answer_to_a_request_that_predates_the_recording(t):
        stray(t).result(TOOLS).unnumbered()


stray_cases("stray_result_leaves_no_request_waiting", lambda t: t.result(TOOLS))


def stray(t, id=70, method="tools/list", params=None):
    """The recording began after any handshake, and a stream carries a result with the ID 99."""
    del t.open().request(method, params, id=id).events[:-2]
    edit(t.http_response(200, STREAM).result(TOOLS), id=99)
    return t


@breaks("stray_result_leaves_no_request_waiting", http=True, forced=NO_REVISION_SHOWN)
def stray_number_while_a_string_waits(t):
    stray(t, "a").unnumbered()


@silent("stray_result_leaves_no_request_waiting", http=True, forced=NO_REVISION_SHOWN)
def stray_id_is_an_earlier_value_of_the_counter(t):
    stray(t, 100).unnumbered()


@silent(
    "stray_result_leaves_no_request_waiting",
    http=True,
    forced=NO_REVISION_SHOWN,
    revisions=HANDSHAKE_REVISIONS,
)
def waiting_request_is_cancelled(t):
    stray(t).notify("notifications/cancelled", {"requestId": 70}).unnumbered()


@silent(
    "stray_result_leaves_no_request_waiting", http=True, forced=True, revisions=STATELESS_REVISIONS
)
def waiting_request_is_a_subscription(t):
    stray(t, 70, "subscriptions/listen", {"notifications": {}}).unnumbered()


@silent(
    "stray_result_leaves_no_request_waiting",
    http=True,
    forced=NO_REVISION_SHOWN,
    revisions=HANDSHAKE_REVISIONS[1:],
)
def stray_may_have_come_on_a_resumed_stream(t):
    del t.open().http_request("GET", {"last-event-id": "1"}).events[:-1]
    t.http_response(200, STREAM).request("tools/list", id=70).http_response(200, STREAM)
    edit(t.result(TOOLS), id=99)
    t.unnumbered()


stray_cases("stray_error_leaves_no_request_waiting", lambda t: t.error(-32603))


@keeps("request_id_is_string_or_integer")
@keeps("result_answers_an_open_request")
def ids_past_64_bits_that_a_double_would_confuse(t):
    t.open().request("tools/list", id=2**70).request("tools/list", id=2**70 + 1)
    t.result(TOOLS).result(TOOLS, id=2**70)


def cancel(t):
    return listed(t.open(), 70).notify("notifications/cancelled", {"requestId": 70})


@breaks("notification_gets_no_response")
def error_for_a_notification(t):
    cancel(t).server(NO_ID)


@breaks(
    "notification_gets_no_response", revisions=HANDSHAKE_REVISIONS, says="notifications/initialized"
)
def result_for_a_notification(t):
    t.open().server({"jsonrpc": "2.0", "result": {}})


@keeps("notification_gets_no_response")
def notification_left_alone(t):
    cancel(t)


def malformed_call_without_an_id(t, members):
    edit(t.open().notify("com.example/ready"), **members)
    t.server(NO_ID)


for members, fault in (
    ({"method": 1}, "message_follows_jsonrpc"),
    ({"params": "bar"}, "message_follows_jsonrpc"),
    ({"id": None}, "request_id_is_not_null"),
    ({"method": "ping"}, "request_id_is_string_or_integer"),
):
    case = keeps("notification_gets_no_response", revisions=HANDSHAKE_REVISIONS, also=[fault])
    variants(case, malformed_call_without_an_id, members)


@silent("notification_gets_no_response", revisions=STATELESS_REVISIONS)
def nobody_notifies(t):
    listed(t.open(), 70)


@breaks("notification_gets_no_response", http=True, revisions=HANDSHAKE_REVISIONS)
def old_transport_answers_a_notification_in_its_post(t):
    old_transport(t, method="com.example/ready").http_response(200)
    t.server({"jsonrpc": "2.0", "result": {}})


@breaks("notification_gets_no_response", http=True, revisions=HANDSHAKE_REVISIONS)
def old_transport_answers_a_notification_on_its_stream(t):
    old_transport(t, method="com.example/ready").http_response(202)
    t.server(NO_ID, exchange=1, sse={"event": "message"})


@breaks("notification_gets_no_response", http=True, revisions=HANDSHAKE_REVISIONS[1:])
def client_posts_a_result_for_a_notification(t):
    t.open().request("tools/list").server_notify("com.example/tick").result(TOOLS)
    edit(t.client_result(), id=ABSENT)


@silent("error_answers_an_open_request", http=True, revisions=STREAMABLE)
def error_without_an_id_has_an_unrecorded_status(t):
    t.open().request("tools/list").http_response(ABSENT).server(NO_ID)


@silent("error_answers_an_open_request")
def deliberately_faulty_request_is_refused_without_its_id(t):
    t.open().request("tools/list", deliberate=True).server(NO_ID)


@breaks("error_answers_an_open_request", says="ID 99, but no such request")
def error_with_an_id_that_was_never_used(t):
    t.open().error(-32603, id=99)


@silent("error_answers_an_open_request", also=["payload_is_a_message"])
def id_is_read_from_a_line_that_is_cut_short(t):
    t.open().client('{"jsonrpc": "2.0", "id": 99, "meth', raw=True).error(-32700, id=99)


def garbage_is_refused(t, garbage, errors):
    t.open().client(garbage, raw=type(garbage) is str)
    for _ in range(errors):
        t.server(NO_ID)
    return t


def each_part_of_the_garbage_is_refused(t, garbage):
    garbage_is_refused(t, garbage, 2).request("tools/list").server(NO_ID)


variants(
    silent("error_answers_an_open_request", also=["payload_is_a_message"]),
    each_part_of_the_garbage_is_refused,
    [1, 2, 3],
    "{}{}{}",
)


@silent("error_answers_an_open_request", also=["payload_is_a_message"])
def garbage_is_refused_twice(t):
    garbage_is_refused(t, "hello", 2)


@silent("error_answers_an_open_request", also=["payload_is_a_message"])
def garbage_is_refused_twice_behind_a_request(t):
    t.open().client("hello", raw=True).request("tools/list").server(NO_ID).server(NO_ID)


@breaks("error_answers_an_open_request", also=["request_id_is_string_or_integer"])
def malformed_notification_explains_one_error(t):
    t.open().notify("tools/list").server(NO_ID).request("tools/list").server(NO_ID)


@silent(
    "error_answers_an_open_request",
    http=True,
    revisions=STREAMABLE,
    also=["message_follows_jsonrpc"],
)
def id_of_a_malformed_post_need_not_be_read(t):
    edit(t.open().request("tools/list"), jsonrpc="1.0")
    t.http_response(200).server(NO_ID)


@silent("error_answers_an_open_request")
@keeps("notification_gets_no_response")
def error_without_an_id_may_be_for_a_lost_line(t):
    lacking(t.open(), "events").notify("notifications/cancelled", {"requestId": 70}).server(NO_ID)


@keeps("error_answers_an_open_request", also=["payload_is_a_message"])
def refusal_of_an_unknown_method_is_not_that_of_the_garbage(t):
    t.open().request("com.example/status").client("hello", raw=True).error(-32601)
    t.request("tools/list").server(NO_ID)


@silent("error_answers_an_open_request", http=True, revisions=STREAMABLE)
def error_without_an_id_on_a_get_has_an_unrecorded_status(t):
    t.open().http_request("GET").http_response(ABSENT).server(NO_ID)


@silent("stray_error_leaves_no_request_waiting", http=True, revisions=REVISIONS[2:])
def stray_error_answers_an_earlier_value_of_the_counter(t):
    del t.open().request("tools/list", id=100).events[:-2]
    edit(t.http_response(200, STREAM).error(-32603), id=99)
    t.unnumbered()


def call_fails_without_its_id(t, status):
    edit(t.open().request("tools/call", {"name": "add"}).error(-32603, status=status), id=None)


ERROR_ID = "error_answers_an_open_request"
variants(breaks(ERROR_ID, http=True, says="not its ID"), call_fails_without_its_id, 500)
variants(silent(ERROR_ID, http=True), call_fails_without_its_id, 400, 502)


def notification_is_answered_behind_a_request(t, outcome):
    t.open().request("tools/list").server({"jsonrpc": "2.0", "id": None} | outcome).result(TOOLS)


variants(
    breaks("notification_gets_no_response", revisions=HANDSHAKE_REVISIONS, says="initialized"),
    notification_is_answered_behind_a_request,
    {"error": {"code": -32601, "message": "Method not found"}},
    {"result": None},
)
