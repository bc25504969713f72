"""Checks of streams that the server ends before it has sent the response."""

from mcp_trace.checks.registry import check
from mcp_trace.checks.unanswered_calls import unanswered_problem
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, Verdicts, quote
from mcp_trace.session.context import COMPLETE_AND_ORDERED
from mcp_trace.session.exchanges import is_event_stream
from mcp_trace.session.listeners import http_response, session_end, stream_end
from mcp_trace.session.memos import Memo, Recent, remember
from mcp_trace.session.state.event_log import EventLog, is_resuming
from mcp_trace.session.state.history import History
from mcp_trace.session.subjects import CLIENT, SERVER, HttpResponse, Request, StreamEnd, Subject


class UnresumableEnds(Memo):
    """We report these when the session ends, since an expiry or a resumption may explain them."""

    def __init__(self) -> None:
        self.ends: Recent[Request, StreamEnd] = Recent(100)


@check(
    on=[stream_end("POST", by=SERVER), session_end(of=SERVER)],
    needs=COMPLETE_AND_ORDERED,
)
def unresumable_stream_has_its_response(
    subject: Subject, log: EventLog, history: History, unresumable: UnresumableEnds
) -> Verdict | Verdicts:
    if not isinstance(subject, StreamEnd):
        return _still_unanswered(unresumable)
    if not _is_stream_of_request(subject):
        return None
    unanswered = _unanswered(subject, history)
    if not unanswered:
        return OK if all(call.answered for call in subject.exchange.calls) else None
    # If messages came without `sse` fields, the recorder keeps no event IDs.
    knows_ids = subject.event.exchange in log.streams or not subject.exchange.replies
    if knows_ids and not log.is_resumable(subject):
        unresumable.ends.put(unanswered[0], subject)
    return None


@remember(on=[http_response("GET"), http_response("POST", statuses=(404,))])
def note_explanation(response: HttpResponse, unresumable: UnresumableEnds) -> None:
    """After a 404, or a resumption that we cannot place, the streams' ends are no longer faults."""
    if not unresumable.ends or response.is_deliberate:
        return
    exchange, log = response.exchange, response.session.memos[EventLog]
    resumes_unknown = is_resuming(exchange) and log.resumed_by(exchange) is None
    if response.status == 404 or resumes_unknown:
        unresumable.ends.clear()


@check(on=stream_end("POST", by=SERVER), needs=COMPLETE_AND_ORDERED)
def resumable_stream_stays_open(end: StreamEnd, log: EventLog, history: History) -> Verdict:
    if not _is_stream_of_request(end) or not log.is_resumable(end):
        return None
    unanswered = _unanswered(end, history)
    if not unanswered:
        return OK
    if end.event.event != "transport-close":
        return None
    return Problem(
        f"The server closed the stream of {quote(unanswered[0].method)} before its response, which "
        "clients of this revision do not expect.",
        thing=SESSION,
        see=unanswered[0],
    )


def _still_unanswered(unresumable: UnresumableEnds) -> Verdicts:
    for call, end in unresumable.ends.items():
        if not call.answered:
            text = (
                "The server ended the stream with {requests} unanswered, "
                "and gave no event ID by which to resume it."
            )
            yield unanswered_problem(text, [call], on=end)


def _is_stream_of_request(end: StreamEnd) -> bool:
    exchange = end.exchange
    is_first_end = exchange.end is None and exchange.status == 200
    return is_first_end and is_event_stream(exchange) and bool(exchange.calls)


def _unanswered(end: StreamEnd, history: History) -> list[Request]:
    """The requests on this stream that the server still has to answer."""
    in_flight = end.session.in_flight[CLIENT]
    calls = [] if history.has_deleted else end.exchange.calls
    return [c for c in calls if not (c.answered or c.cancelled or in_flight.may_have_ended(c))]
