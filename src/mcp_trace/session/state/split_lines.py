"""Finds messages that were spread over several lines of stdio."""

import json
import re
from typing import Final, NamedTuple

from mcp_trace.session.memos import Memo
from mcp_trace.session.messages import text_of
from mcp_trace.session.subjects import CLIENT, SERVER, Junk, Party, Subject

_START_OF_JSON: Final = re.compile(r'\[\s*\Z|\[?\{\s*(?:"|\Z)')
_MOST_LINES: Final = 20_000
_MOST_TRIES: Final = 20


class SortedLines(NamedTuple):
    """The lines that the latest subject has allowed us to classify."""

    split: list[Junk]
    """Lines that together make one message."""
    stray: list[Junk]
    """Lines that are part of no message."""


def parses_as_message(text: str) -> bool:
    try:
        value = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return False
    first = value[0] if type(value) is list and value else value
    return type(first) is dict and "jsonrpc" in first


class SplitLines(Memo):
    """Holds back a line that opens a JSON value, until later lines show if it began a message."""

    def __init__(self) -> None:
        self._held: dict[Party, list[Junk]] = {CLIENT: [], SERVER: []}
        self._tries: dict[Party, int] = {CLIENT: 0, SERVER: 0}
        self._latest: tuple[Subject, SortedLines] | None = None

    def classify(self, subject: Subject) -> SortedLines:
        """Takes a line of junk or the end of the session. Two checks may pass the same subject."""
        if self._latest is None or self._latest[0] is not subject:
            self._latest = subject, self._take(subject)
        return self._latest[1]

    def _take(self, line: Subject) -> SortedLines:
        sender = line.sender
        if not isinstance(line, Junk):
            return SortedLines([], self._release(sender))
        if type(line.payload) is str and _START_OF_JSON.match(line.payload):
            stray = self._release(sender)
            self._held[sender].append(line)
            return SortedLines([], stray)
        held = self._held[sender]
        if not held:
            return SortedLines([], [line])
        held.append(line)
        text = text_of(line)
        if text.rstrip().endswith(("}", "]")) and text[0] not in " \t":
            self._tries[sender] += 1
            if parses_as_message(_as_written(held)):
                return SortedLines(self._release(sender), [])
        if len(held) >= _MOST_LINES or self._tries[sender] >= _MOST_TRIES:
            return SortedLines([], self._release(sender))
        return SortedLines([], [])

    def _release(self, sender: Party) -> list[Junk]:
        held, self._held[sender], self._tries[sender] = self._held[sender], [], 0
        return held


def _as_written(lines: list[Junk]) -> str:
    has_raw_flags = bool(lines[0].event.raw)
    return "\n".join(
        json.dumps(line.payload) if _was_json_string(line, has_raw_flags) else text_of(line)
        for line in lines
    )


def _was_json_string(line: Junk, has_raw_flags: bool) -> bool:
    """Whether the line was a quoted string, which the recorder stored without its quotes.

    That happens to the last item of an indented array, since it is valid JSON by itself.
    """
    text = line.payload
    if type(text) is not str or line.event.raw:
        return False
    # If the recorder never sets `raw`, we can only guess from the first and last characters.
    return has_raw_flags or (text[:1].isalnum() and not text.endswith("}"))
