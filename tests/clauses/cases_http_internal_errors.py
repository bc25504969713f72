"""Status 500 where a refusal is prescribed, from a server that works and from one that is down."""

from tests.clauses.http_steps import NO_ID, TOOLS, VERSION, breaks, keeps, refuse, silent
from tests.traces import ABSENT, META

MADE_UP = "1999-01-01"


def sending(method="tools/list", params=None, headers=None):
    return lambda t: t.request(method, params, headers=headers, deliberate=True)


def on_ended_session(t):
    return sending()(t.http_request("DELETE").http_response(200))


def crash(t):
    return t.http_response(500, "text/plain").server("Internal Server Error", raw=True)


def fresh(t):
    """Leaves a session that may have been ended."""
    return t if t.stateless else t.open(session_id="5be1a7c40d92f6e83a1b7c5d9e0f2468")


def cases_for(check, ask, status, code=None):
    @breaks(check, says=f"got status 500, not {status}")
    def faulty_request_gets_500(t):
        fresh(crash(ask(t.open()))).call("tools/list", result=TOOLS)

    @breaks(check)
    def failing_tool_shows_no_outage(t):
        crash(ask(crash(t.open().request("tools/call", {"name": "add"}))))

    @keeps(check)
    def faulty_request_is_refused(t):
        ask(t.open()).http_response(status)
        if code:
            t.error(code, data={"supported": [t.revision], "requested": MADE_UP})

    @silent(check)
    def server_goes_down_just_then(t):
        crash(fresh(crash(ask(t.open()))).request("tools/list"))

    @silent(check)
    def gateway_cannot_reach_the_server(t):
        ask(t.open()).http_response(502)


cases_for("foreign_origin_gets_no_500", sending(headers={"origin": "https://a.invalid"}), 403)
cases_for("bad_version_header_gets_no_500", sending(headers={VERSION: MADE_UP}), 400)
cases_for("missing_session_id_gets_no_500", sending(headers=NO_ID), 400)
cases_for("ended_session_gets_no_500", on_ended_session, 404)
cases_for("header_fault_gets_no_500", sending(headers={"mcp-method": ABSENT}), 400, -32020)
cases_for(
    "unsupported_version_gets_no_500",
    sending(params={"_meta": {f"{META}protocolVersion": MADE_UP}}, headers={VERSION: MADE_UP}),
    400,
    -32022,
)
cases_for(
    "missing_meta_gets_no_500",
    sending(params={"_meta": {f"{META}clientCapabilities": ABSENT}}),
    400,
    -32602,
)
cases_for("unknown_method_gets_no_500", sending("example/unknown"), 404, -32601)


@silent("ended_session_gets_no_500", also=["forgotten_session_gets_404"])
def error_that_names_the_session_is_reported_once(t):
    refuse(on_ended_session(t.open()), 500, "Session not found")


@silent("unknown_method_gets_no_500")
def method_of_the_servers_own_fails(t):
    crash(t.open().request("example/report"))
