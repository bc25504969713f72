"""Checks of the MCP-Protocol-Version header in the revisions that have a handshake."""

from typing import Final

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, Problem, Verdict, named, quote
from mcp_trace.protocol.names import SESSION_HEADER, VERSION_HEADER, VERSION_KEY
from mcp_trace.protocol.revisions import REVISIONS, could_be_a_revision, is_date
from mcp_trace.session.exchanges import (
    follows_handshake,
    is_from_own_client,
    is_initialize,
    is_preempted,
    lacks_header,
)
from mcp_trace.session.listeners import http_request, http_response
from mcp_trace.session.subjects import HttpRequest, HttpResponse

_HEADER: Final = named("header", VERSION_HEADER)
_PUBLISHED: Final = frozenset({*REVISIONS, "2024-10-07"})


@check(on=http_request("POST", "GET", "DELETE"))
def version_header_follows_handshake(request: HttpRequest) -> Verdict:
    if request.headers is None or request.session.initialize_result is None:
        return None
    if VERSION_HEADER in request.headers:
        return OK
    if not (lacks_header(request, VERSION_HEADER) and _is_in_session(request)):
        return None
    agreed = request.session.initialize_result.result.get("protocolVersion")
    if type(agreed) is not str or not could_be_a_revision(agreed):
        return None  # The server gave the client no real version to name.
    return Problem(
        f"A {request.verb} after the handshake has no MCP-Protocol-Version header.", thing=_HEADER
    )


@check(on=http_request("POST", "GET", "DELETE"))
def version_header_is_the_negotiated_one(request: HttpRequest) -> Verdict:
    answer = request.session.initialize_result
    if answer is None or request.headers is None:
        return None
    sent, agreed = request.headers.get(VERSION_HEADER), answer.result.get("protocolVersion")
    if sent is None or type(agreed) is not str:
        return None
    if sent == agreed or sent.strip() == agreed:
        return OK
    if not _is_in_session(request):
        return None
    if request.verb == "DELETE" and request.session.initialized is None and agreed not in REVISIONS:
        return None  # The client turns down the version, and ends the session in its own.
    return Problem(
        f"The MCP-Protocol-Version header says {quote(sent)}, but the handshake agreed on "
        f"{quote(agreed)}.",
        thing=_HEADER,
        see=answer,
    )


@check(on=http_response("POST", "GET", "DELETE"))
def invalid_version_header_gets_400(response: HttpResponse) -> Verdict:
    request, status = response.exchange.request, response.status
    if request is None or status is None or not has_bad_version(request) or is_preempted(status):
        return None
    sent = request.exchange.header(VERSION_HEADER)
    if status == 400:
        return OK
    return Problem(
        f"A request with the {'unsupported' if sent in _PUBLISHED else 'invalid'} "
        f"MCP-Protocol-Version {quote(sent)} got status {status}, not 400.",
        thing=_HEADER,
        see=request,
    )


def has_bad_version(request: HttpRequest) -> bool:
    """Whether the header names a version that the server cannot support."""
    sent, answer = request.exchange.header(VERSION_HEADER), request.session.initialize_result
    if sent is None or sent == request.session.revision or is_initialize(request):
        return False
    if answer and answer.result.get("protocolVersion") == sent:
        return False
    return _is_invalid(sent, request) or _was_declined(sent, request)


def _is_in_session(request: HttpRequest) -> bool:
    return follows_handshake(request) and is_from_own_client(request)


def _is_invalid(sent: str, request: HttpRequest) -> bool:
    """The server may know a draft or a later revision than we do, so those are not invalid."""
    if all(part.strip() in _PUBLISHED for part in sent.split(",")):
        return False
    if request.is_deliberate:
        return True
    is_declared = any(call.meta.get(VERSION_KEY) == sent for call in request.exchange.calls)
    may_be_later = sent > REVISIONS[-1] and (is_declared or not _names_a_session(request))
    return not ("draft" in sent.lower() or (may_be_later and is_date(sent)))


def _names_a_session(request: HttpRequest) -> bool:
    """Whether the request surely follows a handshake, whatever its header says."""
    has_id = request.exchange.header(SESSION_HEADER) is not None
    return has_id or (bool(request.exchange.calls) and _is_in_session(request))


def _was_declined(sent: str, request: HttpRequest) -> bool:
    """Whether the client proposed this version. A server that supported it had to agree to it."""
    opening = request.session.initialize
    is_proposal = opening is not None and opening.params.get("protocolVersion") == sent
    return is_proposal and _is_in_session(request)
