from mcp_trace.protocol.revisions import HANDSHAKE_REVISIONS
from tests.clauses.asking import variants
from tests.clauses.cases import NO_REVISION_SHOWN, breaks, keeps, silent
from tests.clauses.cases_envelope import NO_ID, edit, lacking
from tests.clauses.cases_framing import BATCHES, STREAM, gather
from tests.traces import ABSENT


@breaks("message_is_not_a_batch")
@breaks("message_is_not_a_batch", http=True)
def request_in_an_array(t):
    gather(t.open().request("tools/list"), 1)


@breaks("message_is_not_a_batch")
@breaks("array_of_responses_answers_a_batch")
@breaks("array_of_responses_answers_a_batch", http=True)
def response_in_an_array(t):
    gather(t.open().call("tools/list", result={"tools": []}), 1)


@breaks("message_is_not_a_batch", revisions=["2025-06-18"], says="server")
def batch_of_requests_is_no_answer_in_kind(t):
    gather(t.open().request("ping", deliberate=True), 1)
    gather(t.server_request("ping"), 1)


def two_pings(t):
    return gather(t.open().request("ping", id=10).request("ping", id=11), 2)


@keeps("batch_is_accepted")
@keeps("batch_holds_calls_or_responses")
@keeps("array_of_responses_answers_a_batch")
@keeps("initialize_is_not_batched")
def batch_and_its_answer(t):
    gather(two_pings(t).result(id=10).result(id=11), 2)


@silent("array_of_responses_answers_a_batch")
def server_batches_its_own_requests(t):
    gather(t.open().server_request("ping"), 1)


@silent("array_of_responses_answers_a_batch", http=True)
def stream_gathers_a_lone_response(t):
    gather(t.open().request("ping").http_response(200, "text/event-stream").result(), 1)


@silent("array_of_responses_answers_a_batch")
def batch_may_be_among_the_lost_lines(t):
    gather(lacking(t.open(), "events").result(id=10).result(id=11), 2)


@keeps("array_of_responses_answers_a_batch", http=True)
def posted_batch_and_its_answer(t):
    t.open().http_request().client([{"jsonrpc": "2.0", "id": 10, "method": "ping"}])
    gather(t.result(id=10), 1)


@silent("array_of_responses_answers_a_batch", http=True)
def body_of_the_post_was_not_recorded(t):
    gather(lacking(t.open(), "events").http_request().result(id=10), 1)


@breaks("batch_is_accepted")
def batch_refused(t):
    two_pings(t).server({"jsonrpc": "2.0", "id": None, "error": {"code": -32600, "message": "No"}})


@breaks("batch_is_accepted", http=True, says="400")
def batch_refused_over_http(t):
    gather(t.open().request("ping"), 1).http_response(400)


@silent("batch_is_accepted", http=True)
def batch_refused_for_its_version_header(t):
    t.open().request("ping", headers={"mcp-protocol-version": "1900-01-01"}, deliberate=True)
    gather(t, 1).http_response(400)


def batch_is_refused(t, members, change):
    edit(t.open().request("ping", **members), **change)
    gather(t, 1).http_response(400)


variants(silent("batch_is_accepted", http=True), batch_is_refused, ({"deliberate": True}, {}))
variants(
    silent("batch_is_accepted", http=True, also=["message_follows_jsonrpc"]),
    batch_is_refused,
    ({}, {"jsonrpc": "1.0"}),
)


@silent("batch_is_accepted", http=True, also=["session_id_is_sent"])
def batch_without_its_session_is_refused(t):
    batch_is_refused(t, {"headers": {"mcp-session-id": ABSENT}}, {})


@silent("batch_is_accepted", revisions=BATCHES)
def error_without_an_id_may_be_for_the_garbled_line(t):
    gather(t.open().client("{", raw=True, deliberate=True).request("ping"), 1).server(NO_ID)


PING = {"jsonrpc": "2.0", "id": 10, "method": "ping"}
CHANGED = {"jsonrpc": "2.0", "method": "notifications/roots/list_changed"}


@silent("batch_is_accepted", http=True)
def batch_of_notifications_may_be_declined(t):
    t.open().http_request().client([CHANGED]).http_response(400)


@silent("batch_is_accepted", http=True)
def batch_ahead_of_the_handshakes_end_is_refused(t):
    del t.open().events[-3:]
    t.http_request().client([PING]).http_response(400)


@silent("batch_is_accepted", http=True)
def batch_on_a_deleted_session_is_refused(t):
    t.open().http_request("DELETE").http_response(200)
    t.http_request().client([PING]).http_response(400)


@silent("batch_is_accepted", http=True)
def batch_names_a_version_that_was_not_agreed(t):
    t.open().http_request(headers={"mcp-protocol-version": "2031-01-01"})
    t.client([PING]).http_response(400)


@silent("batch_is_accepted", also=["batch_holds_calls_or_responses"])
def mixed_batch_is_refused(t):
    t.open().server_request("ping").client([{"jsonrpc": "2.0", "id": "s1", "result": {}}, PING])
    t.server(NO_ID)


@silent("batch_is_accepted", also=["error_answers_an_open_request"])
def error_with_an_unknown_id_refuses_no_batch(t):
    two_pings(t).error(-32603, id=99)


@silent("batch_is_accepted", also=["result_answers_an_open_request"])
def result_without_an_id_refuses_no_batch(t):
    two_pings(t).server({"jsonrpc": "2.0", "result": {}})


@keeps("batch_is_accepted")
def batch_that_is_being_answered_was_not_refused(t):
    t.open().client([CHANGED, PING]).result(id=10).server(NO_ID)


@breaks("batch_is_accepted")
def batch_of_a_notification_and_a_request_is_refused(t):
    t.open().client([CHANGED, PING]).server(NO_ID)


@silent("batch_is_accepted", also=["request_id_is_string_or_integer"])
def error_without_an_id_may_be_for_a_malformed_request_beside_the_batch(t):
    two_pings(t).request("ping", id=[7]).server(NO_ID)


@silent("batch_is_accepted")
def error_without_an_id_may_be_for_a_lost_line(t):
    lacking(two_pings(t), "events").server(NO_ID)


@silent("batch_is_accepted", also=["batch_holds_calls_or_responses"])
def error_without_an_id_may_be_for_an_earlier_batch(t):
    t.open().server_request("ping")
    t.client([{"jsonrpc": "2.0", "id": "s1", "result": {}}, CHANGED]).client([PING]).server(NO_ID)


@silent("batch_is_accepted", http=True)
def refusal_of_a_later_post_is_not_the_batchs(t):
    t.open().http_request().client([PING]).http_response(200, STREAM, sse_before=[{"id": "1"}])
    t.http_request("GET").http_response(405).server(NO_ID)


@breaks("batch_holds_calls_or_responses")
def response_and_request_in_one_batch(t):
    gather(t.open().server_request("ping").client_result().request("ping"), 2)


@breaks("initialize_is_not_batched", revisions=HANDSHAKE_REVISIONS)
def initialize_in_an_array(t):
    t.open()
    t.events[0]["payload"] = [t.events[0]["payload"]]


@silent("initialize_is_not_batched", http=True, forced=NO_REVISION_SHOWN)
def batch_follows_a_handshake_that_was_not_recorded(t):
    t.open().start_recording()
    t.http_request().client([PING])


@silent("batch_holds_calls_or_responses")
def call_and_response_are_sent_one_by_one(t):
    t.open().server_request("ping").client_result().call("ping")


@breaks("batch_is_accepted", http=True, says="as a whole")
def batch_is_refused_under_200(t):
    t.open().http_request().client([PING]).http_response(200).server(NO_ID)


def item_gets(t, text):
    t.open().client([PING | {"method": "tools/list"}]).error(-32600, text, id=10)


variants(breaks("batch_is_accepted", says="came in a batch"), item_gets, "Batches are unsupported")
variants(keeps("batch_is_accepted"), item_gets, "The batch is too large", "No tools today")


@breaks("error_answers_an_open_request", revisions=BATCHES, says="id: null")
def batch_that_was_served_explains_no_later_error(t):
    edit(t.open().client([PING]).result(id=10).request("tools/list").error(-32603), id=None)


@breaks("batch_is_accepted")
def ping_that_is_refused_for_its_batch_is_one_fault(t):
    t.open().client([PING]).error(-32600, "Batching is not supported", id=10)
