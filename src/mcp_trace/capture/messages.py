"""Turns the bytes of one message into its event."""

import json
from typing import Any

import msgspec

from mcp_trace.protocol.strict_json import refuse_constant
from mcp_trace.trace import decoding, errors
from mcp_trace.trace.events import CUT_SHORT, LACKS_PAYLOAD, Direction, Event, Transport
from mcp_trace.trace.limits import MAX_DEPTH, MAX_LINE_BYTES, Limits
from mcp_trace.trace.source import Source

# These are the reader's default limits, with room left for the event around the payload.
MAX_MESSAGE_BYTES = MAX_LINE_BYTES // 2
_PAYLOAD_SOURCE = Source("", Limits(max_depth=MAX_DEPTH - 1))
# Only the start of text that is not JSON is kept, since escaping can make it six times as long.
_MAX_RAW_BYTES = 1024 * 1024


def parse_json(data: bytes) -> Any:
    """Decode strict JSON in UTF-8. Raises ValueError, or RecursionError if it nests too deep."""
    try:
        return msgspec.json.decode(data)
    except ValueError:
        # msgspec also refuses lone surrogate escapes and huge numbers, which are JSON.
        return json.loads(data.decode(), parse_constant=refuse_constant)


def one_line(json_text: bytes) -> bytes:
    """Replace line breaks. This is safe, since valid JSON has them only between tokens."""
    return json_text.strip().replace(b"\r", b" ").replace(b"\n", b" ")


def message_event(
    direction: Direction, transport: Transport, data: bytes, *, cut_short: bool = False
) -> Event:
    """`cut_short` means that the stream broke here, so invalid JSON is not the sender's fault."""
    if len(data) > MAX_MESSAGE_BYTES:
        return placeholder_event(direction, transport, f"it is over {MAX_MESSAGE_BYTES} bytes")
    event = Event(0, direction, transport, "message")
    try:
        decoding.decode(data, _PAYLOAD_SOURCE, 0)
    except (errors.TooDeep, errors.TooLarge, errors.DuplicateKey) as refusal:
        # If it were kept, this message would make the reader refuse the rest of the trace.
        return placeholder_event(direction, transport, refusal.cause)
    except errors.TraceError:
        if cut_short:
            event.payload, event.lacks = CUT_SHORT, [LACKS_PAYLOAD]
            return event
        event.payload = data[:_MAX_RAW_BYTES].decode(errors="backslashreplace")
        event.raw = True
    else:
        # Keep the sender's own text, so that numbers keep their spelling.
        event.payload = msgspec.Raw(one_line(data))
    return event


def placeholder_event(direction: Direction, transport: Transport, reason: str) -> Event:
    """The event of a message that could not be kept."""
    text = f"[message not recorded: {reason}]"
    return Event(0, direction, transport, "message", payload=text, lacks=[LACKS_PAYLOAD])
