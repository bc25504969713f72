import base64

from tests.clauses.cases import breaks, keeps, silent
from tests.traces import ABSENT

DONE = {"content": []}
REGION = "mcp-param-region"
VERSION = "mcp-protocol-version"
LOOKALIKE = "=?base64?literal?="


def header(name, type="string"):
    return {"type": type, "x-mcp-header": name}


PROPERTIES = {
    "region": header("Region", ["string", "null"]),
    "page": {"type": "object", "properties": {"size": header("Size", "integer")}},
    "dry": header("Dry", "boolean"),
}


def encoded(text):
    return f"=?base64?{base64.b64encode(text.encode()).decode()}?="


def offer(t, properties=PROPERTIES, **keywords):
    schema = {"type": "object", "properties": properties, **keywords}
    return t.open().call("tools/list", result={"tools": [{"name": "query", "inputSchema": schema}]})


def call(t, arguments, headers, **members):
    params = {"name": "query", "arguments": arguments}
    return t.request("tools/call", params, headers=headers, **members)


def reject(t, message="Header mismatch"):
    return t.error(-32020, message, status=400)


def fault(client_check, server_check, headers, region="west"):
    """A client sends these headers; then a tester does, and a server serves or rejects them."""

    def send(t, **members):
        return call(offer(t), {"region": region}, {REGION: "west"} | headers, **members)

    @breaks(client_check, http=True)
    def client_errs(t):
        reject(send(t))

    @breaks(server_check, http=True, says="served")
    def server_serves_it(t):
        send(t, deliberate=True).result(DONE)

    @keeps(server_check, http=True)
    def server_rejects_it(t):
        reject(send(t, deliberate=True))

    @silent(server_check, http=True)
    def gateway_comes_first(t):
        send(t, deliberate=True).http_response(429)


ROUTING, PARAMETERS = "routing_headers_mirror_body", "parameters_are_mirrored"
BAD_ROUTE = "mismatched_routing_header_is_rejected"
BAD_PARAMETER = "mismatched_parameter_header_is_rejected"
UNREADABLE = "unreadable_parameter_header_is_rejected"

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


@keeps("version_header_is_sent", http=True)
@keeps("version_header_matches_body", http=True)
@keeps(ROUTING, http=True)
@keeps(PARAMETERS, http=True)
@keeps("unsafe_name_is_encoded", http=True)
@keeps("unsafe_parameter_is_encoded", http=True)
@keeps("base64_marker_is_lower_case", http=True)
@keeps("base64_lookalike_is_encoded", http=True)
@keeps("encoded_header_is_decoded", http=True)
@keeps("mirrored_integer_is_safe", http=True)
@keeps("invalid_tool_is_not_called", http=True)
@keeps("header_annotation_is_well_formed", http=True)
@keeps("header_annotation_is_reachable", http=True)
@keeps("header_annotation_exposes_no_secret", http=True)
def every_type_is_mirrored(t):
    arguments = {"region": LOOKALIKE, "page": {"size": 2.0**53 - 1}, "dry": False}
    headers = {
        "Mcp-Param-REGION": encoded(LOOKALIKE),
        "mcp-param-size": "9007199254740991",
        "mcp-param-dry": "false",
        "mcp-name": encoded("query"),
    }
    call(offer(t), arguments, headers).result(DONE)


@silent(PARAMETERS, http=True)
def definition_is_unknown(t):
    call(t.open(), {"region": "west"}, {REGION: "east"}).result(DONE)


@silent("missing_version_is_rejected", http=True)
def server_has_older_clients(t):
    t.open().events[-1]["payload"]["result"]["supportedVersions"] += ["2025-03-26"]
    t.request("tools/list", headers={VERSION: ABSENT}, deliberate=True).result({"tools": []})


@breaks("unsafe_name_is_encoded", http=True)
def uri_is_not_ascii(t):
    reject(t.open().request("resources/read", {"uri": "file:///café"}))


@breaks("null_parameter_has_no_header", http=True)
def null_is_spelled_out(t):
    call(offer(t), {"region": None}, {REGION: "null"})


@breaks("absent_parameter_has_no_header", http=True)
def header_without_argument(t):
    call(offer(t), {}, {REGION: "west"})


@keeps("null_parameter_has_no_header", http=True)
@keeps("absent_parameter_has_no_header", http=True)
@keeps("no_header_is_expected_for_null", http=True)
@keeps("no_header_is_expected_for_absent", http=True)
def headers_are_left_out(t):
    call(offer(t), {"region": None}, {}).result(DONE)


@breaks("no_header_is_expected_for_null", http=True)
def server_wants_a_header_for_null(t):
    reject(call(offer(t), {"region": None}, {}))


@breaks("no_header_is_expected_for_absent", http=True, says="Mcp-Param-Dry")
def server_wants_a_header_for_nothing(t):
    reject(call(offer(t), {"region": None}, {}), "Mcp-Param-Dry is missing")


@breaks("encoded_header_is_decoded", http=True)
def server_compares_the_encoded_text(t):
    reject(call(offer(t), {"region": "wést"}, {REGION: encoded("wést")}))


def call_with_a_decimal(t):
    return call(offer(t), {"page": {"size": 42}}, {"mcp-param-size": "42.0"})


@breaks("integer_header_is_compared_by_value", http=True)
def server_compares_digits(t):
    reject(call_with_a_decimal(t))


@keeps("integer_header_is_compared_by_value", http=True)
def server_compares_numbers(t):
    call_with_a_decimal(t).result(DONE)


def refusals(check, headers):
    def send(t):
        return t.open().request("tools/list", headers=headers, deliberate=True)

    @breaks(check, http=True, says="status 200")
    def wrong_status(t):
        send(t).error(-32020)

    @breaks(check, http=True, says="-32600")
    def wrong_code(t):
        send(t).error(-32600, "Bad header", status=400)

    @keeps(check, http=True)
    def proper_refusal(t):
        reject(send(t))


refusals("version_mismatch_gets_400_and_its_code", {VERSION: "2025-11-25"})
refusals("header_fault_gets_400_and_its_code", {"mcp-method": ABSENT})


def schema_has_changed(t):
    return reject(call(offer(t), {"zone": "a"}, {}), "Mcp-Param-Zone is missing")


@breaks("rejected_call_refreshes_tools", http=True)
def retries_blindly(t):
    call(schema_has_changed(t), {"zone": "a"}, {})


@keeps("rejected_call_refreshes_tools", http=True)
@silent("no_header_is_expected_for_absent", http=True)
def lists_again(t):
    schema_has_changed(t).request("tools/list")


def invalid(check, says, properties, **keywords):
    @breaks(check, http=True, says=says)
    def annotation_is_invalid(t):
        offer(t, properties, **keywords)


FORM, PLACE = "header_annotation_is_well_formed", "header_annotation_is_reachable"
invalid(FORM, "is empty", {"a": header("")})
invalid(FORM, "not a valid HTTP header name", {"a": header("A\n")})
invalid(FORM, "not a string", {"a": header(True)})
invalid(FORM, "repeats", {"a": header("Zone"), "b": header("zone")})
invalid(FORM, "number", {"a": header("A", "number")})
invalid(PLACE, "`items`", {"a": {"type": "array", "items": header("A")}})
invalid(PLACE, "`anyOf`", {}, anyOf=[{"properties": {"a": header("A")}}])
invalid(PLACE, "`$defs`", {"a": {"$ref": "#/$defs/a"}}, **{"$defs": {"a": header("A")}})
invalid("header_annotation_exposes_no_secret", "api_key", {"api_key": header("Key")})


@silent(PLACE, http=True)
def keyword_as_data(t):
    offer(t, {"x-mcp-header": {"type": "object", "default": {"x-mcp-header": ""}}})


@breaks("invalid_tool_is_not_called", http=True, also=[FORM])
def invalid_tool_is_called(t):
    call(offer(t, {"a": header("A", "number")}), {"a": 1.5}, {})


@breaks("mirrored_integer_is_safe", http=True)
def integer_is_too_large(t):
    call(offer(t), {"page": {"size": 2**53}}, {"mcp-param-size": str(2**53)})


@breaks("header_fault_gets_400_and_its_code", http=True, says="-32600")
def sound_request_with_a_wrong_header_is_called_invalid(t):
    t.open().request("tools/list", headers={"mcp-method": "prompts/list"}, deliberate=True)
    t.error(-32600, "Invalid Request", status=400)


@breaks("encoded_header_is_decoded", http=True)
def encoded_name_of_an_unlisted_tool_with_no_arguments(t):
    t.open().request("tools/call", {"name": "a"}, headers={"mcp-name": "=?base64?YQ==?="})
    t.error(-32020, "Header mismatch", status=400)
