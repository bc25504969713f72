"""Checks that an ended session gets 404, and that its client then starts another."""

from typing import Final

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, Problem, Verdict, named, quote
from mcp_trace.protocol.headers import CHALLENGE_HEADER
from mcp_trace.protocol.names import NAMED_CALLS, SESSION_HEADER
from mcp_trace.session.context import Evidence
from mcp_trace.session.exchanges import (
    has_other_flaw,
    is_initialize,
    is_preempted,
    is_success,
    lacks_header,
    only_request,
    seconds_between,
)
from mcp_trace.session.listeners import error, http_request, http_response, session_end
from mcp_trace.session.memos import Recent, TraceMemo
from mcp_trace.session.messages import says
from mcp_trace.session.state.lost_sessions import LostSessions
from mcp_trace.session.subjects import (
    CLIENT,
    SERVER,
    Body,
    Error,
    HttpRequest,
    HttpResponse,
    Session,
    SessionEnd,
)

_HEADER: Final = named("header", SESSION_HEADER)
_SECONDS_TO_NOTICE: Final = 2.0
_CREDENTIALS: Final = ("authorization", "cookie", "x-api-key")
_SESSION_REFUSALS: Final = (400, 404, 410, 500)
_SAYS_FORGOTTEN: Final = (
    r"(unknown|invalid|expired|terminated|no valid) (mcp[ -])?session"
    r"|session([ -]id)?:? (\S{1,100} )?(was |is |has been )?(not found|expired|terminated)"
)


class CrossingRequests(TraceMemo):
    """Requests that may have crossed a 404. They are faults only if no `initialize` follows."""

    def __init__(self) -> None:
        self.problems: Recent[Session, Problem] = Recent(1000)


@check(on=http_response("POST", "GET", "DELETE"))
def ended_session_gets_404(response: HttpResponse) -> Verdict:
    ended, request, status = response.session.terminated, response.exchange.request, response.status
    if ended is None or request is None or status is None or not is_on_ended_session(request):
        return None
    if status == 404:
        return OK
    if is_preempted(status) and not _is_401_for_session(response, ended):
        return None
    if not is_success(status) and has_other_flaw(request):
        return None
    return Problem(
        f"A request on a session that the server had ended got status {status}, not 404.",
        thing=_HEADER,
        see=ended,
    )


def is_on_ended_session(request: HttpRequest) -> bool:
    ended = request.session.terminated
    if ended is None or request.seq < ended.seq or is_initialize(request):
        return False
    return request.exchange.header(SESSION_HEADER) == ended.exchange.header(SESSION_HEADER)


def says_session_is_over(body: Body | None) -> bool:
    return type(body) is Error and says(body, _SAYS_FORGOTTEN)


def _is_401_for_session(response: HttpResponse, ended: HttpResponse) -> bool:
    """If no credentials were ever needed or asked for, a 401 must be about the session."""
    if response.status != 401 or response.headers is None or CHALLENGE_HEADER in response.headers:
        return False
    deletion = ended.exchange.request
    return deletion is not None and all(lacks_header(deletion, name) for name in _CREDENTIALS)


@check(on=error(by=SERVER))
def forgotten_session_gets_404(refusal: Error) -> Verdict:
    """Only the error's text shows that a session has expired or was lost in a restart."""
    exchange, session = refusal.exchange, refusal.session
    if exchange is None or exchange.request is None or exchange.status not in _SESSION_REFUSALS:
        return None
    if not session.id or exchange.header(SESSION_HEADER) != session.id:
        return None
    if session.initialize_result is None or is_initialize(exchange.request):
        return None
    if session.terminated is not None and not is_preempted(exchange.status):
        return None  # `ended_session_gets_404` has judged the status.
    if refusal.key is not None and any(call.method in NAMED_CALLS for call in exchange.calls):
        return None  # The tool, prompt or resource may mean a session of its own.
    if not says_session_is_over(refusal):
        return None
    if exchange.status == 404:
        return OK
    return Problem(
        f"The server no longer knows the session that it opened, and says so with status "
        f"{exchange.status}, not 404.",
        thing=_HEADER,
        on=exchange.response,
        see=session.assigned,
    )


def _gave_up(end: SessionEnd, lost: LostSessions) -> Problem | None:
    """Only a scripted server records a client to its end. Any other recording may stop early."""
    refusal = lost.first.get(end.session.id)
    if refusal is None or not refusal.is_scripted or not lost.awaits_restart:
        return None
    text = "After a 404 showed that the session was over, the client did not initialize again."
    return Problem(text, thing=_HEADER, on=refusal.exchange.request, see=refusal)


@check(on=[http_request("POST"), session_end(of=CLIENT)], needs=Evidence.ORDER)
def lost_session_is_replaced(
    request: HttpRequest | SessionEnd, lost: LostSessions, crossing: CrossingRequests
) -> Verdict:
    if not lost.first:
        return None
    if isinstance(request, SessionEnd):
        held = crossing.problems.pop(request.session, None) or _gave_up(request, lost)
        return held if request.session.has(Evidence.COMPLETE) else None
    call, name = only_request(request.exchange), request.exchange.header(SESSION_HEADER)
    if call is None:
        return None
    if call.method == "initialize":
        crossing.problems.clear()
        if name is None:
            restarts, lost.awaits_restart = lost.awaits_restart, False
            return OK if restarts else None
    refusal = lost.first.get(name or request.session.id)
    if refusal is None or request.seq < refusal.seq:
        return None
    if name is None and not lacks_header(request, SESSION_HEADER):
        return None
    text = f"After a 404 showed that the session was over, {_what_followed(call.method, name)}."
    problem = Problem(text, thing=_HEADER, on=request, see=refusal)
    if (
        call.method == "initialize"
        or name is None
        or _had_seen_refusal(request, refusal, lost.again.get(name))
    ):
        return problem
    # A client that has ended the session itself may have no use for another.
    is_wanted = request.session.terminated is None and not request.is_deliberate
    if is_wanted and lost.awaits_restart and request.session not in crossing.problems:
        crossing.problems.put(request.session, problem)
    return None


def _what_followed(method: str, session_id: str | None) -> str:
    if method == "initialize":
        return "the new `initialize` still carries the old session ID"
    if session_id is None:
        return f"the client dropped the ID and sent {quote(method)} without a new `initialize`"
    return f"the client sent {quote(method)} on it and did not initialize again"


def _had_seen_refusal(
    request: HttpRequest, refusal: HttpResponse, second_refusal: int | None
) -> bool:
    """Whether the client must have seen the 404 before it sent this request."""
    call, refused = only_request(request.exchange), only_request(refusal.exchange)
    return (
        (second_refusal is not None and request.seq > second_refusal)
        or (call is not None and refused is not None and call.key == refused.key)
        or (seconds_between(refusal.event.ts, request.event.ts) or 0) > _SECONDS_TO_NOTICE
    )
