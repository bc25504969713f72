"""A server turns away requests that a foreign web page makes."""

import re
from typing import Final

from mcp_trace.checks.http.mirroring import SOUND, Mirrors
from mcp_trace.checks.http.reading import has_other_flaw, is_preempted, is_success, only_request
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, Problem, Verdict, named, quote
from mcp_trace.protocol.names import SESSION_HEADER
from mcp_trace.secrets import MASK
from mcp_trace.session.listeners import error, http_request, http_response
from mcp_trace.session.memos import TraceMemo, remember
from mcp_trace.session.state.recent import Recent
from mcp_trace.session.subjects import SERVER, Error, HttpRequest, HttpResponse

_ORIGIN: Final = named("header", "origin")
_LOOPBACK: Final = ("localhost", "127.0.0.1", "[::1]")
_HOSTILE: Final = re.compile(r"[a-z]+://(?:[a-z0-9-]+\.)?(?:evil|attacker|malicious)[.-]")
"""The hosts that security tests make up, and that nobody allows."""
_WELL_FORMED: Final = re.compile(r"null|[a-z][a-z0-9+.-]*://\S*")


class OwnOrigins(TraceMemo):
    """The origins that clients send in earnest, and so also on requests with some other fault."""

    def __init__(self) -> None:
        self.seen: Recent[str, None] = Recent(100)
        self.forbidden: Recent[str, None] = Recent(100)
        """Those that the server has said it does not allow, each with the host that said so."""


@remember(on=http_request("POST", having="origin"))
def note_own_origin(asked: HttpRequest, own: OwnOrigins) -> None:
    if asked.headers and not asked.is_deliberate:
        own.seen.put(asked.headers["origin"], None)


@remember(on=error(by=SERVER))
def note_forbidden_origin(refusal: Error, own: OwnOrigins) -> None:
    exchange, text = refusal.exchange, refusal.error.get("message")
    if exchange is None or exchange.request is None or exchange.status != 403:
        return
    if type(text) is str and "origin" in text.lower():
        own.forbidden.put(_origin_at_host(exchange.request), None)


@check(on=http_response("POST", "GET", "DELETE"))
def foreign_origin_is_refused(response: HttpResponse, own: OwnOrigins) -> Verdict:
    asked = response.exchange.request
    if asked is None or not asked.headers or "origin" not in asked.headers:
        return None
    if response.status is None or not _is_foreign(asked, own):
        return None
    if not is_success(response.status):
        return OK if response.status == 403 or not is_preempted(response.status) else None
    return Problem(
        f"A request from the foreign Origin {quote(asked.headers['origin'])} was served with "
        f"status {response.status}.",
        thing=_ORIGIN,
        see=asked,
    )


@check(on=http_response("POST", "GET", "DELETE", statuses=tuple(range(400, 500))))
def foreign_origin_gets_403(response: HttpResponse, own: OwnOrigins) -> Verdict:
    asked, status = response.exchange.request, response.status
    if asked is None or status is None or not _is_foreign(asked, own):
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
    """On 2026-07-28 its `_meta` or its routing headers could have earned a 400."""
    call = only_request(asked.exchange)
    if call is None or not call.session.is_modern:
        return False
    mirrors = call.session.memos[Mirrors].recall(call)
    return call.client_capabilities is None or any(m.state not in SOUND for m in mirrors)


def _is_foreign(asked: HttpRequest, own: OwnOrigins) -> bool:
    """A trace does not hold the server's list of origins, so it takes some other sign."""
    origin = asked.exchange.header("origin")
    if not origin or MASK in origin:
        return False
    if _origin_at_host(asked) in own.forbidden or _HOSTILE.match(origin.lower()):
        return True
    if not _WELL_FORMED.fullmatch(origin.strip().lower()):
        return not origin.startswith(_LOOPBACK) and origin != asked.exchange.header("host")
    if origin in own.seen or not asked.is_deliberate:
        return False
    authority = origin.lower().partition("://")[2]
    return authority not in _LOOPBACK and authority.rpartition(":")[0] not in _LOOPBACK


def _origin_at_host(asked: HttpRequest) -> str:
    return f"{asked.exchange.header('origin')} {asked.exchange.header('host')}"
