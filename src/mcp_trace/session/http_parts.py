"""Turns the events of one HTTP exchange into subjects, once it is known which they are."""

from mcp_trace.protocol.names import SESSION_HEADER
from mcp_trace.session.http_lanes import HttpLanes
from mcp_trace.session.lane import Lane
from mcp_trace.session.subjects import (
    CLIENT,
    NO_SESSION,
    SERVER,
    Body,
    Error,
    Exchange,
    HttpRequest,
    HttpResponse,
    Junk,
)
from mcp_trace.trace.events import Event


class HttpParts:
    def __init__(self, lanes: HttpLanes) -> None:
        self._lanes = lanes
        self._lower_case_names: set[str] = set()

    def lower_names(self, headers: dict[str, str] | None) -> dict[str, str] | None:
        if headers is None or self._lower_case_names.issuperset(headers):
            return headers
        lowered: dict[str, str] = {}
        for name, value in headers.items():
            name = name.lower()
            lowered[name] = f"{lowered[name]}, {value}" if name in lowered else value
        if len(self._lower_case_names) < 1000:
            self._lower_case_names.update(lowered)
        return lowered

    def open(self, event: Event, numbered: bool) -> Exchange:
        """The request waits here, since its body may decide which session it belongs to."""
        exchange = Exchange(numbered)
        verb = event.method.upper() if event.method else None
        headers = self.lower_names(event.headers)
        exchange.request = HttpRequest(event, CLIENT, exchange, NO_SESSION, verb, headers)
        return exchange

    def release(self, exchange: Exchange) -> Lane:
        """Hands the request to its session, unless that has been done."""
        lane = exchange.lane
        if lane is None:
            lane = exchange.lane = self._lanes.lane_for(exchange.request, exchange.message)
            if exchange.request is not None:
                lane.accept(exchange.request)
        return lane

    def carry(self, exchange: Exchange, body: Body) -> None:
        if exchange.message is None:
            exchange.message = body
        self.release(exchange).accept(body)

    def attach_response(self, exchange: Exchange, event: Event) -> HttpResponse:
        headers = self.lower_names(event.headers)
        exchange.response = HttpResponse(event, SERVER, exchange, NO_SESSION, event.status, headers)
        return exchange.response

    def respond(self, exchange: Exchange, event: Event) -> None:
        lane = exchange.lane or self.release(exchange)
        response = self.attach_response(exchange, event)
        if lane.opening is not None and lane.opening.exchange is exchange:
            self._lanes.assign(lane, response)
            if event.status == 202:
                self._lanes.find_old_transport(lane)
        lane.accept(response)

    def reply(self, exchange: Exchange, body: Body) -> None:
        self.deliver(exchange.lane or self.release(exchange), body)

    def deliver(self, lane: Lane, body: Body) -> None:
        if type(body) is Junk and is_endpoint_event(body, body.exchange):
            self._lanes.mark_old_transport(lane)
        elif not ((type(body) is Junk or type(body) is Error) and _is_http_error_page(body)):
            lane.accept(body)


def is_endpoint_event(junk: Junk, stream: Exchange | None) -> bool:
    """Where event names were not recorded, it is a URL at the head of a sessionless GET."""
    if junk.event.sse is not None:
        return junk.event.sse.event == "endpoint"
    if stream is None or stream.verb != "GET" or stream.status != 200 or stream.replies:
        return False
    is_url = type(junk.payload) is str and junk.payload.startswith(
        ("/", "?", "http://", "https://")
    )
    return is_url and stream.header(SESSION_HEADER) is None


def _is_http_error_page(body: Junk | Error) -> bool:
    """The body of a refusal or a redirect need not be JSON-RPC."""
    status = body.exchange.status if body.exchange else None
    return (status or 0) >= 300 and (type(body) is Junk or "jsonrpc" not in body.payload)
