from tests.clauses.cases import breaks, keeps, silent
from tests.traces import ABSENT, SESSION_ID

OTHER_ID = "7d1c52e09b3f4a68b1e4c7a20f9d8356"
LATER_ID = f"{SESSION_ID[:12]}{OTHER_ID[12:]}"
NEGOTIATED = "version_header_is_the_negotiated_one"
NO_ID = {"mcp-session-id": ABSENT}
NO_VERSION = {"mcp-protocol-version": ABSENT}


@breaks("session_id_is_visible_ascii", http=True, says="U+0020")
def session_id_has_a_space(t):
    t.open(session_id="session 0c9e4b7a5d1f48e2")


@breaks("session_id_is_visible_ascii", http=True, says="U+00E9")
def recording_stops_after_the_header(t):
    del t.open(session_id=f"{OTHER_ID}é").events[3:]


@breaks("session_id_is_unguessable", http=True, says="digits")
def session_id_is_a_clock_reading(t):
    t.open(session_id="1798177000123")


@breaks("session_id_is_unguessable", http=True, says="same ID")
def session_id_is_constant(t):
    t.open(session_id=OTHER_ID).open(session_id=OTHER_ID)


@keeps("session_id_is_visible_ascii", http=True)
@keeps("session_id_is_unguessable", http=True)
@keeps("session_id_is_sent", http=True)
@keeps("session_id_is_sent_unchanged", http=True)
@keeps("delete_names_its_session", http=True)
@keeps("version_header_follows_handshake", http=True)
@keeps("version_header_is_the_negotiated_one", http=True)
def two_sessions(t):
    t.open(session_id="!" + OTHER_ID + "~").open().http_request("DELETE").http_response(200)


@silent("session_id_is_sent", http=True)
@silent("session_id_is_visible_ascii", http=True)
def stateless_server(t):
    t.open(session_id=None).call("ping")


@breaks("session_id_is_sent", http=True, says="POST")
def post_without_the_id(t):
    t.open().request("ping", headers=NO_ID).http_response(400)


@breaks("session_id_is_sent", http=True, says="POST")
def one_of_two_clients_drops_its_id(t):
    t.open(session_id=OTHER_ID).open().request("ping", headers=NO_ID).http_response(400)


@breaks("delete_names_its_session", http=True, says="DELETE")
def delete_without_the_id(t):
    t.open().http_request("DELETE", NO_ID).http_response(400)


@breaks("session_id_is_sent_unchanged", http=True)
def id_is_altered(t):
    t.open().events[-3]["headers"]["mcp-session-id"] = SESSION_ID.upper()


def ping_with(t, session_id, id=7):
    return t.open().request("ping", id=id, headers={"mcp-session-id": session_id})


@breaks("session_id_is_sent_unchanged", http=True, says="After the handshake")
def id_is_quoted_later_on(t):
    ping_with(t, f'"{SESSION_ID}"').http_response(404)


@breaks("session_id_is_sent_unchanged", http=True, says="After the handshake")
def next_request_has_another_id(t):
    ping_with(t, OTHER_ID, id=2).http_response(404)


@keeps("session_id_is_sent_unchanged", http=True)
def another_clients_session_predates_the_recording(t):
    ping_with(t, SESSION_ID[:-4] + "7be1", id=2).result().call("ping")


@keeps("session_id_is_sent", http=True)
def newcomers_and_preflights_owe_no_id(t):
    t.open().http_request("OPTIONS", NO_ID | NO_VERSION).http_response(204)
    t.http_request("GET", NO_ID | NO_VERSION).http_response(400)


@breaks("missing_session_id_gets_400", http=True, says="404")
def missing_id_gets_404(t):
    t.open().request("ping", headers=NO_ID, deliberate=True).http_response(404)


@keeps("missing_session_id_gets_400", http=True)
def missing_id_gets_400(t):
    t.open().request("ping", headers=NO_ID, deliberate=True).http_response(400)


@silent("missing_session_id_gets_400", http=True)
def id_is_optional(t):
    t.open().request("ping", headers=NO_ID, deliberate=True).result()


def after_delete(t, status=200):
    return t.open().http_request("DELETE").http_response(status).request("ping", deliberate=True)


@breaks("ended_session_gets_404", http=True, says="400")
def ended_session_gets_400(t):
    after_delete(t).http_response(400)


@breaks("ended_session_gets_404", http=True, says="200")
def ended_session_is_served(t):
    after_delete(t).result()


@breaks("ended_session_gets_404", http=True, forced=True)
def ended_session_predates_the_recording(t):
    del after_delete(t).result().events[:7]


@breaks("ended_session_gets_404", http=True, says="401")
def ended_session_is_called_unauthorized(t):
    after_delete(t).http_response(401)


@silent("ended_session_gets_404", http=True)
def ended_session_is_asked_for_credentials(t):
    after_delete(t).http_response(401, headers={"www-authenticate": 'Basic realm="mcp"'})


@silent("ended_session_gets_404", http=True)
def key_may_have_ended_with_the_session(t):
    t.open().http_request("DELETE", {"x-api-key": "k"}).http_response(200)
    t.request("ping").http_response(401)


def refuse(t, status, text):
    error = {"code": -32000, "message": text}
    t.http_response(status).server({"jsonrpc": "2.0", "id": None, "error": error})


@breaks("forgotten_session_gets_404", http=True, says="400")
def session_is_lost_in_a_restart(t):
    refuse(t.open().request("ping"), 400, "Bad Request: No valid session ID provided")


@breaks("forgotten_session_gets_404", http=True, says="500")
def ended_session_is_an_internal_error(t):
    refuse(after_delete(t), 500, f"Session {SESSION_ID} not found")


@keeps("forgotten_session_gets_404", http=True)
def expired_session_is_not_found(t):
    refuse(t.open().request("ping"), 404, "Session has been terminated")


@silent("forgotten_session_gets_404", http=True, also=["ended_session_gets_404"])
def deleted_session_is_reported_once(t):
    refuse(after_delete(t), 400, "Unknown session")


@silent("forgotten_session_gets_404", http=True)
def tool_speaks_of_a_session_of_its_own(t):
    t.open().request("tools/call", {"name": "browse"}).error(-32603, "Session expired", status=500)


@silent("forgotten_session_gets_404", http=True)
def request_without_an_id_has_no_valid_session(t):
    refuse(t.open().request("ping", headers=NO_ID, deliberate=True), 400, "No valid session ID")


@keeps("ended_session_gets_404", http=True)
def ended_session_is_not_found(t):
    after_delete(t).http_response(404)


@silent("ended_session_gets_404", http=True)
def delete_was_declined(t):
    after_delete(t, 405).result()


@silent("ended_session_gets_404", http=True)
def request_crosses_the_delete(t):
    t.open().request("ping").http_request("DELETE").http_response(200).result()


def lose_session(t):
    return t.open().request("ping").http_response(404, ts="2026-01-01T00:00:00.000Z")


@breaks("lost_session_is_replaced", http=True, says="did not initialize")
def goes_on_long_after_404(t):
    lose_session(t).request("tools/list", ts="2026-01-01T00:00:05.000Z")


@breaks("lost_session_is_replaced", http=True, says="did not initialize")
def goes_on_after_a_second_404(t):
    lose_session(t).request("tools/list").http_response(404).request("tools/list")


@breaks("lost_session_is_replaced", http=True, says="dropped the ID")
def drops_the_id_without_a_handshake(t):
    lose_session(t).request("tools/list", headers=NO_ID)


@breaks("lost_session_is_replaced", http=True, says="old session ID")
def initializes_with_the_old_id(t):
    lose_session(t).request("initialize", t.events[1]["payload"]["params"])


@keeps("lost_session_is_replaced", http=True)
def starts_again(t):
    lose_session(t).open(session_id=OTHER_ID)


@keeps("lost_session_is_replaced", http=True)
def request_crosses_the_404(t):
    lose_session(t).request("tools/list", ts="2026-01-01T00:00:00.002Z").http_response(404)
    t.open(session_id=OTHER_ID)


@breaks("lost_session_is_replaced", http=True, says="did not initialize")
def goes_on_after_404_and_never_starts_again(t):
    lose_session(t).request("tools/list")


@silent("lost_session_is_replaced", http=True)
def the_404_was_about_the_method(t):
    t.open().request("example/unknown").http_response(404, ts="2026-01-01T00:00:00.000Z")
    t.error(-32601).request("ping", ts="2026-01-01T00:01:00.000Z")


@breaks("version_header_follows_handshake", http=True)
def no_version_and_no_verb_recorded(t):
    for event in t.open().request("ping", headers=NO_VERSION).events:
        event.pop("method", None)
        del event["exchange"]


@breaks("version_header_follows_handshake", http=True, says="GET")
def get_without_a_version(t):
    t.open().http_request("GET", NO_VERSION).http_response(405)


@breaks("version_header_follows_handshake", http=True, says="POST")
def stateless_post_without_a_version(t):
    t.open(session_id=None).request("ping", headers=NO_VERSION)


@breaks("version_header_is_the_negotiated_one", http=True, says="2025-03-26")
def version_header_is_another_revision(t):
    t.open().request("ping", headers={"mcp-protocol-version": "2025-03-26"}).result()


def ask_in(t, version):
    return t.open().request("ping", headers={"mcp-protocol-version": version}, deliberate=True)


@breaks("invalid_version_header_gets_400", http=True, says="1999-01-01")
def invented_version_is_served(t):
    ask_in(t, "1999-01-01").result()


@breaks("invalid_version_header_gets_400", http=True, also=[NEGOTIATED])
def future_version_is_served_in_a_session(t):
    t.open().request("ping", headers={"mcp-protocol-version": "2099-01-01"}).result()


@breaks("invalid_version_header_gets_400", http=True, also=[NEGOTIATED], says="unsupported")
def version_that_the_server_turned_down_is_served(t):
    t.open().events[1]["payload"]["params"]["protocolVersion"] = "2025-03-26"
    t.request("ping", headers={"mcp-protocol-version": "2025-03-26"}).result()


@keeps("invalid_version_header_gets_400", http=True)
def invented_version_is_refused(t):
    ask_in(t, "banana").http_response(400)


@silent("invalid_version_header_gets_400", http=True)
def two_refusals_are_earned(t):
    ask_in(t, "banana").http_response(401)


@silent("session_id_is_sent", http=True, also=["session_id_is_unguessable"])
def empty_session_id_is_none_to_send(t):
    t.open(session_id=None).call("ping")
    t.events[2]["headers"]["mcp-session-id"] = ""


@keeps("session_id_is_sent_unchanged", http=True)
def client_takes_up_the_id_of_a_later_response(t):
    t.open().request("ping", id=2).http_response(headers={"mcp-session-id": LATER_ID}).result()
    t.session_id = LATER_ID
    t.request("ping", id=3).result()
