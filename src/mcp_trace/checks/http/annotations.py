"""The `x-mcp-header` annotations of a tool: where they stand, and whether they are valid."""

import re
from collections.abc import Iterator
from typing import Final, Literal, NamedTuple

from mcp_trace.checks.verdicts import quote
from mcp_trace.session.subjects import Json, as_list, as_object

KEYWORD: Final = "x-mcp-header"

_TOKEN: Final = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_NOT_MIRRORABLE: Final = ("number", "object", "array")
_MAPS: Final = frozenset(
    {"properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"}
)
_HOLDERS: Final = frozenset(
    {"items", "prefixItems", "additionalItems", "contains", "unevaluatedItems"}
    | {"oneOf", "anyOf", "allOf", "not", "if", "then", "else"}
    | {"additionalProperties", "unevaluatedProperties", "propertyNames", "contentSchema"}
)
_DEEPEST: Final = 200

Steps = tuple[str | int, ...]


class Annotation(NamedTuple):
    steps: Steps
    """From the root of `inputSchema` to the schema that has the keyword."""
    name: object
    flaw: Literal["form", "place"] | None
    why: str

    @property
    def path(self) -> Steps:
        """Where the value is in a call's arguments."""
        return self.steps[1::2]


def annotations_of(tool: Json) -> list[Annotation]:
    found = []
    taken: set[str] = set()
    for steps, schema, barrier in _annotated(as_object(tool.get("inputSchema"))):
        name = schema[KEYWORD]
        if barrier or not steps:
            where = f"under `{barrier}`" if barrier else "on the root of the schema"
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
    branches = [schema, *as_list(schema.get("anyOf")), *as_list(schema.get("oneOf"))]
    for branch in branches[:1] if "type" in schema else branches:
        declared = as_object(branch).get("type")
        for kind in as_list(declared) or [declared]:
            if kind in _NOT_MIRRORABLE:
                return f"is on a parameter of type {quote(kind)}, not a string, integer or boolean"
    return ""


def _annotated(root: Json) -> Iterator[tuple[Steps, Json, str]]:
    """Each subschema with the keyword, and the first step to it that is not `properties`."""
    stack: list[tuple[Steps, object, str]] = [((), root, "")]
    while stack:
        steps, schema, barrier = stack.pop()
        if type(schema) is not dict or len(steps) > _DEEPEST:
            continue
        if KEYWORD in schema:
            yield steps, schema, barrier
        for keyword, value in reversed(schema.items()):
            children: list[tuple[Steps, object]]
            if keyword in _MAPS:
                children = [((keyword, key), child) for key, child in as_object(value).items()]
            elif keyword not in _HOLDERS:
                continue
            elif type(value) is list:
                children = [((keyword, index), child) for index, child in enumerate(value)]
            else:
                children = [((keyword,), value)]
            behind = barrier or ("" if keyword == "properties" else keyword)
            stack += [((*steps, *step), child, behind) for step, child in reversed(children)]
