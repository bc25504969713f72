"""The MCP-Protocol-Version header after a handshake."""

from tests.clauses.asking import variants
from tests.clauses.cases import OTHER_REVISION, UNKNOWN_REVISION
from tests.clauses.http_steps import (
    NO_VERSION,
    STREAM,
    VERSION,
    breaks,
    keeps,
    midway,
    silent,
    two_nameless_clients,
)
from tests.traces import META

NEGOTIATED = "version_header_is_the_negotiated_one"
INVALID = "invalid_version_header_gets_400"


@breaks("version_header_follows_handshake")
def no_version_and_no_verb_recorded(t):
    for event in t.open().request("ping", headers=NO_VERSION).events:
        event.pop("method", None)
        del event["exchange"]


@breaks("version_header_follows_handshake", says="GET")
def get_without_a_version(t):
    t.open().http_request("GET", NO_VERSION).http_response(405)


@breaks("version_header_follows_handshake", says="POST")
def stateless_post_without_a_version(t):
    t.open(session_id=None).request("ping", headers=NO_VERSION)


@keeps("version_header_follows_handshake")
def one_of_several_clients_may_be_older_than_the_header(t):
    two_nameless_clients(t).request("ping", headers=NO_VERSION).result()


@keeps("version_header_follows_handshake")
def request_had_begun_before_the_result_of_initialize(t):
    t.open(session_id=None)
    rest, t.events[3:] = t.events[3:], []
    t.request("ping", headers=NO_VERSION)
    body = t.events.pop()
    t.events += [rest[0], body, *rest[1:]]
    for seq, event in enumerate(t.events):
        event["seq"] = seq


@breaks("version_header_is_the_negotiated_one", says="2025-03-26")
def version_header_is_another_revision(t):
    t.open().request("ping", headers={"mcp-protocol-version": "2025-03-26"}).result()


def names_version(t, version):
    t.open().request("ping", headers={"mcp-protocol-version": version}).result()


@keeps(NEGOTIATED)
def blank_after_the_version(t):
    names_version(t, f"{t.revision} ")


def ask_in(t, version):
    return t.open().request("ping", headers={"mcp-protocol-version": version}, deliberate=True)


@breaks("invalid_version_header_gets_400", says="1999-01-01")
def invented_version_is_served(t):
    ask_in(t, "1999-01-01").result()


@breaks("invalid_version_header_gets_400", also=[NEGOTIATED])
def future_version_is_served_in_a_session(t):
    t.open().request("ping", headers={"mcp-protocol-version": "2099-01-01"}).result()


@breaks("invalid_version_header_gets_400", also=[NEGOTIATED], says="unsupported")
def version_that_the_server_turned_down_is_served(t):
    t.open().events[1]["payload"]["params"]["protocolVersion"] = "2025-03-26"
    t.request("ping", headers={"mcp-protocol-version": "2025-03-26"}).result()


@keeps("invalid_version_header_gets_400")
def invented_version_is_refused(t):
    ask_in(t, "banana").http_response(400)


@silent("invalid_version_header_gets_400")
def two_refusals_are_earned(t):
    ask_in(t, "banana").http_response(401)


variants(
    silent("invalid_version_header_gets_400", also=[NEGOTIATED]),
    names_version,
    "2025-06-18, 2025-11-25",
)


def stateless_server_serves(t, version, params=None):
    t.open(session_id=None).request("ping", params, headers={VERSION: version}).result()


variants(breaks(INVALID, also=[NEGOTIATED]), stateless_server_serves, "2099-01-01", "latest")
variants(silent(INVALID, also=[NEGOTIATED]), stateless_server_serves, "DRAFT-2026-v1")


def get_names_version(t, version, **members):
    t.open(session_id=None).http_request("GET", {VERSION: version}, **members)
    t.http_response(200, STREAM)


variants(silent(INVALID, also=[NEGOTIATED]), get_names_version, "2099-01-01")
variants(breaks(INVALID, also=[NEGOTIATED]), get_names_version, "1999-01-01", "latest")


@breaks(INVALID)
def tester_makes_up_a_later_version(t):
    get_names_version(t, "2099-01-01", deliberate=True)


@breaks(INVALID, also=[NEGOTIATED])
def get_in_a_session_names_a_later_version(t):
    t.open().http_request("GET", {VERSION: "2099-01-01"}).http_response(200, STREAM)


@silent(INVALID, also=[NEGOTIATED])
def request_of_a_later_revision_declares_it_in_its_body(t):
    meta = {"_meta": {f"{META}protocolVersion": "2099-01-01"}}
    t.open().request("ping", meta, headers={VERSION: "2099-01-01"}).result()


@silent(INVALID)
@keeps(NEGOTIATED)
def one_of_several_clients_may_be_of_a_later_revision(t):
    two_nameless_clients(t).request("ping", headers={VERSION: "2099-01-01"}).result()


@silent(INVALID)
def version_that_one_client_was_denied_may_be_anothers(t):
    two_nameless_clients(t).events[8]["payload"]["params"]["protocolVersion"] = "2025-03-26"
    t.request("ping", headers={VERSION: "2025-03-26"}).result()


@silent(INVALID)
def initialize_is_negotiated_whatever_its_header_says(t):
    t.open().events[0]["headers"][VERSION] = "1999-01-01"


@breaks(INVALID, forced=UNKNOWN_REVISION)
def invented_version_is_served_in_a_session_that_predates_the_recording(t):
    midway(t).request("ping", headers={VERSION: "1999-01-01"}, deliberate=True).result()


@silent(INVALID, forced=OTHER_REVISION)
def session_that_predates_the_recording_may_be_on_any_revision(t):
    midway(t).request("ping", headers={VERSION: "2025-03-26"}).result()


@keeps("version_header_follows_handshake", also=["server_answers_with_a_supported_version"])
def server_agreed_on_no_real_version(t):
    t.open().events[3]["payload"]["result"]["protocolVersion"] = "1.0"
    t.events[4]["headers"][VERSION] = "1.0"
    t.http_request("DELETE", NO_VERSION).http_response(200)
