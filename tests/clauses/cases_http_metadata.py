"""The headers that repeat parts of a stateless request."""

from tests.clauses.asking import variants
from tests.clauses.http_steps import (
    DONE,
    NO_VERSION,
    PROPERTIES,
    REGION,
    VERSION,
    breaks,
    call,
    encoded,
    header,
    keeps,
    offer,
    reject,
    silent,
)
from tests.traces import ABSENT

ROUTING = "routing_headers_mirror_body"
BAD_ROUTE = "mismatched_routing_header_is_rejected"
PARAMETERS = "parameters_are_mirrored"
BAD_PARAMETER = "mismatched_parameter_header_is_rejected"
UNREADABLE = "unreadable_parameter_header_is_rejected"
LOOKALIKE = "=?base64?literal?="
DRY = "mcp-param-dry"
SIZE = "mcp-param-size"
SAFE = 2**53 - 1


def fault(client_check, server_check, headers, region="west"):
    """A client sends these headers; then a tester does, and a server serves or rejects them."""

    def send(t, **members):
        return call(offer(t), {"region": region}, {REGION: "west"} | headers, **members)

    @breaks(client_check)
    def client_errs(t):
        reject(send(t))

    @breaks(server_check, says="served")
    def server_serves_it(t):
        send(t, deliberate=True).result(DONE)

    @keeps(server_check)
    def server_rejects_it(t):
        reject(send(t, deliberate=True))

    @silent(server_check)
    def gateway_comes_first(t):
        send(t, deliberate=True).http_response(429)


fault("version_header_is_sent", "missing_version_is_rejected", {VERSION: ABSENT})
fault("version_header_matches_body", "mismatched_version_is_rejected", {VERSION: "2025-11-25"})
fault(ROUTING, "malformed_routing_header_is_rejected", {"mcp-method": ABSENT})
fault(ROUTING, "malformed_routing_header_is_rejected", {"mcp-name": ABSENT})
fault(ROUTING, BAD_ROUTE, {"mcp-method": "Tools/Call"})
fault(ROUTING, BAD_ROUTE, {"mcp-name": encoded("other")})
fault(PARAMETERS, "missing_parameter_header_is_rejected", {REGION: ABSENT})
fault(PARAMETERS, BAD_PARAMETER, {REGION: "east"})
fault(PARAMETERS, BAD_PARAMETER, {REGION: "=?base64?!!?="})
fault("unsafe_parameter_is_encoded", UNREADABLE, {REGION: "wést"}, "wést")
fault("unsafe_parameter_is_encoded", BAD_PARAMETER, {}, " west")
fault("base64_marker_is_lower_case", BAD_PARAMETER, {REGION: "=?BASE64?d2VzdA==?="})
fault("base64_lookalike_is_encoded", BAD_PARAMETER, {REGION: LOOKALIKE}, LOOKALIKE)


@keeps("version_header_is_sent")
@keeps("version_header_matches_body")
@keeps(ROUTING)
@keeps(PARAMETERS)
@keeps("unsafe_name_is_encoded")
@keeps("unsafe_parameter_is_encoded")
@keeps("base64_marker_is_lower_case")
@keeps("base64_lookalike_is_encoded")
@keeps("encoded_header_is_decoded")
@keeps("mirrored_integer_is_safe")
@keeps("invalid_tool_is_not_called")
@keeps("header_annotation_is_well_formed")
@keeps("header_annotation_is_reachable")
@keeps("header_annotation_exposes_no_secret")
def every_type_is_mirrored(t):
    arguments = {"region": LOOKALIKE, "page": {"size": 2.0**53 - 1}, "dry": False}
    headers = {
        "Mcp-Param-REGION": encoded(LOOKALIKE),
        "mcp-param-size": "9007199254740991",
        "mcp-param-dry": "false",
        "mcp-name": encoded("query"),
    }
    call(offer(t), arguments, headers).result(DONE)


@breaks(
    "version_header_is_sent", says="MCP-Protocol-Version header", also=["request_has_required_meta"]
)
def routing_header_shows_a_client_that_owes_the_version(t):
    t.open().request("tools/list", {"_meta": ABSENT}, headers=NO_VERSION)


@breaks(ROUTING, says="Mcp-Method header says")
def method_header_has_no_encoding(t):
    t.open().request("tools/list", headers={"mcp-method": encoded("tools/list")})


@keeps(ROUTING)
def method_cannot_be_written_in_a_header(t):
    t.open().request("example/café", headers={"mcp-method": "example/caf%C3%A9"})


@breaks(ROUTING, says="is missing", also=["version_header_is_sent"])
def request_has_its_metadata_and_none_of_the_headers(t):
    t.open().request("tools/list", headers={VERSION: ABSENT, "mcp-method": ABSENT})


@breaks(ROUTING, says="Mcp-Method header", also=["request_has_required_meta"])
def version_header_shows_a_client_that_owes_the_routing(t):
    t.open().request("tools/list", {"_meta": ABSENT}, headers={"mcp-method": ABSENT})


@breaks(ROUTING, says="Mcp-Name header says")
def header_is_wrong_in_a_recording_of_some_headers(t):
    t.open().request("tools/call", {"name": "a"}, headers={"mcp-name": "b"}, lacks=["headers"])


@keeps(ROUTING)
@silent("missing_parameter_header_is_rejected")
def prompt_has_the_name_of_a_tool_with_headers(t):
    offer(t).call("prompts/get", {"name": "query", "arguments": {"region": "a"}}, {"messages": []})


@silent(PARAMETERS)
def definition_is_unknown(t):
    call(t.open(), {"region": "west"}, {REGION: "east"}).result(DONE)


def mirrors(t, arguments, headers):
    call(offer(t), arguments, headers)


variants(
    keeps(PARAMETERS),
    mirrors,
    ({"dry": False}, {DRY: "false"}),
    ({"dry": True}, {DRY: "true"}),
    ({"page": {"size": SAFE}}, {SIZE: str(SAFE)}),
    ({"region": "=?base64?west"}, {REGION: "=?base64?west"}),
)
variants(
    breaks(PARAMETERS),
    mirrors,
    ({"dry": False}, {DRY: "true"}),
    ({"page": {"size": 42}}, {SIZE: "43.0"}),
    ({"region": "42"}, {REGION: "42.0"}),
)
variants(
    silent(PARAMETERS),
    mirrors,
    ({"region": "[masked]"}, {REGION: "west"}),
    ({"region": "west"}, {REGION: "[masked]"}),
    ({"region": "\ud800"}, {REGION: "=?base64?77+9?="}),
    ({"region": "é"}, {REGION: "=?base64?w6k?="}),
)


@keeps(PARAMETERS)
def header_follows_the_latest_definition(t):
    call(offer(t), {"region": "west"}, {REGION: "west"}).result(DONE)
    call(
        offer(t, PROPERTIES | {"region": header("Zone")}), {"region": "a"}, {"mcp-param-zone": "a"}
    )


variants(
    keeps(PARAMETERS),
    mirrors,
    ({"region": "=?BASE64?d2VzdA==?="}, {REGION: "=?BASE64?d2VzdA==?="}),
)
variants(silent(PARAMETERS), mirrors, ({"page": {"size": 1.5}}, {}), ({"region": ["west"]}, {}))
variants(
    silent(PARAMETERS, also=["mirrored_integer_is_safe"]),
    mirrors,
    ({"page": {"size": SAFE + 1}}, {}),
)


@breaks(
    PARAMETERS,
    says="says one thing, but the body says another",
    also=["header_annotation_exposes_no_secret"],
)
def mismatched_secret_is_not_quoted(t):
    call(offer(t, {"password": header("Password")}), {"password": "a"}, {"mcp-param-password": "b"})


@breaks("null_parameter_has_no_header")
def null_is_spelled_out(t):
    call(offer(t), {"region": None}, {REGION: "null"})


@keeps("null_parameter_has_no_header")
@keeps("absent_parameter_has_no_header")
@keeps("no_header_is_expected_for_null")
@keeps("no_header_is_expected_for_absent")
def headers_are_left_out(t):
    call(offer(t), {"region": None}, {}).result(DONE)


@breaks("absent_parameter_has_no_header")
def header_without_argument(t):
    call(offer(t), {}, {REGION: "west"})


@breaks("unsafe_name_is_encoded")
def uri_is_not_ascii(t):
    reject(t.open().request("resources/read", {"uri": "file:///café"}))


@silent("version_header_is_sent")
@silent("version_header_matches_body")
@silent("routing_headers_mirror_body")
@silent("unsafe_name_is_encoded")
@silent("unsafe_parameter_is_encoded")
@silent("base64_marker_is_lower_case")
@silent("base64_lookalike_is_encoded")
@silent("null_parameter_has_no_header")
@silent("absent_parameter_has_no_header")
@silent("no_header_is_expected_for_null")
def request_headers_were_not_recorded(t):
    call(offer(t), {"region": None}, {}).result(DONE)
    call(t, {"region": LOOKALIKE}, {}).result(DONE)
    for event in t.events:
        if "method" in event:
            del event["headers"]


@silent("header_annotation_is_well_formed")
@silent("header_annotation_exposes_no_secret")
def annotation_is_only_a_name_or_a_datum(t):
    offer(t, {"password": {"type": "object", "default": {"x-mcp-header": "Not a name"}}})
