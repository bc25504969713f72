"""Sessions that are ended, forgotten or lost."""

from tests.clauses.asking import variants
from tests.clauses.cases import NO_REVISION_SHOWN
from tests.clauses.http_steps import (
    LATER_ID,
    NO_ID,
    NO_VERSION,
    OTHER_ID,
    WITH_VERSION_HEADER,
    breaks,
    keeps,
    midway,
    post_notification,
    refuse,
    silent,
)
from tests.traces import SESSION_ID

REPLACED = "lost_session_is_replaced"


def after_delete(t, status=200):
    return t.open().http_request("DELETE").http_response(status).request("ping", deliberate=True)


@breaks("ended_session_gets_404", says="400")
def ended_session_gets_400(t):
    after_delete(t).http_response(400)


@breaks("ended_session_gets_404", says="200")
def ended_session_is_served(t):
    after_delete(t).result()


@breaks("ended_session_gets_404", forced=NO_REVISION_SHOWN)
def ended_session_predates_the_recording(t):
    del after_delete(t).result().events[:7]


@breaks("ended_session_gets_404", says="401")
def ended_session_is_called_unauthorized(t):
    after_delete(t).http_response(401)


@silent("ended_session_gets_404")
def ended_session_is_asked_for_credentials(t):
    after_delete(t).http_response(401, headers={"www-authenticate": 'Basic realm="mcp"'})


@silent("ended_session_gets_404")
def key_may_have_ended_with_the_session(t):
    t.open().http_request("DELETE", {"x-api-key": "k"}).http_response(200)
    t.request("ping").http_response(401)


@keeps("ended_session_gets_404")
def ended_session_is_not_found(t):
    after_delete(t).http_response(404)


@silent("ended_session_gets_404")
def delete_was_declined(t):
    after_delete(t, 405).result()


@silent("ended_session_gets_404")
def request_crosses_the_delete(t):
    t.open().request("ping").http_request("DELETE").http_response(200).result()


def ended_session_gets(t, status):
    after_delete(t).http_response(status)


variants(silent("ended_session_gets_404"), ended_session_gets, 405, 503, 307)


@silent("ended_session_gets_404", revisions=WITH_VERSION_HEADER)
def request_on_an_ended_session_has_a_bad_version_too(t):
    t.open().http_request("DELETE").http_response(200)
    t.request("ping", headers={"mcp-protocol-version": "1900-01-01"}, deliberate=True)
    t.http_response(400)


@silent("ended_session_gets_404")
def request_after_the_delete_names_no_session(t):
    t.open().http_request("DELETE").http_response(200)
    t.request("ping", headers=NO_ID, deliberate=True).http_response(400)


@silent("ended_session_gets_404", revisions=WITH_VERSION_HEADER)
def request_on_an_ended_session_has_no_version(t):
    t.open().http_request("DELETE").http_response(200)
    t.request("ping", headers=NO_VERSION, deliberate=True).http_response(400)


@breaks("ended_session_gets_404", says="200")
def another_flaw_does_not_excuse_serving_an_ended_session(t):
    t.open().http_request("DELETE").http_response(200)
    t.request("ping", headers=NO_VERSION, deliberate=True).result()


@breaks("forgotten_session_gets_404", says="400")
def session_is_lost_in_a_restart(t):
    refuse(t.open().request("ping"), 400, "Bad Request: No valid session ID provided")


@breaks("forgotten_session_gets_404", says="500")
def ended_session_is_an_internal_error(t):
    refuse(after_delete(t), 500, f"Session {SESSION_ID} not found")


@keeps("forgotten_session_gets_404")
def expired_session_is_not_found(t):
    refuse(t.open().request("ping"), 404, "Session has been terminated")


@silent("forgotten_session_gets_404", also=["ended_session_gets_404"])
def deleted_session_is_reported_once(t):
    refuse(after_delete(t), 400, "Unknown session")


@silent("forgotten_session_gets_404")
def tool_speaks_of_a_session_of_its_own(t):
    t.open().request("tools/call", {"name": "browse"}).error(-32603, "Session expired", status=500)


@silent("forgotten_session_gets_404")
def request_without_an_id_has_no_valid_session(t):
    refuse(t.open().request("ping", headers=NO_ID, deliberate=True), 400, "No valid session ID")


@breaks("forgotten_session_gets_404")
def transport_refuses_a_tool_call_before_any_handler(t):
    refuse(t.open().request("tools/call", {"name": "browse"}), 400, "Unknown session")


@breaks("forgotten_session_gets_404")
def refusal_of_a_ping_has_its_id(t):
    t.open().request("ping").error(-32000, "Unknown session", status=400)


@silent("forgotten_session_gets_404")
def login_session_has_expired(t):
    refuse(t.open().request("ping"), 403, "Session expired")


@silent("forgotten_session_gets_404")
def server_that_gave_no_id_has_forgotten_none(t):
    refuse(t.open(session_id=None).request("ping"), 400, "No valid session ID")


@silent("forgotten_session_gets_404", forced=NO_REVISION_SHOWN)
def id_may_never_have_been_the_servers(t):
    refuse(midway(t).request("ping"), 400, "Invalid session")


def lose_session(t):
    return t.open().request("ping").http_response(404, ts="2026-01-01T00:00:00.000Z")


@breaks("lost_session_is_replaced", says="did not initialize")
def goes_on_long_after_404(t):
    lose_session(t).request("tools/list", ts="2026-01-01T00:00:05.000Z")


@breaks("lost_session_is_replaced", says="did not initialize")
def goes_on_after_a_second_404(t):
    lose_session(t).request("tools/list").http_response(404).request("tools/list")


@breaks("lost_session_is_replaced", says="dropped the ID")
def drops_the_id_without_a_handshake(t):
    lose_session(t).request("tools/list", headers=NO_ID)


@breaks("lost_session_is_replaced", says="old session ID")
def initializes_with_the_old_id(t):
    lose_session(t).request("initialize", t.events[1]["payload"]["params"])


@breaks(REPLACED, says="did not initialize again")
def gives_up_on_a_scripted_server(t):
    lose_session(t).events[-1]["deliberate"] = True


@keeps(REPLACED)
def starts_again_with_a_scripted_server(t):
    gives_up_on_a_scripted_server(t)
    t.open(session_id=OTHER_ID)


@keeps("lost_session_is_replaced")
def starts_again(t):
    lose_session(t).open(session_id=OTHER_ID)


@keeps("lost_session_is_replaced")
def request_crosses_the_404(t):
    lose_session(t).request("tools/list", ts="2026-01-01T00:00:00.002Z").http_response(404)
    t.open(session_id=OTHER_ID)


@breaks("lost_session_is_replaced", says="did not initialize")
def goes_on_after_404_and_never_starts_again(t):
    lose_session(t).request("tools/list")


@silent("lost_session_is_replaced")
def the_404_was_about_the_method(t):
    t.open().request("example/unknown").http_response(404, ts="2026-01-01T00:00:00.000Z")
    t.error(-32601).request("ping", ts="2026-01-01T00:01:00.000Z")


def goes_on_at(t, seconds):
    lose_session(t).request("tools/list", ts=f"2026-01-01T00:00:{seconds}Z")
    t.http_response(404).open(session_id=OTHER_ID)


variants(keeps("lost_session_is_replaced"), goes_on_at, "02.000")
variants(breaks("lost_session_is_replaced"), goes_on_at, "02.001")


@breaks("lost_session_is_replaced")
def refused_request_is_sent_again_on_the_lost_session(t):
    lose_session(t).request("ping", id=t.last_id)


@keeps("lost_session_is_replaced")
def two_requests_in_flight_both_get_404(t):
    t.open().request("ping").request("tools/list")
    t.http_response(404, exchange=t.exchange - 1).http_response(404).request("prompts/list")
    t.http_response(404).open(session_id=OTHER_ID)


@silent(REPLACED)
def server_that_gave_no_id_has_lost_no_session(t):
    t.open(session_id=None).request("ping").http_response(404).call("ping")


@silent(REPLACED)
def tester_provoked_the_404(t):
    t.open().request("ping", deliberate=True).http_response(404).call("ping")


@silent(REPLACED)
def client_ended_the_session_and_wants_no_other(t):
    t.open().http_request("DELETE").http_response(200)
    t.request("ping").http_response(404).request("ping")


def body_lags(t, step):
    """`step` happens between the head of the latest request and its body."""
    body = t.events.pop()
    step(t)
    t.events.append(body | {"seq": len(t.events)})
    return t


@silent(REPLACED)
def request_had_begun_before_the_404(t):
    t.open().request("ping").request("tools/list")
    body_lags(t, lambda t: t.http_response(404, exchange=t.exchange - 1))


@silent(REPLACED)
def new_initialize_may_be_among_the_lost_events(t):
    lose_session(t).request("tools/list", lacks=["events"])


@keeps(REPLACED)
def new_initialize_is_recorded_without_its_headers(t):
    at = len(lose_session(t).request("tools/list").http_response(404).events)
    del t.open(session_id=LATER_ID).events[at]["headers"]


@keeps(REPLACED)
def straggler_follows_the_new_handshake(t):
    lose_session(t).open(session_id=LATER_ID)
    t.request("ping", headers={"mcp-session-id": SESSION_ID})


@breaks(REPLACED, says="dropped the ID")
def later_handshake_does_not_excuse_dropping_the_id(t):
    lose_session(t).request("tools/list", headers=NO_ID).http_response(400)
    t.open(session_id=OTHER_ID)


@breaks(REPLACED, says="did not initialize")
def later_handshake_does_not_excuse_ignoring_two_404s(t):
    lose_session(t).request("tools/list").http_response(404).request("prompts/list")
    t.http_response(404).open(session_id=OTHER_ID)


@breaks(REPLACED)
def later_handshake_does_not_excuse_sending_the_refused_request_again(t):
    lose_session(t).request("ping", id=t.last_id).http_response(404).open(session_id=OTHER_ID)


@breaks(REPLACED, says="did not initialize")
def it_was_a_notification_that_got_the_404(t):
    post_notification(t).http_response(404).request("ping")


@breaks(REPLACED, says="did not initialize")
def late_error_on_another_request_does_not_explain_the_404(t):
    t.open().request("example/unknown", id="a").request("ping").http_response(404)
    t.error(-32601, id="a").request("ping")


STAYS_ENDED = "session_is_not_served_after_404"
ADD = {"name": "add", "inputSchema": {"type": "object"}}


@breaks(STAYS_ENDED, says="served the same session again", also=[REPLACED])
def replicas_take_turns(t):
    t.open().request("ping").http_response(404).call("ping")


@breaks(STAYS_ENDED, also=[REPLACED])
def listed_tool_is_not_found_on_one_replica(t):
    t.open().call("tools/list", result={"tools": [ADD]}).request("tools/call", {"name": "add"})
    t.http_response(404).call("ping")


@breaks(STAYS_ENDED, also=[REPLACED])
def plain_page_names_the_session(t):
    t.open().request("resources/read", {"uri": "note://a"}).http_response(404, "text/plain")
    t.server("session not found", raw=True).call("ping")


@keeps(STAYS_ENDED, also=[REPLACED])
def lost_session_stays_lost(t):
    t.open().request("ping").http_response(404).request("ping").http_response(404)


@silent(STAYS_ENDED)
def request_was_under_way_when_the_session_ended(t):
    t.open().request("ping", id="a").request("ping").http_response(404).result(id="a")


@silent(STAYS_ENDED, also=[REPLACED])
def it_may_be_the_resource_that_is_not_found(t):
    t.open().request("resources/read", {"uri": "note://a"}).http_response(404).call("ping")


@silent(STAYS_ENDED, also=[REPLACED])
def session_is_hidden_from_another_user(t):
    t.open().request("ping", headers={"x-api-key": "other"}).http_response(404).call("ping")


@breaks(STAYS_ENDED, also=[REPLACED])
def get_on_the_wrong_replica_is_the_same_fault(t):
    t.open().http_request("GET").http_response(404).call("ping")
    t.request("ping").http_response(404).call("ping")
