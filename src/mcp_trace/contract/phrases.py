"""Short phrases for what a schema says."""

import json
from typing import Any, Final

from mcp_trace.protocol.schemas.shapes import Shape
from mcp_trace.protocol.schemas.walk import Schema

_TYPES: Final = {"object": "an object", "array": "an array", "null": "null"}
_MOST_LISTED: Final = 5


def quoted(value: Any, longest: int = 60) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= longest else f"{text[: longest - 1]}…"


def either(words: list[str], last: str = " or ") -> str:
    if len(words) > _MOST_LISTED + 1:
        words = [*words[:_MOST_LISTED], f"{len(words) - _MOST_LISTED:,} more"]
    return last.join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def values(listed: list[Any]) -> str:
    return either([quoted(value) for value in listed]) or "none"


def type_of(shape: Shape) -> str:
    """Such as `an integer`. An object with a tag, as in a union, is named by that."""
    for name in shape.required if shape.type == "object" else ():
        tags = [tag.listed for tag in shape.document.shapes(shape.member(name))]
        if len(tags) == 1 and tags[0] and len(tags[0]) == 1:
            return f"an object whose `{name}` is {values(list(tags[0].values()))}"
    return "an integer" if shape.is_integer else _TYPES.get(shape.type, f"a {shape.type}")


def rules(found: list[Schema]) -> str:
    words = (
        f"`{keyword}` {quoted(value)}"
        for rule in found
        for keyword, value in list(rule.items())[:1]
    )
    return " and ".join(words) or "no such condition"


def limits(shape: Shape, others: list[Shape]) -> tuple[str, str]:
    """What each side demands, apart from what both do."""
    sides = [[_demands(each) for each in side] for side in ([shape], others)]
    shared = set.intersection(*(set(demands) for side in sides for demands in side))
    free = f"any {type_of(shape).split()[-1]}" if not shared else "no such limit"
    first, second = (
        either([" and ".join(d for d in demands if d not in shared) or free for demands in side])
        for side in sides
    )
    return first, second


def _demands(shape: Shape) -> list[str]:
    if shape.listed is not None:
        return [values(list(shape.listed.values()))]
    found = [f"{keyword} {quoted(value)}" for keyword, value in shape.limits]
    if shape.type == "array" and shape.most_items < shape.most("maxItems"):
        found.append(f"at most {shape.most_items:.0f} items")
    return ["an integer"] * shape.is_integer + found + [rules([rule]) for rule in shape.rules]
