"""Finds every match of many search terms in one pass over some bytes."""

from collections.abc import Callable
from typing import Final

try:
    import ahocorasick_rs
except ImportError:  # It has no wheel for a new Python until some months after the release.
    ahocorasick_rs = None  # type: ignore[assignment]

Matcher = Callable[[bytes], list[tuple[int, int, int]]]
"""Gives the term's index, the start and the end of each match, overlapping ones too."""

_MAX_TERMS_FOR_DFA: Final = 5000
"""A DFA is the fastest automaton, but takes too much memory beyond this many terms."""


def matcher(terms: list[bytes]) -> Matcher:
    if ahocorasick_rs is None:
        return lambda data: _one_by_one(terms, data)
    kind = ahocorasick_rs.Implementation.DFA if len(terms) < _MAX_TERMS_FOR_DFA else None
    automaton = ahocorasick_rs.BytesAhoCorasick(terms, implementation=kind)
    return lambda data: automaton.find_matches_as_indexes(data, overlapping=True)


def _one_by_one(terms: list[bytes], data: bytes) -> list[tuple[int, int, int]]:
    matches = []
    for index, term in enumerate(terms):
        start = -1
        while (start := data.find(term, start + 1)) >= 0:
            matches.append((index, start, start + len(term)))
    return matches
