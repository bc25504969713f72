"""How a client takes what a scripted server sends to test it."""

from mcp_trace.protocol.revisions import HANDSHAKE_REVISIONS, STATELESS_REVISIONS
from tests.clauses.asking import variants
from tests.clauses.cases import breaks, keeps, silent
from tests.clauses.cases_lifecycle import answer_initialize, send_initialize, send_initialized
from tests.clauses.http_steps import STREAM, TOOLS
from tests.traces import ABSENT


def on_purpose(t):
    t.events[-1]["deliberate"] = True
    return t


LEAVES = "client_leaves_an_unknown_version"
BAD_OFFER = ["server_answers_with_a_supported_version"]


def made_up_offer(t):
    return on_purpose(answer_initialize(send_initialize(t), protocolVersion="1999-01-01"))


@breaks(LEAVES, says="1999-01-01")
def client_confirms_a_made_up_version(t):
    send_initialized(made_up_offer(t))


@keeps(LEAVES)
def client_hangs_up(t):
    made_up_offer(t).close("client")


@silent("version_header_is_the_negotiated_one")
def client_ends_the_session_in_its_own_version(t):
    made_up_offer(t).http_request("DELETE", headers={"mcp-protocol-version": t.revision})


@silent(LEAVES, also=BAD_OFFER)
def client_puts_up_with_a_servers_slip(t):
    send_initialized(answer_initialize(send_initialize(t), protocolVersion="1.0"))


READS = "client_reads_a_streamed_answer"


def streamed_opening(t):
    if not t.stateless:
        answer_initialize(send_initialize(t).http_response(200, STREAM))
        t._opened = True
        return t
    found = {"supportedVersions": [t.revision], "capabilities": {"tools": {}}}
    return t.request("server/discover").http_response(200, STREAM).result(found)


@breaks(READS, http=True, revisions=HANDSHAKE_REVISIONS, says="initialize")
def client_never_confirms(t):
    on_purpose(streamed_opening(t))


@breaks(READS, http=True, revisions=STATELESS_REVISIONS, says="server/discover")
def client_only_asks_again(t):
    streamed_opening(on_purpose(streamed_opening(t)))


@keeps(READS, http=True)
def client_goes_on(t):
    streamed_opening(t)
    (t if t.stateless else send_initialized(t)).call("tools/list", result=TOOLS)


@silent(READS, http=True)
def recording_may_have_stopped(t):
    streamed_opening(t)


UNKNOWN_TYPE = "unknown_result_type_is_not_followed"
NO_TYPE = "result_without_a_type_is_complete"
BAD_TYPE = ["result_has_a_type"]


def first_page(t, kind, deliberate, follows):
    page = TOOLS | {"resultType": kind, "nextCursor": "2", "ttlMs": 0, "cacheScope": "private"}
    t.open().request("tools/list").result(page, deliberate=deliberate)
    if follows:
        t.call("tools/list", {"cursor": "2"}, TOOLS)


variants(breaks(UNKNOWN_TYPE, says='"draft"'), first_page, ("draft", True, True))
variants(keeps(UNKNOWN_TYPE), first_page, ("draft", True, False))
variants(silent(UNKNOWN_TYPE, also=BAD_TYPE), first_page, ("draft", None, True))
variants(keeps(NO_TYPE), first_page, (ABSENT, True, True))
variants(silent(NO_TYPE), first_page, (ABSENT, True, False))


def untyped_result_has_a_state(t):
    outcome = {"resultType": ABSENT, "content": [], "requestState": "s"}
    return on_purpose(t.open().call("tools/call", {"name": "add"}, outcome))


keeps(NO_TYPE)(untyped_result_has_a_state)


@breaks(NO_TYPE, says="request for input")
def client_retries_a_complete_call(t):
    untyped_result_has_a_state(t).request("tools/call", {"name": "add", "requestState": "s"})


NOT_FETCHED = "remote_schema_is_not_fetched"


def offers_a_remote_schema(t, deliberate, fetched):
    schema = {"type": "object", "properties": {"a": {"$ref": "http://127.0.0.1:9/a.json#/b"}}}
    tools = {"tools": [{"name": "add", "inputSchema": schema}]}
    t.open().request("tools/list").result(tools, deliberate=deliberate)
    t.http_request("GET", path=fetched).http_response(404, path=fetched)


variants(breaks(NOT_FETCHED, http=True, says="$ref"), offers_a_remote_schema, (True, "/a.json"))
variants(keeps(NOT_FETCHED, http=True), offers_a_remote_schema, (True, "/icon.png"))
variants(silent(NOT_FETCHED, http=True), offers_a_remote_schema, (None, "/a.json"))
