"""What a session's event streams have carried: event IDs, `retry` values and endings."""

from collections.abc import Hashable
from typing import Final, NamedTuple

from msgspec import Struct

from mcp_trace.protocol.headers import RESUME_HEADER
from mcp_trace.session.exchanges import lacks_header
from mcp_trace.session.listeners import message, stream_end
from mcp_trace.session.memos import Memo, Recent, remember
from mcp_trace.session.subjects import (
    SERVER,
    Exchange,
    Message,
    Notification,
    Request,
    Response,
    StreamEnd,
    Subject,
)
from mcp_trace.trace.events import Event, Sse

_MOST_EVENTS: Final = 2000
_MOST_STREAMS: Final = 500


class Stream(Struct, eq=False):
    """One SSE stream, through all the connections that resume it."""

    verb: str | None
    """The verb of the request that opened the stream, or None if that was not recorded."""
    has_ids: bool = False
    has_broken: bool = False
    """One of its connections has ended."""
    retry: int | None = None
    answered_at: str | None = None
    closed: Event | None = None
    """The event in which the server closed the latest connection in an orderly way."""


class SeenEvent(NamedTuple):
    """Where an event ID was first seen."""

    stream: Stream
    connection: int | None
    line: int
    identity: Hashable
    """This tells the event's message from others. It is None for an event without data."""


class EventLog(Memo):
    def __init__(self) -> None:
        self.streams: Recent[int | None, Stream] = Recent(_MOST_STREAMS)
        """The streams by exchange number."""
        self.ids: Recent[str | None, SeenEvent] = Recent(_MOST_EVENTS)
        self.ids_clash = False
        """Two streams have used the same ID, so an ID no longer tells which one is resumed."""

    def is_resumable(self, end: StreamEnd) -> bool:
        """Whether the server gave an event ID on the stream, perhaps in its last event."""
        stream = self.streams.get(end.event.exchange)
        return bool(stream and stream.has_ids) or any(fields.id for fields in sse_fields(end.event))

    def resumed_by(self, exchange: Exchange) -> Stream | None:
        seen = self.ids.get(exchange.header(RESUME_HEADER))
        return seen.stream if seen and not self.ids_clash else None


def sse_fields(event: Event) -> list[Sse]:
    """The SSE events that this line records, the data-less ones first."""
    return [*(event.sse_before or ()), *([event.sse] if event.sse else ())]


def is_resuming(exchange: Exchange) -> bool:
    """Whether the request resumes a stream, or the recording cannot rule that out."""
    request = exchange.request
    if request is None or exchange.header(RESUME_HEADER) is not None:
        return True
    return request.verb == "GET" and not lacks_header(request, RESUME_HEADER)


def identity(subject: Subject) -> Hashable:
    """A value that is the same for a message and its replay."""
    if isinstance(subject, Request | Response):
        return type(subject).__name__, subject.key
    return hash(repr(subject.payload)) if type(subject) is Notification else None


@remember(on=[message(by=SERVER), stream_end()])
def note_events(subject: Message | StreamEnd, log: EventLog) -> None:
    event, exchange = subject.event, subject.exchange
    is_end = type(subject) is StreamEnd
    if event.sse is None and event.sse_before is None and not is_end:
        return
    if exchange is None or not exchange.numbered:
        if event.sse and event.sse.id and event.sse.id not in log.ids:
            log.ids.put(event.sse.id, SeenEvent(Stream(None), None, event.line, identity(subject)))
        return
    stream = log.streams.get(event.exchange)
    if stream is None:
        if not (event.sse or event.sse_before or is_resuming(exchange)):
            return
        stream = log.resumed_by(exchange) or Stream(
            None if is_resuming(exchange) else exchange.verb
        )
        log.streams.put(event.exchange, stream)
    for fields in sse_fields(event):
        if fields.retry is not None:
            stream.retry = fields.retry
        if not fields.id:
            continue
        stream.has_ids = True
        earlier = log.ids.get(fields.id)
        if earlier is None:
            what = identity(subject) if fields is event.sse else None
            log.ids.put(fields.id, SeenEvent(stream, event.exchange, event.line, what))
        elif earlier.stream is not stream and not is_resuming(exchange):
            log.ids_clash = True
    if isinstance(subject, Response):
        stream.answered_at = event.ts
    elif is_end and exchange.end is None:
        is_orderly = subject.sender == SERVER and event.event == "transport-close"
        stream.closed = event if is_orderly else None
        stream.has_broken = True
