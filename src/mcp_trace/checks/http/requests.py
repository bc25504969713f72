"""Checks of the form of a client's HTTP requests."""

from typing import Final

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, named, quote
from mcp_trace.protocol.headers import accepted_types
from mcp_trace.protocol.names import JSON, STREAM
from mcp_trace.session.context import Evidence
from mcp_trace.session.exchanges import may_be_old_transport
from mcp_trace.session.listeners import http_request, message
from mcp_trace.session.subjects import CLIENT, Call, HttpRequest, Junk, Message

_BOTH: Final = frozenset({JSON, STREAM})
_OLD_POST_PATHS: Final = ("/message", "/messages")


@check(on=http_request())
def message_rides_post(request: HttpRequest) -> Verdict:
    body = request.exchange.message
    if body is None or not request.event.method or type(body) is Junk:
        return None
    if request.verb == "POST":
        return OK
    what = f"The {quote(body.method)} message" if isinstance(body, Call) else "A message"
    return Problem(
        f"{what} was sent by HTTP {quote(request.verb)}; send messages by POST.",
        thing=named("verb", request.verb),
    )


@check(on=message(by=CLIENT))
def message_has_its_own_post(sent: Message) -> Verdict:
    exchange = sent.exchange
    if exchange is None or not exchange.numbered or exchange.request is None or sent.pointer:
        return None
    if exchange.message is sent:
        return OK
    return Problem(
        "This message was sent in an HTTP request that had already carried another.",
        thing=SESSION,
        see=exchange.message,
    )


@check(on=http_request("POST"))
def post_accepts_json_and_stream(request: HttpRequest) -> Verdict:
    if request.headers is None or not request.event.method:
        return None
    if accepted_types(request.headers.get("accept", "")) >= _BOTH:
        return OK
    path = (request.event.target_path or "").rstrip("/")
    if path.endswith(_OLD_POST_PATHS) and may_be_old_transport(request):
        return None
    return _unlisted(request, (JSON, STREAM))


@check(on=http_request("GET"))
def get_accepts_stream(request: HttpRequest) -> Verdict:
    return None if request.headers is None else _unlisted(request, (STREAM,))


def _unlisted(request: HttpRequest, required: tuple[str, ...]) -> Verdict:
    accept = request.exchange.header("accept")
    missing = [media for media in required if media not in accepted_types(accept or "")]
    if not missing:
        return OK
    if accept is not None:
        seen = f"The {request.verb}'s Accept header does not list {' or '.join(missing)}"
        seen += "; a wildcard does not count." if "*" in accept else "."
    elif request.session.has(Evidence.HEADERS):
        seen = f"The {request.verb} has no Accept header; it must list {' and '.join(missing)}."
    else:
        return None
    return Problem(seen, thing=named("header", "accept", " ".join(missing)))
