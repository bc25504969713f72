"""Turns one HTTP entry into events."""

from collections.abc import Iterator
from typing import Final

from mcp_trace.protocol.sse import SseParser, ends_between_events
from mcp_trace.secrets import mask_target
from mcp_trace.trace.events import (
    HTTP,
    LACKS_CERTAINTY,
    LACKS_EVENTS,
    TO_CLIENT,
    TO_SERVER,
    Direction,
    Event,
    Sse,
)
from mcp_trace.trace.formats.common import parse_sent, request_ids, response_ids, timestamp
from mcp_trace.trace.formats.http_entry import Entry, Part
from mcp_trace.trace.source import Source

_CLOSED_BY_BROWSER: Final = "net::ERR_ABORTED"


def is_well_known(entry: Entry) -> bool:
    return "/.well-known/" in entry.address.path


def events_of(entry: Entry, source: Source) -> Iterator[Event]:
    _, path, query = entry.address
    request, response = entry.request, entry.response
    asked = Event(0, TO_SERVER, HTTP, "http", method=entry.verb, headers=request.headers)
    asked.line, asked.target = request.line, mask_target(f"{path}?{query}")
    asked.ts = timestamp(entry.started) if entry.has_times else None
    answered = Event(0, TO_CLIENT, HTTP, "http", status=entry.status, headers=response.headers)
    answered.line = response.line
    if is_well_known(entry):
        asked.path = path
        document = parse_sent(response.body or b"", source, response.body_line)
        answered.document = None if document.raw else document.payload
        yield from (asked, answered) if entry.status else (asked,)
        return
    sent = list(_with_body(asked, request, source))
    yield from sent
    if not entry.status:
        # Whether the server got the request is unknown.
        asked.lacks = asked.lacks or [LACKS_CERTAINTY]
    elif response.is_stream and response.body:
        yield answered
        yield from _stream(entry, answered, sent[-1], source)
        return
    else:
        if response.body is None and entry.status >= 300 and not response.is_stream:
            response = response._replace(
                body=None if "json" in response.header("content-type") else b""
            )
        yield from _with_body(answered, response, source)
        if answered.lacks and not (entry.status < 300 and request_ids(sent[-1].payload)):
            answered.lacks = [LACKS_CERTAINTY]  # No result was due in the missing body.
    if entry.error == _CLOSED_BY_BROWSER and (response.is_stream or not entry.status):
        yield _close(TO_SERVER, response.line)


def _with_body(head: Event, part: Part, source: Source) -> Iterator[Event]:
    sent = parse_sent(part.body, source, part.body_line) if part.body else None
    if part.body is None or (sent and sent.raw and part.is_cut):
        head.lacks, sent = [LACKS_EVENTS], None
    yield head
    if sent:
        yield sent.event(head.direction, HTTP)


def _stream(entry: Entry, head: Event, sent: Event, source: Source) -> Iterator[Event]:
    response = entry.response
    body = response.body or b""
    without_data: list[Sse] = []
    asked = set(request_ids(sent.payload))
    unanswered = set(asked)
    for received in SseParser().feed(body):
        fields, data = received.fields, received.data
        if not data.strip():
            without_data += [fields] if fields != Sse() else []
            if len(without_data) > source.limits.max_events:
                raise source.too_many_events(response.body_line)
            continue
        event = parse_sent(data, source, response.body_line).event(TO_CLIENT, HTTP)
        event.sse, event.sse_before, without_data = fields, without_data or None, []
        unanswered.difference_update(response_ids(event.payload))
        yield event
    is_cut = response.is_cut and bool(unanswered or not asked)
    closed_by: Direction | None = None
    if entry.error == _CLOSED_BY_BROWSER:
        closed_by = TO_SERVER
    elif entry.is_finished and not entry.error and not is_cut:
        closed_by = TO_CLIENT
    if closed_by:
        close = _close(closed_by, response.body_line)
        close.sse_before = without_data or None
        yield close
    if (
        is_cut
        or (closed_by != TO_CLIENT and not ends_between_events(body))
        or (without_data and not closed_by)
    ):
        head.lacks = [LACKS_EVENTS if is_cut and unanswered else LACKS_CERTAINTY]


def _close(direction: Direction, line: int) -> Event:
    return Event(0, direction, HTTP, "lifecycle", event="transport-close", line=line)
