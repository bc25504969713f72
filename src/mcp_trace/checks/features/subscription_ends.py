"""Checks of how a server ends a subscription."""

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, pointer, quote
from mcp_trace.protocol.ids import id_key
from mcp_trace.protocol.json_values import member
from mcp_trace.protocol.names import LISTEN, ON_ANY_RESULT, SUBSCRIPTION_KEY
from mcp_trace.session.context import COMPLETE_AND_ORDERED
from mcp_trace.session.exchanges import is_event_stream
from mcp_trace.session.listeners import closing, http_response, response, stream_end
from mcp_trace.session.memos import Memo, remember
from mcp_trace.session.state.subscriptions import Subscriptions
from mcp_trace.session.subjects import (
    CLIENT,
    SERVER,
    Closing,
    Error,
    HttpResponse,
    Request,
    Result,
    StreamEnd,
)


class OtherStreams(Memo):
    """The event streams that are no subscription's, in a trace that does not number them."""

    unclosed = 0


@remember(on=[http_response("POST", statuses=(200,)), closing(by=SERVER)])
def note_other_stream(subject: HttpResponse | Closing, others: OtherStreams) -> None:
    if isinstance(subject, Closing):
        others.unclosed = max(0, others.unclosed - 1)
    elif not subject.exchange.numbered and is_event_stream(subject.exchange):
        others.unclosed += any(call.method != LISTEN for call in subject.exchange.calls)


@check(on=[response(LISTEN, by=SERVER), stream_end("POST", by=SERVER), closing(by=SERVER)])
def subscription_ends_gracefully(
    subject: Result | Error | StreamEnd | Closing, known: Subscriptions, others: OtherStreams
) -> Verdict:
    if isinstance(subject, Result):
        return _closing_result(subject)
    if isinstance(subject, Error):
        return _closing_error(subject, known)
    if isinstance(subject, Closing):
        # What has closed may be the stream of another request, even one answered long ago.
        return None if others.unclosed else _closing_transport(subject, known)
    exchange = subject.exchange
    listen = exchange.message
    if type(listen) is not Request or listen.method != LISTEN or listen.answered:
        return None
    if exchange.end or not exchange.replies or exchange.status != 200:
        return None
    if subject.event.event != "transport-close" or subject.session.closed:
        return None
    if listen.cancelled is not None and listen.cancelled.sender == CLIENT:
        return None
    text = f"The server closed a subscription's stream without answering its {LISTEN} request."
    return Problem(text, thing=SESSION, see=listen)


def _closing_error(answer: Error, known: Subscriptions) -> Verdict:
    subscription = known.by_seq.get(answer.request.seq) if answer.request else None
    if subscription is None or subscription.agreed_seq < 0 or subscription.request.cancelled:
        return None
    text = f"The server ended a subscription with error {quote(answer.code)}, not with a result."
    return Problem(text, "/error", SESSION, see=subscription.request)


def _closing_transport(end: Closing, known: Subscriptions) -> Verdict:
    """We blame the server only for an orderly close that the client did not cause."""
    session, exit = end.session, end.event.exit
    if (
        end.event.event != "transport-close"
        or session.closed
        or not session.has(COMPLETE_AND_ORDERED)
    ):
        return None
    if exit is not None and (exit.by == CLIENT or exit.code != 0):
        return None
    running = session.in_flight[CLIENT]
    for listen in running.requests.values():
        subscription = known.by_seq.get(listen.seq)
        if subscription is None or subscription.agreed_seq < 0 or running.may_have_ended(listen):
            continue
        if listen.cancelled is not None and listen.cancelled.sender == CLIENT:
            continue
        # Over HTTP we cannot tell which connection closed, unless this one sent the last event.
        if session.is_stdio or end.seq == subscription.latest_seq + 1:
            text = f"The server closed the connection without answering a {LISTEN} request."
            return Problem(text, thing=SESSION, see=listen)
    return None


def _closing_result(answer: Result) -> Verdict:
    if not answer.is_object:
        return None
    extra = next((name for name in answer.result if name not in ON_ANY_RESULT), None)
    if extra is not None:
        text = f"The result that closes a subscription holds {quote(extra)}; it carries no data."
        return Problem(text, pointer("result", extra))
    tag = member(answer.result, "_meta", SUBSCRIPTION_KEY)
    if tag is None:
        return None
    if id_key(tag) == answer.key:
        return OK
    text = f"The result that closes subscription {quote(answer.key)} names {quote(tag)} instead."
    return Problem(text, pointer("result", "_meta", SUBSCRIPTION_KEY))
