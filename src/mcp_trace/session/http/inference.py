"""Works out the exchanges of HTTP events that carry no `exchange` number.

Where requests overlap, order alone does not say which body or status is whose. Such events
are left unpaired, and the flows that they could belong to are marked ambiguous.
"""

from collections import deque
from itertools import islice
from typing import Final

from mcp_trace.protocol.names import SESSION_HEADER, VERSION_KEY
from mcp_trace.session.classify import classify
from mcp_trace.session.exchanges import is_event_stream
from mcp_trace.session.flow import Flow, choose_flow
from mcp_trace.session.http.flows import HttpFlows
from mcp_trace.session.http.parts import FlowExchange, HttpParts, is_endpoint_event
from mcp_trace.session.http.pending import WINDOW, PendingAnswers
from mcp_trace.session.recording import Recording
from mcp_trace.session.revision_clues import is_initialize
from mcp_trace.session.subjects import (
    CLIENT,
    SERVER,
    Batch,
    Body,
    Closing,
    Exchange,
    HttpRequest,
    Junk,
    Party,
    Request,
    Response,
)
from mcp_trace.trace.events import TO_SERVER, Event

_BODILESS: Final = ("GET", "DELETE", "HEAD", "OPTIONS")
_OVERLAP: Final = (
    "HTTP requests overlap and have no `exchange` numbers, so the clauses that depend on "
    "pairing them are not observed there."
)


class Inference:
    def __init__(self, recording: Recording, flows: HttpFlows, parts: HttpParts) -> None:
        self._recording = recording
        self._flows = flows
        self._parts = parts
        self._last: FlowExchange | None = None
        self._awaiting_body: list[FlowExchange] = []
        self._body_flows: list[Flow] = []
        """The flows of requests that overlapped, while some of their bodies are to come."""
        self._bodies_owed = 0
        self._awaiting_status: deque[FlowExchange] = deque(maxlen=WINDOW)
        self._statuses_owed = 0
        self._last_answered: FlowExchange | None = None
        """The exchange of the latest status."""
        self._latest_stream: FlowExchange | None = None
        self._unclosed_streams = 0
        self._early_answer: Event | None = None
        """An answer to `initialize` that came before its status, kept until the next event."""
        self._pending = PendingAnswers()
        self._streaming: dict[Flow, None] = {}
        self._initializing: list[Flow] = []

    def take(self, event: Event) -> None:
        from_client = event.direction == TO_SERVER
        if self._early_answer is not None:
            self._release_early_answer(event.status)
        if event.kind == "message" and not from_client and self._initialize_awaits_status():
            self._early_answer = event
        elif event.kind == "http":
            (self._request if from_client else self._status)(event)
        elif event.kind == "message":
            (self._client_body if from_client else self._server_body)(event)
        elif event.event != "transport-open":
            self._closing(event, CLIENT if from_client else SERVER)

    def _initialize_awaits_status(self) -> bool:
        last = self._last
        return last is not None and last.response is None and is_initialize(last.message)

    def _release_early_answer(self, next_status: int | None) -> None:
        """Only over HTTP+SSE can an answer overtake the 202 of its POST."""
        event, self._early_answer = self._early_answer, None
        flow = self._last.flow if self._last else None
        if flow is not None and next_status == 202 and self._statuses_owed == 1:
            self._flows.mark_http_sse(flow)
        if event is not None:
            self._server_body(event)

    def finish(self) -> None:
        self._release_early_answer(None)
        for exchange in filter(None, (*self._awaiting_body, self._last)):
            self._parts.release(exchange)

    @property
    def owes_status(self) -> bool:
        return self._statuses_owed > 0

    def expect_side_fetches(self, count: int) -> None:
        """Notes that this many of the coming statuses answer requests that are not MCP."""
        self._awaiting_status.extend(FlowExchange(False) for _ in range(min(count, WINDOW)))
        self._statuses_owed += count

    def withdraw(self) -> HttpRequest | None:
        """Takes back the request of a response that has turned out not to be MCP, if we have it."""
        last = self._last
        if last is not None and last.flow is None and last.verb in ("GET", None):
            owner, self._last = last, self._last_answered
        else:
            side_fetches = (e for e in self._awaiting_status if not (e.request or e.message))
            owner = next(side_fetches, FlowExchange(False))
        if owner in self._awaiting_body:
            self._awaiting_body.remove(owner)
        if owner in self._awaiting_status:
            self._awaiting_status.remove(owner)
            self._statuses_owed -= 1
            if not self._statuses_owed:
                self._awaiting_status.clear()
        return owner.request

    def _request(self, event: Event) -> None:
        if self._last is not None and self._last.verb in _BODILESS:
            self._parts.release(self._last)
        exchange = self._last = self._parts.open(event, numbered=False)
        if exchange.verb not in _BODILESS:
            self._awaiting_body.append(exchange)
        self._awaiting_status.append(exchange)
        self._statuses_owed += 1

    def _client_body(self, event: Event) -> None:
        exchange = self._exchange_of_next_body()
        body = classify(event, CLIENT, exchange, event.payload)
        if exchange is not None:
            if exchange.request is not None and exchange.request.verb is None:
                exchange.request.verb = "POST"
            self._parts.add_request_body(exchange, body)
            flow = exchange.flow
        elif flow := self._flow_of_unpaired(body):
            flow.accept(body)
        for item in body.items if type(body) is Batch else (body,):
            if flow is not None and type(item) is Request:
                self._note_request(flow, item)

    def _exchange_of_next_body(self) -> FlowExchange | None:
        """The exchange of the next body from the client, if only one is possible."""
        if self._bodies_owed or len(self._awaiting_body) > 1:
            return None
        if self._awaiting_body:
            return self._awaiting_body.pop()
        if self._last is None:  # The recording lacks the HTTP request.
            exchange = FlowExchange(numbered=False)
            self._awaiting_status.append(exchange)
            self._statuses_owed += 1
            return exchange
        return self._last if self._last.flow is None else None

    def _flow_of_unpaired(self, body: Body) -> Flow | None:
        for exchange in self._awaiting_body:
            self._recording.note(_OVERLAP)
            flow = self._parts.release(exchange)
            if flow.session_id != exchange.header(SESSION_HEADER):
                flow.mark_ambiguous()  # The body may be another client's `initialize`.
            self._body_flows = [*self._body_flows[-WINDOW:], flow]
            self._bodies_owed += 1
        self._awaiting_body.clear()
        candidates = self._body_flows
        if self._bodies_owed:
            self._bodies_owed -= 1
        elif self._last is not None and self._last.flow is not None:
            candidates = [self._last.flow]
        if not self._bodies_owed:
            self._body_flows = []
        chosen = choose_flow(candidates)
        opens = is_initialize(body) or (type(body) is Request and VERSION_KEY in body.meta)
        return self._flows.flow_for(None, body) if opens or not candidates else chosen

    def _note_request(self, flow: Flow, request: Request) -> None:
        self._pending.add_request(flow, request)
        if request.method == "initialize":
            self._initializing = [*filter(_awaits_id, self._initializing[-WINDOW:]), flow]

    def _status(self, event: Event) -> None:
        candidates = list(self._awaiting_status)
        self._statuses_owed = max(0, self._statuses_owed - 1)
        if not self._statuses_owed:
            self._awaiting_status.clear()
            self._bodies_owed, self._body_flows = 0, []
        if len(candidates) == 1:
            exchange = candidates[0]
            self._paired_status(event, exchange)
        else:
            exchange = self._unpaired_status(event, candidates)
        self._last_answered = exchange
        if is_event_stream(exchange):
            self._latest_stream = exchange
            self._unclosed_streams += 1
        self._pending.note_status(exchange)

    def _paired_status(self, event: Event, exchange: FlowExchange) -> None:
        if exchange in self._awaiting_body:
            self._awaiting_body.remove(exchange)
        self._parts.add_response(exchange, event)
        if exchange.flow and exchange.verb == "GET" and event.status == 200:
            self._streaming[exchange.flow] = None
        if (event.status or 0) >= 300:
            for request in exchange.calls:
                self._pending.remove_request(request)

    def _unpaired_status(self, event: Event, candidates: list[FlowExchange]) -> FlowExchange:
        if candidates:
            self._recording.note(_OVERLAP)
        exchange = FlowExchange(numbered=False)
        response = self._parts.attach_response(exchange, event)
        flows = [self._parts.release(c) for c in candidates if c.flow or c.verb in _BODILESS]
        self._streaming.update((c.flow, None) for c in candidates if c.flow and c.verb == "GET")
        if (event.status or 0) >= 300:
            # We cannot tell which request was refused, and so may be sent again.
            for flow in flows:
                flow.mark_ambiguous()
        session_id = (response.headers or {}).get(SESSION_HEADER)
        exchange.flow = self._flows.by_id.get(session_id)
        self._initializing = list(filter(_awaits_id, self._initializing))
        if session_id is not None and exchange.flow is None and self._initializing:
            choose_flow(self._initializing)  # This marks them as ambiguous if there are several.
            exchange.flow = self._initializing.pop(0)
            self._flows.assign(exchange.flow, response)
        if exchange.flow is None and len(set(flows)) == 1:
            exchange.flow = flows[0]
        if exchange.flow is not None:
            exchange.flow.accept(response)
        return exchange

    def _server_body(self, event: Event) -> None:
        body = classify(event, SERVER, None, event.payload)
        stream = self._last_answered
        if type(body) is Junk and stream and stream.flow and is_endpoint_event(body, stream):
            self._flows.mark_http_sse(stream.flow)
            return
        items = body.items if type(body) is Batch else [body]
        answers = [i for i in items if isinstance(i, Response) and i.key is not None]
        if refusals := self._pending.take_refusals_for(body):
            self._deliver_refusal(body, refusals)
            return
        flows = [flow for answer in answers for flow in self._pending.pair(answer)]
        exchange = self._last_answered
        # A body that matches no request is tied to the latest status only if nothing else is open.
        alone = (
            not self._statuses_owed
            and len(self._pending.count_by_flow) <= 1
            and not self._streaming
        )
        if not flows and alone and exchange and exchange.flow and isinstance(body, Junk | Response):
            body.exchange = exchange
            self._parts.add_response_body(exchange, body)
            return
        if flow := choose_flow(flows or self._flows_with_open_streams()):
            if type(body) is Junk and self._came_on_latest_stream(flow):
                body.exchange = self._latest_stream
            self._parts.deliver(flow, body)

    def _came_on_latest_stream(self, flow: Flow) -> bool:
        """Whether the flow has a stream, and no other response can still be waiting for a body."""
        stream, last = self._latest_stream, self._last_answered
        if stream is None or last is None or stream.flow is not flow or self._statuses_owed:
            return False
        return last is stream or (bool(last.calls) and all(call.answered for call in last.calls))

    def _deliver_refusal(self, body: Body, refusals: list[FlowExchange]) -> None:
        """Delivers the body of one of these refusals, but only if they all have the same status."""
        exchange, *others = refusals
        if exchange.flow is not None and all(other.status == exchange.status for other in others):
            # With several candidates we know the status, but not the request.
            body.exchange = Exchange(False, response=exchange.response) if others else exchange
            if others and isinstance(body, Response) and body.key is not None:
                exchange.flow.mark_ambiguous()
            self._parts.deliver(exchange.flow, body)

    def _flows_with_open_streams(self) -> list[Flow]:
        """The flows with an open stream, on which the server could send a message."""
        recent = list(self._streaming)[-WINDOW:]
        self._streaming = {flow: None for flow in recent if not flow.is_terminated}
        flows = [*self._streaming, *self._pending.latest_flows()]
        return flows or [self._flows.any_flow()]

    def _closing(self, event: Event, sender: Party) -> None:
        in_doubt = self._has_several_clients()
        if event.event == "transport-close" and sender == SERVER and self._unclosed_streams:
            self._unclosed_streams -= 1
            is_latest = self._last_answered is self._latest_stream
            if self._statuses_owed and is_latest:
                return  # It ends that stream, and not the request that has been sent since.
            in_doubt |= self._unclosed_streams > 0 or not is_latest
        flows = set(self._flows_with_open_streams()) if self._flows.latest else set()
        busy = set(filter(_awaits_answers, islice(reversed(self._flows.by_id.values()), WINDOW)))
        if len(flows | busy) > 1:
            for flow in flows | busy:
                flow.mark_ambiguous()  # We cannot tell which session lost its connection.
        elif flows:
            flows.pop().accept(Closing(event, sender, None, in_doubt))

    def _has_several_clients(self) -> bool:
        latest = islice(reversed(self._flows.by_id.values()), WINDOW)
        return sum(not flow.is_terminated for flow in latest) > 1


def _awaits_answers(flow: Flow) -> bool:
    session = flow.session
    if session is None or session.closed or session.terminated:
        return False
    return any(not asked.cancelled for asked in session.in_flight[CLIENT].requests.values())


def _awaits_id(flow: Flow) -> bool:
    return flow.is_waiting and flow.session_id is None and not flow.refused
