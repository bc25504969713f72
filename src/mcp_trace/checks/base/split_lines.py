"""Finds the stdio lines that are junk one by one, and a message when put together."""

import json
import re
from typing import Final, NamedTuple

from mcp_trace.checks.verdicts import quote
from mcp_trace.session.memos import Memo
from mcp_trace.session.subjects import CLIENT, SERVER, Junk, Party, Subject

_OPENER: Final = re.compile(r'\[\s*\Z|\[?\{\s*(?:"|\Z)')
_MOST_LINES: Final = 20_000
_MOST_TRIES: Final = 20


class Settled(NamedTuple):
    """What has become certain with the latest subject."""

    split: list[Junk]
    """The lines of one message."""
    stray: list[Junk]


def text_of(junk: Junk) -> str:
    if type(junk.payload) is str:
        return junk.payload
    try:
        return json.dumps(junk.payload, default=str)
    except (ValueError, RecursionError):  # a huge integer, or deep nesting
        return quote(junk.payload)


def spells_message(text: str) -> bool:
    try:
        value = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return False
    first = value[0] if type(value) is list and value else value
    return type(first) is dict and "jsonrpc" in first


class SplitLines(Memo):
    """Holds a line that opens a JSON object back, until it is clear what it was the start of."""

    def __init__(self) -> None:
        self._held: dict[Party, list[Junk]] = {CLIENT: [], SERVER: []}
        self._tries: dict[Party, int] = {CLIENT: 0, SERVER: 0}
        self._latest: tuple[Subject, Settled] | None = None

    def settle(self, subject: Subject) -> Settled:
        """Takes a line of junk, or the session's end. Asking twice gives the same answer."""
        if self._latest is None or self._latest[0] is not subject:
            self._latest = subject, self._take(subject)
        return self._latest[1]

    def _take(self, line: Subject) -> Settled:
        sender = line.sender
        if not isinstance(line, Junk):
            return Settled([], self._release(sender))
        if type(line.payload) is str and _OPENER.match(line.payload):
            stray = self._release(sender)
            self._held[sender].append(line)
            return Settled([], stray)
        held = self._held[sender]
        if not held:
            return Settled([], [line])
        held.append(line)
        text = text_of(line)
        if text.rstrip().endswith(("}", "]")) and text[0] not in " \t":
            self._tries[sender] += 1
            if spells_message(_as_written(held)):
                return Settled(self._release(sender), [])
        if len(held) >= _MOST_LINES or self._tries[sender] >= _MOST_TRIES:
            return Settled([], self._release(sender))
        return Settled([], [])

    def _release(self, sender: Party) -> list[Junk]:
        held, self._held[sender], self._tries[sender] = self._held[sender], [], 0
        return held


def _as_written(lines: list[Junk]) -> str:
    marks_text = bool(lines[0].event.raw)
    return "\n".join(
        json.dumps(line.payload) if _was_json_string(line, marks_text) else text_of(line)
        for line in lines
    )


def _was_json_string(line: Junk, marks_text: bool) -> bool:
    """The last item of an indented array is JSON by itself, so it was recorded as a value."""
    text = line.payload
    if type(text) is not str or line.event.raw:
        return False
    # Where the recorder leaves `raw` out, only its looks tell a string from a line of text.
    return marks_text or (text[:1].isalnum() and not text.endswith("}"))
