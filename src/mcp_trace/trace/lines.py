"""Cuts a stream of chunks into lines, and refuses a long one before it is held whole."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mcp_trace.trace import errors
from mcp_trace.trace.limits import MAX_EVENTS
from mcp_trace.trace.source import Source


class Block(NamedTuple):
    """Whole lines, which follow each other in the file."""

    first: int  # the number of the first
    lines: list[bytes]  # without their LF
    text: bytes  # the same lines, joined by LF
    longest: int


def read_blocks(chunks: Iterable[bytes], source: Source) -> Iterator[Block]:
    limit = source.limits.max_line_bytes
    # Lines that hold no event need a bound too, or a gzip bomb of them would never end.
    most_lines = source.limits.max_events + MAX_EVENTS
    number = 1
    for text in _whole_lines(chunks, limit):
        if isinstance(text, errors.TraceError):
            raise type(text)(text.path, text.line or number, text.cause, text.fix)
        if text is None:
            raise source.too_long(number)
        lines = text.split(b"\n")
        longest = max(map(len, lines))
        if longest > limit:
            for index, line in enumerate(lines):
                if len(line) - line.endswith(b"\r") > limit:
                    if index:
                        yield Block(number, lines[:index], b"\n".join(lines[:index]), limit + 1)
                    raise source.too_long(number + index)
        yield Block(number, lines, text, longest)
        number += len(lines)
        if number - 1 > most_lines:
            raise too_many_lines(source, number - 1)


def too_many_lines(source: Source, line: int) -> errors.TooManyEvents:
    cause = f"the file has more than {source.limits.max_events + MAX_EVENTS} lines"
    return errors.TooManyEvents(source.path, line, cause, "raise --max-events to read it")


def _whole_lines(chunks: Iterable[bytes], limit: int) -> Iterator[bytes | errors.TraceError | None]:
    """Yields runs of lines; then None if a line outgrows the limit, or the stream's own error."""
    held: list[bytes] = []
    size = 0
    try:
        for chunk in chunks:
            before, newline, after = chunk.rpartition(b"\n")
            if newline:
                text = b"".join([*held, before])
                held, size = [], 0
                yield text
            held.append(after)
            size += len(after)
            if size > limit + len(b"\r"):
                yield None
    except errors.UnreadableTrace:
        raise
    except errors.TraceError as error:
        yield error
    if size:
        yield b"".join(held)


def numbered_lines(blocks: Iterable[Block]) -> Iterator[tuple[int, bytes]]:
    """Yields each line that is not blank, with its number and without its line end."""
    for block in blocks:
        if block.text.isspace():
            continue
        for number, line in enumerate(block.lines, block.first):
            if line and not line.isspace():
                yield number, line.removesuffix(b"\r")


def as_chunks(blocks: Iterable[Block]) -> Iterator[bytes]:
    return (block.text + b"\n" for block in blocks)
