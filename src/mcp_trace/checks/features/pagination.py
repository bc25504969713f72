"""Checks that a client sends only the server's cursors, and that the server refuses others."""

from mcp_trace.checks.refusals import is_about_the_cursor, refused_with
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, Verdicts, quote
from mcp_trace.protocol.names import INVALID_PARAMS, LISTS
from mcp_trace.session.context import Evidence
from mcp_trace.session.listeners import request, response, session_end
from mcp_trace.session.memos import Memo, Recent
from mcp_trace.session.state.listings import Cursors
from mcp_trace.session.state.ordinary_errors import OrdinaryErrors
from mcp_trace.session.subjects import (
    CLIENT,
    SERVER,
    Error,
    Request,
    Response,
    Result,
    Session,
    SessionEnd,
)


def _knows_every_cursor(session: Session, cursors: Cursors) -> bool:
    """Without a session that limits its life, a cursor may be older than the recording."""
    if not session.traits.has_handshake:
        return False
    if session.context.transport == "http" and session.id is None:
        return False
    if cursors.issued.has_forgotten or session.in_flight[CLIENT].last_stray_seq >= 0:
        return False
    return session.has(Evidence.START | Evidence.COMPLETE | Evidence.ORDER)


@check(on=request(*LISTS, by=CLIENT, having="cursor"))
def cursor_was_issued(asked: Request, cursors: Cursors) -> Verdict:
    cursor = asked.params["cursor"]
    if type(cursor) is not str:
        return None
    lists = cursors.issued.get(cursor, frozenset())
    if asked.method in lists or None in lists:
        return OK
    if not _knows_every_cursor(asked.session, cursors):
        return None
    text = f"The cursor {quote(cursor)} is not one that the server gave out in this session."
    if lists:
        other = quote(min(map(str, lists)))
        text = f"The cursor {quote(cursor)} came from {other}, but was sent with {asked.method}."
    return Problem(text, "/params/cursor")


class DoubtfulRefusals(Memo):
    """Errors that do not mention the cursor. The list may yet fail in the same way without one."""

    def __init__(self) -> None:
        self.held: Recent[Response, Problem] = Recent(100)


@check(on=[response(*LISTS, by=SERVER), session_end(of=SERVER)])
def invalid_cursor_is_refused(
    subject: Response | SessionEnd,
    cursors: Cursors,
    doubtful: DoubtfulRefusals,
    ordinary: OrdinaryErrors,
) -> Verdicts:
    if isinstance(subject, SessionEnd):
        yield from (p for answer, p in doubtful.held.items() if not ordinary.may_explain(answer))
        return
    verdict = _judge_answer_to_cursor(subject, cursors)
    if type(verdict) is Problem and type(subject) is Error and not is_about_the_cursor(subject):
        verdict.on = subject
        doubtful.held.put(subject, verdict)
    else:
        yield verdict


def _judge_answer_to_cursor(answer: Response, cursors: Cursors) -> Verdict:
    asked = answer.request
    cursor = asked.params.get("cursor") if asked else None
    if asked is None or type(cursor) is not str:
        return None
    if not is_about_the_cursor(answer):
        if not cursor or cursor in cursors.issued:
            return None
        if not (asked.is_deliberate or _knows_every_cursor(answer.session, cursors)):
            return None
    # The official SDKs ignore the cursor of a list that they do not page. Only a tester sends one
    # there, and the server's author can do nothing about it.
    if asked.is_deliberate and type(answer) is Result and not cursors.issued:
        return None
    fault = f"with the invalid cursor {quote(cursor)}"
    return refused_with(INVALID_PARAMS, answer, fault, thing=SESSION)
