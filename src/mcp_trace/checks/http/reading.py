"""Reads an HTTP exchange: its media types, its time, and whose it is."""

import re
from datetime import datetime
from functools import lru_cache
from typing import Final

from mcp_trace.protocol.names import SESSION_HEADER, STREAM, VERSION_HEADER
from mcp_trace.session.context import Evidence
from mcp_trace.session.subjects import (
    EMPTY,
    Batch,
    Exchange,
    HttpRequest,
    HttpResponse,
    Message,
    Request,
    Result,
    Subject,
)

RESUME_HEADER: Final = "last-event-id"
SUCCESSES: Final = tuple(range(200, 209))

_QUOTED: Final = re.compile(r'"(?:[^"\\]|\\.)*+"?')
_GATEWAY_STATUSES: Final = frozenset({401, 403, 404, 407, 408, 413, 414, 421, 429, 431})
_FORM_STATUSES: Final = frozenset({405, 406, 409, 411, 415})


@lru_cache(maxsize=256)
def listed_types(accept: str) -> frozenset[str]:
    ranges = _QUOTED.sub("", accept).split(",")
    return frozenset(item.partition(";")[0].strip().lower() for item in ranges)


def is_success(status: int | None) -> bool:
    return status is not None and 200 <= status < 300


def is_preempted(status: int) -> bool:
    """A redirect or an unrelated refusal, which may come before the one that a rule prescribes."""
    if is_success(status):
        return False
    return not 400 <= status < 500 or status in _GATEWAY_STATUSES or status in _FORM_STATUSES


def lacks_header(request: HttpRequest, name: str) -> bool:
    """The header was surely not sent."""
    headers = request.headers
    return headers is not None and name not in headers and request.session.has(Evidence.HEADERS)


def is_initialize(request: HttpRequest) -> bool:
    return any(call.method == "initialize" for call in request.exchange.calls)


def follows_handshake(request: HttpRequest) -> bool:
    """It came from a client that had finished `initialize`, not from a newcomer or a browser."""
    session, headers = request.session, request.headers
    if (
        session.initialize_result is None
        or headers is None
        or request.seq < session.initialize_result.seq
    ):
        return False
    if SESSION_HEADER in headers:
        return True
    if session.terminated is not None:
        return False
    if request.verb == "GET":
        is_stream = STREAM in listed_types(headers.get("accept", ""))
        return is_stream and (VERSION_HEADER in headers or _gave_no_id(session.initialize_result))
    has_message = isinstance(request.exchange.message, Message | Batch)
    return request.verb == "DELETE" or (has_message and not is_initialize(request))


def _gave_no_id(welcome: Result) -> bool:
    head = welcome.exchange.response if welcome.exchange else None
    return head is not None and head.headers is not None and welcome.session.id is None


def is_one_clients(subject: Subject) -> bool:
    """No other client's traffic can have been taken for this session's."""
    named = subject.exchange is not None and subject.exchange.header(SESSION_HEADER) is not None
    return named or subject.session.has(Evidence.ONE_CLIENT)


def may_be_old_transport(subject: Subject) -> bool:
    """A recording that missed the handshake may have missed the `endpoint` event of HTTP+SSE."""
    session, exchange = subject.session, subject.exchange
    if session.is_modern or session.has(Evidence.START):
        return False
    return exchange is None or exchange.header(SESSION_HEADER) is None


def has_other_flaw(request: HttpRequest) -> bool:
    """Its body or its version could have earned a 400."""
    session, body = request.session, request.exchange.message
    is_message = isinstance(body, Message) and body.payload.get("jsonrpc") == "2.0"
    if request.verb == "POST" and not is_message:
        return True
    sent = request.exchange.header(VERSION_HEADER)
    if sent is None:
        return session.revision >= "2025-06-18" and not is_initialize(request)
    return sent != session.revision


def only_request(exchange: Exchange | None) -> Request | None:
    return exchange.message if exchange and type(exchange.message) is Request else None


def seconds_between(earlier: str | None, later: str | None) -> float | None:
    """None unless both times were recorded, and finer than to the second."""
    if earlier is None or later is None or "." not in earlier + later:
        return None
    try:
        gap = datetime.fromisoformat(later.upper()) - datetime.fromisoformat(earlier.upper())
    except (ValueError, TypeError):
        return None
    seconds = gap.total_seconds()
    return seconds if seconds >= 0 else None


def declares_body(response: HttpResponse) -> bool:
    headers = response.headers or EMPTY
    length = headers.get("content-length", "").strip().lstrip("0")
    return length.isdecimal() and "content-encoding" not in headers
