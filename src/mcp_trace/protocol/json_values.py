"""Reads decoded JSON from a peer, in which any value may be missing or of the wrong type."""

import json
from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]


def member(value: Any, *path: str) -> Any:
    """The value at `path` in nested objects, or None."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def as_object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def objects(value: object, having: str) -> list[Json]:
    """The objects of a list whose member `having` is a string."""
    return [item for item in as_list(value) if isinstance(member(item, having), str)]


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def digest(value: object) -> int | None:
    """A hash by which to compare values within one run. None if the value cannot be serialized."""
    try:
        return hash(json.dumps(value, sort_keys=True))
    except (RecursionError, ValueError):
        return None


def strings_in(root: object, with_keys: bool = False) -> Iterator[str]:
    """The strings in a value, at any depth."""
    stack = [root]
    while stack:
        value = stack.pop()
        if type(value) is str:
            yield value
        elif type(value) is dict:
            stack += [*value, *value.values()] if with_keys else value.values()
        elif type(value) is list:
            stack += value
