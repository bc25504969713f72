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
from mcp_trace.session.listeners import error, http_request, http_response
from mcp_trace.session.memos import Recent, TraceMemo, remember
from mcp_trace.session.messages import error_text
from mcp_trace.session.state.mirrored_headers import CORRECT, MirroredHeaders
from mcp_trace.session.subjects import SERVER, Error, HttpRequest, HttpResponse

_ORIGIN: Final = named("header", "origin")
_LOOPBACK: Final = ("localhost", "127.0.0.1", "[::1]")
_HOSTILE: Final = re.compile(r"[a-z]+://(?:[a-z0-9-]+\.)?(?:evil|attacker|malicious)[.-]")
"""Security tests make up these hosts, and no real server allows them."""
_WELL_FORMED: Final = re.compile(r"null|[a-z][a-z0-9+.-]*://\S*")


class KnownOrigins(TraceMemo):
    """What the trace shows of the origins that the server allows."""

    def __init__(self) -> None:
        self.seen: Recent[str, None] = Recent(100)
        """The origins of ordinary requests.

        A deliberate fault with one of these tests something else.
        """
        self.forbidden: Recent[str, None] = Recent(100)
        """Each origin that the server said it does not allow, with the host that said so."""


@remember(on=http_request("POST", having="origin"))
def note_ordinary_origin(asked: HttpRequest, known: KnownOrigins) -> None:
    if asked.headers and not asked.is_deliberate:
        known.seen.put(asked.headers["origin"], None)


@remember(on=error(by=SERVER))
def note_forbidden_origin(refusal: Error, known: KnownOrigins) -> None:
    exchange = refusal.exchange
    if exchange is None or exchange.request is None or exchange.status != 403:
        return
    if "origin" in error_text(refusal):
        known.forbidden.put(_origin_at_host(exchange.request), None)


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
    if _origin_at_host(asked) in known.forbidden or _HOSTILE.match(origin.lower()):
        return True
    if not _WELL_FORMED.fullmatch(origin.strip().lower()):
        return not origin.startswith(_LOOPBACK) and origin != asked.exchange.header("host")
    if origin in known.seen or not asked.is_deliberate:
        return False
    authority = origin.lower().partition("://")[2]
    return authority not in _LOOPBACK and authority.rpartition(":")[0] not in _LOOPBACK


def _origin_at_host(asked: HttpRequest) -> str:
    return f"{asked.exchange.header('origin')} {asked.exchange.header('host')}"
