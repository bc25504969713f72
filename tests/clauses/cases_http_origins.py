"""Requests from foreign web pages, and from pages that may be allowed."""

from mcp_trace.protocol.revisions import STATELESS_REVISIONS
from tests.clauses.asking import NOVEMBER, variants
from tests.clauses.http_steps import (
    NO_ID,
    NO_VERSION,
    STREAM,
    TOOLS,
    WITH_SESSIONS,
    breaks,
    initialize_params,
    keeps,
    silent,
)
from tests.traces import ABSENT, META

FOREIGN = {"origin": "https://elsewhere.invalid"}


@breaks("foreign_origin_is_refused", says="elsewhere.invalid")
def foreign_origin_is_served(t):
    t.open().request("tools/list", headers=FOREIGN, deliberate=True).result({"tools": []})


@keeps("foreign_origin_is_refused")
@keeps("foreign_origin_gets_403")
def foreign_origin_is_forbidden(t):
    t.open().request("tools/list", headers=FOREIGN, deliberate=True).http_response(403)


def served_from(origin):
    def origin_is_served(t):
        t.open().request("tools/list", headers={"origin": origin}).result({"tools": []})

    return origin_is_served


breaks("foreign_origin_is_refused")(served_from("http://evil.example.com"))
breaks("foreign_origin_is_refused")(served_from("not an origin"))
silent("foreign_origin_is_refused")(served_from("https://evilmartians.example"))
silent("foreign_origin_is_refused")(served_from("vscode-file://vscode-app"))


@breaks("foreign_origin_is_refused", revisions=WITH_SESSIONS)
def origin_is_forbidden_for_one_verb_only(t):
    t.open().request("tools/list", headers=FOREIGN).error(-32000, "Invalid Origin", status=403)
    t.http_request("GET", FOREIGN).http_response(200, STREAM)


@silent("foreign_origin_is_refused")
def the_clients_own_origin_rides_on_a_deliberate_request(t):
    t.open().request("tools/list", headers=FOREIGN).result({"tools": []})
    t.request("tools/list", headers=FOREIGN, deliberate=True).result({"tools": []})


def sent_from(t, origin, status):
    t.open().request("tools/list", headers={"origin": origin}, deliberate=True)
    t.http_response(status)


variants(
    silent("foreign_origin_is_refused"),
    sent_from,
    ("http://localhost", 200),
    ("http://127.0.0.1:3000", 200),
)
variants(
    silent("foreign_origin_is_refused"),
    sent_from,
    ("https://[masked]@app.example.com", 200),
    ("localhost:3000", 200),
)


@silent("foreign_origin_is_refused")
def origin_is_the_servers_own_host_without_a_scheme(t):
    own = {"origin": "mcp.example.com", "host": "mcp.example.com"}
    t.open().request("tools/list", headers=own).result(TOOLS)


@silent("foreign_origin_is_refused", revisions=WITH_SESSIONS)
def page_only_opens_a_stream(t):
    t.open().http_request("GET", FOREIGN).http_response(200, STREAM)


def origin_is_served_after_another_refusal(t, status, text):
    t.open().request("tools/list", headers=FOREIGN).error(-31000, text, status=status)
    t.request("tools/list", headers=FOREIGN).result(TOOLS)


variants(
    silent("foreign_origin_is_refused"),
    origin_is_served_after_another_refusal,
    (403, "This account is suspended"),
    (200, "The origin server is down"),
)


@breaks("foreign_origin_gets_403", says="400")
@keeps("foreign_origin_is_refused", revisions=("2024-11-05", "2025-06-18"))
def foreign_origin_gets_400(t):
    t.open().request("tools/list", headers=FOREIGN, deliberate=True).http_response(400)


variants(
    silent("foreign_origin_gets_403"), sent_from, *((FOREIGN["origin"], s) for s in (401, 415))
)


def foreign_request_earns_a_400_too(t, params, headers):
    t.open().request("tools/list", params, headers=FOREIGN | headers, deliberate=True)
    t.http_response(400)


variants(
    silent("foreign_origin_gets_403", revisions=NOVEMBER),
    foreign_request_earns_a_400_too,
    ({}, NO_ID),
    ({}, NO_VERSION),
)
variants(
    silent("foreign_origin_gets_403", revisions=STATELESS_REVISIONS),
    foreign_request_earns_a_400_too,
    ({}, {"mcp-method": ABSENT}),
    ({}, {"mcp-method": "prompts/list"}),
    ({"_meta": ABSENT}, {}),
    ({"_meta": {f"{META}protocolVersion": "2025-11-25"}}, {}),
    ({"_meta": {f"{META}clientCapabilities": ABSENT}}, {}),
)


@silent("foreign_origin_gets_403")
def foreign_request_is_no_json_rpc_2(t):
    t.open().request("tools/list", headers=FOREIGN, deliberate=True)
    t.events[-1]["payload"]["jsonrpc"] = "1.0"
    t.http_response(400)


@breaks("foreign_origin_gets_403", revisions=NOVEMBER)
def foreign_initialize_owes_no_version_header(t):
    t.request("initialize", initialize_params(t), headers=FOREIGN, deliberate=True).http_response(
        400
    ).open()
