import re

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcp_trace.protocol.schemas.patterns import samples
from mcp_trace.protocol.schemas.values import example_object
from tests.probe.scripted_http import serving

TEXT = {"type": "string"}


def requiring(schema, name="x", **rest):
    return {"type": "object", "properties": {name: schema}, "required": [name], **rest}


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        (TEXT, "example"),
        (TEXT | {"default": "Oslo"}, "Oslo"),
        (TEXT | {"examples": ["Oslo"]}, "Oslo"),
        (TEXT | {"default": 7}, "example"),
        (TEXT | {"maxLength": 2}, "ex"),
        (TEXT | {"minLength": 9}, "examplexx"),
        (TEXT | {"format": "date"}, "2025-01-01"),
        (TEXT | {"pattern": r"^[A-Z]{2}-\d+$"}, "AA-1"),
        (TEXT | {"pattern": "^[0-9a-f]+$", "minLength": 4}, "aaaa"),
        ({"enum": ["a", "b"]}, "a"),
        ({"const": None}, None),
        ({"type": "boolean"}, False),
        ({"type": "integer"}, 1),
        ({"type": "integer", "minimum": -(2**53), "maximum": 2**53}, 1),
        ({"type": "integer", "exclusiveMinimum": 5}, 6),
        ({"type": "integer", "exclusiveMaximum": 0}, -1),
        ({"type": "integer", "minimum": 7, "multipleOf": 5}, 10),
        ({"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1}, 0.5),
        ({"type": ["null", "integer"]}, 1),
        ({"anyOf": [{"type": "null"}, TEXT]}, "example"),
        ({"oneOf": [{"const": "r", "title": "Red"}]}, "r"),
        ({"allOf": [{"type": "integer"}, {"minimum": 3}]}, 3),
        ({"type": "array", "items": TEXT}, ["example"]),
        ({"type": "array", "items": {"enum": [1, 2]}, "minItems": 2, "uniqueItems": True}, [1, 2]),
        ({"type": "array", "prefixItems": [TEXT, {"type": "number"}]}, ["example", 1]),
        (requiring(TEXT), {"x": "example"}),
    ],
)
def test_a_value_fits_its_schema(schema, expected):
    assert example_object(requiring(schema)) == {"x": expected}
    jsonschema.validate(expected, schema)


@pytest.mark.parametrize(("name", "schema"), [("x", TEXT | {"format": "uri"}), ("pageUrl", TEXT)])
def test_a_made_up_url_leads_nowhere(name, schema):
    assert example_object(requiring(schema, name)) == {name: "https://mcp-trace-probe.invalid/"}


def test_optional_members_are_left_out_unless_asked_for():
    schema = {"type": "object", "properties": {"a": TEXT, "b": TEXT}}
    assert example_object(schema) == {}
    assert example_object(schema, frozenset({"b"})) == {"b": "example"}


def test_references_and_choices_at_the_root_are_followed():
    schema = {"anyOf": [requiring({"$ref": "#/$defs/a~1b"})], "$defs": {"a/b": {"const": 4}}}
    assert example_object(schema) == {"x": 4}


def test_a_recursive_schema_ends():
    tree = requiring({"type": "array", "items": {"$ref": "#"}})
    jsonschema.validate(example_object(tree), tree)
    assert example_object(requiring({"$ref": "#"})) is None


@pytest.mark.parametrize("schema", [False, {"not": {}}, TEXT | {"minLength": 10**9}])
def test_no_value_is_better_than_one_that_does_not_fit(schema):
    assert example_object(requiring(schema)) is None


def test_a_reference_to_a_url_is_not_fetched():
    with serving() as site:
        example_object(requiring({"$ref": site.url}))
    assert site.seen == []


KEYWORDS = st.sampled_from(
    [
        *("type", "properties", "required", "items", "prefixItems", "enum", "const", "default"),
        *("examples", "$ref", "allOf", "anyOf", "minimum", "exclusiveMaximum", "multipleOf"),
        *("minLength", "maxLength", "minItems", "pattern", "format", "x"),
    ]
)
LEAVES = st.sampled_from(["x", "#", "array", "number", "object", "(", "\ud800", None, True, 1e400])


@given(
    st.recursive(
        LEAVES | st.integers(),
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYWORDS, inner, max_size=5),
    )
)
def test_any_json_is_safe_as_a_schema(schema):
    for candidate in (schema, requiring(schema)):
        assert isinstance(example_object(candidate), dict | None)


@pytest.mark.parametrize(
    "pattern", [r"^\w+@[^@\s]+\.(com|org)$", r"^(?:\d{4})-\D\S$", "^[à-ö]{2,}$", r"^v?\d+(\.\d+)*$"]
)
def test_a_string_matches_its_pattern(pattern):
    assert len(found := samples(pattern)) > 3
    assert all(re.search(pattern, text) for text in found)


@pytest.mark.parametrize("pattern", ["(", "((a{999}){999}){999}"])
def test_a_hopeless_pattern_gives_nothing(pattern):
    assert samples(pattern) == []
