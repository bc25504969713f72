"""A server implements `server/discover`. A client that can also use `initialize` calls it first."""

from typing import Final

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, quote
from mcp_trace.protocol.headers import METHOD_HEADER
from mcp_trace.protocol.names import (
    CAPABILITIES_KEY,
    CLIENT_INFO_KEY,
    INVALID_PARAMS,
    INVALID_REQUEST,
    METHOD_NOT_FOUND,
    RESOURCE_NOT_FOUND,
    SERVER_ERROR,
    VERSION_HEADER,
    VERSION_KEY,
)
from mcp_trace.session.context import Evidence
from mcp_trace.session.listeners import request, response
from mcp_trace.session.memos import Memo
from mcp_trace.session.messages import has_only_valid_meta, may_be_gateway_refusal, status_of
from mcp_trace.session.subjects import CLIENT, SERVER, Error, Request, Response

_LEGACY_REFUSALS: Final = (INVALID_REQUEST, INVALID_PARAMS, SERVER_ERROR, RESOURCE_NOT_FOUND)
"""The codes with which older servers refuse an unknown method that comes before `initialize`."""


def _is_ordinary_and_valid(asked: Request) -> bool:
    return not asked.is_deliberate and _is_valid(asked)


def _lacks_only_client_info(asked: Request) -> bool:
    """Whether the request is valid without the optional `clientInfo`, even if sent on purpose."""
    is_bare = asked.meta.keys() == {VERSION_KEY, CAPABILITIES_KEY}
    return is_bare and _is_valid(asked)


def _is_valid(asked: Request) -> bool:
    revision, exchange = asked.session.revision, asked.exchange
    if not has_only_valid_meta(asked) or asked.meta.get(VERSION_KEY) != revision:
        return False
    if exchange is None:
        return asked.session.is_stdio
    return (
        exchange.header(VERSION_HEADER) == revision
        and exchange.header(METHOD_HEADER) == asked.method
    )


@check(on=response("server/discover", by=SERVER))
def discovery_is_implemented(answer: Response) -> Verdict:
    if not isinstance(answer, Error):
        return OK
    asked = answer.request
    if asked is None or (may_be_gateway_refusal(answer) and status_of(answer) != 404):
        return None
    has_answered_before = answer.session.server_capabilities is not None
    if has_answered_before and answer.code in _LEGACY_REFUSALS and _lacks_only_client_info(asked):
        text = f"The server refused a server/discover request without {CLIENT_INFO_KEY}"
        return Problem(f"{text}, which is optional.", "/error/code", see=asked)
    is_older_server = (
        not has_answered_before
        and answer.code in _LEGACY_REFUSALS
        and _is_ordinary_and_valid(asked)
    )
    if not (is_older_server or answer.code == METHOD_NOT_FOUND):
        return None
    said = answer.error.get("message")
    why = f": {quote(said)}" if said and type(said) is str else ""
    kind = "a valid" if _is_ordinary_and_valid(asked) else "a"
    text = f"The server refused {kind} server/discover request with error {answer.code}{why}."
    return Problem(text, "/error/code", see=asked)


class FirstRequest(Memo):
    request: Request | None = None
    is_judged = False


@check(on=request(by=CLIENT), needs=Evidence.START | Evidence.COMPLETE)
def dual_era_client_probes_first(asked: Request, opening: FirstRequest) -> Verdict:
    if opening.is_judged or asked.is_deliberate:
        return None
    first = opening.request = opening.request or asked
    if first.method == "server/discover":
        opening.is_judged = True
        return OK
    if first.method == "initialize":
        other = asked if asked.method != "initialize" and VERSION_KEY in asked.meta else None
    elif VERSION_KEY in first.meta:
        other = asked if asked.method == "initialize" else asked.session.fallback
    else:
        other = None
    if other is None:
        return None
    opening.is_judged = True
    return Problem(
        f"The client speaks both with and without `initialize`, but opened with "
        f"{quote(first.method)}, not server/discover.",
        at="/method",
        thing=SESSION,
        on=first,
        see=other,
    )
