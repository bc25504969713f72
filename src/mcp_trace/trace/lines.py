"""Cuts a stream of chunks into lines, and refuses a long line without reading all of it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mcp_trace.trace.source import Source


class Block(NamedTuple):
    """Whole lines that follow each other in the file."""

    first_number: int
    lines: list[bytes]
    """The lines, without their line ends."""
    text: bytes
    """The same lines, joined by LF."""
    longest: int


def read_blocks(chunks: Iterable[bytes], source: Source) -> Iterator[Block]:
    limit = source.limits.max_line_bytes
    number = 1
    for text in _whole_lines(chunks, limit):
        if text is None:
            raise source.too_long(number)
        lines = text.split(b"\n")
        longest = max(map(len, lines))
        if longest > limit:
            index = next(index for index, line in enumerate(lines) if len(line) > limit)
            if index:
                yield Block(number, lines[:index], b"\n".join(lines[:index]), limit)
            raise source.too_long(number + index)
        yield Block(number, lines, text, longest)
        number += len(lines)
        if number - 1 > source.limits.max_lines:
            raise source.too_many_lines(number - 1)


def _whole_lines(chunks: Iterable[bytes], limit: int) -> Iterator[bytes | None]:
    """Yields runs of whole lines, or None as soon as an unfinished line is over the limit."""
    unfinished = bytearray()
    for chunk in chunks:
        before, newline, after = chunk.rpartition(b"\n")
        if newline:
            text = b"".join([unfinished, before])
            unfinished.clear()
            yield text
        unfinished += after
        if len(unfinished) > limit:
            yield None
    if unfinished:
        yield bytes(unfinished)


def numbered_lines(blocks: Iterable[Block]) -> Iterator[tuple[int, bytes]]:
    """Yields each line that is not blank, with its number."""
    for block in blocks:
        if block.text.isspace():
            continue
        for number, line in enumerate(block.lines, block.first_number):
            if line and not line.isspace():
                yield number, line
