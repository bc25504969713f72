"""How a stateless server and client tell each other from older ones."""

from tests.clauses.asking import variants
from tests.clauses.http_steps import (
    NO_VERSION,
    STREAM,
    TOOLS,
    VERSION,
    breaks,
    keeps,
    reject,
    silent,
)
from tests.traces import ABSENT, INFO, META, SESSION_ID

NO_SESSIONS = "modern_server_has_no_sessions"
NO_FALLBACK = "modern_error_starts_no_fallback"


@breaks("unknown_method_gets_404", says="200")
def unknown_method_under_200(t):
    t.open().request("example/unknown").error(-32601)


@breaks("unknown_method_gets_404", says="not -32601")
def unknown_method_is_called_invalid(t):
    t.open().request("example/unknown").error(-32600, "Invalid method")


@breaks("unknown_method_gets_404", says="not -32601")
def unknown_method_with_another_code(t):
    t.open().request("example/unknown").error(-32603, "Unknown method", status=404)


@keeps("unknown_method_gets_404")
def unknown_method_under_404(t):
    t.open().request("example/unknown").error(-32601, status=404)


def unknown_method_gets(t, method, status, server):
    t.open(server).request(method, {"name": "a"}, deliberate=True).error(-32601, status=status)


variants(
    silent("unknown_method_gets_404"),
    unknown_method_gets,
    ("example/unknown", 429, {}),
    ("tools/call", 200, {"tools": {}}),
)
variants(
    breaks("unknown_method_gets_404"),
    unknown_method_gets,
    ("example/unknown", 500, {}),
    ("tools/call", 200, {}),
)


@silent("unknown_method_gets_404")
def tool_speaks_of_a_method_of_its_own(t):
    t.open().request("tools/call", {"name": "fetch"}).error(-32602, "Unsupported method: TRACE")


@silent("unknown_method_gets_404")
def capabilities_are_unknown_so_the_tool_may_be_what_is_missing(t):
    t.call("tools/list", result=TOOLS).request("tools/call", {"name": "a"}).error(-32601)


@breaks("unknown_method_gets_404", says="200")
def unknown_method_is_in_a_declared_family(t):
    t.open().request("tools/unknown").error(-32601)


@silent("unknown_method_gets_404")
def unknown_method_has_a_wrong_header_too(t):
    t.open().request("example/unknown", headers={"mcp-method": "tools/list"}, deliberate=True)
    t.error(-32601, status=400)


@silent("unknown_method_gets_404")
def unknown_method_may_be_an_older_clients(t):
    older = {VERSION: ABSENT, "mcp-method": ABSENT}
    t.open().request("example/unknown", {"_meta": ABSENT}, headers=older, deliberate=True)
    t.error(-32601)


@breaks("modern_server_has_no_sessions", says="GET")
def modern_server_opens_a_get_stream(t):
    t.open().http_request("GET").http_response(200, STREAM)


@breaks("modern_server_has_no_sessions", says="Mcp-Session-Id")
def modern_server_mints_a_session(t):
    t.open().request("tools/list").http_response(headers={"mcp-session-id": "0c9e4b7a5d1f48e2"})


@keeps("modern_server_has_no_sessions")
def modern_server_refuses_delete(t):
    t.open().http_request("DELETE").http_response(405)


def get_gets(t, status, members):
    t.open().http_request("GET", **members).http_response(status)


variants(breaks(NO_SESSIONS), get_gets, (400, {"deliberate": True}))
variants(silent(NO_SESSIONS), get_gets, (400, {}), (401, {"deliberate": True}))


@keeps(NO_SESSIONS)
def session_header_is_ignored(t):
    t.open().request("tools/list", headers={"mcp-session-id": SESSION_ID}, deliberate=True)
    t.result({"tools": []})


@silent(NO_SESSIONS)
def server_of_both_eras_serves_a_get(t):
    t.call(
        "server/discover",
        result={"supportedVersions": [t.revision, "2025-11-25"], "capabilities": {}},
    )
    t.http_request("GET", deliberate=True).http_response(200, STREAM)


@silent(NO_SESSIONS)
def no_client_offers_a_session(t):
    t.open().call("tools/list", result=TOOLS)


@silent(NO_SESSIONS)
def refusal_does_not_show_that_the_session_header_is_ignored(t):
    t.open().request("tools/list", headers={"mcp-session-id": SESSION_ID}, deliberate=True)
    t.http_response(429)


def refuse_as_modern(t):
    t.open().request("tools/list").error(-32020, status=400)


def fall_back(t, client=INFO):
    params = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
    t.request("initialize", params | {"_meta": ABSENT}, headers=NO_VERSION | {"mcp-method": ABSENT})


@breaks(NO_FALLBACK, forced=True)
def falls_back_on_a_modern_error(t):
    refuse_as_modern(t)
    fall_back(t)


@keeps("modern_error_starts_no_fallback")
def stays_modern_after_a_modern_error(t):
    refuse_as_modern(t)
    t.request("tools/list")


def falls_back_when_offered(t, older):
    later = "2099-01-01"
    t.open().request(
        "tools/list", {"_meta": {f"{META}protocolVersion": later}}, headers={VERSION: later}
    )
    fall_back(
        t.error(-32022, data={"supported": [t.revision, *older], "requested": later}, status=400)
    )


variants(breaks(NO_FALLBACK, forced=True), falls_back_when_offered, [])
variants(silent(NO_FALLBACK, forced=True), falls_back_when_offered, ["2025-11-25"])


def complete_handshake(t):
    info = {"protocolVersion": "2025-11-25", "capabilities": {}, "serverInfo": INFO}
    fall_back(t)
    t.result(info | {"resultType": ABSENT})


@breaks(NO_FALLBACK)
def falls_back_on_a_server_that_has_both_eras(t):
    refuse_as_modern(t)
    complete_handshake(t)


@keeps(NO_FALLBACK)
def retries_while_a_copy_of_the_client_initializes(t):
    refuse_as_modern(t)
    complete_handshake(t)
    t.request("tools/list")


@silent(NO_FALLBACK)
def runs_again_later_with_an_older_revision(t):
    refuse_as_modern(t)
    earlier = len(t.events)
    complete_handshake(t)
    for index, event in enumerate(t.events):
        event["ts"] = f"2026-08-01T10:{'00' if index < earlier else '05'}:00.000Z"


@silent(NO_FALLBACK)
def runs_again_after_a_missing_capability(t):
    t.open(client={}).request("tools/call", {"name": "ask"})
    t.error(-32021, data={"requiredCapabilities": {"elicitation": {}}}, status=400)
    complete_handshake(t)


@silent(NO_FALLBACK, forced=True)
def another_client_initializes(t):
    refuse_as_modern(t)
    fall_back(t, {"name": "older", "version": "1"})


@silent(NO_FALLBACK, forced=True)
def tester_goes_on_to_the_handshake(t):
    fall_back(reject(t.open().request("tools/list", deliberate=True)))


@silent(NO_FALLBACK, forced=True, also=["header_fault_gets_400_and_its_code"])
def modern_error_came_under_another_status(t):
    fall_back(t.open().request("tools/list").error(-32020, status=404))


ERROR_BODY = "unknown_method_gets_an_error_body"


def not_found(t, media, body):
    t.open().request("example/unknown").http_response(404, media)
    if body is not None:
        t.server(body, raw=type(body) is str)


variants(
    breaks(ERROR_BODY, says="without error -32601"),
    not_found,
    ("text/plain", "Not Found"),
    ("text/html", None),
    ("application/json", {"detail": "Not Found"}),
)
variants(silent(ERROR_BODY), not_found, ("application/json", None))
keeps(ERROR_BODY)(unknown_method_under_404)
