"""Finds every match of many needles in some bytes."""

from collections.abc import Callable
from typing import Final

try:
    import ahocorasick_rs
except ImportError:  # it has no wheel for the newest Python until some months after its release
    ahocorasick_rs = None  # type: ignore[assignment]

Matcher = Callable[[bytes], list[tuple[int, int, int]]]
"""Gives the needle's index, the start and the end of each match, overlapping ones too."""

_MOST_FOR_FASTEST: Final = 5000
"""The fastest automaton takes too much memory beyond this many needles."""


def matcher(needles: list[bytes]) -> Matcher:
    if ahocorasick_rs is None:
        return lambda data: _one_by_one(needles, data)
    kind = ahocorasick_rs.Implementation.DFA if len(needles) < _MOST_FOR_FASTEST else None
    automaton = ahocorasick_rs.BytesAhoCorasick(needles, implementation=kind)
    return lambda data: automaton.find_matches_as_indexes(data, overlapping=True)


def _one_by_one(needles: list[bytes], data: bytes) -> list[tuple[int, int, int]]:
    matches = []
    for index, needle in enumerate(needles):
        start = -1
        while (start := data.find(needle, start + 1)) >= 0:
            matches.append((index, start, start + len(needle)))
    return matches
