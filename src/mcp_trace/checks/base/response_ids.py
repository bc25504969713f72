"""A response answers one open request, by its ID."""

from itertools import islice
from typing import Final

from mcp_trace.checks.base.common import (
    UNPAIRED,
    is_refusal_page,
    is_well_formed,
    media_type_of,
    status_of,
)
from mcp_trace.checks.base.history import History
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, quote
from mcp_trace.session.context import Evidence
from mcp_trace.session.listeners import error, response, result, session_end
from mcp_trace.session.subjects import (
    CLIENT,
    PEER,
    Error,
    Notification,
    Request,
    Response,
    Result,
    SessionEnd,
)

_WHOLE_STORY: Final = Evidence.START | Evidence.COMPLETE | Evidence.ORDER
_MOST_WEIGHED: Final = 50


def _is_judged(answer: Response) -> bool:
    # On 2026-07-28 it is fault enough that a client responds at all.
    if answer.in_doubt or (answer.sender == CLIENT and answer.session.is_modern):
        return False
    return not is_refusal_page(answer)


def _open_requests(answer: Response) -> list[Request]:
    requests = answer.session.in_flight[PEER[answer.sender]].requests
    return list(islice(reversed(requests.values()), _MOST_WEIGHED))


def _has_unrefused_garbage(answer: Response, history: History) -> bool:
    """Garbage explains no more errors once it has had its own and the peer has moved on."""
    peer = PEER[answer.sender]
    if peer not in history.has_garbled:
        return False
    newest = _open_requests(answer)[:1]
    return history.errors_owed[peer] > 0 or not newest or newest[0].seq < history.refused_at[peer]


def has_faulty_request_open(answer: Response) -> bool:
    return any(asked.is_deliberate or not is_well_formed(asked) for asked in _open_requests(answer))


def _may_answer_garbage(answer: Response, history: History) -> bool:
    if _has_unrefused_garbage(answer, history) or PEER[answer.sender] in history.has_batched:
        return True
    return has_faulty_request_open(answer)


def _notification_answered(answer: Response, history: History) -> Notification | None:
    """The notification that an unpaired response can only be meant for."""
    if answer.request is not None:
        return None
    exchange = answer.exchange
    if exchange is not None and exchange.message and exchange.message.sender != answer.sender:
        sent = exchange.message
        if type(sent) is not Notification or not is_well_formed(sent):
            return None
        has_body = media_type_of(answer) is not None and exchange.status != 202
        signs = (answer.key is None, has_body, not _open_requests(answer))
        # Any two show that it came in this response, and not on the stream of some request.
        return sent if exchange.numbered or sum(signs) >= 2 else None
    if answer.key is not None or not _sees_all_causes(answer):
        return None
    if _open_requests(answer) or _may_answer_garbage(answer, history):
        return None
    return history.latest_notification.get(PEER[answer.sender])


def notification_answered_in_post(answer: Response, history: History) -> Notification | None:
    is_judged = _is_judged(answer) and _is_body_of_post(answer)
    return _notification_answered(answer, history) if is_judged else None


def _is_body_of_post(answer: Response) -> bool:
    """Such an answer to a notification is judged together with its status."""
    exchange, session = answer.exchange, answer.session
    if exchange is None or session.revision < "2025-03-26" or session.context.transport != "http":
        return False
    return answer.sender != CLIENT and exchange.verb == "POST" and exchange.status is not None


def _sees_all_causes(answer: Response) -> bool:
    """Over Streamable HTTP an unpaired error may be the body of any refusal."""
    session = answer.session
    is_placed = answer.exchange if answer.sender == CLIENT else status_of(answer)
    return session.has(_WHOLE_STORY) and (session.context.transport != "http" or bool(is_placed))


def _request_of_exchange(answer: Response) -> Request | None:
    """The request that the response is bound to answer, by where it travels."""
    exchange = answer.exchange
    asked = exchange.message if exchange else None
    if exchange is None or type(asked) is not Request or asked.sender == answer.sender:
        return None
    if media_type_of(answer) == "application/json":
        return asked if exchange.numbered or not exchange.replies else None
    return asked if exchange.numbered and answer.session.is_modern else None


def _requests_just_posted(answer: Response) -> list[Request]:
    calls = answer.exchange.calls if answer.exchange and answer.sender != CLIENT else []
    return [asked for asked in calls if not asked.answered and is_well_formed(asked)]


def _lookalike(answer: Response, requests: list[Request]) -> Request | None:
    """The request whose ID it has, but for a change between number and string."""
    seen = quote(answer.key).strip('"')
    others = (asked for asked in requests if type(asked.key) is not type(answer.key))
    return next((asked for asked in others if quote(asked.key).strip('"') == seen), None)


def _unknown_id(answer: Response, what: str, history: History) -> Verdict:
    seen, own = quote(answer.payload["id"]), _request_of_exchange(answer)
    if own is not None and not is_well_formed(own):
        return None
    if own is not None and own.key == answer.key:
        text = f"The request with the ID {seen} got a second response."
        return Problem(text, "/id", SESSION, see=own)
    if own is None and (history.has_resumed or not answer.session.has(_WHOLE_STORY)):
        own = _lookalike(answer, _requests_just_posted(answer))
        if own is None:
            return None
    if own is None and type(answer) is Error and _has_unrefused_garbage(answer, history):
        return None  # the ID may have been read from what we could not parse
    meant = own or _lookalike(answer, _open_requests(answer))
    if meant is None:
        why = "no such request is open: it was never sent, or has been answered already"
    else:
        why = f"its request has the ID {quote(meant.key)}"
    return Problem(f"The {what} has the ID {seen}, but {why}.", "/id", SESSION, see=meant)


def may_answer_an_unseen_request(answer: Response, history: History) -> bool:
    """Its ID is unknown, and no other check can say that this is a fault."""
    if answer.key is None or answer.request is not None or not _is_judged(answer):
        return False
    if _notification_answered(answer, history) is not None:
        return False
    return _unknown_id(answer, "response", history) is None


def _lacks_id(answer: Response) -> str:
    return "`id: null`" if "id" in answer.payload else "no `id`"


@check(on=result())
def result_answers_an_open_request(answer: Result) -> Verdict:
    if answer.request is not None:
        return OK
    history = answer.session.memos[History]  # not a parameter, which every result would pay for
    if not _is_judged(answer) or _notification_answered(answer, history):
        return None
    if answer.key is not None:
        return _unknown_id(answer, "result", history)
    text = f"The result has {_lacks_id(answer)}, so its receiver cannot tell what it answers."
    return Problem(text, "/id", SESSION)


@check(on=error())
def error_answers_an_open_request(answer: Error, history: History) -> Verdict:
    asked = answer.request
    if asked is not None and answer.key is not None:
        return OK
    if not _is_judged(answer) or _notification_answered(answer, history):
        return None
    if answer.key is not None:
        return _unknown_id(answer, "error", history)
    if asked is not None:
        if not is_well_formed(asked) or status_of(answer) is None:
            return None
    elif not _sees_all_causes(answer) or _may_answer_garbage(answer, history):
        return None
    return Problem(
        f"The error has {_lacks_id(answer)}, though nothing malformed was sent to the "
        f"{answer.sender}. Echo the ID of a request, and leave a notification unanswered.",
        at="/id",
        thing=SESSION,
        see=asked,
    )


@check(on=[response(UNPAIRED), session_end()])
def notification_gets_no_response(subject: Response | SessionEnd, history: History) -> Verdict:
    if isinstance(subject, SessionEnd):
        return OK if PEER[subject.sender] in history.latest_notification else None
    sent = _notification_answered(subject, history) if _is_judged(subject) else None
    if sent is None or _is_body_of_post(subject):
        return None
    if type(subject) is Error and subject.session.context.transport == "http":
        return None  # it may refuse a notification so; the transport's clauses judge the status
    return Problem(
        f"The {subject.sender} responded to the notification {quote(sent.method)}.",
        at="/id",
        thing=SESSION,
        see=sent,
    )
