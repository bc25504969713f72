from mcp_trace.revisions import LEGACY, MODERN, REVISIONS
from tests.clauses.cases import breaks, keeps, silent
from tests.clauses.cases_envelope import edit
from tests.traces import ABSENT, SESSION_ID

STREAMABLE = REVISIONS[1:]
TOOLS = {"tools": []}
NO_ID = {"jsonrpc": "2.0", "id": None, "error": {"code": -32603, "message": "Failed"}}


def listed(t, id):
    return t.request("tools/list", id=id).result(TOOLS)


@breaks("request_id_is_unused")
@breaks("request_id_is_unused", http=True)
@keeps("request_id_is_not_in_flight")
def id_used_again_after_its_answer(t):
    listed(listed(listed(t.open(), 70), 72), 70.0)


@breaks("request_id_is_unused")
def server_uses_a_string_again(t):
    t.open().server_request("ping").client_result().server_request("ping")


@keeps("request_id_is_unused")
def a_number_a_string_and_the_peers_id_all_differ(t):
    listed(listed(t.open(), 70), "70").server_request("ping", id=70)


@keeps("request_id_is_unused", http=True, revisions=STREAMABLE)
def sent_again_after_a_redirect(t):
    t.open().request("tools/list", id=70).http_response(307, headers={"location": "/mcp/"})
    listed(t, 70)


@keeps("request_id_is_unused", also=["error_answers_an_open_request"])
@keeps("request_id_is_unused", http=True, also=["error_answers_an_open_request"])
def sent_again_after_an_error_with_no_id(t):
    edit(t.open().request("tools/list", id=70).error(-32603), id=None)
    listed(t, 70)


@keeps("request_id_is_unused", http=True, revisions=STREAMABLE)
def two_sessions_use_the_same_ids(t):
    listed(t.open(), 70)
    listed(t.open(session_id=SESSION_ID[:-4] + "7be1"), 70)


@breaks("request_id_is_unused")
@breaks("request_id_is_not_in_flight")
def id_used_twice_at_once(t):
    t.open().request("tools/list", id=70).request("prompts/list", id=70).result(TOOLS)


@silent("request_id_is_not_in_flight", http=True)
def two_modern_clients_use_one_id(t):
    t.open().request("tools/list", id=70).request("prompts/list", id=70)


@keeps("request_id_is_not_in_flight")
def id_used_again_after_a_cancellation(t):
    t.open().request("tools/list", id=70).notify("notifications/cancelled", {"requestId": 70})
    t.request("tools/list", id=70)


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


def code_case(check, broken, kept):
    for expect, codes in ((breaks, broken), (keeps, kept)):
        for code in codes:

            def case(t, code=code):
                t.open().request("tools/list").error(code)

            case.__name__ = f"code_{-code}"
            expect(check, revisions=[MODERN])(case)


code_case("error_code_is_not_legacy", [-32000, -32019], [-31999])
code_case("error_code_is_not_withdrawn", [-32002, -32042], [-32603])
code_case("mcp_error_code_is_used_as_defined", [-32020, -32023, -32099], [-32603])
code_case("own_error_code_is_not_reserved", [-32100, -32604, -32768], [-32769, -32603])


@keeps("request_id_is_unused")
def unanswered_initialize_is_sent_to_a_new_process(t):
    t.open().events.insert(0, dict(t.events[0]))
    for seq, event in enumerate(t.events):
        event["seq"] = seq


@silent("error_answers_an_open_request", http=True, revisions=STREAMABLE)
def error_without_an_id_has_an_unrecorded_status(t):
    t.open().request("tools/list").http_response(ABSENT).server(NO_ID)
