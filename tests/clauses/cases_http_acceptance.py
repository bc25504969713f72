"""How a server takes a POST that calls for no answer."""

from mcp_trace.protocol.revisions import STATELESS_REVISIONS
from tests.clauses.cases import NO_REVISION_SHOWN
from tests.clauses.http_steps import MARCH, WITH_SESSIONS, breaks, keeps, post_notification, silent

ACCEPTED = "accepted_input_gets_empty_202"
NOTE = {"jsonrpc": "2.0", "method": "notifications/example"}
REFUSAL = {"jsonrpc": "2.0", "error": {"code": -32600, "message": "Refused"}}
COMPLETE = {"resultType": "complete"}


@breaks("accepted_input_gets_empty_202", says="204")
def notification_gets_204(t):
    post_notification(t).http_response(204)


@breaks("accepted_input_gets_empty_202", forced=NO_REVISION_SHOWN, says="200")
def recorder_keeps_no_request_heads(t):
    del post_notification(t).http_response(200).events[:-2]
    t.unnumbered()


@breaks("accepted_input_gets_empty_202", says="has a body")
def accepted_with_a_word(t):
    post_notification(t).http_response(202).server("Accepted", raw=True)


@breaks("accepted_input_gets_empty_202", says="has a body")
def accepted_with_a_length(t):
    post_notification(t).http_response(202, headers={"content-length": "8"})


@keeps("accepted_input_gets_empty_202", revisions=WITH_SESSIONS)
def empty_body_is_compressed(t):
    post_notification(t).http_response(
        202, headers={"content-length": "20", "content-encoding": "gzip"}
    )


@keeps(ACCEPTED)
def empty_body_is_recorded_as_a_message(t):
    post_notification(t).http_response(202).server("", raw=True)


@breaks(ACCEPTED, says="a response with status 200", revisions=WITH_SESSIONS)
def response_gets_200(t):
    t.open().request("ping").server_request("ping").client_result().events[-1]["status"] = 200


@breaks(ACCEPTED, says='"notifications/example" notification with status 200')
def notification_gets_200_and_a_word(t):
    post_notification(t).http_response(200, "text/plain").server("OK", raw=True)


@breaks(ACCEPTED, says="a batch without requests", revisions=MARCH)
def batch_of_notifications_gets_200(t):
    t.open().http_request().client([NOTE, NOTE]).http_response(200)


@keeps(ACCEPTED, revisions=MARCH)
def batch_with_a_request_is_owed_an_answer(t):
    t.open().http_request().client([NOTE, {"jsonrpc": "2.0", "id": "a", "method": "ping"}])
    t.http_response(200).server([{"jsonrpc": "2.0", "id": "a", "result": {}}])


@silent(ACCEPTED, revisions=STATELESS_REVISIONS, also=["message_is_not_a_batch"])
def no_status_is_prescribed_for_a_batch_that_the_revision_forbids(t):
    t.open().http_request().client([NOTE, NOTE]).http_response(200)


@silent(ACCEPTED, revisions=STATELESS_REVISIONS, also=["client_sends_no_response"])
def no_status_is_prescribed_for_a_response_that_the_revision_forbids(t):
    t.open().client_result().events[-1]["status"] = 200


@silent(ACCEPTED, revisions=STATELESS_REVISIONS)
def notification_with_an_id_may_be_taken_for_a_request(t):
    t.open().http_request().client(NOTE | {"id": "a"}, deliberate=True).http_response(200)


@breaks("refused_input_gets_error_status", says="200")
def notification_is_refused_under_200(t):
    post_notification(t).http_response(200).server(REFUSAL)


@keeps("refused_input_gets_error_status")
def notification_is_refused_under_400(t):
    post_notification(t).http_response(400).server(REFUSAL)


@silent("refused_input_gets_error_status")
def error_under_200_answers_a_request(t):
    t.open().request("tools/list").error(-32603)


@silent("refused_input_gets_error_status")
def request_is_refused(t):
    t.open().request("tools/list").http_response(429)


@silent(
    "refused_input_gets_error_status",
    also=["response_rides_its_own_post", ACCEPTED],
    revisions=WITH_SESSIONS,
)
def error_on_the_post_of_a_notification_answers_an_earlier_request(t):
    t.open().request("tools/list", id="a").http_request().client(NOTE)
    t.error(-32603, id="a", exchange=t.exchange)


@breaks("posted_notification_gets_no_result", says="status 200")
def notification_gets_a_result(t):
    post_notification(t).http_response(200).server({"jsonrpc": "2.0", "id": 0, "result": COMPLETE})


@breaks("posted_notification_gets_no_result", says="status 202")
def accepted_with_a_result_in_a_plain_recording(t):
    del post_notification(t).http_response(202).events[-1]["headers"]
    t.server({"jsonrpc": "2.0", "id": None, "result": COMPLETE}).unnumbered()


@keeps("posted_notification_gets_no_result")
@keeps("accepted_input_gets_empty_202")
def accepted_with_no_length(t):
    post_notification(t).http_response(202, headers={"content-length": "0"})


@silent("posted_notification_gets_no_result", revisions=STATELESS_REVISIONS)
def notification_is_refused_with_an_error(t):
    post_notification(t).http_response(400).server(REFUSAL)


@silent("posted_notification_gets_no_result", revisions=WITH_SESSIONS[1:])
def accepted_post_carried_a_response(t):
    t.open().start_recording().request("tools/list").server_request("ping").client_result()
