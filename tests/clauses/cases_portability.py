from mcp_trace.protocol.revisions import HANDSHAKE_REVISIONS, REVISIONS, STATELESS_REVISIONS
from tests.clauses.asking import variants
from tests.clauses.cases import breaks, keeps, silent
from tests.clauses.cases_json_schema import DRAFT_7, taking
from tests.clauses.cases_tools import listing, midway, tool


@keeps("input_schema_has_no_root_union")
@keeps("property_key_is_plain")
@keeps("array_schema_has_items")
@keeps("input_schema_has_properties")
@keeps("schema_has_no_additional_properties")
@keeps("schema_type_is_not_a_list")
@keeps("input_schema_has_no_references")
def troublesome_keywords_only_as_names_and_data(t):
    names = {"additionalProperties": {}, "$ref": {}, "type": {"type": "array", "items": {}}}
    data = {"type": ["a"], "$ref": "#", "additionalProperties": False}
    taking(t, {"anyOf": [{"properties": names}, {"type": "object"}], "default": data})


@breaks("input_schema_has_no_root_union", says="Claude")
def either_of_two_parameters(t):
    taking(t, {}, oneOf=[{"required": ["n"]}, {"required": ["m"]}])


@breaks("output_schema_is_not_draft_7", says="claude-code#86142")
def draft_7_output(t):
    taking(t, {}, "outputSchema", **DRAFT_7)


@keeps("output_schema_is_not_draft_7")
def output_with_no_dialect(t):
    taking(t, {}, "outputSchema")


@breaks("property_key_is_plain", says='["ids[]"]')
def brackets_in_a_key(t):
    taking(t, {}, properties={"ids[]": {}})


@breaks("joined_tool_name_is_short", says="60 characters")
def long_with_the_servers_name(t):
    listing(t.open(), "a" * 53)


@keeps("joined_tool_name_is_short")
@keeps("tool_name_has_no_dot")
def just_short_enough(t):
    listing(t.open(), "a-_" + "a" * 49)


@breaks("tool_name_has_no_dot", says="Copilot CLI")
def dotted_name(t):
    listing(t.open(), "files.read")


@breaks("array_schema_has_items", says="`inputSchema.properties.n.items` is an array without")
def inner_array_without_items(t):
    taking(t, {"type": "array", "items": {"type": "array"}})


@breaks("input_schema_has_properties", says="OpenAI")
def no_parameters(t):
    listing(t.open(), "now")


@breaks("schema_has_no_additional_properties", says="2 such places")
def closed_objects(t):
    taking(t, {"additionalProperties": False}, additionalProperties=False)


@breaks("schema_type_is_not_a_list", says="Gemini")
def nullable_parameter(t):
    taking(t, {"type": ["string", "null"]})


def two_pages(t, count):
    names = [f"tool{n}" for n in range(count)]
    listing(listing(t.open(), *names[:100], nextCursor="2"), *names[100:], cursor="2")


@breaks("tools_are_few_enough", says="129 tools")
def one_tool_too_many(t):
    two_pages(t, 129)


@keeps("tools_are_few_enough")
def as_many_tools_as_fit(t):
    two_pages(t, 128)


@breaks("input_schema_has_no_references", says="copilot-cli#1876")
def shared_definition(t):
    taking(t, {"$ref": "#/$defs/n"}, **{"$defs": {"n": {}}})


def keyed(t, key):
    taking(t, {}, properties={key: {}})


variants(keeps("property_key_is_plain"), keyed, "k", "k" * 64)
variants(breaks("property_key_is_plain"), keyed, "", "k" * 65)


@breaks("property_key_is_plain", says="2 such places")
def two_odd_keys(t):
    taking(t, {}, properties={"a b": {}, "c d": {}})


@silent("tools_are_few_enough")
def more_pages_may_follow(t):
    listing(t.open(), "add", nextCursor="2")


@silent("joined_tool_name_is_short", http=True, revisions=HANDSHAKE_REVISIONS[2:])
def short_name_of_a_server_whose_own_is_unknown(t):
    listing(midway(t), "add")


@breaks(
    "joined_tool_name_is_short", http=True, revisions=HANDSHAKE_REVISIONS[2:], says="The name of"
)
def too_long_whatever_the_server_is_called(t):
    listing(midway(t), "a" * 60)


@breaks("joined_tool_name_is_short", revisions=STATELESS_REVISIONS, says='name "example"')
def server_names_itself_on_the_page(t):
    listing(t, "a" * 54)


@silent("tools_are_few_enough", revisions=STATELESS_REVISIONS)
def earlier_pages_were_not_seen(t):
    listing(t.open(), "add", cursor="2")


@silent("tool_name_has_no_dot", also=["result_has_its_shape"])
def name_is_a_number_with_a_dot(t):
    listing(t.open(), tool(1.5))


@silent(
    "input_schema_has_no_references",
    also={"result_has_its_shape": REVISIONS[:3], "input_schema_is_an_object": REVISIONS[3:]},
)
@silent(
    "schema_type_is_not_a_list",
    also={"result_has_its_shape": REVISIONS[:3], "input_schema_is_an_object": REVISIONS[3:]},
)
@silent(
    "schema_has_no_additional_properties",
    also={"result_has_its_shape": REVISIONS[:3], "input_schema_is_an_object": REVISIONS[3:]},
)
@silent(
    "input_schema_has_properties",
    also={"result_has_its_shape": REVISIONS[:3], "input_schema_is_an_object": REVISIONS[3:]},
)
@silent(
    "array_schema_has_items",
    also={"result_has_its_shape": REVISIONS[:3], "input_schema_is_an_object": REVISIONS[3:]},
)
@silent(
    "property_key_is_plain",
    also={"result_has_its_shape": REVISIONS[:3], "input_schema_is_an_object": REVISIONS[3:]},
)
@silent(
    "input_schema_has_no_root_union",
    also={"result_has_its_shape": REVISIONS[:3], "input_schema_is_an_object": REVISIONS[3:]},
)
def only_an_output_schema_has_the_troublesome_keywords(t):
    properties = {"a b": {"type": "array"}, "c": {"$ref": "#"}, "d": {"type": ["string", "null"]}}
    output = {
        "type": "object",
        "properties": properties,
        "additionalProperties": False,
        "anyOf": [{}],
    }
    listing(t.open(), {"name": "add", "outputSchema": output})


@silent("output_schema_is_not_draft_7")
def only_the_input_schema_is_draft_7(t):
    taking(t, {}, **DRAFT_7)


variants(
    breaks("required_names_are_properties", says="required[1]"),
    taking,
    {"properties": {"a": {}}, "required": ["a", "b"]},
)
variants(breaks("required_names_are_properties"), taking, {"type": "object", "required": ["a"]})
variants(
    keeps("required_names_are_properties"),
    taking,
    {"properties": {"a": {}}, "required": ["a"], "anyOf": [{"required": ["a"]}]},
)
variants(
    breaks("pattern_is_valid_under_the_u_flag"),
    taking,
    {"pattern": r"^a\:b$"},
    {"patternProperties": {r"^[\w-.]+$": {}}},
    ({"pattern": "(?i)a"}, "outputSchema"),
)
variants(keeps("pattern_is_valid_under_the_u_flag"), taking, {"pattern": r"^[a\-z]{2}\.\p{L}$"})
variants(silent("pattern_is_valid_under_the_u_flag"), taking, {"default": {"pattern": r"\:"}})
variants(
    breaks("default_fits_its_schema", says="properties.n.default"),
    taking,
    {"enum": ["a"], "default": None},
    {"type": "integer", "default": "1"},
)
variants(
    keeps("default_fits_its_schema"),
    taking,
    {"enum": ["a", None], "default": None},
    {"type": "string", "format": "uri", "default": ""},
)


@breaks("default_fits_its_schema")
def default_is_outside_a_shared_enum(t):
    taking(t, {"$ref": "#/$defs/n", "default": "b"}, **{"$defs": {"n": {"enum": ["a"]}}})


@silent("default_fits_its_schema")
@silent("required_names_are_properties")
def no_tools(t):
    listing(t.open())
