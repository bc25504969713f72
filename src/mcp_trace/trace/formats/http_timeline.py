"""Puts the events of HTTP entries in one order.

A file times each request and response, but not the events of a stream. Each of those goes
at the earliest moment that comes after its causes and before its effects.
"""

import heapq
import sys
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from datetime import datetime, timedelta
from itertools import chain, count, pairwise
from typing import Final, NamedTuple

from mcp_trace.protocol.ids import id_key
from mcp_trace.protocol.json_values import member
from mcp_trace.protocol.names import PROGRESS, SESSION_HEADER
from mcp_trace.trace.events import LACKS_ORDER, TO_SERVER, Event
from mcp_trace.trace.formats.common import objects_in, request_ids, response_ids
from mcp_trace.trace.formats.http_entry import Entry

# All times here are milliseconds. This is smaller than the gap between any two recorded times.
_INSTANT: Final = 1e-4
_MILLISECOND: Final = timedelta(milliseconds=1)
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
    is_open_ended: bool
    """The file does not say when the response ended."""


# When the client sent each request id, answer, progress token or subscription, in order.
_SendTimes = dict[Hashable, list[float]]


class Timeline:
    """Give it every exchange through `note`, and then again, by their starts, to `in_order`."""

    def __init__(self) -> None:
        self._origin: datetime | None = None
        self._sent: _SendTimes = defaultdict(list)

    def note(self, exchange: Exchange) -> None:
        span = self._span(exchange)
        if SESSION_HEADER in (span.events[0].headers or {}):
            self._sent[span.session, "session"].append(span.start)
        for event in span.events[1:2]:
            if event.direction == TO_SERVER:
                for key in _keys_sent(event):
                    self._sent[span.session, *key].append(span.start)

    def in_order(self, exchanges: Iterable[Exchange]) -> Iterator[Event]:
        for times in self._sent.values():
            times.sort()
        waiting: list[tuple[float, int, Event]] = []
        turn = count()
        is_ordered = True
        spans = pairwise(chain(map(self._span, exchanges), [None]))
        for number, (span, following) in enumerate(spans, 1):
            assert span is not None
            if is_ordered and following and _overlaps(span, following):
                # Once two exchanges overlap, the order of their events is a guess.
                first, is_ordered = span.events[0], False
                first.lacks = list(dict.fromkeys([*(first.lacks or ()), LACKS_ORDER]))
            for time, event in zip(_times(span, self._sent), span.events, strict=True):
                event.exchange = number
                heapq.heappush(waiting, (time, next(turn), event))
            while waiting and (following is None or waiting[0][0] <= following.start):
                yield heapq.heappop(waiting)[2]

    def _span(self, exchange: Exchange) -> _Span:
        entry, events = exchange
        self._origin = self._origin or entry.started
        start = (entry.started - self._origin) / _MILLISECOND
        answered = start + entry.answered_after
        end = answered if entry.ended_after is None else start + entry.ended_after
        session = entry.request.header(SESSION_HEADER) or entry.response.header(SESSION_HEADER)
        return _Span(start, answered, end, sys.intern(session), events, entry.ended_after is None)


def _overlaps(span: _Span, following: _Span) -> bool:
    has_messages = any(event.kind == "message" for event in span.events)
    # A browser may give an open stream the length that it had at its first byte.
    if has_messages and span.events[0].method == "GET" and span.events[-1].kind != "lifecycle":
        return True
    if span.is_open_ended:
        # The end is not known, so a server's request in the stream is the only sign of more.
        asks = any(request_ids(e.payload) for e in span.events if e.direction != TO_SERVER)
        return asks or following.start < span.answered
    return following.start <= (span.end if has_messages else span.answered)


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
        if message.get("method") == PROGRESS:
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
    is_open = span.is_open_ended or (is_get and span.events[-1].kind != "lifecycle")
    end = _NEVER if is_open else span.end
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
