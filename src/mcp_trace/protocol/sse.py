"""Parses a stream of server-sent events, however it is chunked."""

import codecs
import re
from dataclasses import dataclass

import msgspec

from mcp_trace.protocol.framing import Buffer, LineSplitter

_SSE_LINE_END = re.compile(rb"\r\n?")
_ROOM_FOR_FIELD_NAME = len(b"data: ")


class Sse(msgspec.Struct, omit_defaults=True, gc=False):
    """The fields of a server-sent event, apart from its data."""

    id: str | None = None
    event: str | None = None
    retry: int | None = None


@dataclass(frozen=True, slots=True)
class SseEvent:
    data: bytes
    """An event with no data carries no message."""
    fields: Sse


class SseParser:
    """Parses `text/event-stream`. Data that comes out longer than `limit` may have been cut."""

    def __init__(self, limit: int | None = None) -> None:
        self._lines = LineSplitter(None if limit is None else limit + _ROOM_FOR_FIELD_NAME)
        self._data = Buffer(limit)
        self._has_data = False
        self._fields = Sse()
        self._first_line = True
        self._after_carriage_return = False

    def feed(self, chunk: bytes) -> list[SseEvent]:
        """Return the events that this chunk completes."""
        if not chunk:
            return []
        if self._after_carriage_return:
            chunk = chunk.removeprefix(b"\n")
        self._after_carriage_return = chunk.endswith(b"\r")
        events = []
        for line in self._lines.feed(_SSE_LINE_END.sub(b"\n", chunk)):
            if self._first_line:
                line, self._first_line = line.removeprefix(codecs.BOM_UTF8), False
            if line:
                self._read_field(line)
            elif self._has_data or self._fields != Sse():
                events.append(SseEvent(self._data.take(), self._fields))
                self._has_data, self._fields = False, Sse()
        return events

    @property
    def is_over_limit(self) -> bool:
        """Whether the unfinished event is too long already."""
        return self._lines.is_over_limit or self._data.is_over_limit

    def _read_field(self, line: bytes) -> None:
        name, _, value = line.partition(b":")
        value = value.removeprefix(b" ")
        if name == b"data":
            self._data.add(b"\n" + value if self._has_data else value)
            self._has_data = True
        elif name == b"event":
            self._fields.event = value.decode(errors="replace")
        elif name == b"id" and b"\0" not in value:
            self._fields.id = value.decode(errors="replace")
        elif name == b"retry" and value.isdigit() and len(value) < 19:
            self._fields.retry = int(value)


def ends_between_events(body: bytes) -> bool:
    return not body.strip() or _SSE_LINE_END.sub(b"\n", body[-4:]).endswith(b"\n\n")
