"""Proves that one pattern matches all that another does, where the two are built alike."""

import re
import sys
from typing import Any, Final

from mcp_trace.protocol.schemas.patterns import is_in_class, parsed

_CHARACTERS: Final = ("LITERAL", "NOT_LITERAL", "IN")
_UNSURE: Final = re.compile(r"\\[pPk1-9]|\(\?[a-zA-Z-]|\[:|[*+?}]\+")
"""Unicode properties, back-references, flags and the like, which engines read differently."""


def is_within(narrow: str, wide: str) -> bool:
    """False means only that no proof was found."""
    if narrow == wide:
        return True
    if any(map(_UNSURE.search, (narrow, wide))):
        return False
    trees = parsed(narrow), parsed(wide)
    return None not in trees and _sequence_is_within(*trees)


def _sequence_is_within(narrow: Any, wide: Any) -> bool:
    mine, theirs = _ungrouped(narrow), _ungrouped(wide)
    return len(mine) == len(theirs) and all(map(_node_is_within, mine, theirs))


def _ungrouped(nodes: Any) -> list[tuple[str, Any]]:
    return [
        node
        for kind, detail in nodes
        for node in (_ungrouped(detail[-1]) if str(kind) == "SUBPATTERN" else [(str(kind), detail)])
    ]


def _node_is_within(narrow: tuple[str, Any], wide: tuple[str, Any]) -> bool:
    (kind, mine), (other_kind, theirs) = narrow, wide
    if repr(narrow) == repr(wide):
        return True
    if kind in _CHARACTERS and other_kind in _CHARACTERS:
        return _class_is_within(_as_class(kind, mine), _as_class(other_kind, theirs))
    if kind == other_kind == "MAX_REPEAT":
        is_in_range = theirs[0] <= mine[0] and mine[1] <= theirs[1]
        return bool(is_in_range and _sequence_is_within(mine[2], theirs[2]))
    if kind == other_kind == "BRANCH":
        return all(any(_sequence_is_within(a, b) for b in theirs[1]) for a in mine[1])
    return False


def _as_class(kind: str, detail: Any) -> list[tuple[str, Any]]:
    if kind == "IN":
        return [(str(inner), value) for inner, value in detail]
    return [("NEGATE", None)] * (kind == "NOT_LITERAL") + [("LITERAL", detail)]


def _class_is_within(narrow: list[tuple[str, Any]], wide: list[tuple[str, Any]]) -> bool:
    """Beyond ASCII, a class can change only at the ends of its ranges."""
    points = {*range(128), ord("é"), ord("\N{NO-BREAK SPACE}")}
    for kind, detail in (*narrow, *wide):
        ends = [detail] if kind == "LITERAL" else detail if kind == "RANGE" else ()
        points.update(end + step for end in ends for step in (-1, 0, 1))
    characters = (chr(point) for point in points if 0 <= point <= sys.maxunicode)
    return all(is_in_class(wide, char) for char in characters if is_in_class(narrow, char))
