"""Session IDs: how they are handed out and carried."""

from tests.clauses.asking import variants
from tests.clauses.http_steps import (
    LATER_ID,
    NO_ID,
    NO_VERSION,
    OTHER_ID,
    VERSION,
    WITH_VERSION_HEADER,
    breaks,
    initialize_params,
    keeps,
    midway,
    silent,
)
from tests.traces import ABSENT, SESSION_ID

UNGUESSABLE = "session_id_is_unguessable"
UNCHANGED = "session_id_is_sent_unchanged"


@breaks("session_id_is_visible_ascii", says="U+0020")
def session_id_has_a_space(t):
    t.open(session_id="session 0c9e4b7a5d1f48e2")


@breaks("session_id_is_visible_ascii", says="U+00E9")
def recording_stops_after_the_header(t):
    del t.open(session_id=f"{OTHER_ID}é").events[3:]


@keeps("session_id_is_visible_ascii")
@keeps("session_id_is_unguessable")
@keeps("session_id_is_sent")
@keeps("session_id_is_sent_unchanged")
@keeps("delete_names_its_session")
@keeps("version_header_follows_handshake")
@keeps("version_header_is_the_negotiated_one")
def two_sessions(t):
    t.open(session_id="!" + OTHER_ID + "~").open().http_request("DELETE").http_response(200)


@breaks("session_id_is_unguessable", says="digits")
def session_id_is_a_clock_reading(t):
    t.open(session_id="1798177000123")


@breaks("session_id_is_unguessable", says="same ID")
def session_id_is_constant(t):
    t.open(session_id=OTHER_ID).open(session_id=OTHER_ID)


def assigns(t, session_id):
    t.open(session_id=session_id)


variants(breaks(UNGUESSABLE), assigns, "k3x9q2w", "4096" * 4)
variants(keeps(UNGUESSABLE), assigns, "k3x9q2wz", "4096" * 4 + "7")
variants(silent(UNGUESSABLE), assigns, "[masked]", "<REDACTED>")


@breaks(UNGUESSABLE, says="3 characters")
def session_id_is_a_short_word(t):
    t.open(session_id="abc")


@keeps(UNGUESSABLE)
def initialize_that_names_a_session_gets_that_name_back(t):
    t.open().request("initialize", initialize_params(t)).http_response(
        headers={"mcp-session-id": SESSION_ID}
    )
    t.result(t.events[3]["payload"]["result"])


@silent("session_id_is_sent")
@silent("session_id_is_visible_ascii")
def stateless_server(t):
    t.open(session_id=None).call("ping")


@breaks("session_id_is_sent", says="POST")
def post_without_the_id(t):
    t.open().request("ping", headers=NO_ID).http_response(400)


@breaks("session_id_is_sent", says="POST")
def one_of_two_clients_drops_its_id(t):
    t.open(session_id=OTHER_ID).open().request("ping", headers=NO_ID).http_response(400)


@keeps("session_id_is_sent")
def newcomers_and_preflights_owe_no_id(t):
    t.open().http_request("OPTIONS", NO_ID | NO_VERSION).http_response(204)
    t.http_request("GET", NO_ID | NO_VERSION).http_response(400)


@silent("session_id_is_sent", also=["session_id_is_unguessable"])
def empty_session_id_is_none_to_send(t):
    t.open(session_id=None).call("ping")
    t.events[2]["headers"]["mcp-session-id"] = ""


@keeps("session_id_is_sent")
def newcomer_tries_the_older_transport(t):
    t.open().http_request("GET", NO_ID | {"mcp-protocol-version": ABSENT})


@breaks("session_id_is_sent", says="GET", revisions=WITH_VERSION_HEADER)
def get_names_the_version_and_no_session(t):
    t.open().http_request("GET", NO_ID).http_response(400)


@keeps("session_id_is_sent")
def health_check_owes_no_id(t):
    t.open().http_request(
        "GET", NO_ID | {"accept": "text/event-stream;q=0.1, */*", VERSION: ABSENT}
    )
    t.http_request(headers=NO_ID | NO_VERSION).http_response(400)


@keeps("session_id_is_sent", also=["get_accepts_stream"])
def get_for_a_page_owes_no_id(t):
    t.open().http_request("GET", NO_ID | {"accept": "text/html"}).http_response(406)


@breaks("delete_names_its_session", says="DELETE")
def delete_without_the_id(t):
    t.open().http_request("DELETE", NO_ID).http_response(400)


@silent("delete_names_its_session")
def server_gave_no_session_to_name(t):
    t.open(session_id=None).http_request("DELETE").http_response(405)


@breaks("session_id_is_sent_unchanged")
def id_is_altered(t):
    t.open().events[-3]["headers"]["mcp-session-id"] = SESSION_ID.upper()


def ping_with(t, session_id, id=7):
    return t.open().request("ping", id=id, headers={"mcp-session-id": session_id})


@breaks("session_id_is_sent_unchanged", says="After the handshake")
def id_is_quoted_later_on(t):
    ping_with(t, f'"{SESSION_ID}"').http_response(404)


@breaks("session_id_is_sent_unchanged", says="After the handshake")
def next_request_has_another_id(t):
    ping_with(t, OTHER_ID, id=2).http_response(404)


@keeps("session_id_is_sent_unchanged")
def another_clients_session_predates_the_recording(t):
    ping_with(t, SESSION_ID[:-4] + "7be1", id=2).result().call("ping")


@keeps("session_id_is_sent_unchanged")
def client_takes_up_the_id_of_a_later_response(t):
    t.open().request("ping", id=2).http_response(headers={"mcp-session-id": LATER_ID}).result()
    t.session_id = LATER_ID
    t.request("ping", id=3).result()


def id_is_garbled(t, session_id):
    ping_with(t, session_id).http_response(404)


variants(breaks(UNCHANGED), id_is_garbled, SESSION_ID.upper(), SESSION_ID[:8], "undefined")


@breaks(UNCHANGED, also=[UNGUESSABLE])
def short_id_is_sent_in_another_case(t):
    t.open(session_id="abc").request("ping", id=7, headers={"mcp-session-id": "ABC"})


def id_may_be_another_clients(t, session_id, request_id):
    ping_with(t, session_id, request_id).result()


variants(
    keeps(UNCHANGED),
    id_may_be_another_clients,
    (LATER_ID, 7),
    (f"{SESSION_ID} ", 7),
    (f"{SESSION_ID[:12]}[masked]", 2),
)


@breaks(UNCHANGED, says="After the handshake")
def id_changes_after_some_requests(t):
    t.open().request("ping", id=2).result()
    t.request("ping", id=3, headers={"mcp-session-id": OTHER_ID})


@keeps(UNCHANGED)
def string_ids_show_no_sequence(t):
    t.open().request("ping", id="a").result()
    t.request("ping", id="b", headers={"mcp-session-id": LATER_ID})


@keeps(UNCHANGED)
def another_client_only_listens(t):
    t.open().http_request("GET", {"mcp-session-id": LATER_ID}).http_response(405)


@keeps(UNCHANGED)
def another_client_goes_on_after_this_one_has_left(t):
    t.open().http_request("DELETE").http_response(200)
    t.request("ping", id=2, headers={"mcp-session-id": LATER_ID}).result()


@keeps(UNCHANGED)
def server_with_several_sessions_may_have_one_more(t):
    t.open(session_id=SESSION_ID[:-4] + "7be1")
    ping_with(t, LATER_ID, id=len(t.events) + 2).result()


@keeps(UNCHANGED)
def similar_id_was_in_use_before_the_handshake(t):
    t.request("ping", headers={"mcp-session-id": SESSION_ID[:16], VERSION: t.revision})
    t.result().open()


def finish_another_handshake(t):
    t.http_request(headers={"mcp-session-id": LATER_ID, VERSION: t.revision})
    return t.client({"jsonrpc": "2.0", "method": "notifications/initialized"}).http_response(202)


@keeps(UNCHANGED)
def another_client_finishes_a_handshake_that_predates_the_recording(t):
    finish_another_handshake(t.open())


@breaks(UNCHANGED, says="finished the handshake")
def only_client_finishes_the_handshake_with_an_id_of_its_own(t):
    t.open().events[-3]["headers"]["mcp-session-id"] = OTHER_ID


@breaks(UNCHANGED, says="finished the handshake")
def second_client_finishes_the_handshake_with_its_id_in_quotes(t):
    t.open(session_id=OTHER_ID).open().events[-3]["headers"]["mcp-session-id"] = f'"{SESSION_ID}"'


@keeps(UNCHANGED)
def older_handshake_is_finished_amid_those_of_other_clients(t):
    del t.open(session_id=SESSION_ID[:-4] + "7be1").open().events[-3:]
    finish_another_handshake(t)


@silent(UNCHANGED)
def client_finishes_the_handshake_with_the_id_of_a_later_response(t):
    del t.open().events[-3:]
    t.request("ping").http_response(headers={"mcp-session-id": LATER_ID}).result()
    finish_another_handshake(t)


@breaks("missing_session_id_gets_400", says="404")
def missing_id_gets_404(t):
    t.open().request("ping", headers=NO_ID, deliberate=True).http_response(404)


@keeps("missing_session_id_gets_400")
def missing_id_gets_400(t):
    t.open().request("ping", headers=NO_ID, deliberate=True).http_response(400)


@silent("missing_session_id_gets_400")
def id_is_optional(t):
    t.open().request("ping", headers=NO_ID, deliberate=True).result()


def without_an_id_gets(t, status):
    t.open().request("ping", headers=NO_ID, deliberate=True).http_response(status)


variants(silent("missing_session_id_gets_400"), without_an_id_gets, 401, 406)
variants(breaks("missing_session_id_gets_400"), without_an_id_gets, 422)


@silent("missing_session_id_gets_400")
def newcomer_is_refused(t):
    t.open().http_request("GET", NO_ID | NO_VERSION).http_response(400)


@silent("missing_session_id_gets_400")
def server_that_gave_no_id_misses_none(t):
    t.open(session_id=None).request("ping").http_response(422)


@silent("version_header_follows_handshake")
@silent("version_header_is_the_negotiated_one")
def agreed_version_predates_the_recording(t):
    midway(t).call("ping").request("ping", headers=NO_VERSION).result()


variants(
    breaks(UNGUESSABLE, says="a counter or a time"),
    assigns,
    "session-000001",
    "mcp_1798177000123",
    "sess-2026-09-01T10:00:00",
    "1798177000.123456",
)
variants(keeps(UNGUESSABLE), assigns, f"session_1798177000123_{OTHER_ID}")


def assigns_in_turn(t, first, second):
    t.open(session_id=first).open(session_id=second)


variants(
    breaks(UNGUESSABLE, says="only by a count"),
    assigns_in_turn,
    ("S7fa9c2-99-Node1", "S7fa9c2-100-Node1"),
    (f"{OTHER_ID}0f", f"{OTHER_ID}10"),
)
variants(keeps(UNGUESSABLE), assigns_in_turn, (f"node1-{OTHER_ID}", f"node1-{SESSION_ID}"))
