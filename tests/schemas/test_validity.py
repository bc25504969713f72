"""Schemas against their dialect, at the edges."""

import pytest

from mcp_trace.protocol.schemas.dialects import DEFAULT, DRAFT_7
from mcp_trace.protocol.schemas.validity import dangling_references, faults
from tests.schemas.test_fit import nested


@pytest.mark.parametrize(
    ("schema", "dialect", "places"),
    [
        ({"properties": {"a": "string"}}, DEFAULT, [("properties", "a")]),
        ({"properties": {"\ud83d": {"type": 1}}}, DEFAULT, [("properties", "\ud83d", "type")]),
        ({"items": [{}]}, DEFAULT, [("items",)]),
        ({"items": [{"minimum": "1"}]}, DRAFT_7, [("items", 0, "minimum")]),
        ({"type": ["string", "nil"]}, DEFAULT, [("type", 1)]),
        ({"enum": [1, 1], "maximum": 10**400}, DRAFT_7, []),
        ({"$defs": {"a": {"$id": "urn:a", "$schema": DRAFT_7.uri, "items": [{}]}}}, DEFAULT, []),
        ({"properties": {f"p{n}": 1 for n in range(20_000)}}, DEFAULT, [("properties", "p0")]),
    ],
    ids=lambda _: "",
)
def test_each_place_at_fault_is_named_once(schema, dialect, places):
    assert [fault.path for fault in faults(schema, dialect)] == places


def test_a_schema_whose_errors_would_fill_the_memory_is_not_judged():
    leaf = {"type": 5, "default": [0] * 50_000}
    assert faults(nested(150, lambda inner: {"items": inner}, leaf), DRAFT_7) is None


def test_a_pointer_inside_an_inner_resource_is_not_held_against_the_root():
    inner = {"$ref": "#/$defs/b", "$defs": {"b": {}}}
    assert list(dangling_references({"items": inner})) == [(("items", "$ref"), "#/$defs/b")]
    assert list(dangling_references({"items": inner | {"$id": "urn:inner"}})) == []
