"""Reads what the MCP Inspector exports from its Protocol screen: messages, but no transport."""

import heapq
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any, Final

from mcp_trace.protocol.json_values import member
from mcp_trace.protocol.names import PROGRESS
from mcp_trace.trace import errors
from mcp_trace.trace.cursor import Record
from mcp_trace.trace.events import (
    LACKS_CERTAINTY,
    LACKS_EVENTS,
    LACKS_ORDER,
    LACKS_START,
    LACKS_TRANSPORT,
    STDIO,
    TO_CLIENT,
    TO_SERVER,
    Direction,
    Event,
)
from mcp_trace.trace.formats.common import Numbering, Sent, opposite, starts_mid_session, timestamp
from mcp_trace.trace.formats.http_entry import BadEntry, amount_of, time_of
from mcp_trace.trace.formats.senders import Senders
from mcp_trace.trace.recording import Recording

_DIRECTIONS: Final[dict[str, Direction]] = {"client": TO_SERVER, "server": TO_CLIENT}


def matches(recording: Recording) -> bool:
    return recording.has_members("timestamp", "direction", "message")


def read(recording: Recording) -> Iterator[Event]:
    export = _Export(recording)
    try:
        for record in recording.records():
            yield from export.take(record)
    except errors.TooManyEvents:
        raise
    except errors.TraceError:
        export.numbering.declare_lack(LACKS_EVENTS)
        yield from export.responses_due()
        raise
    yield from export.responses_due()


class _Export:
    """A response is saved inside its request's entry, so it waits here until its time comes."""

    def __init__(self, recording: Recording) -> None:
        self.numbering = Numbering(recording.source)
        self.numbering.declare_lack(LACKS_TRANSPORT)
        self._path = recording.source.path
        self._senders = Senders()
        self._count = 0
        self._latest: datetime | None = None
        self._opening = False
        self._waiting: list[tuple[datetime, int, Event]] = []

    def take(self, record: Record) -> Iterator[Event]:
        entry = record.value
        time, answered = self._times(record)
        message, response = entry["message"], entry.get("response")
        direction = _DIRECTIONS.get(str(entry.get("origin")))
        if direction is None:
            # The versions that name no sender also leave out some of the client's messages.
            self.numbering.declare_lack(LACKS_CERTAINTY)
            direction = self._senders.direction_of(message)
        if self._latest is None and starts_mid_session(message):
            self.numbering.declare_lack(LACKS_START)
        if self._latest and time < self._latest:
            self.numbering.declare_lack(LACKS_ORDER)
        self._latest = time
        if direction is None:
            return
        # Within one millisecond, a client reacts to a response, and a server reports before it.
        method = member(message, "method")
        reacts = self._opening or (direction == TO_SERVER and method != PROGRESS)
        yield from self.responses_due(time + timedelta(microseconds=reacts))
        self._opening = method == "initialize"
        if response is None and entry.get("clientError"):  # It may never have been sent.
            self.numbering.declare_lack(LACKS_CERTAINTY)
        yield self.numbering.add(_event(record.line_of("message"), message, direction, time))
        if response is not None:
            self._count += 1
            event = _event(record.line_of("response"), response, opposite(direction), answered)
            # Of two answers at one time, the later request's is first: the other may need it.
            heapq.heappush(self._waiting, (answered, -self._count, event))

    def responses_due(self, before: datetime | None = None) -> Iterator[Event]:
        while self._waiting and (before is None or self._waiting[0][0] < before):
            yield self.numbering.add(heapq.heappop(self._waiting)[2])

    def _times(self, record: Record) -> tuple[datetime, datetime]:
        """When the message was sent, and when it was answered."""
        try:
            if member(record.value, "message") is None:
                raise BadEntry("`message` is missing")
            time = time_of(record.value.get("timestamp"), "timestamp")
            return time, time + timedelta(milliseconds=amount_of(record.value.get("duration")))
        except BadEntry as error:
            cause = f"this is not an entry of the MCP Inspector: {error}"
            fix = "export the file again"
            raise errors.NotATraceEvent(self._path, record.line, cause, fix) from None


def _event(line: int, payload: Any, direction: Direction, time: datetime) -> Event:
    event = Sent(line, payload).event(direction, STDIO)
    event.ts = timestamp(time)
    return event
