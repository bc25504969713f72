"""Tools that mirror parameters into headers, and what clients make of them."""

from tests.clauses.asking import variants
from tests.clauses.http_steps import breaks, call, header, keeps, offer, reject, silent

FORM = "header_annotation_is_well_formed"
PLACE = "header_annotation_is_reachable"
REFRESHES = "rejected_call_refreshes_tools"
PARAMETERS = "parameters_are_mirrored"


def invalid(check, says, properties, **keywords):
    @breaks(check, says=says)
    def annotation_is_invalid(t):
        offer(t, properties, **keywords)


invalid(FORM, "is empty", {"a": header("")})
invalid(FORM, "not a valid HTTP header name", {"a": header("A\n")})
invalid(FORM, "not a string", {"a": header(True)})
invalid(FORM, "repeats", {"a": header("Zone"), "b": header("zone")})
invalid(FORM, "number", {"a": header("A", "number")})
invalid(PLACE, "`items`", {"a": {"type": "array", "items": header("A")}})
invalid(PLACE, "`anyOf`", {}, anyOf=[{"properties": {"a": header("A")}}])
invalid(PLACE, "`$defs`", {"a": {"$ref": "#/$defs/a"}}, **{"$defs": {"a": header("A")}})
invalid("header_annotation_exposes_no_secret", "api_key", {"api_key": header("Key")})


def typed(t, parameter):
    offer(t, {"a": {"x-mcp-header": "A"} | parameter})


variants(breaks(FORM), typed, {"type": ["number", "null"]}, {"anyOf": [{"type": "object"}]})
variants(
    breaks(FORM, says="never a string"), typed, {"type": "null"}, {"anyOf": [{"type": "null"}]}
)
variants(keeps(FORM), typed, {}, {"anyOf": [{"type": "string"}, {"type": "null"}]})
variants(keeps(FORM), typed, {"type": "integer", "anyOf": [{"type": "number"}]})
variants(keeps(FORM), typed, {"type": "string", "oneOf": [{"type": "array"}, {"type": "string"}]})


@silent(PLACE)
def keyword_as_data(t):
    offer(t, {"x-mcp-header": {"type": "object", "default": {"x-mcp-header": ""}}})


@breaks("header_annotation_is_reachable", says="on the root")
def annotation_on_the_root(t):
    offer(t, {}, **{"x-mcp-header": "All"})


@keeps("header_annotation_is_reachable")
def keyword_in_an_example_is_data(t):
    offer(t, examples=[{"x-mcp-header": "A"}])


@keeps(PLACE)
def keyword_in_a_default_is_data(t):
    offer(t, default={"x-mcp-header": "A"})


@breaks("invalid_tool_is_not_called", also=[FORM])
def invalid_tool_is_called(t):
    call(offer(t, {"a": header("A", "number")}), {"a": 1.5}, {})


@silent("invalid_tool_is_not_called", also=[FORM])
def another_client_was_shown_the_invalid_tool(t):
    call(offer(t, {"a": header("")}), {}, {})
    meta = t.events[-1]["payload"]["params"]["_meta"]
    meta["io.modelcontextprotocol/clientInfo"] = {"name": "other", "version": "1"}


@breaks("mirrored_integer_is_safe")
def integer_is_too_large(t):
    call(offer(t), {"page": {"size": 2**53}}, {"mcp-param-size": str(2**53)})


@silent("mirrored_integer_is_safe", also=[FORM, "invalid_tool_is_not_called"])
def invalid_annotation_mirrors_no_integer(t):
    call(offer(t, {"a": header("", "integer")}), {"a": 2**53}, {})


def schema_has_changed(t):
    return reject(call(offer(t), {"zone": "a"}, {}), "Mcp-Param-Zone is missing")


@breaks("rejected_call_refreshes_tools")
def retries_blindly(t):
    call(schema_has_changed(t), {"zone": "a"}, {})


@keeps("rejected_call_refreshes_tools")
@silent("no_header_is_expected_for_absent")
def lists_again(t):
    schema_has_changed(t).request("tools/list")


def tries_again(t, arguments, headers):
    call(schema_has_changed(t), arguments, headers)


variants(
    silent(REFRESHES), tries_again, ({"zone": "b"}, {}), ({"zone": "a"}, {"mcp-param-zone": "a"})
)


@silent(REFRESHES)
def rejection_names_no_parameter(t):
    call(reject(call(offer(t, {}), {}, {})), {}, {})


@silent(REFRESHES)
def tester_provoked_the_rejection(t):
    reject(call(offer(t), {"zone": "a"}, {}, deliberate=True), "Mcp-Param-Zone is missing")
    call(t, {"zone": "a"}, {})


@silent(REFRESHES, also=[PARAMETERS])
def client_repeats_a_header_that_is_wrong_by_the_listed_definition(t):
    reject(call(offer(t), {"region": "west"}, {}), "Mcp-Param-Region is missing")
    call(t, {"region": "west"}, {})


@breaks(REFRESHES)
def retry_differs_only_in_an_unrelated_header(t):
    call(schema_has_changed(t), {"zone": "a"}, {"x-request-id": "2"})
