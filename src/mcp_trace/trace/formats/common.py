"""What the readers of other formats share."""

import re
from collections.abc import Hashable, Iterator
from dataclasses import replace
from datetime import datetime
from typing import Any, Final, NamedTuple

from mcp_trace.protocol import strict_json
from mcp_trace.protocol.ids import id_key
from mcp_trace.protocol.json_values import member
from mcp_trace.protocol.names import OPENERS, VERSION_KEY
from mcp_trace.trace import decoding, errors
from mcp_trace.trace.events import TO_CLIENT, TO_SERVER, Direction, Event, Transport
from mcp_trace.trace.limits import MAX_HELD_BYTES
from mcp_trace.trace.source import Source

USE_RECORD: Final = (
    "record the session instead: have the client run `mcp-trace record -o traces/ -- COMMAND`"
    " in place of the server's COMMAND"
)
# About what it costs to find and sort one entry, apart from its own bytes.
_BYTES_PER_HELD_ENTRY: Final = 512


class Sent(NamedTuple):
    """What a party wrote: a JSON value, or text that was not JSON."""

    line: int
    payload: Any
    raw: bool = False

    def event(self, direction: Direction, transport: Transport) -> Event:
        return Event(
            0,
            direction,
            transport,
            "message",
            payload=self.payload,
            raw=self.raw or None,
            line=self.line,
        )


def parse_sent(text: bytes, source: Source, line: int) -> Sent:
    """Decodes what a party sent. Text that is not JSON is the sender's fault, so it is kept."""
    try:
        return Sent(line, decoding.decode(text, source, line))
    except (errors.NotJson, errors.BadEncoding):
        return Sent(line, text.decode(errors="backslashreplace"), raw=True)


def refuse_unfinished_end(sent: Iterator[Sent], source: Source) -> Iterator[Sent]:
    """Passes a log's lines on, unless the last is a message that the recorder did not finish."""
    for item in sent:
        while is_unfinished(item):
            following = next(sent, None)
            if following is None:
                raise source.cut_short(item.line)
            yield item
            item = following
        yield item


def is_unfinished(sent: Sent) -> bool:
    if not sent.raw:
        return False
    # The cut may have split a character.
    tail = re.sub(r"(?:\\x[89a-f][0-9a-f])+$", "", sent.payload[-12:])
    return strict_json.is_start_of_value(sent.payload[:-12] + tail)


def starts_mid_session(payload: Any) -> bool:
    """Whether a log that starts with this message may have missed the handshake."""
    opens = member(payload, "method") in OPENERS
    return not opens and member(payload, "params", "_meta", VERSION_KEY) is None


class Numbering:
    """Numbers the events of a converted trace, and notes on them what the recording lacks."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._count = 0
        self._declared: set[str] = set()
        self._to_declare: list[str] = []

    def declare_lack(self, what: str) -> None:
        """Notes that the recording lacks `what`, starting at the next event."""
        if what not in self._declared:
            self._declared.add(what)
            self._to_declare.append(what)

    def add(self, event: Event) -> Event:
        if self._count >= self._source.limits.max_events:
            source = replace(self._source, path=event.origin or self._source.path)
            raise source.too_many_events(event.line)
        event.seq = self._count
        self._count += 1
        return self.attach_lacks(event)

    def attach_lacks(self, event: Event) -> Event:
        """Adds to the event's `lacks` whatever was declared since the last event."""
        if self._to_declare:
            event.lacks = [*(event.lacks or ()), *self._to_declare]
            self._to_declare = []
        return event


class HeldBytes:
    """Counts what a reader keeps in memory because the file is not in the order of its events."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._size = 0

    def add(self, data: bytes, line: int) -> bytes:
        self._size += len(data) + _BYTES_PER_HELD_ENTRY
        if self._size > MAX_HELD_BYTES:
            cause = f"sorting the file's entries takes more than {MAX_HELD_BYTES >> 20} MiB"
            raise errors.TooLarge(self._source.path, line, cause, f"export fewer, or {USE_RECORD}")
        return data


def timestamp(time: datetime) -> str:
    return time.isoformat(timespec="microseconds").replace("+00:00", "Z")


def session_start(transport: Transport, line: int) -> Event:
    """The event that starts another session in the same recording."""
    return Event(0, TO_SERVER, transport, "lifecycle", event="transport-open", line=line)


def opposite(direction: Direction) -> Direction:
    return TO_CLIENT if direction == TO_SERVER else TO_SERVER


def objects_in(payload: Any) -> list[dict[str, Any]]:
    """A message, or the messages of a batch."""
    items = payload if isinstance(payload, list) else [payload]
    return [item for item in items if isinstance(item, dict)]


def request_ids(payload: Any) -> list[Hashable]:
    keys = (id_key(item.get("id")) for item in objects_in(payload) if "method" in item)
    return [key for key in keys if key is not None]


def response_ids(payload: Any) -> list[Hashable]:
    keys = (id_key(item.get("id")) for item in objects_in(payload) if "method" not in item)
    return [key for key in keys if key is not None]
