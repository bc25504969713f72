"""What an object's schema says of the keys that it does not declare."""

from itertools import chain

from mcp_trace.protocol.schemas.shapes import Parts, Shape


def is_map(shape: Shape) -> bool:
    """Whether the schema tells its users of keys that it does not name."""
    rest = tuple(shape.all("additionalProperties"))
    if shape.all("patternProperties"):
        return True
    if any("enum" in names for names in shape.all("propertyNames")):
        return False
    if any(rest):
        return bool(shape.document.shapes(rest))
    is_root = shape in shape.document.shapes((shape.document.root,))
    # Before 2.11, pydantic left `additionalProperties: true` out of a `dict`.
    is_bare = any(
        "object" in part.get("type", ()) and "properties" not in part for part in shape.parts
    )
    is_free_form = (rest or is_bare) and not (shape.all("properties") or is_root)
    return bool(is_free_form or shape.all("propertyNames"))


def for_other_keys(shape: Shape) -> Parts:
    """Whatever limits the members that the shape does not declare."""
    limits = (*shape.all("additionalProperties"), *under_patterns(shape, but=[]))
    return tuple(filter(None, (*limits, *shape.all("propertyNames"))))


def for_key_pattern(shape: Shape, pattern: str | None) -> Parts:
    """The parts for an undeclared key that matches this pattern, or that matches none."""
    found = (
        part.get("patternProperties", {}).get(pattern, part.get("additionalProperties"))
        for part in shape.parts
    )
    return tuple(filter(None, found))


def under_patterns(shape: Shape, but: list[str]) -> Parts:
    named = chain.from_iterable(each.items() for each in shape.all("patternProperties"))
    return tuple(schema for pattern, schema in named if pattern not in but)
