"""Turns the events of one HTTP exchange into subjects, and hands them to its flow."""

from dataclasses import dataclass

from mcp_trace.protocol.names import SESSION_HEADER
from mcp_trace.session.flow import Flow
from mcp_trace.session.http.flows import HttpFlows
from mcp_trace.session.subjects import (
    CLIENT,
    SERVER,
    Body,
    Error,
    Exchange,
    HttpRequest,
    HttpResponse,
    Junk,
)
from mcp_trace.trace.events import Event


@dataclass(slots=True, eq=False)
class FlowExchange(Exchange):
    flow: Flow | None = None
    """None until the request has been handed to a flow."""


class HttpParts:
    def __init__(self, flows: HttpFlows) -> None:
        self._flows = flows

    def open(self, event: Event, numbered: bool) -> FlowExchange:
        """Keeps the request back, since its body may decide which flow it belongs to."""
        exchange = FlowExchange(numbered)
        verb = event.method.upper() if event.method else None
        headers = lower_names(event.headers)
        exchange.request = HttpRequest(event, CLIENT, exchange, verb, headers)
        return exchange

    def release(self, exchange: FlowExchange) -> Flow:
        """Hands the request to its flow, unless that has been done."""
        flow = exchange.flow
        if flow is None:
            flow = exchange.flow = self._flows.flow_for(exchange.request, exchange.message)
            if exchange.request is not None:
                flow.accept(exchange.request)
        return flow

    def add_request_body(self, exchange: FlowExchange, body: Body) -> None:
        if exchange.message is None:
            exchange.message = body
        self.release(exchange).accept(body)

    def attach_response(self, exchange: FlowExchange, event: Event) -> HttpResponse:
        headers = lower_names(event.headers)
        exchange.response = HttpResponse(event, SERVER, exchange, event.status, headers)
        return exchange.response

    def add_response(self, exchange: FlowExchange, event: Event) -> None:
        flow = self.release(exchange)
        response = self.attach_response(exchange, event)
        if flow.initialize is not None and flow.initialize.exchange is exchange:
            self._flows.assign(flow, response)
            if event.status == 202:
                self._flows.detect_http_sse(flow)
        flow.accept(response)

    def add_response_body(self, exchange: FlowExchange, body: Body) -> None:
        self.deliver(self.release(exchange), body)

    def deliver(self, flow: Flow, body: Body) -> None:
        if type(body) is Junk and is_endpoint_event(body, body.exchange):
            self._flows.mark_http_sse(flow)
            return
        exchange = body.exchange
        if (type(body) is Junk or type(body) is Error) and exchange and _is_refused(exchange):
            exchange.refusal = body
            if type(body) is Junk or "jsonrpc" not in body.payload:
                return  # The body of a refusal or a redirect need not be JSON-RPC.
        flow.accept(body)


def is_endpoint_event(junk: Junk, stream: Exchange | None) -> bool:
    """Whether this is the `endpoint` event that opens an HTTP+SSE stream.

    If event names were not recorded, we look for a URL that comes first on a sessionless GET.
    """
    if junk.event.sse is not None:
        return junk.event.sse.event == "endpoint"
    if stream is None or stream.verb != "GET" or stream.status != 200 or stream.replies:
        return False
    is_url = type(junk.payload) is str and junk.payload.startswith(
        ("/", "?", "http://", "https://")
    )
    return is_url and stream.header(SESSION_HEADER) is None


def _is_refused(exchange: Exchange) -> bool:
    return (exchange.status or 0) >= 300


def lower_names(headers: dict[str, str] | None) -> dict[str, str] | None:
    if headers is None or all(map(str.islower, headers)):
        return headers
    lowered: dict[str, str] = {}
    for name, value in headers.items():
        name = name.lower()
        lowered[name] = f"{lowered[name]}, {value}" if name in lowered else value
    return lowered
