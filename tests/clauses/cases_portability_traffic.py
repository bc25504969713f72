import json

from mcp_trace.protocol.revisions import HANDSHAKE_REVISIONS
from tests.clauses.asking import DONE, variants
from tests.clauses.cases import OTHER_REVISION, breaks, keeps, silent
from tests.clauses.cases_subscriptions import acknowledge, finish, listen
from tests.clauses.cases_tools import listing, tool
from tests.traces import ABSENT, INFO, META

FORMATS, BARE = "result_fits_its_formats", "call_without_arguments_is_served"
WITH_META, CORS = "request_with_meta_is_served", "cors_exposes_headers"
REDIRECT = "redirect_can_be_followed"


def says_text(text):
    return {"content": [{"type": "text", "text": text}]}


def returns(t, format, value):
    at = {"anyOf": [{"type": "string"} | ({"format": format} if format else {}), {"type": "null"}]}
    listing(t.open(), tool(outputSchema={"type": "object", "properties": {"at": at}}))
    data = {"at": value}
    t.call("tools/call", {"name": "add"}, says_text(json.dumps(data)) | {"structuredContent": data})


variants(
    breaks(FORMATS, says="`structuredContent.at`"),
    returns,
    ("date-time", "2026-03-02T07:15:00"),
    ("date", "2 March"),
    ("uri", "notes/a.txt"),
)
variants(
    keeps(FORMATS),
    returns,
    ("date-time", "2026-03-02 07:15:00.5+0100"),
    ("date-time", None),
    ("uuid", "00000000-0000-4000-8000-00000000000A"),
)
variants(silent(FORMATS), returns, (None, "soon"), ("path", "?"))
variants(silent(FORMATS, also=["result_fits_output_schema"]), returns, ("date-time", 7))


def answers(t, result):
    t.open().call("tools/call", {"name": "add"}, result)


variants(
    breaks("text_has_no_lone_surrogate", says="result.content[0].text"),
    answers,
    says_text("Twelve \ud83c..."),
)
variants(breaks("text_has_no_lone_surrogate"), answers, DONE | {"\udf31": "\ud83c"})
variants(keeps("text_has_no_lone_surrogate"), answers, says_text("Twelve \U0001f331"))


@silent("text_has_no_lone_surrogate")
def only_the_client_sends_half_a_pair(t):
    params = {"protocolVersion": t.revision, "capabilities": {}, "clientInfo": INFO, "x": "\ud83c"}
    t.request("tools/list" if t.stateless else "initialize", params)


def call(t, arguments=ABSENT):
    return t.request("tools/call", {"name": "add", "arguments": arguments})


@breaks(BARE)
def fails_only_without_arguments(t):
    call(call(t.open(), {}).result(DONE)).error(-32603)


@breaks(BARE)
def tool_error_comes_before_the_call_that_works(t):
    call(call(t.open()).result(DONE | {"isError": True}), {}).result(DONE)


@breaks(BARE)
def error_says_that_the_member_is_absent(t):
    call(listing(t.open(), "add")).error(-32602, "Expected object, received undefined")


@keeps(BARE)
def works_without_arguments(t):
    call(t.open()).result(DONE)


@silent(BARE)
def fails_either_way(t):
    call(call(listing(t.open(), "add"), {}).error(-32603)).error(-32603)


@silent(BARE, revisions=["2026-07-28"])
def usual_form_has_only_asked_for_input(t):
    call(t.open(), {}).result({"resultType": "input_required", "requestState": "wait"})
    call(t).result(DONE | {"isError": True})


@silent(BARE)
def tool_needs_an_argument(t):
    listing(t.open(), tool(inputSchema={"type": "object", "required": ["a"]}))
    call(call(t, {"a": 1}).result(DONE)).error(-32602, "Expected object, received undefined")


def lists_with(t, meta, code, message="Refused"):
    listing(t.open()).request("tools/list", {"_meta": meta}, deliberate=True).error(code, message)


variants(breaks(WITH_META), lists_with, ({"progressToken": 7}, -32602), ({}, -32603, "Bad _meta"))
variants(
    silent(WITH_META),
    lists_with,
    ({"progressToken": 7}, -32603),
    ({"progressToken": None}, -32602),
    ({f"{META}logLevel": "loud"}, -32602),
)


@keeps(WITH_META)
def list_with_a_token_is_served(t):
    t.open().call("tools/list", {"_meta": {"progressToken": 7}}, {"tools": []})


@silent(WITH_META)
def other_arguments_are_refused(t):
    call(t.open(), {"a": 1}).result(DONE)
    t.request("tools/call", {"name": "add", "arguments": {}, "_meta": {}}).error(-32602)


def cors(allowed, exposed):
    return {"access-control-allow-origin": allowed, "access-control-expose-headers": exposed}


def opens(t, allowed, exposed):
    t.open()
    added = {name: value for name, value in cors(allowed, exposed).items() if value}
    next(event for event in t.events if "status" in event)["headers"] |= added


def challenges(t, exposed):
    challenge = 'Bearer resource_metadata="https://example.com/metadata", scope="read"'
    t.open().request("tools/list")
    t.http_response(401, headers=cors("*", exposed) | {"www-authenticate": challenge})


SESSIONS = {"http": True, "revisions": HANDSHAKE_REVISIONS}
variants(breaks(CORS, says="Mcp-Session-Id", **SESSIONS), opens, ("*", ""), ("*", "ETag"))
variants(keeps(CORS, **SESSIONS), opens, ("*", "ETag, MCP-Session-ID"), ("*", "*"))
variants(silent(CORS, http=True), opens, ("", ""))
variants(breaks(CORS, http=True, says="WWW-Authenticate"), challenges, "Mcp-Session-Id")
variants(keeps(CORS, http=True), challenges, "WWW-Authenticate")


def redirects(t, host, location, status=307):
    t.open().request("tools/list", headers={"host": host})
    t.http_response(status, headers={"location": location})


variants(
    breaks(REDIRECT, http=True, says="plain HTTP"),
    redirects,
    ("example.com", "http://example.com/mcp/"),
    ("example.com", "http://example.com:8081/mcp/", 301),
    (ABSENT, "http://example.com/mcp/"),
)
variants(
    breaks(REDIRECT, http=True, says="internal"), redirects, ("example.com", "https://10.0.0.7/mcp")
)
variants(breaks(REDIRECT, http=True, says="by GET"), redirects, ("localhost", "/mcp/", 302))
variants(
    keeps(REDIRECT, http=True),
    redirects,
    ("example.com", "/mcp/"),
    ("example.com", "https://eu.example.com/mcp", 308),
    ("example.com:8080", "http://example.com:8080/mcp/"),
    ("127.0.0.1:9000", "http://localhost:8000/mcp/"),
)
variants(silent(REDIRECT, http=True), redirects, ("example.com", ABSENT), ("a.b", "http://["))


@breaks("declared_changes_can_be_heard", says="tools.listChanged")
def listening_is_unknown(t):
    listen(t.open()).error(-32601)


@keeps("declared_changes_can_be_heard")
def listening_works(t):
    finish(acknowledge(listen(t.open())))


@silent("declared_changes_can_be_heard")
def no_change_was_promised(t):
    listen(t.open({"tools": {"listChanged": False}})).error(-32601)


def agrees_on(t, version):
    params = {"protocolVersion": HANDSHAKE_REVISIONS[-1], "capabilities": {}, "clientInfo": INFO}
    agreed = {"protocolVersion": version or t.revision, "capabilities": {}, "serverInfo": INFO}
    t.client({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params})
    t.server({"jsonrpc": "2.0", "id": 1, "result": agreed})


SELECTS = "initialize_selects_a_handshake"
variants(breaks(SELECTS), agrees_on, None)
variants(keeps(SELECTS, forced=OTHER_REVISION), agrees_on, HANDSHAKE_REVISIONS[-1])


@silent(SELECTS)
def discovery_is_no_handshake(t):
    t.open()
