"""Reads JSON of any layout one value at a time, and keeps count of the lines."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, Final, NamedTuple

from mcp_trace.protocol import strict_json
from mcp_trace.trace import decoding, errors
from mcp_trace.trace.source import Source

# Files that were joined leave a byte-order mark between two values.
_SPACE: Final = re.compile("[ \t\r\n\ufeff]*")
_LARGE_VALUE: Final = 1 << 20


class Record(NamedTuple):
    """A value, with the line on which it starts."""

    line: int
    value: Any
    text: str = ""
    key_lines: Mapping[tuple[str, ...], int] | None = None
    """The line of each path of keys, for a value that was not read from JSON."""

    def line_of(self, *keys: str) -> int:
        """The line of a nested key, or of the nearest one above it that is there."""
        if self.key_lines is not None:
            paths = (keys[:length] for length in range(len(keys), -1, -1))
            return next(self.key_lines[path] for path in paths if path in self.key_lines)
        return self.line + self.text.count("\n", 0, self._offset_of(keys))

    def _offset_of(self, keys: tuple[str, ...]) -> int:
        """A payload may use the same keys. In indented text, ours is the one that is least deep."""
        text, at = self.text, 0
        for key in keys if "\n" in text else ():
            uses = [found.start() for found in re.compile(rf'"{key}"\s*:').finditer(text, at)]
            at = min(uses, key=lambda use: use - text.rfind("\n", 0, use), default=at)
        return at


class Cursor:
    """A place in a JSON document. Only the value being read is held in memory."""

    def __init__(self, chunks: Iterator[bytes], source: Source, line: int = 1) -> None:
        self.line = line
        self._chunks = chunks
        self._source = source
        self._text = ""
        self._at = 0
        self._ended = False
        self._failure: errors.TraceError | None = None

    def records(self) -> Iterator[Record]:
        """Yields each value to the end of the file; for an array, each of its items."""
        while next_char := self.peek():
            if next_char == "[":
                yield from self.items()
            else:
                yield self.record()

    def items(self) -> Iterator[Record]:
        """Yields an array's items."""
        for _ in self._elements("[", "]"):
            yield self.record()

    def keys(self) -> Iterator[str]:
        """Yields an object's keys. The caller reads the value of each."""
        for _ in self._elements("{", "}"):
            if self.peek() != '"':
                self._expect('"')
            key = self.record().value
            self._expect(":")
            yield key

    def _elements(self, opening: str, closing: str) -> Iterator[None]:
        self._expect(opening)
        if self.peek() == closing:
            self._expect(closing)
            return
        yield
        while self._expect("," + closing) == ",":
            yield

    def peek(self) -> str:
        """Skips white space, and gives the next character, or "" at the end."""
        skipped = 0
        while True:
            space = _SPACE.match(self._text, self._at)
            assert space is not None
            skipped += space.end() - self._at
            self._advance(space.end())
            if self._at < len(self._text):
                return self._text[self._at]
            if skipped > max(self._source.limits.max_line_bytes, _LARGE_VALUE):
                raise self._source.too_long(self.line, "white space here")
            if not self._read_more(1):
                return ""

    def _expect(self, allowed: str) -> str:
        found = self.peek()
        if not found:
            raise self._source.cut_short(self.line - self._text.endswith("\n"))
        if found not in allowed:
            cause = f"this is not valid JSON (expecting {' or '.join(map(repr, allowed))})"
            raise errors.NotJson(self._source.path, self.line, cause, "correct the line")
        self._at += 1
        return found

    def record(self) -> Record:
        """Reads the next value."""
        self.peek()
        source, line = self._source, self.line
        try:
            value, end = self._decode()
        except strict_json.FAILURES as failure:
            raise decoding.explain(failure, self._text[self._at :].encode(), source, line) from None
        text = self._text[self._at : end]
        encoded = text.encode()
        if len(encoded) > source.limits.max_line_bytes:
            raise source.too_long(line, "value that starts here")
        decoding.check_depth(encoded, source, line)
        self._advance(end)
        return Record(line, value, text)

    def _decode(self) -> tuple[Any, int]:
        limit = self._source.limits.max_line_bytes
        has_grown = False
        while True:
            size = len(self._text) - self._at
            # Decoding a large value before its end has arrived wastes time and memory. The first
            # attempt is always made, since the text may be large only from reading ahead.
            if not has_grown or size < _LARGE_VALUE or self._ended or self._has_whole_value():
                try:
                    value, end = strict_json.DECODER.raw_decode(self._text, self._at)
                    # A number at the very end of the text may continue in the next chunk.
                    is_number = type(value) in (int, float)
                    if not is_number or self._ended or len(self._text) - end > 2:
                        return value, end
                except json.JSONDecodeError as error:
                    if not strict_json.stops_early(error):
                        raise self._syntax_error(error) from None
                    if self._ended and not self._failure:
                        raise self._source.cut_short(self.line) from None
            if size > limit + 2:
                raise self._source.too_long(self.line, "value that starts here")
            has_grown = self._read_more(min(size, limit + 3 - size))

    def _has_whole_value(self) -> bool:
        if self._text[self._at] not in "[{":
            return True
        levels = strict_json.depths(self._text[self._at :].encode())
        return any(0 in piece or max(piece) > self._source.limits.max_depth for piece in levels)

    def _syntax_error(self, error: json.JSONDecodeError) -> errors.TraceError:
        line = self.line + self._text.count("\n", self._at, error.pos)
        if line > self.line and error.colno == 1 and self._text[error.pos] == "{":
            cause = "this JSON object is not closed before the next one starts"
            return errors.NotJson(self._source.path, self.line, cause, "complete or delete it")
        return decoding.explain(error, b"", self._source, line)

    def _advance(self, end: int) -> None:
        self.line += self._text.count("\n", self._at, end)
        self._at = end

    def _read_more(self, wanted: int) -> bool:
        """Adds text, and says whether there was any. An error waits until its place is reached."""
        if self._failure:
            raise self._failure
        if self._ended:
            return False
        pieces: list[str] = []
        try:
            while not self._ended and (wanted > 0 or not pieces):
                chunk = next(self._chunks, b"")
                self._ended = not chunk
                pieces.append(chunk.decode())
                wanted -= len(chunk)
        except UnicodeDecodeError as error:
            pieces.append(error.object[: error.start].decode())
            line = self.line + "".join([self._text[self._at :], *pieces]).count("\n")
            self._ended, self._failure = True, self._bad_byte(error, line)
        except errors.TraceError as error:
            self._ended, self._failure = True, error
        # Up to 4096 characters of the current line are kept, so that errors can give a column.
        keep = max(self._text.rfind("\n", 0, self._at), self._at - 4096, 0)
        self._text, self._at = "".join([self._text[keep:], *pieces]), self._at - keep
        return True

    def _bad_byte(self, error: UnicodeDecodeError, line: int) -> errors.TraceError:
        """Half a character at the very end means that the file is cut short."""
        splits_a_character = error.reason != "invalid start byte"
        if splits_a_character and not error.object[error.end :].strip():
            try:
                if next(self._chunks, None) is None:
                    return self._source.cut_short(line)
            except errors.TraceError as later:
                return later
        return decoding.explain(error, b"", self._source, line)
