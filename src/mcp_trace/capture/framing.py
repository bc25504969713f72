"""Cuts a byte stream, however it is chunked, into lines or server-sent events."""

import re
from dataclasses import dataclass

from mcp_trace.trace.events import Sse

_BOM = b"\xef\xbb\xbf"
_SSE_LINE_END = re.compile(rb"\r\n?")
_ROOM_FOR_FIELD_NAME = len(b"data: ")


class Buffer:
    """Collects bytes. Past `limit` it only counts them."""

    def __init__(self, limit: int | None = None) -> None:
        self._limit = limit
        self._parts: list[bytes] = []
        self.size = 0

    def add(self, data: bytes) -> None:
        if self._limit is None or self.size <= self._limit:
            self._parts.append(data)
        self.size += len(data)

    def take(self) -> bytes:
        """Return what was collected and start anew. If it is longer than `limit`, it may be cut."""
        data = b"".join(self._parts)
        self._parts.clear()
        self.size = 0
        return data


class LineSplitter:
    """Splits at line feeds. A line that comes out longer than `limit` may have been cut."""

    def __init__(self, limit: int | None = None) -> None:
        self._open_line = Buffer(limit)

    def feed(self, chunk: bytes) -> list[bytes]:
        *lines, rest = chunk.split(b"\n")
        if lines and self._open_line.size:
            self._open_line.add(lines[0])
            lines[0] = self._open_line.take()
        if rest:
            self._open_line.add(rest)
        return lines

    def rest(self) -> bytes:
        """What followed the last line feed."""
        return self._open_line.take()


@dataclass(frozen=True, slots=True)
class SseEvent:
    data: bytes
    """Empty when the event has none: it is then no message."""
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
                line, self._first_line = line.removeprefix(_BOM), False
            if line:
                self._read_field(line)
            elif self._has_data or self._fields != Sse():
                events.append(SseEvent(self._data.take(), self._fields))
                self._has_data, self._fields = False, Sse()
        return events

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
