"""Checks that a party sends nothing more for a request that it knows to be cancelled."""

import re
from typing import Final

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, quote
from mcp_trace.protocol.ids import id_key
from mcp_trace.protocol.json_values import as_list, as_object
from mcp_trace.protocol.names import (
    CANCELLED,
    LISTEN,
    PROGRESS,
    REQUEST_CANCELLED,
    SUBSCRIPTION_KEY,
)
from mcp_trace.session.context import Evidence
from mcp_trace.session.exchanges import seconds_between
from mcp_trace.session.listeners import notification, response, session_end, stream_end
from mcp_trace.session.memos import Memo, remember
from mcp_trace.session.messages import says
from mcp_trace.session.state.issued_ids import cancelled_key
from mcp_trace.session.state.progress import ProgressTokens
from mcp_trace.session.state.subscriptions import CHANGE_NOTIFICATIONS
from mcp_trace.session.subjects import (
    CLIENT,
    PEER,
    SERVER,
    Error,
    Notification,
    Party,
    Request,
    Response,
    Result,
    SessionEnd,
    StreamEnd,
    Subject,
)

_CANCELLED_CALL: Final = r"\b(request|call|context|operation) (was )?cancell?ed\b"
_SECONDS_TO_NOTICE: Final = 2.0
"""After this long, a server must have noticed that the client closed the stream."""


class Cancellations(Memo):
    def __init__(self) -> None:
        self.latest: dict[Party, Request] = {}
        """The latest cancelled request that each party was serving."""
        self.read_up_to: dict[Party, int] = {CLIENT: -1, SERVER: -1}
        """The `seq` of the newest request that each party has answered."""

    def was_left_unanswered(self, by: Party) -> Verdict:
        asked = self.latest.get(by)
        return OK if asked is not None and not asked.answered else None


@remember(on=notification(CANCELLED))
def note_cancellation(cancel: Notification, cancellations: Cancellations) -> None:
    session = cancel.session
    asked = session.in_flight[cancel.sender].requests.get(cancelled_key(cancel))
    is_binding = session.is_stdio or not session.traits.closed_stream_cancels
    if asked is not None and not asked.has_twin and is_binding:
        cancellations.latest[PEER[cancel.sender]] = asked


@remember(on=stream_end("POST", by=CLIENT))
def note_closed_stream(end: StreamEnd, cancellations: Cancellations) -> None:
    asked = end.exchange.message
    is_first_end = end.session.traits.closed_stream_cancels and end.exchange.end is None
    if is_first_end and type(asked) is Request and not asked.answered:
        cancellations.latest[SERVER] = asked


def _admits_cancellation(sent: Subject, asked: Request) -> bool:
    if isinstance(sent, Error) and sent.code == REQUEST_CANCELLED:
        return True
    name = asked.params.get("name")
    if type(name) is str and "cancel" in name.lower():
        return False  # The tool may be reporting on something that it was asked to cancel.
    if isinstance(sent, Error):
        return says(sent, r"\bcancell?(ed|ation)\b")
    if not isinstance(sent, Result) or sent.result.get("isError") is not True:
        return False
    texts = (as_object(block).get("text") for block in as_list(sent.result.get("content"))[:1])
    return any(type(t) is str and re.search(_CANCELLED_CALL, t[:200].lower()) for t in texts)


def _subscription_of(sent: Notification) -> Request | None:
    key = id_key(sent.meta.get(SUBSCRIPTION_KEY))
    listen = sent.session.in_flight[CLIENT].requests.get(key)
    return listen if listen and listen.method == LISTEN and not listen.has_twin else None


@check(
    on=[response(), notification(PROGRESS, *CHANGE_NOTIFICATIONS), session_end()],
    needs=Evidence.ORDER,
)
def cancelled_request_gets_no_reply(
    sent: Response | Notification | SessionEnd, cancellations: Cancellations, tokens: ProgressTokens
) -> Verdict:
    if not cancellations.latest:
        return None
    sender = sent.sender
    if isinstance(sent, SessionEnd):
        return cancellations.was_left_unanswered(sender)
    read_up_to = cancellations.read_up_to[sender]
    if isinstance(sent, Response):
        asked, what = sent.request, "answered"
        if asked is not None and asked.seq > read_up_to:
            cancellations.read_up_to[sender] = asked.seq
    elif sent.method != PROGRESS:
        asked, what = _subscription_of(sent), f"sent {sent.method} for"
    else:
        asked, what = tokens.owner(sent), "reported progress on"
        if asked is not None and asked.answered:
            return None  # Another check reports progress after the response.
    cancel = asked.cancelled if asked else None
    if asked is None or cancel is None or cancel.sender == sender or asked.method == "initialize":
        return None
    did = f"The {sender} {what} a cancelled {quote(asked.method)} request"
    if "task" not in asked.params and _admits_cancellation(sent, asked):
        text = f"{did} to say that it was cancelled; it should get no response at all."
        return Problem(text, thing=SESSION, see=cancel)
    if sent.session.is_stdio and read_up_to > cancel.seq:
        # Older revisions let a party answer work that is done or cannot be stopped.
        text = f"{did}, though it had already read past the cancellation."
        is_allowed = sent.session.traits.may_answer_cancelled
        return Problem(text, thing=SESSION, see=cancel, notice=is_allowed)
    return None


@check(
    on=[response(by=SERVER), notification(by=SERVER), session_end(of=SERVER)], needs=Evidence.ORDER
)
def closed_stream_gets_no_message(sent: Subject, cancellations: Cancellations) -> Verdict:
    exchange = sent.exchange
    if exchange is None:
        return cancellations.was_left_unanswered(SERVER) if type(sent) is SessionEnd else None
    end, asked = exchange.end, exchange.message
    if end is None or type(asked) is not Request or asked.cancelled is not end:
        return None
    waited = seconds_between(end.event.ts, sent.event.ts) or 0
    if _admits_cancellation(sent, asked):
        when = "to say that it was cancelled, after"
    elif waited >= _SECONDS_TO_NOTICE:
        when = f"{waited:.0f} seconds after"
    else:
        return None
    text = (
        f"The server sent a message for {quote(asked.method)} {when} the client closed its stream."
    )
    return Problem(text, thing=SESSION, see=end)
