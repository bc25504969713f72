"""Sorts HTTP events into exchanges, and hands each to its session."""

from collections import deque
from typing import Final

from mcp_trace.protocol.names import SESSION_HEADER
from mcp_trace.session.classify import classify
from mcp_trace.session.context import Evidence
from mcp_trace.session.http_inference import Inference
from mcp_trace.session.http_lanes import HttpLanes
from mcp_trace.session.http_parts import HttpParts
from mcp_trace.session.lane import Lane
from mcp_trace.session.recording import Recording
from mcp_trace.session.side_fetches import WELL_KNOWN, SideFetches
from mcp_trace.session.subjects import (
    CLIENT,
    NO_SESSION,
    SERVER,
    Exchange,
    HttpRequest,
    Party,
    Request,
    Result,
    StreamEnd,
)
from mcp_trace.trace.events import TO_SERVER, Event

_KEPT_AFTER_END: Final = 128
"""Finished exchanges are kept for a while, since a late event on one may be a fault."""
_KEPT_WHEN_SPENT: Final = 16
"""Most can carry nothing more, and are freed while they are still in the processor's cache."""
_MOST_DELETES: Final = 64
_HEADLESS: Final = (
    "The recording lacks the requests of some HTTP exchanges. They could be any client's, so "
    "they are not judged once other traffic has begun."
)


class HttpSorter:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._has_heads = self._has_client = False
        self._lanes = HttpLanes(recording)
        self._parts = HttpParts(self._lanes)
        self._inference = Inference(recording, self._lanes, self._parts)
        self._exchanges: dict[int, Exchange] = {}
        self._latest: deque[int] = deque()
        self._sweep_at = 2 * _KEPT_AFTER_END
        self._deletes: deque[Exchange] = deque(maxlen=_MOST_DELETES)
        self._aside = SideFetches(self._lanes, self._parts, self._inference, self._withdraw)

    def take(self, event: Event) -> None:
        number = event.exchange
        if event.kind == "http":
            if (
                self._aside.requests
                or event.path is not None
                or event.document is not None
                or (event.target is not None and WELL_KNOWN in event.target)
            ) and self._aside.take_head(event):
                return
            if number is None:
                self._inference.take(event)
            elif event.direction == TO_SERVER:
                self._open(number, event)
            else:
                exchange = self._exchanges.get(number) or self._adopt(number, event)
                self._parts.respond(exchange, event)
        elif number is None:
            self._inference.take(event)
        elif number not in self._aside.requests:
            if event.kind != "message":
                self._end(number, event)
                return
            exchange = self._exchanges.get(number) or self._adopt(number, event)
            if event.direction == TO_SERVER:
                self._parts.carry(exchange, classify(event, CLIENT, exchange, event.payload))
            else:
                body = classify(event, SERVER, exchange, event.payload)
                if type(body) is Result and exchange.lane is not None:
                    exchange.lane.accept(body)
                else:
                    self._parts.reply(exchange, body)

    def finish(self) -> None:
        for exchange in self._exchanges.values():
            self._parts.release(exchange)
        self._inference.finish()
        self._lanes.settle_rest()

    def _open(self, number: int, event: Event) -> None:
        if not self._has_heads:
            self._has_heads = True
            self._meet_client()
        if number in self._exchanges:  # another recorder's numbering has begun
            self._parts.release(self._exchanges.pop(number))
        exchange = self._exchanges[number] = self._parts.open(event, numbered=True)
        if event.method != "POST" and exchange.verb == "DELETE" and exchange.header(SESSION_HEADER):
            self._deletes.append(exchange)
        self._latest.append(number)
        if len(self._latest) > _KEPT_WHEN_SPENT:
            oldest = self._latest.popleft()
            if _is_spent(self._exchanges.get(oldest)):
                del self._exchanges[oldest]
        if len(self._exchanges) > self._sweep_at:
            self._sweep()

    def _end(self, number: int, event: Event) -> None:
        if self._has_heads and number not in self._exchanges:
            return  # it was over and has been forgotten, or is no known client's
        exchange = self._exchanges.get(number) or self._adopt(number, event)
        if event.event != "transport-open":
            sender: Party = CLIENT if event.direction == TO_SERVER else SERVER
            while self._deletes:  # a server may end a session's streams before it answers one
                self._parts.release(self._deletes.popleft())
            self._parts.release(exchange).accept(StreamEnd(event, sender, exchange, NO_SESSION))

    def _adopt(self, number: int, event: Event) -> Exchange:
        """An exchange that began before the recording did, or ended long ago."""
        exchange = Exchange(numbered=True)
        if event.kind == "message" and event.direction == TO_SERVER and not self._has_heads:
            self._meet_client()
        elif self._has_client:
            exchange.lane = self._set_aside()
        else:
            exchange.lane = self._lanes.any_lane()
            exchange.lane.mark_ambiguous()
        self._exchanges[number] = exchange
        return exchange

    def _meet_client(self) -> None:
        if not self._has_client:
            self._has_client = True
            for exchange in self._exchanges.values():
                if exchange.end is None:
                    exchange.lane = self._set_aside()

    def _set_aside(self) -> Lane:
        """A stream with no request may be any client's, and would be held against the wrong one."""
        self._recording.note(_HEADLESS)
        lane = Lane(self._recording, "http", Evidence.NONE, lambda lane, subject: None)
        lane.discard()
        return lane

    def _sweep(self) -> None:
        for number in list(self._exchanges)[:-_KEPT_AFTER_END]:
            if _is_finished(self._exchanges[number]):
                del self._exchanges[number]
        self._sweep_at = max(2 * _KEPT_AFTER_END, 2 * len(self._exchanges))

    def _withdraw(self, number: int | None) -> HttpRequest | None:
        if number is None:
            return self._inference.withdraw()
        exchange = self._exchanges.get(number)
        if exchange is None or exchange.lane is not None:
            return None
        return self._exchanges.pop(number).request


def _is_spent(exchange: Exchange | None) -> bool:
    if exchange is None or type(exchange.message) is not Request or not exchange.message.answered:
        return False
    headers = exchange.response and exchange.response.headers
    is_json = headers and headers.get("content-type") == "application/json"
    return bool(is_json and exchange.replies) or exchange.end is not None


def _is_finished(exchange: Exchange) -> bool:
    if exchange.end is not None or (
        type(exchange.message) is Request and exchange.message.answered
    ):
        return True
    if exchange.response is None:
        return False
    if exchange.response.status != 200:
        return True
    return exchange.verb != "GET" and all(request.answered for request in exchange.calls)
