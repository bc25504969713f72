"""The error for a wrong call."""

import difflib
from collections.abc import Iterable


class UsageError(ValueError):
    """An option, or a file that one names, is wrong. The message says where, and what to do."""


def nearest(word: str, known: Iterable[str]) -> str:
    """A question that suggests the closest known word, or nothing when none is close."""
    close = difflib.get_close_matches(word, sorted(known), n=1, cutoff=0.5)
    return f"; did you mean {close[0]}?" if close else ""
