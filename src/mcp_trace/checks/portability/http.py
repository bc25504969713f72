"""Legal HTTP responses that keep a client from reaching the server."""

import ipaddress
from typing import Final
from urllib.parse import SplitResult, urlsplit

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, named, quote
from mcp_trace.session.context import Evidence
from mcp_trace.session.listeners import http_response
from mcp_trace.session.subjects import HttpResponse

_REDIRECTS_TO_GET: Final = (301, 302, 303)


@check(on=http_response(), needs=Evidence.HEADERS)
def cors_exposes_headers(response: HttpResponse) -> Verdict:
    headers = response.headers or {}
    if "access-control-allow-origin" not in headers:
        return None
    if response.assigns_session:
        needed = "Mcp-Session-Id"
    elif response.status == 401 and "www-authenticate" in headers:
        needed = "WWW-Authenticate"
    else:
        return None
    exposed = headers.get("access-control-expose-headers", "").lower().split(",")
    if {"*", needed.lower()} & {name.strip() for name in exposed}:
        return OK
    return Problem(
        f"The server allows a page's origin but does not expose {needed}, so a client in a "
        "browser cannot read it (reported in modelcontextprotocol/python-sdk#1135).",
        thing=named("header", needed.lower()),
    )


def _is_internal(host: str) -> bool:
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith((".localhost", ".local", ".internal"))


def _is_out_of_reach(target: SplitResult, asked: SplitResult) -> str | None:
    """A trace does not record the scheme, so we take a public host with no port to use HTTPS."""
    if not target.hostname or not asked.hostname or _is_internal(asked.hostname):
        return None
    if _is_internal(target.hostname):
        return "an internal address"
    keeps_its_port = asked.port not in (None, 443) and target.port == asked.port
    return "plain HTTP" if target.scheme == "http" and not keeps_its_port else None


@check(on=http_response(statuses=(*_REDIRECTS_TO_GET, 307, 308)))
def redirect_can_be_followed(response: HttpResponse) -> Verdict:
    location, exchange = (response.headers or {}).get("location"), response.exchange
    if location is None:
        return None
    try:
        target = urlsplit(location)
        host = exchange.header("host") or target.hostname or ""
        where = _is_out_of_reach(target, urlsplit(f"//{host}"))
    except ValueError:
        return None
    if where:
        how = f"to {where}, at {quote(target.netloc.rpartition('@')[2])}"
    elif exchange.verb == "POST" and response.status in _REDIRECTS_TO_GET:
        how = f"a POST with status {response.status}, which clients follow by GET with no body"
    else:
        return OK
    return Problem(
        f"The endpoint redirects {how} (reported in agentic-community/mcp-gateway-registry#1606).",
        thing=SESSION,
    )
