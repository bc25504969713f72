"""Reads a long list in a YAML file one item at a time, and keeps the lines of its keys."""

import base64
from collections.abc import Collection, Iterator
from typing import Any, Final

import yaml

from mcp_trace.trace import errors
from mcp_trace.trace.cursor import Record
from mcp_trace.trace.source import Source

_LOADER: Final = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_BINARY: Final = ("tag:yaml.org,2002:binary", "!binary")
_NULL: Final = ("", "~", "null")


def items_under(keys: Collection[str], chunks: Iterator[bytes], source: Source) -> Iterator[Record]:
    """Yields the items of the top-level lists with these keys.

    A scalar is a string, bytes or None. No tag makes an object, and an alias is never copied.
    """
    parser = _Parser(chunks, source)
    try:
        yield from parser.items_under(keys)
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        line = mark.line + 1 if mark else parser.line
        problem = str(getattr(error, "problem", None) or getattr(error, "reason", "bad base64"))
        if "end of stream" in problem:
            raise source.cut_short(parser.line) from None
        cause = f"this is not valid YAML ({problem})"
        raise errors.NotJson(source.path, line, cause, "correct the line or record again") from None
    except RecursionError:
        raise source.too_deep(parser.line) from None


class _Parser:
    def __init__(self, chunks: Iterator[bytes], source: Source) -> None:
        self.line = 1
        self._chunks = chunks
        self._source = source
        self._start = 0
        self._size = 0
        self._anchors: dict[str, Any] = {}
        self._lines: dict[tuple[str, ...], int] = {}
        self._events = yaml.parse(self, _LOADER)

    def read(self, _size: int = -1, /) -> bytes:
        """PyYAML reads the text through this method."""
        self._check_size(self._size)
        chunk = next(self._chunks, b"")
        self._size += len(chunk) if self._lines else 0
        return chunk

    def _check_size(self, size: int) -> None:
        if size > self._source.limits.max_line_bytes:
            raise self._source.too_long(self.line, "value that starts here")

    def items_under(self, keys: Collection[str]) -> Iterator[Record]:
        for document in self._events:
            if not isinstance(document, yaml.MappingStartEvent):
                continue
            for key in self._children():
                name, start = self._record(key).value, next(self._events)
                if name in keys and isinstance(start, yaml.SequenceStartEvent):
                    yield from map(self._record, self._children())
                else:
                    self._record(start)

    def _children(self) -> Iterator[Any]:
        """Yields the first event of each child. The caller reads the rest of it."""
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _record(self, event: Any) -> Record:
        self.line, self._start = event.start_mark.line + 1, event.start_mark.index
        self._size, self._lines = 0, {(): self.line}
        return Record(self.line, self._value(event, ()), key_lines=self._lines)

    def _value(self, event: Any, path: tuple[str, ...]) -> Any:
        self._check_size(event.end_mark.index - self._start)
        if isinstance(event, yaml.AliasEvent):
            return self._anchors.get(event.anchor or "")
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            is_null = not event.style and event.value in _NULL
            value = None if is_null else event.value
            value = base64.b64decode(event.value) if event.tag in _BINARY else value
        elif len(path) >= self._source.limits.max_depth:
            raise self._source.too_deep(self.line)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(item, (*path, "")) for item in self._children()]
        else:
            value = {}
            for key in self._children():
                name = self._value(key, (*path, ""))
                place = (*path, name if isinstance(name, str) else "")
                self._lines[place] = key.start_mark.line + 1
                value[place[-1]] = self._value(next(self._events), place)
        if event.anchor:
            self._anchors[event.anchor] = value
        return value
