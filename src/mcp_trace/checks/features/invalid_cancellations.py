"""Checks that a party ignores a cancellation of a request that it is not serving."""

from typing import Final

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, quote
from mcp_trace.protocol.names import CANCELLED, INVALID_PARAMS
from mcp_trace.session.context import COMPLETE_AND_ORDERED
from mcp_trace.session.listeners import notification, session_end, unpaired
from mcp_trace.session.memos import Memo, remember
from mcp_trace.session.messages import may_be_gateway_refusal, says
from mcp_trace.session.state.history import History
from mcp_trace.session.state.issued_ids import IssuedIds, cancelled_key
from mcp_trace.session.subjects import PEER, SERVER, Error, Notification, Party, SessionEnd

_SAYS_SO: Final = r"(?<!/)\bcancel|request ?id|(unknown|no such|no) request"
"""It leaves out an error that only repeats the method, as one for every notification would."""


class InvalidCancellations(Memo):
    def __init__(self) -> None:
        self.latest: dict[Party, tuple[Notification, int]] = {}
        """The latest that each party received, and how many requests it had received before."""


@remember(on=notification(CANCELLED))
def note_invalid_cancellation(
    cancel: Notification, invalid: InvalidCancellations, issued: IssuedIds
) -> None:
    session, sender = cancel.session, cancel.sender
    if sender == SERVER and not session.traits.has_server_requests:
        return  # It ends a subscription, which is the client's request.
    if cancelled_key(cancel) not in session.in_flight[sender].requests:
        invalid.latest[PEER[sender]] = (cancel, issued.ids[sender].count())


def _answers(refusal: Error, cancel: Notification, history: History) -> bool:
    if refusal.exchange is not None and refusal.sender == SERVER:
        return refusal.exchange.message is cancel and not may_be_gateway_refusal(refusal)
    is_latest = history.latest_notification.get(cancel.sender) is cancel
    if refusal.key is not None or history.errors_owed[cancel.sender] or not is_latest:
        return False
    # An error with no ID may also be a misaddressed answer to an open request.
    return not refusal.session.in_flight[cancel.sender].requests or says(refusal, _SAYS_SO)


@check(on=[unpaired(Error), session_end()], needs=COMPLETE_AND_ORDERED)
def invalid_cancellation_is_ignored(
    subject: Error | SessionEnd, invalid: InvalidCancellations, issued: IssuedIds, history: History
) -> Verdict:
    if subject.sender not in invalid.latest:
        return None
    cancel, before = invalid.latest[subject.sender]
    if isinstance(subject, SessionEnd):
        waiting = subject.session.in_flight[cancel.sender].requests.values()
        unanswered = sum(asked.seq > cancel.seq for asked in waiting)
        return OK if issued.ids[cancel.sender].count() - before > unanswered else None
    if not _answers(subject, cancel, history):
        return None
    del invalid.latest[subject.sender]
    if subject.code != INVALID_PARAMS and not says(subject, _SAYS_SO):
        return None
    text = f"The {subject.sender} answered the cancellation of no running request with error"
    return Problem(f"{text} {quote(subject.code)}.", "/error", SESSION, see=cancel)
