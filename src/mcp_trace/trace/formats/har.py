"""Reads the MCP traffic in an HTTP Archive, as browsers and mitmproxy save it."""

import re
from collections.abc import Iterator

from mcp_trace.protocol.json_values import member
from mcp_trace.trace import errors
from mcp_trace.trace.cursor import Cursor, Record
from mcp_trace.trace.events import Event
from mcp_trace.trace.formats.har_entry import parse_entry
from mcp_trace.trace.formats.http_archive import Archive
from mcp_trace.trace.formats.http_entry import Entry
from mcp_trace.trace.recording import Recording


def matches(recording: Recording) -> bool:
    if re.match(rb'\s*\{\s*"log"\s*:\s*\{', recording.head):
        return True
    return recording.has_members("log") and b'"startedDateTime"' in recording.head


def read(recording: Recording) -> Iterator[Event]:
    har = _Har(recording)
    return har.events(har.records())


class _Har(Archive):
    name = "HAR file"

    def __init__(self, recording: Recording) -> None:
        super().__init__(recording.source)
        self._cursor = Cursor(recording.chunks(), recording.source)
        self._creator = ""

    def records(self) -> Iterator[Record]:
        cursor = self._cursor
        for key in cursor.keys():  # noqa: SIM118
            if key == "log" and cursor.peek() == "{":
                yield from self._records_of_log()
            else:
                cursor.record()
        if cursor.peek():
            cause = "more text follows the HAR file's end, as if two files were joined"
            raise errors.NotJson(self.source.path, cursor.line, cause, "pass each by itself")

    def _records_of_log(self) -> Iterator[Record]:
        cursor = self._cursor
        for key in cursor.keys():  # noqa: SIM118
            if key == "entries" and cursor.peek() == "[":
                yield from cursor.items()
                continue
            value = cursor.record().value
            if key == "creator":
                self._creator = str(member(value, "name"))

    def parse(self, record: Record) -> Entry:
        return parse_entry(record, self.source.limits.max_line_bytes)

    def complete(self, entry: Entry) -> None:
        if self._creator.startswith("mitmproxy"):
            # Its total is not used, since it counts the time to connect twice.
            entry.is_finished = True
        else:
            entry.ended_after = max(entry.total, entry.ended_after or 0)

    def may_strip_credentials(self) -> bool:
        """Chrome and Edge do so unless told otherwise."""
        return self._creator == "WebInspector"
