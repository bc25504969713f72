"""Splits the recorded body of an event stream into its events."""

import codecs
import re
from collections.abc import Iterator
from typing import Final, NamedTuple

from mcp_trace.trace.events import Sse

_LINE: Final = re.compile(rb"([^\r\n]*+)(?:\r\n|\r|\n)")


class StreamEvent(NamedTuple):
    fields: Sse
    data: bytes


def stream_events(body: bytes) -> Iterator[StreamEvent]:
    """Yields what a client would dispatch, and events with no data. An unfinished one is lost."""
    fields = Sse()
    data: list[bytes] = []
    at = len(codecs.BOM_UTF8) if body.startswith(codecs.BOM_UTF8) else 0
    while found := _LINE.match(body, at):
        at = found.end()
        name, _, value = found[1].partition(b":")
        value = value.removeprefix(b" ")
        if not found[1] and (data or fields != Sse()):
            yield StreamEvent(fields, b"\n".join(data))
            fields, data = Sse(), []
        elif name == b"data":
            data.append(value)
        elif name == b"event":
            fields.event = value.decode(errors="replace")
        elif name == b"id" and b"\0" not in value:
            fields.id = value.decode(errors="replace")
        elif name == b"retry" and value.isdigit() and len(value) < 20:
            fields.retry = int(value)


def ends_cleanly(body: bytes) -> bool:
    """Whether the body stops between two events."""
    return not body.strip() or body[-4:].replace(b"\r\n", b"\n").replace(b"\r", b"\n").endswith(
        b"\n\n"
    )
