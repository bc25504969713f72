"""No JSON in a tool's definition, schema or result crashes a check."""

import json
from random import Random

import pytest

from mcp_trace import catalog
from mcp_trace.protocol.revisions import REVISIONS
from tests.clauses.cases_content import NOTE, PNG
from tests.traces import Trace, judge
from tests.wire.mutations import mutated

SCHEMA = {
    "type": "object",
    "properties": {
        "a": {"anyOf": [{"$ref": "#/$defs/a"}, {"type": "null"}]},
        "b": {"type": "array", "items": {"enum": [1, "a"]}, "uniqueItems": True},
    },
    "$defs": {"a": {"type": "string", "pattern": "^a", "not": {"const": "b"}}},
    "required": ["a"],
}
BLOCKS = [
    PNG,
    {"type": "text", "text": "{}"},
    {"type": "resource", "resource": NOTE | {"blob": ""}},
]
RESULTS = {
    "tools/list": {"tools": [{"name": "t", "inputSchema": SCHEMA, "outputSchema": SCHEMA}]},
    "tools/call": {"content": BLOCKS, "structuredContent": {"a": "a", "b": [1]}},
    "prompts/get": {"messages": [{"role": "user", "content": block} for block in BLOCKS]},
}
NAMES = [
    *(
        "$ref",
        "$id",
        "$schema",
        "$anchor",
        "pattern",
        "patternProperties",
        "propertyNames",
        "oneOf",
    ),
    *("items", "prefixItems", "contains", "dependencies", "unevaluatedProperties", "multipleOf"),
    *("properties", "additionalProperties", "type", "enum", "required", "nextCursor", "\ud83d"),
]


@pytest.mark.parametrize("revision", REVISIONS)
def test_no_check_crashes(revision):
    random, found = Random(revision), set()
    clients = {client for rule in catalog.rules() for client in rule.clients}
    for _ in range(150):
        results = json.loads(json.dumps(RESULTS))
        for _ in range(3):
            results = mutated(results, random, NAMES)
        t = Trace(revision).open()
        for method, result in results.items():
            t.request(method, {"name": "t"})
            t.server({"jsonrpc": "2.0", "id": t.last_id, "result": result})
        report = judge(t, portability=clients)
        assert report.errors == [], results
        found |= {finding.check for finding in report.findings}
    assert {"result_has_its_shape", "input_schema_is_valid", "tool_media_is_encoded"} <= found
