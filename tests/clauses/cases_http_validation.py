"""How a stateless server holds headers against the body."""

from tests.clauses.asking import variants
from tests.clauses.http_steps import (
    DONE,
    NO_VERSION,
    REGION,
    TOOLS,
    VERSION,
    breaks,
    call,
    encoded,
    keeps,
    offer,
    reject,
    silent,
)
from tests.traces import ABSENT, META

BAD_ROUTE = "mismatched_routing_header_is_rejected"
HEADER_FAULT = "header_fault_gets_400_and_its_code"


@silent("missing_version_is_rejected")
def server_has_older_clients(t):
    t.open().events[-1]["payload"]["result"]["supportedVersions"] += ["2025-03-26"]
    t.request("tools/list", headers={VERSION: ABSENT}, deliberate=True).result({"tools": []})


def served_without_a_version(t, result):
    t.request("tools/list", headers=NO_VERSION, deliberate=True).result(TOOLS | result)


@breaks("missing_version_is_rejected")
def oldest_revision_of_the_server_has_the_header(t):
    t.open().events[-1]["payload"]["result"]["supportedVersions"] += ["2025-06-18"]
    served_without_a_version(t, {})


@silent("missing_version_is_rejected")
def revisions_of_the_server_are_unknown(t):
    served_without_a_version(t, {})


@silent("missing_version_is_rejected", also=["result_has_a_type", "result_has_caching_hints"])
def server_answers_as_it_would_an_older_client(t):
    served_without_a_version(t.open(), {"resultType": ABSENT})


@silent(BAD_ROUTE)
def request_with_a_wrong_header_fails_for_another_reason(t):
    call(offer(t), {}, {"mcp-name": "other"}, deliberate=True).error(-32603)


def refusals(check, headers):
    def send(t):
        return t.open().request("tools/list", headers=headers, deliberate=True)

    @breaks(check, says="status 200")
    def wrong_status(t):
        send(t).error(-32020)

    @breaks(check, says="-32600")
    def wrong_code(t):
        send(t).error(-32600, "Bad header", status=400)

    @keeps(check)
    def proper_refusal(t):
        reject(send(t))


refusals("version_mismatch_gets_400_and_its_code", {VERSION: "2025-11-25"})


@breaks("version_mismatch_gets_400_and_its_code", says="not -32020")
def version_mismatch_is_named_under_another_code(t):
    t.open().request("tools/list", headers={VERSION: "2025-11-25"}, deliberate=True)
    t.error(-32600, "Protocol version mismatch", status=400)


refusals("header_fault_gets_400_and_its_code", {"mcp-method": ABSENT})


@breaks("header_fault_gets_400_and_its_code", says="-32600")
def sound_request_with_a_wrong_header_is_called_invalid(t):
    t.open().request("tools/list", headers={"mcp-method": "prompts/list"}, deliberate=True)
    t.error(-32600, "Invalid Request", status=400)


def call_with_a_wrong_name_gets(t, code, text, status):
    call(offer(t), {}, {"mcp-name": "other"}, deliberate=True).error(code, text, status=status)


variants(
    breaks(HEADER_FAULT, says="not -32020"),
    call_with_a_wrong_name_gets,
    (-32602, "Header and body disagree", 200),
    (-32602, "Mcp-Name is wrong", 400),
    (-32600, "Invalid Request", 400),
)
variants(
    silent(HEADER_FAULT),
    call_with_a_wrong_name_gets,
    (-32602, "Invalid params", 400),
    (-32600, "Invalid Request", 200),
    (-32603, "Cannot set headers after they are sent", 200),
    (-32600, "Too many headers", 431),
    (-32600, "Bad Accept header", 400),
    (-32600, "Unsupported version", 400),
)


def list_with_a_wrong_method_is_invalid(t, params, headers):
    t.open().request(
        "tools/list", params, headers={"mcp-method": "ping"} | headers, deliberate=True
    )
    t.error(-32602, "Invalid params", status=400)


variants(breaks(HEADER_FAULT), list_with_a_wrong_method_is_invalid, ({}, {}))
variants(
    silent(HEADER_FAULT),
    list_with_a_wrong_method_is_invalid,
    ({"cursor": "stale"}, {}),
    ({}, {"origin": "http://localhost"}),
    ({"_meta": {f"{META}clientCapabilities": ABSENT}}, {}),
    ({"_meta": {f"{META}protocolVersion": ABSENT}}, {}),
)


@silent(HEADER_FAULT)
def request_with_a_wrong_header_is_malformed_too(t):
    t.open().request("tools/list", headers={"mcp-method": "ping"}, deliberate=True)
    t.events[-1]["payload"]["jsonrpc"] = "1.0"
    t.error(-32600, "Invalid Request", status=400)


@silent(HEADER_FAULT)
def sound_request_is_called_invalid(t):
    t.open().request("tools/list").error(-32600, "Invalid Request", status=400)


@breaks("encoded_header_is_decoded")
def server_compares_the_encoded_text(t):
    reject(call(offer(t), {"region": "wést"}, {REGION: encoded("wést")}))


@breaks("encoded_header_is_decoded")
def encoded_name_of_an_unlisted_tool_with_no_arguments(t):
    t.open().request("tools/call", {"name": "a"}, headers={"mcp-name": "=?base64?YQ==?="})
    t.error(-32020, "Header mismatch", status=400)


@silent("encoded_header_is_decoded")
def server_may_know_of_another_header(t):
    headers = {"mcp-name": "=?base64?cXVlcnk=?=", "mcp-param-zone": "a"}
    reject(call(offer(t), {"zone": "b"}, headers))


@silent("encoded_header_is_decoded")
def call_with_an_encoded_name_fails_for_another_reason(t):
    call(offer(t), {}, {"mcp-name": "=?base64?cXVlcnk=?="}).error(-32603)


@silent("encoded_header_is_decoded")
def unlisted_tool_may_want_a_header_for_its_argument(t):
    reject(call(t.open(), {"region": "west"}, {"mcp-name": encoded("query")}))


@silent("encoded_header_is_decoded")
def nothing_is_encoded(t):
    call(offer(t), {"region": "west"}, {REGION: "west"}).result(DONE)


def call_with_a_decimal(t):
    return call(offer(t), {"page": {"size": 42}}, {"mcp-param-size": "42.0"})


@breaks("integer_header_is_compared_by_value")
def server_compares_digits(t):
    reject(call_with_a_decimal(t))


@keeps("integer_header_is_compared_by_value")
def server_compares_numbers(t):
    call_with_a_decimal(t).result(DONE)


@breaks("no_header_is_expected_for_null")
def server_wants_a_header_for_null(t):
    reject(call(offer(t), {"region": None}, {}))


@breaks("no_header_is_expected_for_absent", says="Mcp-Param-Dry")
def server_wants_a_header_for_nothing(t):
    reject(call(offer(t), {"region": None}, {}), "Mcp-Param-Dry is missing")


@silent("version_mismatch_gets_400_and_its_code")
def header_at_fault_is_not_the_version(t):
    reject(t.open().request("tools/list", headers={"mcp-method": "ping"}, deliberate=True))


@silent("integer_header_is_compared_by_value")
def integer_is_written_as_in_the_body(t):
    call(offer(t), {"page": {"size": 42}}, {"mcp-param-size": "42"}).result(DONE)
