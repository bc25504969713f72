"""Finds the `x-mcp-header` annotations of a tool, and tells whether each is valid."""

import re
from collections.abc import Iterator
from typing import Final, Literal, NamedTuple

from mcp_trace.protocol.json_values import Json, as_list, as_object

KEYWORD: Final = "x-mcp-header"

_TOKEN: Final = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_MIRRORABLE: Final = ("string", "integer", "boolean")
_NOT_MIRRORABLE: Final = ("number", "object", "array")
_KEYWORDS_WITH_NAMED_SCHEMAS: Final = frozenset(
    {"properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"}
)
_KEYWORDS_WITH_SCHEMAS: Final = frozenset(
    {"items", "prefixItems", "additionalItems", "contains", "unevaluatedItems"}
    | {"oneOf", "anyOf", "allOf", "not", "if", "then", "else"}
    | {"additionalProperties", "unevaluatedProperties", "propertyNames", "contentSchema"}
)
_MOST_STEPS: Final = 200

Steps = tuple[str | int, ...]


class Annotation(NamedTuple):
    steps: Steps
    """The path from the root of `inputSchema` to the schema that has the keyword."""
    name: object
    flaw: Literal["form", "place"] | None
    """Whether the annotation itself is wrong, or it stands where none may."""
    why: str
    """What is wrong, as the end of a sentence."""

    @property
    def path(self) -> Steps:
        """The path to the annotated value in a call's arguments."""
        return self.steps[1::2]


def annotations_of(input_schema: object) -> list[Annotation]:
    found = []
    taken: set[str] = set()
    for steps, schema, other_keyword in _annotated(input_schema):
        name = schema[KEYWORD]
        if other_keyword or not steps:
            where = f"under `{other_keyword}`" if other_keyword else "on the root of the schema"
            why = f"stands {where}; only a chain of `properties` may lead to it"
            found.append(Annotation(steps, name, "place", why))
            continue
        why = _flaw_of_form(name, schema, taken)
        found.append(Annotation(steps, name, "form" if why else None, why))
        if type(name) is str:
            taken.add(name.lower())
    return found


def _flaw_of_form(name: object, schema: Json, taken: set[str]) -> str:
    if type(name) is not str:
        return "is not a string"
    if not _TOKEN.fullmatch(name):
        return "is not a valid HTTP header name" if name else "is empty"
    if name.lower() in taken:
        return "repeats another in the same schema, letter case aside"
    kinds = list(_declared_types(schema))
    for kind in kinds:
        if kind in _NOT_MIRRORABLE:
            return f'is on a parameter of type "{kind}", not a string, integer or boolean'
    # A parameter may also allow null. One that declares no type is not known to have a wrong one.
    if kinds and not any(kind is None or kind in _MIRRORABLE for kind in kinds):
        return "is on a parameter that is never a string, integer or boolean"
    return ""


def _declared_types(schema: Json) -> Iterator[object]:
    """The schema's own types or, if it has none, those of its alternatives."""
    alternatives = [*as_list(schema.get("anyOf")), *as_list(schema.get("oneOf"))]
    for branch in [schema] if "type" in schema else alternatives:
        declared = as_object(branch).get("type")
        yield from as_list(declared) or [declared]


def _annotated(root: object) -> Iterator[tuple[Steps, Json, str]]:
    """Yields each annotated subschema, with the first non-`properties` keyword on its path."""
    stack: list[tuple[Steps, object, str]] = [((), root, "")]
    while stack:
        steps, schema, other_keyword = stack.pop()
        if type(schema) is not dict or len(steps) > _MOST_STEPS:
            continue
        if KEYWORD in schema:
            yield steps, schema, other_keyword
        for keyword, value in reversed(schema.items()):
            children: list[tuple[Steps, object]]
            if keyword in _KEYWORDS_WITH_NAMED_SCHEMAS:
                children = [((keyword, key), child) for key, child in as_object(value).items()]
            elif keyword not in _KEYWORDS_WITH_SCHEMAS:
                continue
            elif type(value) is list:
                children = [((keyword, index), child) for index, child in enumerate(value)]
            else:
                children = [((keyword,), value)]
            first_other = other_keyword or ("" if keyword == "properties" else keyword)
            stack += [((*steps, *step), child, first_other) for step, child in reversed(children)]
