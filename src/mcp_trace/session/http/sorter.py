"""Sorts HTTP events into exchanges, and hands each to its flow."""

from collections import deque
from typing import Final

from mcp_trace.protocol.names import SESSION_HEADER
from mcp_trace.session.classify import classify
from mcp_trace.session.context import Evidence
from mcp_trace.session.flow import Flow
from mcp_trace.session.http.flows import HttpFlows
from mcp_trace.session.http.inference import Inference
from mcp_trace.session.http.parts import FlowExchange, HttpParts
from mcp_trace.session.http.side_fetches import WELL_KNOWN, SideFetches
from mcp_trace.session.recording import Recording
from mcp_trace.session.subjects import CLIENT, SERVER, HttpRequest, Party, Request, StreamEnd
from mcp_trace.trace.events import TO_SERVER, Event

_KEPT_AFTER_END: Final = 128
"""Finished exchanges are kept for a while, since a late event on one may be a fault."""
_KEPT_WHEN_COMPLETE: Final = 16
"""An exchange that can carry nothing more is dropped sooner."""
_MOST_DELETES: Final = 64
_MISSING_REQUESTS: Final = (
    "The recording lacks the requests of some HTTP exchanges. They could be any client's, so "
    "they are not judged once other traffic has begun."
)


class HttpSorter:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._has_http_requests = self._has_client = False
        self._flows = HttpFlows(recording)
        self._parts = HttpParts(self._flows)
        self._inference = Inference(recording, self._flows, self._parts)
        self._exchanges: dict[int, FlowExchange] = {}
        self._latest: deque[int] = deque()
        self._sweep_at = 2 * _KEPT_AFTER_END
        self._deletes: deque[FlowExchange] = deque(maxlen=_MOST_DELETES)
        self._side_fetches = SideFetches(self._flows, self._inference, self._withdraw)

    def take(self, event: Event) -> None:
        number = event.exchange
        if event.kind == "http":
            if (
                self._side_fetches.requests
                or event.path is not None
                or event.document is not None
                or (event.target is not None and WELL_KNOWN in event.target)
            ) and self._side_fetches.take(event):
                return
            if number is None:
                self._inference.take(event)
            elif event.direction == TO_SERVER:
                self._open(number, event)
            else:
                exchange = self._exchanges.get(number) or self._add_without_request(number, event)
                self._parts.add_response(exchange, event)
        elif number is None:
            self._inference.take(event)
        elif number not in self._side_fetches.requests:
            if event.kind != "message":
                self._end(number, event)
                return
            exchange = self._exchanges.get(number) or self._add_without_request(number, event)
            if event.direction == TO_SERVER:
                self._parts.add_request_body(
                    exchange, classify(event, CLIENT, exchange, event.payload)
                )
            else:
                body = classify(event, SERVER, exchange, event.payload)
                self._parts.add_response_body(exchange, body)

    def finish(self) -> None:
        for exchange in self._exchanges.values():
            self._parts.release(exchange)
        self._inference.finish()
        self._flows.settle_rest()

    def _open(self, number: int, event: Event) -> None:
        if not self._has_http_requests:
            self._has_http_requests = True
            self._note_client()
        if number in self._exchanges:  # Another recorder has begun its own numbering.
            self._parts.release(self._exchanges.pop(number))
        exchange = self._exchanges[number] = self._parts.open(event, numbered=True)
        if exchange.verb == "DELETE" and exchange.header(SESSION_HEADER):
            self._deletes.append(exchange)
        self._latest.append(number)
        if len(self._latest) > _KEPT_WHEN_COMPLETE:
            oldest = self._latest.popleft()
            if _is_complete(self._exchanges.get(oldest)):
                del self._exchanges[oldest]
        if len(self._exchanges) > self._sweep_at:
            self._sweep()

    def _end(self, number: int, event: Event) -> None:
        if self._has_http_requests and number not in self._exchanges:
            return  # The exchange ended long ago, or belongs to no known client.
        exchange = self._exchanges.get(number) or self._add_without_request(number, event)
        if event.event != "transport-open":
            sender: Party = CLIENT if event.direction == TO_SERVER else SERVER
            while self._deletes:  # A server may end a session's streams before it answers a DELETE.
                self._parts.release(self._deletes.popleft())
            self._parts.release(exchange).accept(StreamEnd(event, sender, exchange))

    def _add_without_request(self, number: int, event: Event) -> FlowExchange:
        """Adds an exchange that began before the recording did, or that we have already dropped."""
        exchange = FlowExchange(numbered=True)
        if event.kind == "message" and event.direction == TO_SERVER and not self._has_http_requests:
            self._note_client()
        elif self._has_client:
            exchange.flow = self._discarded_flow()
        else:
            exchange.flow = self._flows.any_flow()
            exchange.flow.mark_ambiguous()
        self._exchanges[number] = exchange
        return exchange

    def _note_client(self) -> None:
        if not self._has_client:
            self._has_client = True
            for exchange in self._exchanges.values():
                if exchange.end is None:
                    exchange.flow = self._discarded_flow()

    def _discarded_flow(self) -> Flow:
        """A stream with no request may be any client's, so judging it could blame the wrong one."""
        self._recording.note(_MISSING_REQUESTS)
        flow = Flow(self._recording, "http", Evidence.NONE, lambda flow, subject: None)
        flow.discard()
        return flow

    def _sweep(self) -> None:
        for number in list(self._exchanges)[:-_KEPT_AFTER_END]:
            if _is_finished(self._exchanges[number]):
                del self._exchanges[number]
        self._sweep_at = max(2 * _KEPT_AFTER_END, 2 * len(self._exchanges))

    def _withdraw(self, number: int | None) -> HttpRequest | None:
        if number is None:
            return self._inference.withdraw()
        exchange = self._exchanges.get(number)
        if exchange is None or exchange.flow is not None:
            return None
        return self._exchanges.pop(number).request


def _is_complete(exchange: FlowExchange | None) -> bool:
    if exchange is None or type(exchange.message) is not Request or not exchange.message.answered:
        return False
    headers = exchange.response and exchange.response.headers
    is_json = headers and headers.get("content-type") == "application/json"
    return bool(is_json and exchange.replies) or exchange.end is not None


def _is_finished(exchange: FlowExchange) -> bool:
    if exchange.end is not None or (
        type(exchange.message) is Request and exchange.message.answered
    ):
        return True
    if exchange.response is None:
        return False
    if exchange.response.status != 200:
        return True
    return exchange.verb != "GET" and all(request.answered for request in exchange.calls)
