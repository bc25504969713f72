"""What a trace shows about the stream that a notification travelled on."""

from mcp_trace.protocol.names import STREAM
from mcp_trace.session.context import Evidence
from mcp_trace.session.subjects import CLIENT, Notification, Request


def stream_owner(sent: Notification) -> Request | None:
    """The request on whose HTTP response stream the server sent this."""
    exchange, session = sent.exchange, sent.session
    if exchange is not None and exchange.numbered:
        return exchange.message if type(exchange.message) is Request else None
    if session.is_stdio or not session.is_modern or not session.has(Evidence.COMPLETE):
        return None
    # That revision has no GET stream, so a lone open request owns whatever arrives.
    running = session.in_flight[CLIENT].requests
    if len(running) != 1:
        return None
    (only,) = running.values()
    head = only.exchange.response if only.exchange else None
    is_streaming = head is not None and head.media_type == STREAM
    return only if is_streaming and not only.has_twin else None


def is_running(asked: Request) -> bool:
    """Nothing in the trace suggests that it has ended."""
    in_flight = asked.session.in_flight[asked.sender]
    if in_flight.requests.get(asked.key) is not asked or in_flight.may_have_ended(asked):
        return False
    return not (asked.cancelled or asked.session.closed or (asked.exchange and asked.exchange.end))
