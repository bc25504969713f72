"""`server/discover`: a server has it, and a client of both eras begins with it."""

from typing import Final

from mcp_trace.checks.base.common import is_preempted, is_well_formed, status_of
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, quote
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
from mcp_trace.protocol.revisions import MODERN
from mcp_trace.session.context import Evidence
from mcp_trace.session.listeners import request, response
from mcp_trace.session.memos import Memo
from mcp_trace.session.subjects import CLIENT, SERVER, Error, Request, Response

_LEGACY_REFUSALS: Final = (INVALID_REQUEST, INVALID_PARAMS, SERVER_ERROR, RESOURCE_NOT_FOUND)
"""What older servers answer to a method that they do not know, ahead of `initialize`."""


def _is_faultless(asked: Request) -> bool:
    return not asked.is_deliberate and _is_valid(asked)


def _lacks_only_a_name(asked: Request) -> bool:
    """`clientInfo` is optional. To leave it out is a SHOULD broken, so it may be deliberate."""
    is_bare = asked.meta.keys() == {VERSION_KEY, CAPABILITIES_KEY}
    return is_bare and _is_valid(asked)


def _is_valid(asked: Request) -> bool:
    if not is_well_formed(asked) or len(asked.params) != 1:
        return False
    if asked.meta.get(VERSION_KEY) != MODERN or type(asked.meta.get(CAPABILITIES_KEY)) is not dict:
        return False
    exchange = asked.exchange
    if exchange is None:
        return asked.session.is_stdio
    return (exchange.header(VERSION_HEADER), exchange.header("mcp-method")) == (
        MODERN,
        asked.method,
    )


@check(on=response("server/discover", by=SERVER))
def discovery_is_implemented(answer: Response) -> Verdict:
    if not isinstance(answer, Error):
        return OK
    asked = answer.request
    if asked is None or (is_preempted(answer) and status_of(answer) != 404):
        return None
    has_answered_before = answer.session.server_capabilities is not None
    if has_answered_before and answer.code in _LEGACY_REFUSALS and _lacks_only_a_name(asked):
        text = f"The server refused a server/discover request without {CLIENT_INFO_KEY}"
        return Problem(f"{text}, which is optional.", "/error/code", see=asked)
    is_older = not has_answered_before and answer.code in _LEGACY_REFUSALS and _is_faultless(asked)
    if not (is_older or answer.code == METHOD_NOT_FOUND):
        return None
    said = answer.error.get("message")
    why = f": {quote(said)}" if said and type(said) is str else ""
    kind = "a valid" if _is_faultless(asked) else "a"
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
