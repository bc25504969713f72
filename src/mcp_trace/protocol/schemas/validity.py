"""Whether a schema is valid in a dialect."""

from collections.abc import Iterator
from functools import cache
from typing import Final

from jsonschema_rs import ValidationError, Validator

from mcp_trace.protocol.schemas import walk
from mcp_trace.protocol.schemas.cost import size_of
from mcp_trace.protocol.schemas.dialects import DRAFT_4, Dialect, declared
from mcp_trace.protocol.schemas.native import Misfit, compile_schema, encodable, misfits
from mcp_trace.protocol.schemas.walk import Path, Schema

_SMALL: Final = 4000
"""Past this size only the first fault is sought, since the library makes all errors at once."""
_MOST_COPIED: Final = 500_000


@cache
def _meta_validator(dialect: Dialect) -> Validator:
    # The library's own `meta` functions assert formats, and so refuse sound ECMA-262 patterns.
    return compile_schema({"$ref": dialect.uri}, dialect)


def faults(schema: Schema, dialect: Dialect) -> list[Misfit] | None:
    """Gives one fault for each place, or None if the schema is too large or deep to tell."""
    try:
        plain = encodable(schema)
        if _meta_validator(dialect).is_valid(plain):
            return []
        size = size_of(plain)
        found = [m for error in _errors(plain, dialect, size) for m in misfits(error, schema)]
    except (ValueError, RecursionError):
        return None
    foreign = [
        path
        for path, inner in walk.subschemas(schema)
        if path and "$id" in inner and "$schema" in inner and declared(inner) != dialect
    ]
    by_place: dict[Path, Misfit] = {}
    for fault in found:
        is_foreign = any(fault.path[: len(path)] == path for path in foreign)
        if not is_foreign and not _is_only_advised(fault, dialect):
            by_place.setdefault(fault.path, fault)
    return list(by_place.values()) if by_place or (found and size <= _SMALL) else None


def _errors(schema: Schema, dialect: Dialect, size: int) -> Iterator[ValidationError]:
    depth = max(len(path) for path, _ in walk.subschemas(schema))
    if size * depth > _MOST_COPIED:
        return
    if size <= _SMALL:
        yield from _meta_validator(dialect).iter_errors(schema)
        return
    try:
        _meta_validator(dialect).validate(schema)
    except ValidationError as error:
        yield error


def _is_only_advised(fault: Misfit, dialect: Dialect) -> bool:
    """Some meta-schemas demand of `enum` what their specification only recommends."""
    is_enum = fault.path[-1:] == ("enum",)
    return is_enum and dialect != DRAFT_4 and fault.keyword in ("minItems", "uniqueItems")


def dangling_references(root: Schema) -> Iterator[tuple[Path, str]]:
    """Local pointers that lead nowhere, which no meta-schema can see."""
    dangling = [
        ((*path, "$ref"), schema["$ref"])
        for path, schema in walk.subschemas(root)
        if walk.is_local_pointer(schema.get("$ref"))
        and walk.resolve(root, schema["$ref"]) is walk.NOWHERE
    ]
    if dangling and not walk.has_inner_resources(root):
        yield from dangling
