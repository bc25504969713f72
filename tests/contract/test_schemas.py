"""Each kind of change to a schema gets its class, and each breaking one a true witness."""

from typing import Annotated, Literal

import jsonschema
import pytest
from pydantic import BaseModel, Field

from mcp_trace.contract.schemas import compare_schemas
from mcp_trace.report.contracts import CLASSES

TEXT, WHOLE, NULL = {"type": "string"}, {"type": "integer"}, {"type": "null"}
DRAFT_7 = {"$schema": "http://json-schema.org/draft-07/schema#"}
DRAFT_4 = {"$schema": "http://json-schema.org/draft-04/schema#"}
CLOSED = {"additionalProperties": False}
SAFE_BOUNDS = {"minimum": -(2**53) + 1, "maximum": 2**53 - 1}
ZOD_EMAIL = (
    r"^(?!\.)(?!.*\.\.)([A-Za-z0-9_'+\-\.]*)[A-Za-z0-9_+-]"
    r"@([A-Za-z0-9][A-Za-z0-9\-]*\.)+[A-Za-z]{2,}$"
)


def obj(*required, **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def array(items, **more):
    return {"type": "array", "items": items, **more}


def mapping(values, **more):
    return {"type": "object", "additionalProperties": values, **more}


def tagged(kind, *required, **properties):
    return obj("kind", *required, kind={"const": kind}, **properties)


def tree(name, operators, where="$defs"):
    below = {"$ref": f"#/{where}/{name}"}
    node = {"oneOf": [tagged("leaf", "op", op={"enum": operators}), tagged("not", "of", of=below)]}
    return obj("x", x=below) | {where: {name: node}}


def accepts(schema, value):
    return jsonschema.validators.validator_for(schema)(schema).is_valid(value)


def class_of(old, new, side="inputSchema"):
    """The worst class. Every witness is checked by a validator that the product does not use."""
    found = compare_schemas(side, old, new)
    sender, receiver = (old, new) if side == "inputSchema" else (new, old)
    for difference in found:
        if difference.level == "breaking":
            assert accepts(sender, difference.witness), difference
            assert not accepts(receiver, difference.witness), difference
    return next((level for level in CLASSES if any(d.level == level for d in found)), "none")


NARROWED = {
    "number to integer": ({"type": "number"}, WHOLE),
    "null": ({"type": ["string", "null"]}, TEXT),
    "anything to text": ({}, TEXT),
    "boolean to true": ({"type": "boolean"}, {"const": True}),
    "true is not 1": ({"enum": [1, True]}, {"enum": [1]}),
    "text to enum": (TEXT, {"enum": ["example", "A"]}),
    "range to enum": (WHOLE | {"minimum": 1, "maximum": 4}, {"enum": [1, 2, 4]}),
    "maximum": (WHOLE | SAFE_BOUNDS, WHOLE | {"maximum": 1000}),
    "exclusive": ({"type": "number", "maximum": 1}, {"type": "number", "exclusiveMaximum": 1}),
    "close bounds": (
        {"type": "number", "exclusiveMaximum": 0.31},
        {"type": "number", "maximum": 0.3},
    ),
    "multiple": (WHOLE | {"multipleOf": 5}, WHOLE | {"multipleOf": 10}),
    "minLength": (TEXT, TEXT | {"minLength": 1}),
    "maxLength": (TEXT | {"maxLength": 10_000}, TEXT | {"maxLength": 5000}),
    "length of a pattern": (
        TEXT | {"pattern": r"^id-\d+$"},
        TEXT | {"pattern": r"^id-\d+$", "maxLength": 500},
    ),
    "length of a URL": (TEXT | {"format": "uri"}, TEXT | {"format": "uri", "maxLength": 100}),
    "pattern": (TEXT, TEXT | {"pattern": "^.{0,64}$"}),
    "class": (TEXT | {"pattern": "^[a-z][a-z.-]*$"}, TEXT | {"pattern": "^[a-z][a-z-]*$"}),
    "repeat": (TEXT | {"pattern": "^[A-Z]{2,3}$"}, TEXT | {"pattern": "^[A-Z]{2}$"}),
    "branch": (TEXT | {"pattern": "^(a|b|c)$"}, TEXT | {"pattern": "^(a|b)$"}),
    "anchor": (TEXT | {"pattern": "^v1"}, TEXT | {"pattern": "^v1$"}),
    "lookahead": (TEXT | {"pattern": "^[a-z-]+$"}, TEXT | {"pattern": "^(?!-)[a-z-]+$"}),
    "unique": (array(TEXT), array(TEXT, uniqueItems=True)),
    "many unique": (array(TEXT, uniqueItems=True), array(TEXT, uniqueItems=True, maxItems=50)),
    "contains": (array(WHOLE), array(WHOLE, contains={"const": 7})),
    "tuple item": (
        array(False, prefixItems=[TEXT, {"type": "number"}]),
        array(False, prefixItems=[TEXT, WHOLE]),
    ),
    "tuple length": (array(False, prefixItems=[TEXT, TEXT]), array(False, prefixItems=[TEXT])),
    "list to tuple": (array(TEXT), array(False, prefixItems=[TEXT, TEXT])),
    "map values": (mapping(True), mapping(TEXT)),
    "map keys": (mapping(TEXT), mapping(TEXT, propertyNames={"pattern": "^[a-z]+$"})),
    "map size": (mapping(TEXT), mapping(TEXT, maxProperties=3)),
    "empty map": (mapping(TEXT), mapping(TEXT, minProperties=1)),
    "key of a map": (mapping(TEXT), mapping(TEXT, properties={"limit": WHOLE})),
    "keys by pattern": (
        {"type": "object", "patternProperties": {"^x-": {"type": "number"}}} | CLOSED,
        {"type": "object", "patternProperties": {"^x-": WHOLE}} | CLOSED,
    ),
    "allOf": ({"allOf": [obj(a=TEXT), obj(b=TEXT)]}, {"allOf": [obj(a=TEXT), obj("b", b=TEXT)]}),
    "branch lost": ({"oneOf": [tagged("a"), tagged("b")]}, {"oneOf": [tagged("a")]}),
    "inside a branch": (
        {"anyOf": [tagged("a", n=TEXT), tagged("b", n=TEXT)]},
        {"anyOf": [tagged("a", n=TEXT), tagged("b", "n", n=TEXT)]},
    ),
    "untagged branch": (
        {"anyOf": [obj("id", id=WHOLE), obj("url", url=TEXT)]},
        {"anyOf": [obj("id", id=WHOLE), obj("path", path=TEXT)]},
    ),
    "branches overlap": (
        {"anyOf": [WHOLE, {"type": "number"}]},
        {"oneOf": [WHOLE, {"type": "number"}]},
    ),
    "dependent": (obj(a=TEXT, b=TEXT), obj(a=TEXT, b=TEXT) | {"dependentRequired": {"a": ["b"]}}),
    "not both": (obj(a=TEXT, b=TEXT), obj(a=TEXT, b=TEXT) | {"not": {"required": ["a", "b"]}}),
    "one of them": (
        obj(a=TEXT, b=TEXT),
        obj(a=TEXT, b=TEXT) | {"anyOf": [{"required": ["a"]}, {"required": ["b"]}]},
    ),
    "if": (
        obj("m", m={"enum": ["a", "b"]}, n=TEXT),
        obj("m", m={"enum": ["a", "b"]}, n=TEXT)
        | {"if": {"properties": {"m": {"const": "b"}}}, "then": {"required": ["n"]}},
    ),
}


@pytest.mark.parametrize(("wide", "narrow"), NARROWED.values(), ids=NARROWED)
def test_an_input_may_widen_and_an_output_may_narrow(wide, narrow):
    wide, narrow = obj(x=wide), obj(x=narrow)
    assert class_of(wide, narrow) == "breaking"
    assert class_of(narrow, wide, "outputSchema") == "breaking"


NOT_WIDENED = {
    "anchor",
    "lookahead",
    "key of a map",
    "untagged branch",
}


@pytest.mark.parametrize("name", sorted(NARROWED.keys() - NOT_WIDENED))
def test_the_other_way_round_is_safe(name):
    wide, narrow = (obj(x=schema) for schema in NARROWED[name])
    assert class_of(narrow, wide) == "safe"
    assert class_of(wide, narrow, "outputSchema") == "safe"


RESPELLED = {
    "null": (obj(x={"type": ["string", "null"]}), obj(x={"anyOf": [NULL, TEXT], "default": None})),
    "nullable": (obj(x={"type": ["string", "null"]}), obj(x=TEXT | {"nullable": True})),
    "described union": (
        obj(x={"type": ["string", "null"], "description": "A name."}),
        obj(x={"anyOf": [TEXT | {"description": "A name."}, NULL]}),
    ),
    "optional in zod 3": (obj(x={"anyOf": [{"not": {}}, TEXT]}), obj(x=TEXT)),
    "integer in zod 4": (obj(x=WHOLE), obj(x=WHOLE | SAFE_BOUNDS)),
    "positive": (obj(x=WHOLE | {"exclusiveMinimum": 0}), obj(x=WHOLE | {"minimum": 1})),
    "email in zod 4": (
        obj(x=TEXT | {"format": "email"}),
        obj(x=TEXT | {"format": "email", "pattern": ZOD_EMAIL}),
    ),
    "prefix in zod 4": (obj(x=TEXT | {"pattern": "^a"}), obj(x=TEXT | {"pattern": "^a.*"})),
    "escapes in zod 3": (
        obj(x=TEXT | {"pattern": r"^a\:\/[\w-.]\d"}),
        obj(x=TEXT | {"pattern": r"^(a:)/[-.\w][0-9]"}),
    ),
    "record in zod 4": (obj(x=mapping(TEXT)), obj(x=mapping(TEXT, propertyNames=TEXT))),
    "dict in pydantic": (obj(x={"type": "object"}), obj(x=mapping(True))),
    "byte in schemars": (
        obj(x=WHOLE | {"format": "uint8", "minimum": 0.0}),
        obj(x=WHOLE | {"format": "uint8", "minimum": 0, "maximum": 255}),
    ),
    "enum in schemars": (
        obj(x={"oneOf": [TEXT | {"enum": ["a"]}, TEXT | {"const": "b"}]}),
        obj(x={"enum": ["b", "a"]}),
    ),
    "reference to a property": (
        obj(a=obj(n=TEXT), b={"$ref": "#/properties/a"}) | DRAFT_7,
        obj(a=obj(n=TEXT), b=obj(n=TEXT)),
    ),
    "reference in allOf": (
        obj(x={"allOf": [{"$ref": "#/definitions/A"}], "description": "Mine."})
        | {"definitions": {"A": obj(n=TEXT) | {"description": "Its own."}}},
        obj(x=obj(n=TEXT) | {"description": "Mine.", "title": "X"}),
    ),
    "hidden beside a reference": (
        obj(x={"$ref": "#/definitions/A", "maxLength": 1}) | {"definitions": {"A": TEXT}} | DRAFT_7,
        obj(x=TEXT),
    ),
    "tuple": (
        obj(x=array([TEXT, WHOLE], minItems=2, maxItems=2)) | DRAFT_7,
        obj(x=array(False, prefixItems=[TEXT, WHOLE], minItems=2)),
    ),
    "draft-04 bound": (
        obj("x", x={"type": "number", "minimum": 0, "exclusiveMinimum": True}) | DRAFT_4,
        obj("x", x={"type": "number", "exclusiveMinimum": 0}),
    ),
    "dependencies": (
        obj(a=TEXT, b=TEXT) | {"dependencies": {"a": ["b"]}} | DRAFT_7,
        obj(a=TEXT, b=TEXT) | {"dependentRequired": {"a": ["b"]}},
    ),
    "flattened": (
        {"allOf": [obj("a", a=TEXT), obj(b=TEXT)], "unevaluatedProperties": False},
        obj("a", a=TEXT, b=TEXT) | CLOSED,
    ),
    "oneOf with tags": (
        {"anyOf": [tagged("a"), tagged("b")]},
        {"oneOf": [tagged("b"), tagged("a")]},
    ),
    "tags joined": (
        {"anyOf": [tagged("a"), tagged("b")]},
        obj("kind", kind={"enum": ["a", "b"]}),
    ),
    "recursion": (tree("A", ["eq"], "definitions") | DRAFT_7, tree("B", ["eq"])),
    "recursion to the root": (
        obj(below=array({"$ref": "#"})),
        {"$ref": "#/$defs/N", "$defs": {"N": obj(below=array({"$ref": "#/$defs/N"}))}},
    ),
}


@pytest.mark.parametrize("side", ["inputSchema", "outputSchema"])
@pytest.mark.parametrize(("one", "other"), RESPELLED.values(), ids=RESPELLED)
def test_another_spelling_is_no_change(one, other, side):
    assert compare_schemas(side, one, other) == []
    assert compare_schemas(side, other, one) == []


def test_a_change_inside_a_recursive_union_is_told_once():
    (lost,) = compare_schemas("inputSchema", tree("A", ["eq", "gt"]), tree("B", ["eq"]))
    assert (lost.witness, lost.part) == (
        {"x": {"kind": "leaf", "op": "gt"}},
        "inputSchema/properties/x/properties/op",
    )
    assert class_of(tree("A", ["eq"]), tree("B", ["eq", "gt"])) == "safe"


def test_a_default_tag_of_pydantic_does_not_hide_that_another_argument_is_safe():
    class Cat(BaseModel):
        kind: Literal["cat"] = "cat"

    class Dog(BaseModel):
        kind: Literal["dog"] = "dog"

    class Old(BaseModel):
        pet: Annotated[Cat | Dog, Field(discriminator="kind")]

    class Address(BaseModel):
        street: str

    class New(Old):
        address: Address | None = None

    assert class_of(Old.model_json_schema(), New.model_json_schema()) == "safe"


def test_a_witness_keeps_to_the_old_format():
    old = obj("at", at=TEXT | {"format": "date"})
    assert class_of(old, obj("at", at=TEXT | {"format": "date", "pattern": r"^\d{4}-"})) == "risky"


def test_a_witness_shows_the_change_that_it_is_told_with():
    old, new = obj(n=TEXT | {"pattern": "^a+$"}), obj("m", m=TEXT, n=TEXT | {"pattern": "^aa*$"})
    levels = {d.part: d.level for d in compare_schemas("inputSchema", old, new)}
    assert levels == {"inputSchema/properties/m": "breaking", "inputSchema/properties/n": "risky"}


def test_a_required_member_added_to_a_closed_output_is_only_risky():
    old, new = obj("a", a=TEXT) | CLOSED, obj("a", "b", a=TEXT, b=TEXT) | CLOSED
    assert class_of(old, new, "outputSchema") == "risky"


def test_the_first_argument_of_a_tool_may_be_optional():
    for old in ({"type": "object"}, mapping(True), obj(), obj() | CLOSED):
        assert class_of(old, old | obj(a=TEXT) | {"required": []}) == "safe"


def doubling(depth, leaf):
    levels = {
        str(n): {
            "allOf": [{"anyOf": [{"$ref": f"#/$defs/{n + 1}"}, {"$ref": f"#/$defs/{n + 1}"}]}] * 2
        }
        for n in range(depth)
    }
    return obj("x", x={"$ref": "#/$defs/0"}) | {"$defs": levels | {str(depth): leaf}}


def nested(depth, leaf):
    return obj("x", x=nested(depth - 1, leaf)) if depth else leaf


def branching(depth, leaf):
    levels = {
        str(n): obj("a", "b", a={"$ref": f"#/$defs/{n + 1}"}, b={"$ref": f"#/$defs/{n + 1}"})
        for n in range(depth)
    }
    return obj("x", x={"$ref": "#/$defs/0"}) | {"$defs": levels | {str(depth): leaf}}


HOPELESS = {
    "doubling": lambda leaf: doubling(40, leaf),
    "branching": lambda leaf: branching(40, leaf),
    "deep": lambda leaf: nested(300, leaf),
    "endless": lambda leaf: obj("x", x={"allOf": [leaf, {"$ref": "#/properties/x"}]}),
    "remote": lambda leaf: obj(x=leaf, y={"$ref": "https://schemas.invalid/y.json"}),
    "invalid": lambda leaf: obj(x=leaf, y={"type": "text"}),
    "enormous value": lambda leaf: obj("x", x=array(leaf, minItems=10**9)),
    "backtracking": lambda leaf: obj(
        "x", "y", x=leaf, y=TEXT | {"pattern": r"^(?=(a+)+\1$)b", "minLength": 60}
    ),
}


@pytest.mark.parametrize("build", HOPELESS.values(), ids=HOPELESS)
def test_what_cannot_be_decided_is_risky(build):
    found = compare_schemas("inputSchema", build(TEXT), build(WHOLE))
    assert {difference.level for difference in found} == {"risky"}


def test_one_change_is_found_among_thousands_of_arguments():
    many = {f"a{n}": TEXT for n in range(3000)}
    assert class_of(obj(**many), obj(**many | {"a2999": WHOLE})) == "breaking"


@pytest.mark.parametrize("free", [{"type": "object"}, mapping(True)])
def test_a_free_form_argument_that_gets_typed_members_breaks(free):
    assert class_of(obj(x=free), obj(x=obj(a=TEXT))) == "breaking"
