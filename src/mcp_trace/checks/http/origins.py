"""Checks that a server refuses requests from a foreign web page."""

import re
from typing import Final

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, Problem, Verdict, named, quote
from mcp_trace.protocol.names import SESSION_HEADER
from mcp_trace.secrets import MASK
from mcp_trace.session.exchanges import (
    CLIENT_ERRORS,
    has_other_flaw,
    is_preempted,
    is_success,
    only_request,
)
from mcp_trace.session.listeners import http_response
from mcp_trace.session.state.mirrored_headers import CORRECT, MirroredHeaders
from mcp_trace.session.state.origins import KnownOrigins, origin_at_host
from mcp_trace.session.subjects import HttpRequest, HttpResponse

_ORIGIN: Final = named("header", "origin")
_LOOPBACK: Final = ("localhost", "127.0.0.1", "[::1]")
_HOSTILE: Final = re.compile(r"[a-z]+://(?:[a-z0-9-]+\.)?(?:evil|attacker|malicious)[.-]")
"""Security tests make up these hosts, and no real server allows them."""
_WELL_FORMED: Final = re.compile(r"null|[a-z][a-z0-9+.-]*://\S*")


@check(on=http_response("POST", "GET", "DELETE"))
def foreign_origin_is_refused(response: HttpResponse, known: KnownOrigins) -> Verdict:
    asked = response.exchange.request
    if asked is None or not asked.headers or "origin" not in asked.headers:
        return None
    if response.status is None or not is_foreign(asked, known):
        return None
    if not is_success(response.status):
        return OK if response.status == 403 or not is_preempted(response.status) else None
    return Problem(
        f"A request from the foreign Origin {quote(asked.headers['origin'])} was served with "
        f"status {response.status}.",
        thing=_ORIGIN,
        see=asked,
    )


@check(on=http_response("POST", "GET", "DELETE", statuses=CLIENT_ERRORS))
def foreign_origin_gets_403(response: HttpResponse, known: KnownOrigins) -> Verdict:
    asked, status = response.exchange.request, response.status
    if asked is None or status is None or not is_foreign(asked, known):
        return None
    if status == 403:
        return OK
    if is_preempted(status) or has_other_flaw(asked) or _has_flawed_metadata(asked):
        return None
    if asked.exchange.header(SESSION_HEADER) != response.session.id:
        return None
    return Problem(
        f"A request from a foreign Origin was refused with status {status}, not 403.",
        thing=_ORIGIN,
        see=asked,
    )


def _has_flawed_metadata(asked: HttpRequest) -> bool:
    """Whether the request's `_meta` or routing headers could explain a 400."""
    call = only_request(asked.exchange)
    if call is None or not call.session.traits.has_routing_headers:
        return False
    mirrors = call.session.memos[MirroredHeaders].when_sent(call)
    return call.client_capabilities is None or any(m.state not in CORRECT for m in mirrors)


def is_foreign(asked: HttpRequest, known: KnownOrigins) -> bool:
    """A trace does not hold the server's list of allowed origins, so we look for other signs."""
    origin = asked.exchange.header("origin")
    if not origin or MASK in origin:
        return False
    if origin_at_host(asked) in known.forbidden or _HOSTILE.match(origin.lower()):
        return True
    if not _WELL_FORMED.fullmatch(origin.strip().lower()):
        return not origin.startswith(_LOOPBACK) and origin != asked.exchange.header("host")
    if origin in known.seen or not asked.is_deliberate:
        return False
    authority = origin.lower().partition("://")[2]
    return authority not in _LOOPBACK and authority.rpartition(":")[0] not in _LOOPBACK
