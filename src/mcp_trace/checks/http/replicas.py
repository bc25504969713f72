"""Checks that a session which got 404 stays ended, as it does not when replicas take turns."""

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, Problem, Verdict, named
from mcp_trace.protocol.names import LISTS, METHOD_NOT_FOUND, SESSION_HEADER
from mcp_trace.session.context import Evidence
from mcp_trace.session.exchanges import SUCCESSES, is_initialize, is_same_caller
from mcp_trace.session.listeners import http_response
from mcp_trace.session.memos import Memo, remember
from mcp_trace.session.messages import text_of
from mcp_trace.session.state.lost_sessions import Replicas
from mcp_trace.session.state.tools import ToolList
from mcp_trace.session.subjects import Error, Exchange, HttpResponse, Notification, Request


class NotFound(Memo):
    response: HttpResponse | None = None
    """The latest 404 to a POST that named the session."""


@remember(on=http_response("POST", statuses=(404,)))
def note_not_found(response: HttpResponse, not_found: NotFound) -> None:
    if response.exchange.header(SESSION_HEADER) and not response.is_deliberate:
        not_found.response = response


@check(on=http_response("POST", "GET", statuses=(*SUCCESSES, 404)), needs=Evidence.ORDER)
def session_is_not_served_after_404(
    later: HttpResponse, not_found: NotFound, tools: ToolList, replicas: Replicas
) -> Verdict:
    refusal, request = not_found.response, later.exchange.request
    if refusal is None or request is None or request.seq < refusal.seq:
        return None
    if later.session.terminated or is_initialize(request):
        return None  # Another check judges what follows a DELETE.
    if request.exchange.header(SESSION_HEADER) != refusal.exchange.header(SESSION_HEADER):
        return None
    if not is_same_caller(refusal.exchange, later.exchange):
        return None  # A server may hide a session from anyone but its owner.
    if not _is_about_the_session(refusal.exchange, tools):
        return None
    if later.status == 404:
        return OK
    not_found.response, replicas.take_turns = None, True
    return Problem(
        "The server answered 404, which tells a client that its session is over, and then served "
        "the same session again.",
        thing=named("header", SESSION_HEADER),
        on=refusal,
        see=later,
    )


def _is_about_the_session(refused: Exchange, tools: ToolList) -> bool:
    """Some servers also answer 404 to an unknown method, tool or resource."""
    call, body = refused.message, refused.refusal
    if type(call) is Notification:
        return call.method == "notifications/initialized" or _mentions_session(refused)
    if type(call) is not Request:
        return False
    if type(body) is Error and (body.key == call.key or body.code == METHOD_NOT_FOUND):
        # A handler gave this error, and a tool may have sessions of its own.
        return call.method in ("ping", *LISTS) and _mentions_session(refused)
    if call.method == "tools/call" and tools.get(call.params.get("name")):
        return True
    is_offered = call.method.partition("/")[0] in call.session.offered
    is_plain_list = call.method in LISTS and call.method.count("/") == 1 and not call.params
    return (is_plain_list and is_offered) or call.method == "ping" or _mentions_session(refused)


def _mentions_session(refused: Exchange) -> bool:
    return refused.refusal is not None and "session" in text_of(refused.refusal)[:500].lower()
