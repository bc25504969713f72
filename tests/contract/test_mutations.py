"""Random edits to random schemas: a witness is always true, and a safe edit never refuses a value.

The values and the validator here are the tests' own, so that the product does not judge itself.
"""

import copy
import os
import random
from collections import Counter

import pytest
from jsonschema import Draft202012Validator

from mcp_trace.contract.schemas import compare_schemas
from mcp_trace.protocol.schemas.walk import subschemas

ROUNDS = int(os.environ.get("MUTATION_ROUNDS", "300"))
NAMES = ("a", "b", "c")
STRINGS = ("", "a", "ab", "abc", "A", "a_b", "1", "abcdefgh")
NUMBERS = (-2, -1, 0, 0.5, 1, 2, 2.5, 3, 4, 6, 10, 11)
SCALARS = (*STRINGS, *NUMBERS, True, False, None)
LIMITS = {
    "string": {
        "minLength": (1, 2),
        "maxLength": (2, 5),
        "pattern": ("^[a-z]+$", "^[a-z_]*$", "^a", "b"),
    },
    "number": {"minimum": (0, 1), "maximum": (3, 10), "exclusiveMinimum": (0,), "multipleOf": (2,)},
    "integer": {"minimum": (0, 1), "maximum": (3, 10), "multipleOf": (2, 3)},
    "array": {"minItems": (1, 2), "maxItems": (2, 3), "uniqueItems": (True,)},
    "object": {"minProperties": (1,), "maxProperties": (2,), "dependentRequired": ({"a": ["b"]},)},
}


def any_schema(rng, depth, may_refer=False):
    kinds = ["string", "number", "integer", "boolean", "null", "enum"] + ["$ref"] * may_refer
    kinds += ["object", "object", "map", "array", "tuple", "anyOf", "oneOf", "allOf"] * (depth > 0)
    match kind := rng.choice(kinds):
        case "enum":
            return {"enum": rng.sample(SCALARS, 3)}
        case "$ref":
            return {"$ref": "#/$defs/node"}
        case "object":
            return any_object(rng, depth)
        case "map":
            return {"type": "object", "additionalProperties": any_schema(rng, depth - 1, True)}
        case "array":
            schema = {"type": "array", "items": any_schema(rng, depth - 1, True)}
        case "tuple":
            fixed = [any_schema(rng, depth - 1, True) for _ in range(2)]
            schema = {"type": "array", "prefixItems": fixed, "items": False}
        case "anyOf" | "oneOf":
            return {kind: [any_schema(rng, depth - 1) for _ in range(2)]}
        case "allOf":
            return {kind: [any_object(rng, depth - 1) for _ in range(2)]}
        case _:
            schema = {"type": kind}
    return with_limit(rng, schema) if rng.random() < 0.5 else schema


def any_object(rng, depth):
    # Every object declares every name, so that no value below holds an undeclared member.
    properties = {name: any_schema(rng, depth - 1, True) for name in NAMES}
    schema = {"type": "object", "properties": properties}
    schema["required"] = rng.sample(NAMES, rng.choice((0, 0, 1, 2)))
    return schema | {"additionalProperties": False} if rng.random() < 0.3 else schema


def with_limit(rng, schema):
    if limits := LIMITS.get(str(schema.get("type"))):
        keyword = rng.choice(list(limits))
        schema[keyword] = rng.choice(limits[keyword])
    return schema


def mutate(rng, root):
    path, schema = rng.choice(list(subschemas(root)))
    edit = rng.choice(("limit", "limit", "drop", "replace", "widen", "require", "member"))
    if edit == "drop" and (keywords := sorted(schema.keys() - {"$defs", "properties"})):
        del schema[rng.choice(keywords)]
    elif edit in ("replace", "widen") and path:
        other = any_schema(rng, 1)
        new = {"anyOf": [dict(schema), other]} if edit == "widen" else other
        schema.clear()
        schema.update(new)
    elif edit == "require" and "properties" in schema:
        schema["required"] = rng.sample(NAMES, rng.randrange(3))
    elif edit == "member" and "properties" in schema:
        schema["properties"].pop(rng.choice(NAMES), None)
    elif "enum" in schema:
        schema["enum"] = schema["enum"][rng.randrange(2) :] + rng.sample(SCALARS, rng.randrange(2))
    else:
        with_limit(rng, schema)


def any_value(rng, schema, root, depth=5):
    """A value that is likely to fit."""
    if not depth or type(schema) is not dict:
        return rng.choice(SCALARS)
    if "$ref" in schema:
        return any_value(rng, root["$defs"]["node"], root, depth - 1)
    if branches := schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf"):
        return any_value(rng, rng.choice(branches), root, depth)
    if "properties" in schema:
        names = [n for n in NAMES if n in schema.get("required", ()) or rng.random() < 0.4]
        return {n: any_value(rng, schema["properties"][n], root, depth - 1) for n in names}
    if "additionalProperties" in schema:
        keys = rng.sample(("x", "y", "z", "a"), rng.randrange(4))
        return {k: any_value(rng, schema["additionalProperties"], root, depth - 1) for k in keys}
    if "items" in schema:
        items = schema.get("prefixItems", [schema["items"]] * 4)[: rng.randrange(5)]
        return [any_value(rng, item, root, depth - 1) for item in items]
    by_type = {"string": STRINGS, "number": NUMBERS, "integer": NUMBERS, "null": [None]}
    return rng.choice(schema.get("enum") or by_type.get(schema["type"], (True, False)))


@pytest.mark.parametrize("side", ["inputSchema", "outputSchema"])
def test_witnesses_are_true_and_safe_edits_refuse_nothing(side):
    verdicts = Counter()
    for seed in range(ROUNDS):
        rng = random.Random(seed)
        sent = any_object(rng, 2) | {"$defs": {"node": any_object(rng, 1)}}
        received = copy.deepcopy(sent)
        for _ in range(rng.choice((1, 1, 2, 3))):
            mutate(rng, received)
        old, new = (sent, received) if side == "inputSchema" else (received, sent)
        found = compare_schemas(side, old, new)
        sender, receiver = Draft202012Validator(sent), Draft202012Validator(received)
        for witness in (change.witness for change in found if change.level == "breaking"):
            assert sender.is_valid(witness) and not receiver.is_valid(witness), seed
        levels = {change.level for change in found}
        verdicts[min(levels, default="none")] += 1
        if levels <= {"safe"}:
            for value in (any_value(rng, sent, sent) for _ in range(25)):
                if sender.is_valid(value):
                    verdicts["values"] += 1
                    assert receiver.is_valid(value), (seed, value)
    # Calling everything risky would pass the assertions above.
    assert min(verdicts["breaking"], verdicts["safe"]) > ROUNDS / 10, verdicts
    assert verdicts["risky"] < verdicts["breaking"] and verdicts["values"] > ROUNDS, verdicts
