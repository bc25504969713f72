"""Finds the schemas inside a schema, in any dialect, and follows local references."""

from collections.abc import Iterator
from typing import Any, Final
from urllib.parse import unquote

from mcp_trace.protocol.pointers import steps_of

Schema = dict[str, Any]
Path = tuple[str | int, ...]
NOWHERE: Final = object()

DEFINITIONS: Final = ("$defs", "definitions")
IN_PLACE: Final = frozenset(
    {"allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas", "dependencies"}
)
"""These apply to the same value as the schema that holds them."""
ON_MEMBERS: Final = frozenset(
    {"properties", "patternProperties", "additionalProperties", "unevaluatedProperties"}
)
ON_ITEMS: Final = frozenset(
    {"items", "prefixItems", "additionalItems", "unevaluatedItems", "contains"}
)
_BY_NAME: Final = frozenset(
    {"properties", "patternProperties", "dependentSchemas", "dependencies", *DEFINITIONS}
)
_HOLDERS: Final = IN_PLACE | ON_MEMBERS | ON_ITEMS | _BY_NAME | {"propertyNames"}


def children(schema: Schema) -> Iterator[tuple[Path, Schema]]:
    for keyword, value in schema.items():
        if keyword not in _HOLDERS:
            continue
        if type(value) is list:
            yield from (((keyword, n), s) for n, s in enumerate(value) if type(s) is dict)
        elif type(value) is dict and keyword in _BY_NAME:
            yield from (((keyword, key), s) for key, s in value.items() if type(s) is dict)
        elif type(value) is dict:
            yield (keyword,), value


def subschemas(root: Schema) -> Iterator[tuple[Path, Schema]]:
    """The root and all below it, in the order of the text. Data such as `default` is left out."""
    stack: list[tuple[Path, Schema]] = [((), root)]
    while stack:
        path, schema = stack.pop()
        yield path, schema
        stack += reversed([((*path, *steps), child) for steps, child in children(schema)])


def has_inner_resources(root: Schema) -> bool:
    """Whether a subschema has an ID of its own, so that `#` does not always mean the root."""
    return any(
        path and (type(schema.get("$id")) is str or type(schema.get("id")) is str)
        for path, schema in subschemas(root)
    )


def is_local_pointer(reference: object) -> bool:
    return type(reference) is str and (reference == "#" or reference.startswith("#/"))


def resolve(root: Schema, reference: str) -> Any:
    """What a local pointer leads to, or `NOWHERE`."""
    value: Any = root
    for key in steps_of(unquote(reference)):
        if type(value) is dict and key in value:
            value = value[key]
        elif type(value) is list and key.isdecimal() and len(key) < 10 and int(key) < len(value):
            value = value[int(key)]
        else:
            return NOWHERE
    return value
