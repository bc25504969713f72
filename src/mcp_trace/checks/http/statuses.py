"""Checks of the status and media type with which a server answers a POST or a GET."""

from typing import Final

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, Problem, Verdict, named, quote
from mcp_trace.protocol.names import JSON, OPENERS, STREAM
from mcp_trace.session.context import Evidence
from mcp_trace.session.exchanges import (
    SUCCESSES,
    declares_body,
    may_be_old_transport,
    only_request,
)
from mcp_trace.session.listeners import http_response, result
from mcp_trace.session.subjects import SERVER, HttpResponse, Request, Result

_CONTENT_TYPE: Final = named("header", "content-type")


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
    return wrong_media(response, "A request", f"{JSON} or {STREAM}")


@check(on=[http_response("POST", statuses=(405, 501)), result(*OPENERS)])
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


def wrong_media(response: HttpResponse, asked: str, required: str) -> Verdict:
    if response.media_type is not None:
        seen = f"Content-Type {quote(response.media_type)}"
    elif response.headers is not None and response.session.has(Evidence.HEADERS):
        seen = "no Content-Type"
    else:
        return None
    return Problem(
        f"{asked} got status {response.status} with {seen}, not {required}.", thing=_CONTENT_TYPE
    )
