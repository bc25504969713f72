"""Reads a schema as a choice of shapes, each of one JSON type and free of references and unions."""

import json
import math
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, combinations, product
from typing import Any, Final

from mcp_trace.protocol.schemas.dialects import DEFAULT, Dialect
from mcp_trace.protocol.schemas.exact import ExactValidator, exact_validator
from mcp_trace.protocol.schemas.normal import ANNOTATIONS, NOTHING, normal_form, value_key
from mcp_trace.protocol.schemas.walk import Schema

Parts = tuple[Schema, ...]
"""Schemas that all apply to one value."""

TYPES: Final = ("string", "number", "boolean", "object", "array", "null")
_TYPE_OF: Final = {
    str: "string",
    int: "number",
    float: "number",
    bool: "boolean",
    dict: "object",
    list: "array",
    type(None): "null",
}
_ALL_VALUES: Final[dict[str, list[Any]]] = {"boolean": [False, True], "null": [None]}
_LIMITS: Final = {
    "string": ("minLength", "maxLength", "pattern"),
    "number": ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    "array": ("minItems", "maxItems", "uniqueItems"),
}
_RULES: Final = {
    "not": (None, ()),
    "if": (None, ("then", "else")),
    "oneOf": (None, ()),
    "allOf": (None, ()),
    "contains": ("array", ("minContains", "maxContains")),
    **dict.fromkeys(("minProperties", "maxProperties"), ("object", ())),
    **dict.fromkeys(("dependentRequired", "dependentSchemas"), ("object", ())),
}
"""Keywords that a shape only carries along: the type that each is about, and its companions."""
_MOST_STEPS: Final = 150_000
_MOST_ALTERNATIVES: Final = 2000


class TooComplex(Exception):
    """The schema is too large, or refers to itself without end."""


class Document:
    """One schema, and a budget for all the work that is done on it."""

    def __init__(self, schema: Any, dialect: Dialect = DEFAULT) -> None:
        self.root = normal_form(schema, dialect)
        self.definitions: dict[str, Schema] = self.root.pop("$defs", {})
        self._steps = 0
        # An entry holds on to its schemas, so that their IDs are not used again.
        self._shapes: dict[tuple[int, ...], tuple[Parts, list[Shape]]] = {}
        self._choices: dict[int, tuple[Schema, list[Parts] | None]] = {}
        self._exclusive: dict[int, bool] = {}

    def spend(self, steps: int = 1) -> None:
        self._steps += steps
        if self._steps > _MOST_STEPS:
            raise TooComplex

    def shapes(self, parts: Parts) -> "list[Shape]":
        """A value fits the parts just if it fits one of these. Null comes last."""
        key = tuple(map(id, parts))
        if key not in self._shapes:
            choices = self._joined([self._choices_of(part) for part in parts])
            found = (Shape(self, kind, choice) for choice in choices for kind in _types(choice))
            possible = (shape for shape in found if shape.listed != {})
            self._shapes[key] = parts, sorted(possible, key=lambda shape: shape.type == "null")
        return self._shapes[key][1]

    def accepts(self, parts: Parts, value: Any) -> bool | None:
        """None when that cannot be told."""
        answers = {shape.accepts(value) for shape in self.shapes(parts)}
        return True if True in answers else None if None in answers else False

    def standalone(self, schema: Schema) -> Schema:
        """The subschema without annotations, and with just the definitions that it needs."""
        alone = normal_form(schema | {"$defs": self.definitions}, annotated=False)
        self.spend(1 + len(json.dumps(alone)) // 40)
        return alone

    def is_exclusive(self, branches: list[Schema]) -> bool:
        """Whether it is evident that no value fits two branches, so that `oneOf` is `anyOf`."""
        if id(branches) not in self._exclusive:
            shapes = [self.shapes((branch,)) for branch in branches]
            listed = [shape.listed for shape in chain(*shapes)]
            if None not in listed:
                keys = [key for values in listed for key in values or ()]
                self._exclusive[id(branches)] = len(keys) == len(set(keys))
            else:
                pairs = (pair for two in combinations(shapes, 2) for pair in product(*two))
                self._exclusive[id(branches)] = all(a.excludes(b) for a, b in pairs)
        return self._exclusive[id(branches)]

    def _choices_of(self, schema: Schema) -> list[Parts]:
        """Each way to pick one branch of every union, with references followed."""
        if id(schema) not in self._choices:
            self._choices[id(schema)] = schema, None
            self._choices[id(schema)] = schema, self._expand(schema)
        if (choices := self._choices[id(schema)][1]) is None:
            raise TooComplex
        return choices

    def _expand(self, schema: Schema) -> list[Parts]:
        if schema.get("not") == {}:
            return []
        own = {k: v for k, v in schema.items() if k not in ("$ref", "allOf", "anyOf")}
        factors: list[list[Parts]] = [[(own,)], *map(self._choices_of, schema.get("allOf", ()))]
        if "$ref" in schema:
            factors.append(self._choices_of(self.definitions[schema["$ref"].rpartition("/")[2]]))
        for branches in filter(None, (schema.get("anyOf"), schema.get("oneOf"))):
            factors.append([choice for branch in branches for choice in self._choices_of(branch)])
        choices = self._joined(factors)
        if own.pop("unevaluatedItems", None):
            choices = [(*choice, {"allOf": [schema]}) for choice in choices]
        if own.pop("unevaluatedProperties", None):
            choices = [(*choice, _for_other_members(schema, choice)) for choice in choices]
        return choices

    def _joined(self, factors: list[list[Parts]]) -> list[Parts]:
        if math.prod(map(len, factors)) > _MOST_ALTERNATIVES:
            raise TooComplex
        joined = [tuple({id(p): p for p in chain(*pick)}.values()) for pick in product(*factors)]
        self.spend(sum(map(len, joined)))
        return joined


def _types(parts: Parts) -> list[str]:
    """The types that all parts allow. Where none is named, the likeliest comes first."""
    kinds = list(TYPES)
    for part in parts:
        if "type" in part:
            named = dict.fromkeys("number" if name == "integer" else name for name in part["type"])
            kinds = [kind for kind in named if kind in kinds]
    if len(kinds) == len(TYPES):
        hints = {"properties": "object", "required": "object", "items": "array"}
        hints |= dict.fromkeys(_LIMITS["number"], "number")
        hinted = {hints.get(keyword) for part in parts for keyword in part}
        kinds.sort(key=lambda kind: kind not in hinted)
    return kinds


def _for_other_members(schema: Schema, choice: Parts) -> Schema:
    """What `unevaluatedProperties` comes to, once the branches are picked."""
    if any("if" in part or "dependentSchemas" in part for part in choice):
        return {"allOf": [schema]}
    if any("additionalProperties" in part for part in choice):
        return {}
    known: Schema = {
        keyword: {name: {} for part in choice for name in part.get(keyword, ())}
        for keyword in ("properties", "patternProperties")
    }
    return known | {"additionalProperties": schema["unevaluatedProperties"]}


def matches(pattern: str, text: str) -> bool:
    validator = exact_validator({"pattern": pattern})
    return bool(validator and validator.accepts(text))


class Shape:
    """The values of one type that fit all of some parts."""

    def __init__(self, document: Document, kind: str, parts: Parts) -> None:
        self.document = document
        self.type = kind
        self.parts = parts
        self.listed = self._listed()
        """By `value_key`, the only values that may fit; None if no list bounds them."""

    def _listed(self) -> dict[Any, Any] | None:
        lists = self.all("enum") or ([_ALL_VALUES[self.type]] if self.type in _ALL_VALUES else [])
        if not lists:
            return None
        first, *others = (
            {value_key(v): v for v in values if _TYPE_OF[type(v)] == self.type} for values in lists
        )
        return {key: value for key, value in first.items() if all(key in o for o in others)}

    def all(self, keyword: str) -> list[Any]:
        """The keyword's value in each part that has it, the outermost first."""
        return [part[keyword] for part in self.parts if keyword in part]

    def least(self, keyword: str) -> int:
        return int(max(self.all(keyword), default=0))

    def most(self, keyword: str) -> float:
        return float(min(self.all(keyword), default=math.inf))

    @cached_property
    def key(self) -> tuple[object, ...]:
        """It is the same wherever references lead to this shape."""
        return self.type, *(id(part) for part in self.parts if part.keys() - ANNOTATIONS)

    @cached_property
    def is_integer(self) -> bool:
        return self.type == "number" and any("number" not in named for named in self.all("type"))

    @cached_property
    def limits(self) -> list[tuple[str, Any]]:
        """The keywords that bound a string, a number or an array, with their values."""
        return [(word, value) for word in _LIMITS.get(self.type, ()) for value in self.all(word)]

    @cached_property
    def rules(self) -> list[Schema]:
        """The further conditions that a value must meet, each as a schema."""
        return [
            {word: part[word] for word in (keyword, *_RULES[keyword][1]) if word in part}
            for part in self.parts
            for keyword in part
            if keyword in _RULES and _RULES[keyword][0] in (None, self.type)
            if keyword != "oneOf" or not self.document.is_exclusive(part[keyword])
        ]

    @cached_property
    def schema(self) -> Schema:
        """The shape as a schema that stands alone."""
        parts = [{k: v for k, v in part.items() if k not in _RULES} for part in self.parts]
        return self.document.standalone({"type": [self.type], "allOf": [*parts, *self.rules]})

    @cached_property
    def _validator(self) -> ExactValidator | None:
        return exact_validator(self.schema)

    def accepts(self, value: Any) -> bool | None:
        """None when that cannot be told."""
        if _TYPE_OF[type(value)] != self.type:
            return False
        self.document.spend()
        if self.listed is not None and value_key(value) not in self.listed:
            return False
        if self.type not in ("object", "array") and not (self.limits or self.rules):
            return not (self.is_integer and value % 1)
        if self._validator is None:
            return None
        self.document.spend(self._validator.size // 4 + len(str(value)) // 200)
        return self._validator.accepts(value)

    def excludes(self, other: "Shape", look_inside: bool = True) -> bool:
        """Whether types, lists of values or a required tag show that no value fits both."""
        self.document.spend()
        if self.type != other.type:
            return True
        if self.listed is not None and other.listed is not None:
            return self.listed.keys().isdisjoint(other.listed)
        if self.type != "object" or not look_inside:
            return False
        return any(self.differs_at(name, other) for name in self.required | other.required)

    def differs_at(self, name: str, other: "Shape") -> bool:
        """Whether no value of this member evidently fits both objects."""
        mine, theirs = (shape.document.shapes(shape.member(name)) for shape in (self, other))
        return all(a.excludes(b, look_inside=False) for a, b in product(mine, theirs))

    @cached_property
    def required(self) -> dict[str, None]:
        return dict.fromkeys(chain(*self.all("required")))

    @cached_property
    def declared(self) -> dict[str, None]:
        """The names that the schema tells its users of."""
        keys = (key for names in self.all("propertyNames") for key in names.get("enum", ()))
        named = chain(*self.all("properties"), self.required, (k for k in keys if type(k) is str))
        return dict.fromkeys(named)

    def member(self, name: str) -> Parts:
        """The parts that apply to a member of an object."""
        names = tuple(self.all("propertyNames"))
        if names and self.document.accepts(names, name) is False:
            return (NOTHING,)
        return tuple(found for part in self.parts for found in _applied_to(name, part))

    def item(self, index: int) -> Parts:
        """The parts that apply to an item of an array."""
        found = (
            fixed[index] if index < len(fixed := part.get("prefixItems", ())) else part.get("items")
            for part in self.parts
        )
        return tuple(filter(None, found))

    @cached_property
    def fixed_items(self) -> int:
        """From this index on, all items are alike."""
        return max(map(len, self.all("prefixItems")), default=0)

    @cached_property
    def most_items(self) -> float:
        barred = (n for n in range(self.fixed_items + 1) if not self.document.shapes(self.item(n)))
        return min(self.most("maxItems"), next(barred, math.inf))


def _applied_to(name: str, part: Schema) -> Iterator[Schema]:
    by_pattern = part.get("patternProperties", {}).items()
    found = [schema for pattern, schema in by_pattern if matches(pattern, name)]
    if name in part.get("properties", ()):
        yield part["properties"][name]
    elif not found and "additionalProperties" in part:
        yield part["additionalProperties"]
    yield from found
