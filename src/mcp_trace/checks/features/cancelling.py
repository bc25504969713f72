"""Checks of which requests a party may cancel."""

from typing import Final

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, Verdicts, quote
from mcp_trace.protocol.names import CANCELLED, LISTEN
from mcp_trace.session.context import COMPLETE_AND_ORDERED, Evidence
from mcp_trace.session.exchanges import stream_owner
from mcp_trace.session.listeners import notification, session_end
from mcp_trace.session.state.issued_ids import IssuedIds, cancelled_key
from mcp_trace.session.state.subscriptions import Subscriptions
from mcp_trace.session.subjects import CLIENT, PEER, SERVER, Notification, SessionEnd

_AT: Final = "/params/requestId"
_MOST_EARLY: Final = 100


@check(on=notification(CANCELLED))
def cancellation_names_a_request(cancel: Notification) -> Verdict:
    if cancel.params.get("requestId") is not None:
        return OK
    return Problem("The cancellation has no `requestId`, so it cancels nothing.", _AT)


def _never_issued(cancel: Notification, issued: IssuedIds) -> Verdict:
    key, sender, session = cancelled_key(cancel), cancel.sender, cancel.session
    if key in issued.ids[sender] or session.in_flight[sender].expects(key):
        return OK
    was_garbled = session.in_flight[PEER[sender]].last_stray_seq >= 0
    if issued.ids[sender].has_forgotten or was_garbled:
        return None
    text = f"The {sender} cancelled request {quote(key)}, but had sent no request with that ID."
    if key in issued.ids[PEER[sender]]:
        text += f" Only the {PEER[sender]} can cancel a request of its own."
    return Problem(text, _AT, SESSION, on=cancel)


@check(on=[notification(CANCELLED), session_end()], needs=Evidence.START | Evidence.COMPLETE)
def cancelled_request_was_issued(subject: Notification | SessionEnd, issued: IssuedIds) -> Verdicts:
    session = subject.session
    if isinstance(subject, SessionEnd):
        yield from (_never_issued(c, issued) for c in issued.early if c.sender == subject.sender)
        return
    if cancelled_key(subject) is None:
        return
    if subject.sender == SERVER and not session.traits.has_server_requests:
        return  # It ends a subscription, which is the client's request.
    if session.traits.has_handshake and session.initialize is None:
        return  # It cancels the `server/discover` before a fallback.
    verdict = _never_issued(subject, issued)
    if verdict is OK or session.is_stdio:
        yield verdict
    elif len(issued.early) < _MOST_EARLY:
        issued.early.append(subject)


@check(on=notification(CANCELLED, by=CLIENT), needs=Evidence.ONE_CLIENT)
def initialize_is_not_cancelled(cancel: Notification) -> Verdict:
    key, session = cancelled_key(cancel), cancel.session
    opening = session.initialize
    if key is None or opening is None:
        return None
    if key != opening.key or session.in_flight[CLIENT].requests.get(key, opening) is not opening:
        return OK
    return Problem("The client cancelled its `initialize` request.", _AT, see=opening)


@check(on=notification(CANCELLED, by=SERVER), needs=COMPLETE_AND_ORDERED)
def server_cancels_only_subscriptions(cancel: Notification, known: Subscriptions) -> Verdict:
    key, session = cancelled_key(cancel), cancel.session
    if key is None:
        return None
    own = stream_owner(cancel)
    if own is not None and own.key == key:
        if own.method == LISTEN:
            return OK
    elif key in known.by_id:
        return OK
    elif known.by_id.has_forgotten or not (own or session.has(Evidence.START)):
        return None
    text = f"The server cancelled request {quote(key)}, which is no {LISTEN} request."
    return Problem(text, _AT, see=session.in_flight[CLIENT].requests.get(key))
