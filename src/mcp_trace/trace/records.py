"""Turns lines into JSON values, including values that span several lines."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain
from typing import Final

from mcp_trace.secrets import excerpt
from mcp_trace.trace import decoding, errors
from mcp_trace.trace.cursor import Cursor, Record
from mcp_trace.trace.lines import Block
from mcp_trace.trace.source import Source

_PREFIXED: Final = re.compile(
    rb'([^{"]{1,300}?)\{\s*"(?=.*"(?:seq|jsonrpc|direction)"\s*:)', re.DOTALL
)


def all_records(blocks: Iterator[Block], source: Source) -> Iterator[Record]:
    for block in blocks:
        yield from records_of_lines(block, blocks, source)


def records_of_lines(block: Block, later: Iterator[Block], source: Source) -> Iterator[Record]:
    """Yields a block's values, one for each line.

    After a line that is not exactly one value, a `Cursor` reads the rest, with all of `later`.
    """
    if not source.strict and block.text.isspace():
        return
    for index, line in enumerate(block.lines):
        number = block.first_number + index
        if not line or line.isspace():
            source.refuse_if_strict(number, "the line is blank", "delete it")
            continue
        try:
            value = decoding.decode(line, source, number)
        except (errors.NotJson, errors.BadEncoding) as error:
            if not line.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{"):
                raise log_prefix_error(line, source, number) or _not_json_line(
                    line, error
                ) from None
            texts = chain([b"\n".join(block.lines[index:])], (each.text for each in later))
            rest = (text + b"\n" for text in texts)
            yield from _multiline_records(Cursor(rest, source, number), line, source)
            return
        yield Record(number, value)


def _not_json_line(line: bytes, error: errors.TraceError) -> errors.TraceError:
    cause = f"this line is not JSON: it starts with {quote_start(line)}"
    return type(error)(error.path, error.line, cause, "a trace holds only events, so delete it")


def quote_start(line: bytes) -> str:
    return excerpt(line[:4096].decode(errors="replace"), 60)


def _multiline_records(cursor: Cursor, line: bytes, source: Source) -> Iterator[Record]:
    first = cursor.record()
    if line.startswith(codecs.BOM_UTF8):
        cause, fix = "the line starts with a UTF-8 byte-order mark (EF BB BF)", "delete the mark"
    else:
        is_pretty = "\n" in first.text
        cause = "the object is pretty-printed" if is_pretty else "the line holds more than an event"
        fix = "put one event on each line: jq -c . FILE"
    source.refuse_if_strict(first.line, cause, fix)
    yield first
    yield from cursor.records()


def log_prefix_error(line: bytes, source: Source, number: int) -> errors.LogPrefix | None:
    """The error for a line on which a logger wrote something before the JSON."""
    found = _PREFIXED.match(line[:4096])
    if found is None or not found[1].strip():
        return None
    cause = f"a log prefix ({quote_start(found[1])}) stands before the JSON"
    return errors.LogPrefix(source.path, number, cause, "strip it: sed 's/^[^{]*//' FILE")
