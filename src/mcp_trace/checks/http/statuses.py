"""Checks of the status and media type with which a server answers a POST or a GET."""

from typing import Final

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, Problem, Verdict, named, quote
from mcp_trace.protocol.headers import RESUME_HEADER, accepted_types
from mcp_trace.protocol.names import JSON, SESSION_HEADER, STREAM
from mcp_trace.session.context import Evidence
from mcp_trace.session.exchanges import (
    SUCCESSES,
    declares_body,
    follows_handshake,
    has_other_flaw,
    is_success,
    lacks_header,
    may_be_old_transport,
    only_request,
)
from mcp_trace.session.listeners import http_request, http_response, result
from mcp_trace.session.memos import Memo, remember
from mcp_trace.session.subjects import SERVER, HttpRequest, HttpResponse, Request, Result

_CONTENT_TYPE: Final = named("header", "content-type")


class GetRequests(Memo):
    had_stream = False
    unanswered = 0
    not_found: HttpResponse | None = None
    """A 404 to a valid GET, until a later response shows whether the session is over."""


@check(on=http_response("POST", statuses=SUCCESSES))
def request_gets_json_or_stream(response: HttpResponse) -> Verdict:
    exchange, media = response.exchange, response.media_type
    if media in (JSON, STREAM) and response.status == 200:
        return OK if type(exchange.message) is Request or exchange.calls else None
    if all(call.cancelled for call in exchange.calls):
        return None
    if response.status in (202, 204) and not declares_body(response):
        if may_be_old_transport(response):
            return None
        if media not in (JSON, STREAM) or response.status == 204:
            seen = f"A request got status {response.status}, with neither JSON nor an event stream."
            return Problem(seen, thing=named("status", str(response.status)))
    if media in (JSON, STREAM):
        return OK
    return _wrong_media(response, "A request", f"{JSON} or {STREAM}")


@remember(on=http_request("GET"))
def note_get(request: HttpRequest, gets: GetRequests) -> None:
    gets.unanswered += 1


@check(on=http_response("GET"))
def get_gets_stream_or_405(subject: HttpResponse, gets: GetRequests) -> Verdict:
    request, status = subject.exchange.request, subject.status
    gets.unanswered -= 1
    if status == 405 or (is_success(status) and subject.media_type == STREAM):
        gets.had_stream |= status != 405
        return OK
    if request is None or request.headers is None or subject.session.terminated:
        return None
    if subject.exchange.message or STREAM not in accepted_types(request.headers.get("accept", "")):
        return None  # The client did not ask for a stream.
    may_resume = not lacks_header(request, RESUME_HEADER)
    if is_success(status):
        if may_resume and status == 204:  # With 204, SSE tells a client to stop reconnecting.
            return None
        if status in (202, 204):
            return _no_stream(subject)
        return _wrong_media(subject, "A GET", STREAM)
    if may_resume or request.is_deliberate or not follows_handshake(request):
        return None
    if has_other_flaw(request) or request.headers.get(SESSION_HEADER) != subject.session.id:
        return None
    if status == 404 and subject.session.id is not None:
        gets.not_found = subject
        return None
    # A server may answer 400 to a GET that precedes `notifications/initialized`, has an Origin, or
    # opens a second stream. An incomplete recording may have missed the first.
    is_settled = subject.session.initialized is not None and subject.session.has(Evidence.COMPLETE)
    is_valid = is_settled and not gets.unanswered and "origin" not in request.headers
    is_refusal = status in (404, 501) or (is_valid and status == 400)
    return _no_stream(subject) if is_refusal and not gets.had_stream else None


@check(on=http_response("POST", "DELETE", statuses=(*SUCCESSES, 404)))
def get_on_a_live_session_is_found(later: HttpResponse, gets: GetRequests) -> Verdict:
    """A 404 to a GET may mean that the session is over. A later response shows whether it did."""
    refusal, request = gets.not_found, later.exchange.request
    if refusal is None or request is None or request.seq < refusal.seq:
        return None
    if later.exchange.header(SESSION_HEADER) is None:
        return None
    if later.status == 404:
        if request.verb != "POST":
            return None  # A 404 to a DELETE may only mean that the verb has no route.
        gets.not_found = None
        return OK
    gets.not_found = None
    return _no_stream(refusal)


@check(on=[http_response("POST", statuses=(405, 501)), result("initialize", "server/discover")])
def endpoint_takes_post(subject: HttpResponse | Result) -> Verdict:
    exchange, session = subject.exchange, subject.session
    if exchange is None or exchange.request is None or exchange.verb != "POST":
        return None
    if isinstance(subject, Result):
        return OK if subject.sender == SERVER else None
    # A server of the older HTTP+SSE transport refuses the first POST in this way.
    if session.server_capabilities is None or exchange.request.is_deliberate:
        return None
    opening = session.initialize.exchange if session.initialize else None
    first = opening.request if opening else None
    if first and first.event.target_path != exchange.request.event.target_path:
        return None
    allowed = (subject.headers or {}).get("allow")
    if only_request(exchange) is None or subject.status != 405 or "POST" in (allowed or "").upper():
        return None
    return Problem("The MCP endpoint refused the verb POST with status 405.")


@check(on=http_response("POST", statuses=(200,)))
def stream_turns_off_buffering(response: HttpResponse) -> Verdict:
    if response.media_type != STREAM:
        return None
    value = (response.headers or {}).get("x-accel-buffering")
    if value is None and not response.session.has(Evidence.HEADERS):
        return None
    if value is not None and value.strip().lower() == "no":
        return OK
    return Problem(
        "The event stream was opened without `X-Accel-Buffering: no`, so a reverse proxy may "
        "hold its events back.",
        thing=named("header", "x-accel-buffering"),
    )


def _wrong_media(response: HttpResponse, asked: str, required: str) -> Verdict:
    if response.media_type is not None:
        seen = f"Content-Type {quote(response.media_type)}"
    elif response.headers is not None and response.session.has(Evidence.HEADERS):
        seen = "no Content-Type"
    else:
        return None
    return Problem(
        f"{asked} got status {response.status} with {seen}, not {required}.", thing=_CONTENT_TYPE
    )


def _no_stream(response: HttpResponse) -> Problem:
    return Problem(
        f"A valid GET got status {response.status}; a server that offers no stream answers 405.",
        thing=named("status", str(response.status)),
        on=response,
    )
