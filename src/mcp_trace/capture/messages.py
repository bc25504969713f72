"""Turns the bytes of one message into its event."""

import json
from typing import Any, NoReturn

import msgspec

from mcp_trace.trace import decoding, errors
from mcp_trace.trace.events import LACKS_PAYLOAD, Direction, Event, Transport
from mcp_trace.trace.limits import MAX_DEPTH, MAX_LINE_BYTES, Limits
from mcp_trace.trace.source import Source

# The reader's default limits, less what the event around a payload takes.
MAX_MESSAGE_BYTES = MAX_LINE_BYTES // 2
_AS_A_PAYLOAD = Source("", Limits(max_depth=MAX_DEPTH - 1))
# JSON escapes can make junk six times as long, and its start says enough.
_MAX_JUNK_BYTES = 1024 * 1024


def parse_json(data: bytes) -> Any:
    """Decode strict JSON in UTF-8. Raises ValueError, or RecursionError if it nests too deep."""
    try:
        return msgspec.json.decode(data)
    except ValueError:
        # msgspec also refuses lone surrogate escapes and huge numbers, which are JSON.
        return json.loads(data.decode(), parse_constant=_refuse)


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")


def one_line(json_text: bytes) -> bytes:
    """In valid JSON a line break can only be white space between tokens."""
    return json_text.strip().replace(b"\r", b" ").replace(b"\n", b" ")


def message_event(
    direction: Direction,
    transport: Transport,
    data: bytes,
    limit: int = MAX_MESSAGE_BYTES,
    *,
    cut_short: bool = False,
) -> Event:
    """`cut_short` says that the stream broke here, so junk is not the sender's doing."""
    if len(data) > limit:
        return stand_in(direction, transport, f"it is over {limit} bytes")
    event = Event(0, direction, transport, "message")
    try:
        decoding.decode(data, _AS_A_PAYLOAD, 0)
    except (errors.TooDeep, errors.TooLarge, errors.DuplicateKey) as refusal:
        # Kept, this one message would make the reader refuse the rest of the trace.
        return stand_in(direction, transport, refusal.cause)
    except errors.TraceError:
        if cut_short:
            return stand_in(direction, transport, "the stream broke in the middle of it")
        event.payload = data[:_MAX_JUNK_BYTES].decode(errors="backslashreplace")
        event.raw = True
    else:
        # The sender's own text, so that numbers keep their form.
        event.payload = msgspec.Raw(one_line(data))
    return event


def stand_in(direction: Direction, transport: Transport, reason: str) -> Event:
    """The event of a message that could not be kept."""
    text = f"[message not recorded: {reason}]"
    return Event(0, direction, transport, "message", payload=text, lacks=[LACKS_PAYLOAD])
