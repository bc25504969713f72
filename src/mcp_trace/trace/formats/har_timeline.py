"""Puts the events of HAR entries in one order.

A HAR file times each request and response, but not the events of a stream. Each of those goes
at the earliest moment that comes after its causes and before its effects.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterator
from itertools import pairwise
from typing import Final, NamedTuple

from mcp_trace.protocol.ids import id_key
from mcp_trace.protocol.json_values import member
from mcp_trace.protocol.names import SESSION_HEADER
from mcp_trace.trace.events import LACKS_ORDER, TO_SERVER, Event
from mcp_trace.trace.formats.common import objects_in, request_ids, response_ids
from mcp_trace.trace.formats.har_entry import Entry

# All times here are milliseconds. This is smaller than the gap between any two recorded times.
_INSTANT: Final = 1e-4
_NEVER: Final = float("inf")


class Exchange(NamedTuple):
    entry: Entry
    events: list[Event]


class _Span(NamedTuple):
    start: float
    answered: float
    end: float
    session: str
    events: list[Event]


# When the client sent each request id, answer, progress token or subscription, in order.
_SendTimes = dict[Hashable, list[float]]


def in_order(exchanges: list[Exchange]) -> Iterator[Event]:
    spans = _spans(sorted(exchanges, key=lambda exchange: exchange.entry.started))
    _mark_first_overlap(spans)
    sent = _client_messages(spans)
    timed: list[tuple[float, Event]] = []
    for number, span in enumerate(spans, 1):
        for event in span.events:
            event.exchange = number
        timed += zip(_times(span, sent), span.events, strict=True)
    timed.sort(key=lambda pair: pair[0])
    return (event for _, event in timed)


def _spans(exchanges: list[Exchange]) -> list[_Span]:
    spans = []
    for entry, events in exchanges:
        start = (entry.started - exchanges[0].entry.started).total_seconds() * 1000
        session = entry.request.header(SESSION_HEADER) or entry.response.header(SESSION_HEADER)
        spans.append(
            _Span(start, start + entry.answered_after, start + entry.ended_after, session, events)
        )
    return spans


def _mark_first_overlap(spans: list[_Span]) -> None:
    """Once two exchanges overlap, the order of their events is a guess."""
    for span, following in pairwise(spans):
        has_messages = any(event.kind == "message" for event in span.events)
        # A browser may give an open stream the length that it had at its first byte.
        is_open_stream = has_messages and span.events[0].method == "GET"
        end = span.end if has_messages else span.answered
        if following.start <= end or (is_open_stream and span.events[-1].kind != "lifecycle"):
            span.events[0].lacks = [*(span.events[0].lacks or ()), LACKS_ORDER]
            return


def _client_messages(spans: list[_Span]) -> _SendTimes:
    sent: _SendTimes = defaultdict(list)
    for span in spans:
        if SESSION_HEADER in (span.events[0].headers or {}):
            sent[span.session, "session"].append(span.start)
        for event in span.events[1:2]:
            if event.direction == TO_SERVER:
                for key in _keys_sent(event):
                    sent[span.session, *key].append(span.start)
    return sent


def _keys_sent(event: Event) -> Iterator[tuple[str, Hashable]]:
    yield from (("request", key) for key in request_ids(event.payload))
    yield from (("answer", key) for key in response_ids(event.payload))
    for message in objects_in(event.payload):
        if (token := id_key(member(message, "params", "_meta", "progressToken"))) is not None:
            yield "token", token
        if message.get("method") == "resources/subscribe":
            yield "subscription", id_key(member(message, "params", "uri"))


def _keys_referred_to(event: Event) -> Iterator[tuple[str, Hashable]]:
    yield from (("request", key) for key in response_ids(event.payload))
    for message in objects_in(event.payload):
        if message.get("method") == "notifications/progress":
            yield "token", id_key(member(message, "params", "progressToken"))
        elif message.get("method") == "notifications/resources/updated":
            yield "subscription", id_key(member(message, "params", "uri"))


def _times(span: _Span, sent: _SendTimes) -> list[float]:
    """Estimates the time of each event of an exchange."""

    def first_sent(*key: Hashable) -> float:
        """When the client first sent such a message, from this exchange's start on."""
        times = sent.get((span.session, *key), [])
        index = bisect_left(times, span.start)
        return times[index] if index < len(times) else _NEVER

    is_get = span.events[0].method == "GET"
    # A stream that the file does not show closed may have been open until the file was saved.
    end = _NEVER if is_get and span.events[-1].kind != "lifecycle" else span.end
    opens_session = SESSION_HEADER not in (span.events[0].headers or {})
    times: list[float] = []
    deadlines: list[float] = []
    now = span.answered
    answers_due = span.start
    for event in span.events:
        deadline = _NEVER
        if event.kind == "lifecycle":
            time = max(now, span.end)
        elif event.direction == TO_SERVER:
            time = span.start
        else:
            if is_get and event.kind == "message":
                causes = (first_sent(*key) for key in _keys_referred_to(event))
                now = max([now, *(at + _INSTANT for at in causes if at <= end and at != _NEVER)])
            if response_ids(event.payload):
                now = max(now, answers_due)
            deadline = first_sent("session") if opens_session and span.session else _NEVER
            for key in request_ids(event.payload):
                answer = first_sent("answer", key)
                deadline = min(deadline, answer)
                if answer <= end and answer != _NEVER:
                    answers_due = max(answers_due, answer + _INSTANT)
            time = now
        times.append(time)
        deadlines.append(deadline - _INSTANT)
    # No event may come after the client's reaction to it, or to a later event of the stream.
    latest = _NEVER
    for index in reversed(range(len(times))):
        latest = min(latest, times[index], deadlines[index])
        times[index] = max(latest, span.start)
    return times
