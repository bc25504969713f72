"""Questions about an HTTP exchange that many checks ask."""

from datetime import datetime
from typing import Final

from mcp_trace.protocol.headers import accepted_types
from mcp_trace.protocol.names import SESSION_HEADER, STREAM, VERSION_HEADER
from mcp_trace.session.context import Evidence
from mcp_trace.session.subjects import (
    CLIENT,
    Batch,
    Exchange,
    HttpRequest,
    HttpResponse,
    Message,
    Notification,
    Request,
    Result,
    Subject,
)
from mcp_trace.trace.events import LACKS_CREDENTIALS

SUCCESSES: Final = tuple(range(200, 209))
CLIENT_ERRORS: Final = tuple(range(400, 500))
REDIRECTS_AND_ERRORS: Final = tuple(range(300, 600))

_GATEWAY_STATUSES: Final = frozenset({401, 403, 404, 407, 408, 413, 414, 421, 429, 431})
_FORM_STATUSES: Final = frozenset({405, 406, 409, 411, 415})


def is_success(status: int | None) -> bool:
    return status is not None and 200 <= status < 300


def is_preempted(status: int) -> bool:
    """Whether this is a redirect or an unrelated refusal, which may precede the prescribed one."""
    if is_success(status):
        return False
    return not 400 <= status < 500 or status in _GATEWAY_STATUSES or status in _FORM_STATUSES


def lacks_header(request: HttpRequest, name: str) -> bool:
    """Whether the recording proves that the header was not sent."""
    headers = request.headers
    if name == "authorization" and LACKS_CREDENTIALS in (request.event.lacks or ()):
        return False
    return headers is not None and name not in headers and request.session.has(Evidence.HEADERS)


def is_initialize(request: HttpRequest) -> bool:
    return any(call.method == "initialize" for call in request.exchange.calls)


def follows_handshake(request: HttpRequest) -> bool:
    """Whether the sender had finished `initialize`, and so is no new client or browser."""
    session, headers = request.session, request.headers
    answer = session.initialize_result
    if answer is None or headers is None or request.seq < answer.seq:
        return False
    if SESSION_HEADER in headers:
        return True
    if session.terminated is not None:
        return False
    if request.verb == "GET":
        is_stream = STREAM in accepted_types(headers.get("accept", ""))
        return is_stream and (VERSION_HEADER in headers or _gave_no_id(answer))
    has_message = isinstance(request.exchange.message, Message | Batch)
    return request.verb == "DELETE" or (has_message and not is_initialize(request))


def _gave_no_id(answer: Result) -> bool:
    head = answer.exchange.response if answer.exchange else None
    return head is not None and head.headers is not None and answer.session.id is None


def is_from_own_client(subject: Subject) -> bool:
    """Whether this surely comes from the session's own client."""
    named = subject.exchange is not None and subject.exchange.header(SESSION_HEADER) is not None
    return named or subject.session.has(Evidence.ONE_CLIENT)


def is_same_caller(first: Exchange, second: Exchange) -> bool:
    """Whether two requests went to one address with the same credentials."""
    if first.request is None or second.request is None:
        return False
    if first.request.event.target_path != second.request.event.target_path:
        return False
    names = ("host", "authorization", "x-api-key")
    return all(first.header(name) == second.header(name) for name in names)


def may_be_old_transport(subject: Subject) -> bool:
    """A recording that missed the handshake may have missed the `endpoint` event of HTTP+SSE."""
    session, exchange = subject.session, subject.exchange
    if not session.traits.has_handshake or session.has(Evidence.START):
        return False
    return exchange is None or exchange.header(SESSION_HEADER) is None


def has_other_flaw(request: HttpRequest) -> bool:
    """Whether the request's body or version header could explain a 400."""
    session, body = request.session, request.exchange.message
    is_message = isinstance(body, Message) and body.payload.get("jsonrpc") == "2.0"
    if request.verb == "POST" and not is_message:
        return True
    sent = request.exchange.header(VERSION_HEADER)
    if sent is None:
        return session.traits.has_version_header and not is_initialize(request)
    return sent != session.revision


def is_event_stream(exchange: Exchange) -> bool:
    return exchange.response is not None and exchange.response.media_type == STREAM


def only_request(exchange: Exchange | None) -> Request | None:
    """The request that the exchange carried, unless it carried a batch or something else."""
    return exchange.message if exchange and type(exchange.message) is Request else None


def seconds_between(earlier: str | None, later: str | None) -> float | None:
    """Gives None unless both times were recorded with fractions of a second."""
    return recorded_seconds_between(earlier, later) if "." in f"{earlier}{later}" else None


def least_seconds_between(earlier: str | None, later: str | None) -> float:
    """The time that has surely passed, even if it was recorded in whole seconds or not at all."""
    exact = seconds_between(earlier, later)
    return max((recorded_seconds_between(earlier, later) or 0) - 1, 0) if exact is None else exact


def recorded_seconds_between(earlier: str | None, later: str | None) -> float | None:
    if earlier is None or later is None:
        return None
    try:
        gap = datetime.fromisoformat(later.upper()) - datetime.fromisoformat(earlier.upper())
    except (ValueError, TypeError):
        return None
    seconds = gap.total_seconds()
    return seconds if seconds >= 0 else None


def declares_body(response: HttpResponse) -> bool:
    headers = response.headers or {}
    length = headers.get("content-length", "").strip().lstrip("0")
    return length.isdecimal() and "content-encoding" not in headers


def stream_owner(sent: Notification) -> Request | None:
    """The request on whose HTTP response stream the server sent this."""
    exchange, session = sent.exchange, sent.session
    if exchange is not None and exchange.numbered:
        return only_request(exchange)
    if (
        session.is_stdio
        or not session.traits.has_listen_streams
        or not session.has(Evidence.COMPLETE)
    ):
        return None
    # These revisions have no GET stream, so a notification belongs to the only open request.
    running = session.in_flight[CLIENT].requests
    if len(running) != 1:
        return None
    (only,) = running.values()
    return only if only.exchange and is_event_stream(only.exchange) and not only.has_twin else None


def is_running(asked: Request) -> bool:
    """Whether nothing in the trace suggests that the request has ended."""
    in_flight = asked.session.in_flight[asked.sender]
    if in_flight.requests.get(asked.key) is not asked or in_flight.may_have_ended(asked):
        return False
    return not (asked.cancelled or asked.session.closed or (asked.exchange and asked.exchange.end))
