"""Compares the keywords that refuse no value: descriptions, defaults and formats."""

from collections.abc import Iterator

from mcp_trace.contract import phrases
from mcp_trace.contract.gap import Gap, Kind
from mcp_trace.protocol.schemas.normal import value_key
from mcp_trace.protocol.schemas.shapes import Shape


def annotation_gaps(shape: Shape, other: Shape) -> Iterator[Gap]:
    # Null is a branch of its own in some spellings, and there it has no annotations.
    if shape.type == "null":
        return
    mine, theirs = shape.all("description"), other.all("description")
    # A schema that is written inline keeps only the outermost description.
    pairs = zip(mine, theirs, strict=True) if len(mine) == len(theirs) else [_firsts(mine, theirs)]
    yield from (Gap(Kind.DESCRIPTION, a, b) for a, b in pairs if a.split() != b.split())
    mine, theirs = shape.all("default")[:1], other.all("default")[:1]
    if value_key(mine) != value_key(theirs):
        yield Gap(Kind.DEFAULT, phrases.values(mine), phrases.values(theirs))
    if shape.listed is None and set(other.all("format")) - set(shape.all("format")):
        mine, theirs = shape.all("format"), other.all("format")
        yield Gap(Kind.FORMAT, phrases.values(mine), phrases.values(theirs))


def _firsts(mine: list[str], theirs: list[str]) -> tuple[str, str]:
    return "".join(mine[:1]), "".join(theirs[:1])
