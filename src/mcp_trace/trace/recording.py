"""An open file of unknown format: recognisers look at its start, then one reader reads it all."""

import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any, Final

from mcp_trace.trace.cursor import Cursor, Record
from mcp_trace.trace.errors import TraceError
from mcp_trace.trace.lines import numbered_lines, read_blocks
from mcp_trace.trace.records import all_records
from mcp_trace.trace.source import Source

_HEAD_BYTES: Final = 1 << 20
# What is looked at is held twice, so a larger first value is left to the reader.
_MAX_BYTES_AHEAD: Final = 8 << 20
_OWN_MEMBERS: Final = ("seq", "jsonrpc")
# A log line can start with a bracket too, as in `[12:00]`.
_ARRAY_OF_OBJECTS: Final = re.compile(rb"\s*\[\s*(?:[{\]]|\Z)")


class Recording:
    """The properties consume nothing and never raise. Call one of the methods, once, to read."""

    def __init__(self, chunks: Iterator[bytes], source: Source) -> None:
        self.source = source
        self._unread = chunks
        self._looked_at: deque[bytes] = deque()
        self._size_ahead = 0
        self._failure: TraceError | None = None

    @cached_property
    def head(self) -> bytes:
        """The file's first megabyte or so, as UTF-8. Its last line may be incomplete."""
        head = bytearray()
        for chunk in self._look_ahead():
            head += chunk
            if len(head) >= _HEAD_BYTES:
                break
        return bytes(head)

    @cached_property
    def is_array(self) -> bool:
        return _ARRAY_OF_OBJECTS.match(self.head) is not None

    @cached_property
    def starts_with_json(self) -> bool:
        return self.is_array or self.head.lstrip().startswith(b"{")

    @cached_property
    def first_record(self) -> Record | None:
        """The object that the file or its array starts with, if it is valid and under 8 MiB."""
        if self.starts_with_json:
            with suppress(TraceError):
                return next(Cursor(self._look_ahead(), self.source).records(), None)
        return None

    @property
    def first_object(self) -> dict[str, Any]:
        """The members of `first_record`, or none."""
        first = self.first_record
        return first.value if first and isinstance(first.value, dict) else {}

    def has_members(self, *names: str) -> bool:
        """Whether the first object, however large, has these members and is no event or message."""
        return self._first_keys.issuperset(names) and self._first_keys.isdisjoint(_OWN_MEMBERS)

    @cached_property
    def _first_keys(self) -> set[str]:
        keys = set(self.first_object)
        if self.starts_with_json and not self.first_record:
            cursor = Cursor(self._look_ahead(), self.source)
            with suppress(TraceError):
                for key in cursor.keys():  # noqa: SIM118
                    keys.add(key)
                    cursor.record()
        return keys

    def chunks(self) -> Iterator[bytes]:
        """The whole text, as UTF-8."""
        while self._looked_at:
            yield self._looked_at.popleft()
        if self._failure:
            raise self._failure
        yield from self._unread

    def lines(self) -> Iterator[tuple[int, bytes]]:
        """Each line that is not blank, with its number."""
        return numbered_lines(read_blocks(self.chunks(), self.source))

    def records(self) -> Iterator[Record]:
        """Each JSON value, whether they stand one on a line, pretty-printed or in an array."""
        if not self.is_array:
            return all_records(read_blocks(self.chunks(), self.source), self.source)
        fix = "put one event on each line: jq -c '.[]' FILE"
        self.source.refuse_if_strict(1, "the file is a JSON array", fix)
        return Cursor(self.chunks(), self.source).records()

    def _look_ahead(self) -> Iterator[bytes]:
        """Yields the chunks from the start, and keeps them, and any error, for `chunks`."""
        yield from self._looked_at
        try:
            while self._size_ahead < _MAX_BYTES_AHEAD and (chunk := next(self._unread, b"")):
                self._looked_at.append(chunk)
                self._size_ahead += len(chunk)
                yield chunk
        except TraceError as error:
            self._failure = error
