"""A response answers one open request, by its ID."""

from itertools import islice
from typing import Final, NamedTuple

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Formerly, Problem, Verdict, Verdicts, quote
from mcp_trace.protocol.names import INTERNAL_ERROR, JSON, LISTEN, NAMED_CALLS
from mcp_trace.session.context import Evidence
from mcp_trace.session.listeners import error, result, session_end, unpaired
from mcp_trace.session.memos import Memo
from mcp_trace.session.messages import (
    error_text,
    is_refusal_page,
    is_well_formed,
    media_type_of,
    status_of,
)
from mcp_trace.session.state.history import History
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

_WHOLE_SESSION: Final = Evidence.START | Evidence.COMPLETE | Evidence.ORDER
_MOST_OPEN_REQUESTS: Final = 50
_MOST_UNDECIDED: Final = 1000


def _id_is_judged(answer: Response) -> bool:
    # Where servers send no requests, another check reports every response of a client.
    if answer.in_doubt or (
        answer.sender == CLIENT and not answer.session.traits.has_server_requests
    ):
        return False
    return not is_refusal_page(answer)


def _open_requests(answer: Response) -> list[Request]:
    """The peer's latest unanswered requests, newest first."""
    requests = answer.session.in_flight[PEER[answer.sender]].requests
    return list(islice(reversed(requests.values()), _MOST_OPEN_REQUESTS))


def _malformed_message_awaits_error(answer: Response, history: History) -> bool:
    """A malformed message stops explaining errors once it has had one and a request follows."""
    peer = PEER[answer.sender]
    if peer not in history.has_sent_malformed:
        return False
    newest = _open_requests(answer)[:1]
    return history.errors_owed[peer] > 0 or not newest or newest[0].seq < history.refused_at[peer]


def has_faulty_request_open(answer: Response) -> bool:
    return any(asked.is_deliberate or not is_well_formed(asked) for asked in _open_requests(answer))


def _may_answer_malformed_message(answer: Response, history: History) -> bool:
    if _malformed_message_awaits_error(answer, history) or _may_refuse_a_batch(answer, history):
        return True
    return has_faulty_request_open(answer)


def _may_refuse_a_batch(answer: Response, history: History) -> bool:
    """A batch stops explaining errors once each of its items has been answered."""
    sent = history.latest_batch.get(PEER[answer.sender])
    if sent is None:
        return False
    is_served = all(type(item) is Request and item.answered for item in sent.items)
    return not is_served or any(asked.pointer for asked in _open_requests(answer))


def _failed_in_its_handler(answer: Error, asked: Request) -> bool:
    """Whether a 500 shows that the server read the request, and so could have read its ID."""
    if status_of(answer) != 500 or asked.is_deliberate or not is_well_formed(asked):
        return False
    if asked.session.terminated or "session" in error_text(answer):
        return False  # The checks on sessions judge the status.
    is_run = asked.method in NAMED_CALLS and answer.code == INTERNAL_ERROR
    return is_run or ("/" in asked.method and asked.method.lower() in error_text(answer))


def _notification_answered(answer: Response, history: History) -> Notification | None:
    """The notification that an unpaired response answers, if nothing else can explain it."""
    if answer.request is not None:
        return None
    exchange = answer.exchange
    if exchange is not None and exchange.message and exchange.message.sender != answer.sender:
        sent = exchange.message
        if type(sent) is not Notification or not is_well_formed(sent):
            return None
        has_body = media_type_of(answer) is not None and exchange.status != 202
        signs = (answer.key is None, has_body, not _open_requests(answer))
        # Any two signs show that it came in this HTTP response, not on a request's stream.
        return sent if exchange.numbered or sum(signs) >= 2 else None
    if answer.key is not None or not _every_cause_is_recorded(answer):
        return None
    if _open_requests(answer) or _may_answer_malformed_message(answer, history):
        return None
    return history.latest_notification.get(PEER[answer.sender])


def notification_answered_in_post(answer: Response, history: History) -> Notification | None:
    is_judged = _id_is_judged(answer) and _is_body_of_post(answer)
    return _notification_answered(answer, history) if is_judged else None


def _is_body_of_post(answer: Response) -> bool:
    """The HTTP checks judge such a response to a notification, together with its status."""
    exchange, session = answer.exchange, answer.session
    is_streamable = session.traits.has_streamable_http and session.context.transport == "http"
    if exchange is None or not is_streamable:
        return False
    return answer.sender != CLIENT and exchange.verb == "POST" and exchange.status is not None


def _every_cause_is_recorded(answer: Response) -> bool:
    """Over Streamable HTTP we must also know the exchange, since any refusal may carry an error."""
    session = answer.session
    if not session.has(_WHOLE_SESSION):
        return False
    exchange_is_known = answer.exchange if answer.sender == CLIENT else status_of(answer)
    return session.context.transport != "http" or bool(exchange_is_known)


def _request_of_exchange(answer: Response) -> Request | None:
    """The request that the response must answer, because it came in that HTTP exchange."""
    exchange = answer.exchange
    asked = exchange.message if exchange else None
    if exchange is None or type(asked) is not Request or asked.sender == answer.sender:
        return None
    if media_type_of(answer) == JSON:
        return asked if exchange.numbered or not exchange.replies else None
    # The streams of a session may carry each other's responses. A stateless request has its own.
    return asked if exchange.numbered and not answer.session.traits.has_handshake else None


def _requests_just_posted(answer: Response) -> list[Request]:
    calls = answer.exchange.calls if answer.exchange and answer.sender != CLIENT else []
    return [asked for asked in calls if not asked.answered and is_well_formed(asked)]


def _request_with_similar_id(answer: Response, requests: list[Request]) -> Request | None:
    """The request whose ID differs from the response's only in type, as 1 does from "1"."""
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
    if own is None and (history.has_resumed or not answer.session.has(_WHOLE_SESSION)):
        own = _request_with_similar_id(answer, _requests_just_posted(answer))
        if own is None:
            return None
    if own is None and type(answer) is Error and _malformed_message_awaits_error(answer, history):
        return None  # The ID may come from a message that we could not parse.
    meant = own or _request_with_similar_id(answer, _open_requests(answer))
    if meant is None:
        why = "no such request is open: it was never sent, or has been answered already"
    else:
        why = f"its request has the ID {quote(meant.key)}"
    return Problem(f"The {what} has the ID {seen}, but {why}.", "/id", SESSION, see=meant)


def may_answer_an_unseen_request(answer: Response, history: History) -> bool:
    """Whether the response has an unknown ID, but the recording may have missed its request."""
    if answer.key is None or answer.request is not None or not _id_is_judged(answer):
        return False
    if _notification_answered(answer, history) is not None:
        return False
    return _unknown_id(answer, "response", history) is None


def _missing_id_text(answer: Response) -> str:
    return "`id: null`" if "id" in answer.payload else "no `id`"


def _missing_id(answer: Response, asked: Request | None = None) -> Problem:
    seen = _missing_id_text(answer)
    if type(answer) is Result:
        text = f"The result has {seen}, so its receiver cannot tell what it answers."
    else:
        text = (
            f"The error has {seen}, though nothing malformed was sent to the {answer.sender}. "
            "Echo the ID of a request, and leave a notification unanswered."
        )
    return Problem(text, "/id", SESSION, on=answer, see=asked)


class Undecided(NamedTuple):
    """A response with no ID, which came while both a notification and requests could explain it."""

    answer: Response
    notification: Notification
    requests: list[Request]

    @property
    def answers_the_notification(self) -> bool:
        if type(self.answer) is Error and self.notification.method in error_text(self.answer):
            return True
        return all(asked.answered or asked.method == LISTEN for asked in self.requests)


class UndecidedResponses(Memo):
    """By the end of the session, the requests have had their own responses or not."""

    def __init__(self) -> None:
        self.held: list[Undecided] = []

    def hold(self, answer: Response, history: History) -> bool:
        """Keeps the response for later, if it may be for a notification."""
        sent = history.latest_notification.get(PEER[answer.sender])
        if sent is None or answer.session.context.transport == "http":
            return False
        if len(self.held) >= _MOST_UNDECIDED or not _every_cause_is_recorded(answer):
            return False
        requests = _open_requests(answer)
        if requests:
            self.held.append(Undecided(answer, sent, requests))
        return bool(requests)

    def for_requests(self, end: SessionEnd, kind: type[Response]) -> Verdicts:
        for held in self.held:
            is_ours = held.answer.sender == end.sender and type(held.answer) is kind
            if is_ours and not held.answers_the_notification:
                yield _missing_id(held.answer)


@check(on=[result(), session_end()])
def result_answers_an_open_request(
    answer: Result | SessionEnd, history: History, undecided: UndecidedResponses
) -> Verdict | Verdicts:
    if isinstance(answer, SessionEnd):
        return undecided.for_requests(answer, Result)
    if answer.request is not None:
        return OK
    if not _id_is_judged(answer) or _notification_answered(answer, history):
        return None
    if answer.key is not None:
        return _unknown_id(answer, "result", history)
    return None if undecided.hold(answer, history) else _missing_id(answer)


@check(on=[error(), session_end()])
def error_answers_an_open_request(
    answer: Error | SessionEnd, history: History, undecided: UndecidedResponses
) -> Verdict | Verdicts:
    if isinstance(answer, SessionEnd):
        return undecided.for_requests(answer, Error)
    asked = answer.request
    if asked is not None and answer.key is not None:
        return OK
    if asked is not None and _failed_in_its_handler(answer, asked):
        text = f"The error for {quote(asked.method)} has {_missing_id_text(answer)}, not its ID."
        return Problem(text, "/id", SESSION, see=asked)
    if not _id_is_judged(answer) or _notification_answered(answer, history):
        return None
    if answer.key is not None:
        return _unknown_id(answer, "error", history)
    if asked is not None:
        if not is_well_formed(asked) or status_of(answer) is None:
            return None
    elif not _every_cause_is_recorded(answer) or _may_answer_malformed_message(answer, history):
        return None
    return None if undecided.hold(answer, history) else _missing_id(answer, asked)


@check(on=[unpaired(), session_end()])
def notification_gets_no_response(
    subject: Response | SessionEnd, history: History, undecided: UndecidedResponses
) -> Verdicts:
    if isinstance(subject, SessionEnd):
        yield OK if PEER[subject.sender] in history.latest_notification else None
        for held in undecided.held:
            if held.answer.sender == subject.sender and held.answers_the_notification:
                earlier = f"{type(held.answer).__name__.lower()}_answers_an_open_request"
                yield _responded(held.answer, held.notification, Formerly(SESSION, earlier))
        return
    sent = _notification_answered(subject, history) if _id_is_judged(subject) else None
    if sent is None or _is_body_of_post(subject):
        return
    # Over HTTP an error may refuse a notification. HTTP checks judge its status.
    if type(subject) is not Error or subject.session.context.transport != "http":
        yield _responded(subject, sent, Formerly(SESSION))


def _responded(answer: Response, sent: Notification, formerly: Formerly) -> Problem:
    text = f"The {answer.sender} responded to the notification {quote(sent.method)}."
    return Problem(text, "/id", SESSION, on=answer, see=sent, formerly=formerly)
