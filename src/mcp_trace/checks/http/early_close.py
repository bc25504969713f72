"""Streams that the server ends before their response."""

from mcp_trace.checks.http.event_log import EventLog, is_resuming, sse_fields
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, Verdicts, named, quote
from mcp_trace.protocol.names import STREAM
from mcp_trace.session.context import Evidence
from mcp_trace.session.listeners import http_response, session_end, stream_end
from mcp_trace.session.memos import Memo, remember
from mcp_trace.session.state.recent import Recent
from mcp_trace.session.subjects import CLIENT, SERVER, HttpResponse, Request, StreamEnd, Subject


class Dropped(Memo):
    """Held until the session ends, since an expiry or a resumption may yet explain them."""

    def __init__(self) -> None:
        self.ends: Recent[Request, StreamEnd] = Recent(100)


@check(
    on=[stream_end("POST", by=SERVER), session_end(of=SERVER)],
    needs=Evidence.COMPLETE | Evidence.ORDER,
)
def unresumable_stream_has_its_response(
    subject: Subject, log: EventLog, dropped: Dropped
) -> Verdict | Verdicts:
    if not isinstance(subject, StreamEnd):
        return _still_unanswered(dropped)
    if not _is_stream_of_request(subject):
        return None
    owed = _owed(subject, log)
    if not owed:
        return OK if all(call.answered for call in subject.exchange.calls) else None
    # Messages without `sse` show a recorder that keeps no event IDs.
    knows_ids = subject.event.exchange in log.streams or not subject.exchange.replies
    if knows_ids and not _is_resumable(subject, log):
        dropped.ends.put(owed[0], subject)
    return None


@remember(on=[http_response("GET"), http_response("POST", statuses=(404,))])
def note_explanation(response: HttpResponse, dropped: Dropped) -> None:
    if not dropped.ends or response.is_deliberate:
        return
    exchange, log = response.exchange, response.session.memos[EventLog]
    resumes_unknown = is_resuming(exchange) and log.resumed_by(exchange) is None
    if response.status == 404 or resumes_unknown:
        dropped.ends.clear()


@check(on=stream_end("POST", by=SERVER), needs=Evidence.COMPLETE | Evidence.ORDER)
def resumable_stream_stays_open(end: StreamEnd, log: EventLog) -> Verdict:
    if not _is_stream_of_request(end) or not _is_resumable(end, log):
        return None
    owed = _owed(end, log)
    if not owed:
        return OK
    if end.event.event != "transport-close":
        return None
    return Problem(
        f"The server closed the stream of {quote(owed[0].method)} before its response, which "
        "clients of this revision do not expect.",
        thing=SESSION,
        see=owed[0],
    )


def _still_unanswered(dropped: Dropped) -> Verdicts:
    for call, end in dropped.ends.items():
        if not call.answered:
            yield Problem(
                f"The server ended the stream with the {quote(call.method)} request unanswered, "
                "and gave no event ID by which to resume it.",
                thing=named("method", call.method),
                on=end,
                see=call,
            )


def _is_stream_of_request(end: StreamEnd) -> bool:
    exchange = end.exchange
    if exchange.end or exchange.response is None or exchange.status != 200:
        return False
    return exchange.response.media_type == STREAM and bool(exchange.calls)


def _is_resumable(end: StreamEnd, log: EventLog) -> bool:
    stream = log.streams.get(end.event.exchange)
    return bool(stream and stream.has_ids) or any(fields.id for fields in sse_fields(end.event))


def _owed(end: StreamEnd, log: EventLog) -> list[Request]:
    in_flight = end.session.in_flight[CLIENT]
    return [
        call
        for call in end.exchange.calls
        if not (call.answered or call.cancelled or log.is_leaving or in_flight.may_have_ended(call))
    ]
