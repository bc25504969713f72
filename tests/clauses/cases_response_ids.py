from mcp_trace.revisions import LEGACY
from tests.clauses.cases import breaks, keeps, silent
from tests.clauses.cases_envelope import NO_ID, TOOLS, edit
from tests.clauses.cases_framing import STREAMABLE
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


@breaks("result_answers_an_open_request", revisions=LEGACY)
def client_answers_nothing(t):
    t.open().client_result(id="never-sent")


@keeps("result_answers_an_open_request")
@keeps("error_answers_an_open_request")
def answers_out_of_order(t):
    t.open().request("tools/list", id=70).request("tools/list", id=71)
    t.error(-32603, id=71).result(TOOLS, id=70)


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

    @breaks(check, http=True, forced=True, says="only open request")
    def stream_carries_another_id_and_no_more(t):
        stray(t).unnumbered()

    @keeps(check, http=True, forced=True)
    def answer_to_a_request_that_predates_the_recording(t):
        stray(t).result(TOOLS).unnumbered()


stray_cases("stray_result_leaves_no_request_waiting", lambda t: t.result(TOOLS))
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


@breaks("notification_gets_no_response", revisions=LEGACY, says="notifications/initialized")
def result_for_a_notification(t):
    t.open().server({"jsonrpc": "2.0", "result": {}})


@keeps("notification_gets_no_response")
def notification_left_alone(t):
    cancel(t)


@silent("error_answers_an_open_request", http=True, revisions=STREAMABLE)
def error_without_an_id_has_an_unrecorded_status(t):
    t.open().request("tools/list").http_response(ABSENT).server(NO_ID)


@silent("error_answers_an_open_request")
def deliberately_faulty_request_is_refused_without_its_id(t):
    t.open().request("tools/list", deliberate=True).server(NO_ID)
