from mcp_trace.protocol.revisions import REVISIONS
from tests.clauses.cases import breaks, keeps, silent
from tests.clauses.cases_tools import listing, tool

DRAFT_7 = {"$schema": "http://json-schema.org/draft-07/schema#"}
NO_DEFAULT_DIALECT, DEFAULT_DIALECT = REVISIONS[:3], REVISIONS[3:]


def taking(t, parameter, member="inputSchema", **keywords):
    schema = {"type": "object", "properties": {"n": parameter}, **keywords}
    listing(t.open(), tool(**{member: schema}))


@breaks("input_schema_is_an_object", says="is null")
def null_schema(t):
    listing(t.open(), tool(inputSchema=None))


@breaks("input_schema_is_an_object", says="is missing")
def no_schema(t):
    listing(t.open(), {"name": "add"})


@keeps("input_schema_is_an_object")
@keeps("input_schema_is_valid")
@keeps("schema_uses_the_default_dialect")
def union_at_the_root_and_no_properties(t):
    listing(t.open(), tool(inputSchema={"type": "object", "anyOf": [{"required": ["a"]}, {}]}))


@breaks("input_schema_is_valid", says='`inputSchema.properties.n.type` is "int", not one of')
def type_of_a_programming_language(t):
    taking(t, {"type": "int"})


@breaks("input_schema_is_valid", revisions=DEFAULT_DIALECT, says="is true, not a number")
@keeps("input_schema_is_valid", revisions=NO_DEFAULT_DIALECT)
def keyword_of_draft_4(t):
    taking(t, {"type": "number", "minimum": 0, "exclusiveMinimum": True})


@breaks("input_schema_is_valid", says="`inputSchema.required` is null")
def fault_of_shape_too_is_reported_once(t):
    taking(t, {}, required=None)


@breaks("input_schema_is_valid", says="nothing at that place")
def reference_to_a_lost_definition(t):
    taking(t, {"$ref": "#/$defs/Query"})


@keeps("input_schema_is_valid")
@breaks("schema_uses_the_default_dialect", says="draft-07")
def draft_7_with_a_tuple_and_patterns_that_rust_lacks(t):
    items = [{"pattern": r"^(?<=a)[^]\1[\w-.]$"}, {"format": "made-up"}, {"$ref": "#"}]
    taking(t, {"type": "array", "items": items}, **DRAFT_7)


@silent("input_schema_is_valid")
def unknown_dialect(t):
    taking(t, {"type": "int"}, **{"$schema": "https://schemas.example/dialect"})


@breaks("output_schema_is_valid", says="`outputSchema.properties.n.minLength` is -1")
def negative_length(t):
    taking(t, {"minLength": -1}, "outputSchema")


@keeps("output_schema_is_valid")
def keywords_as_names_and_as_data(t):
    inner = {"properties": {"type": {}, "$ref": {}}, "default": {"type": 1, "$ref": "#/none"}}
    taking(t, inner, "outputSchema")


@breaks("input_schema_is_valid", says='`inputSchema.properties.n.type[1]` is "nil"')
def unknown_type_in_a_list(t):
    taking(t, {"type": ["string", "nil"]})


@keeps("schema_uses_the_default_dialect")
def default_dialect_is_named(t):
    taking(t, {}, **{"$schema": "https://json-schema.org/draft/2020-12/schema"})


@breaks("input_schema_is_valid", revisions=NO_DEFAULT_DIALECT, says="nor valid in another dialect")
@breaks("input_schema_is_valid", revisions=DEFAULT_DIALECT, says="when it names no dialect")
def type_that_no_dialect_has(t):
    taking(t, {"type": "text"})


@breaks("input_schema_is_valid", says="`inputSchema.$schema` is 7")
@silent("schema_uses_the_default_dialect", also=["input_schema_is_valid"])
def dialect_is_a_number(t):
    taking(t, {}, **{"$schema": 7})


@silent("input_schema_is_an_object", also=["result_has_its_shape"])
def tool_that_is_no_object_is_a_fault_of_shape(t):
    listing(t.open(), None)


@silent("output_schema_is_valid")
def tool_has_no_output_schema(t):
    listing(t.open(), tool())
