"""The error for a wrong call."""

import difflib
import gc
import sys
import traceback
from collections.abc import Iterable


class UsageError(ValueError):
    """An option, or a file that one names, is wrong. The message says where, and what to do."""


def crash_traceback() -> str:
    """The traceback of the exception that is being handled."""
    # Its frames still hold all that was read, which may leave no memory to report the crash.
    error = sys.exception()
    while error is not None:
        traceback.clear_frames(error.__traceback__)
        error = error.__context__
    gc.collect()
    return traceback.format_exc()


def crash_message() -> str:
    """What to tell the user about the exception that is being handled."""
    if isinstance(sys.exception(), MemoryError):
        return "memory ran out; allow more, or judge fewer traces at once"
    return "mcp-trace crashed; this is a bug, so please report the log"


def nearest(word: str, known: Iterable[str]) -> str:
    """A question that suggests the closest known word, or nothing when none is close."""
    close = difflib.get_close_matches(word, sorted(known), n=1, cutoff=0.5)
    return f"; did you mean {close[0]}?" if close else ""
