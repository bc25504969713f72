"""Checks of polling: a server closes a connection early, and the client resumes the stream."""

from typing import Final

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, Verdicts, named, quote
from mcp_trace.protocol.headers import RESUME_HEADER
from mcp_trace.protocol.names import STREAM
from mcp_trace.session.context import Evidence
from mcp_trace.session.exchanges import is_from_own_client, only_request, seconds_between
from mcp_trace.session.listeners import http_request, http_response, session_end, stream_end
from mcp_trace.session.memos import Memo, Recent, remember
from mcp_trace.session.state.event_log import EventLog, Stream, is_resuming, note_events, sse_fields
from mcp_trace.session.state.history import History
from mcp_trace.session.subjects import (
    CLIENT,
    SERVER,
    HttpRequest,
    HttpResponse,
    Request,
    StreamEnd,
    Subject,
)

_TIMER_SLACK_MS: Final = 50
_SECONDS_TO_RECONNECT: Final = 10


class InterruptedStreams(Memo):
    """The streams that the server left for the client to resume, with their requests."""

    def __init__(self) -> None:
        self.streams: Recent[Stream | None, Request] = Recent(100)


@check(on=stream_end("POST", by=SERVER))
def early_close_sends_retry(end: StreamEnd, log: EventLog, history: History) -> Verdict:
    if _left_waiting(end, history) is None or end.event.event != "transport-close":
        return None
    if not log.is_resumable(end):
        return None
    stream, last = log.streams.get(end.event.exchange), sse_fields(end.event)
    if (stream and stream.retry is not None) or any(fields.retry is not None for fields in last):
        return OK
    return Problem(
        "The server closed a resumable stream before its response, without a `retry` field to "
        "say when the client should come back.",
        thing=SESSION,
    )


@check(on=http_response("GET", statuses=(200,)))
def closed_get_stream_sends_retry(response: HttpResponse, log: EventLog) -> Verdict:
    """If the server resumes the stream, it had closed only the connection."""
    stream = log.resumed_by(response.exchange)
    if stream is None or stream.verb != "GET" or stream.closed is None:
        return None
    if response.media_type != STREAM or not is_from_own_client(response):
        return None
    if stream.retry is not None:
        return OK
    return Problem(
        "The server resumes a GET stream whose connection it had closed without a `retry` field.",
        thing=SESSION,
        see=stream.closed.line,
    )


@check(on=http_request("GET"), needs=Evidence.ORDER)
def reconnection_waits_for_retry(request: HttpRequest, log: EventLog) -> Verdict:
    stream = log.resumed_by(request.exchange)
    if stream is None or stream.retry is None or stream.closed is None:
        return None
    waited = seconds_between(stream.closed.ts, request.event.ts)
    if waited is None or not is_from_own_client(request):
        return None
    if waited * 1000 >= stream.retry - max(_TIMER_SLACK_MS, stream.retry // 10):
        return OK
    return Problem(
        f"The client reconnected after {waited * 1000:.0f} ms, but `retry` asked it to wait "
        f"{quote(stream.retry)} ms.",
        see=stream.closed.line,
    )


@check(on=http_request("GET", "POST", having=RESUME_HEADER))
def resumption_uses_get(
    request: HttpRequest, log: EventLog, interrupted: InterruptedStreams
) -> Verdict:
    if request.verb == "GET":
        return OK
    if log.resumed_by(request.exchange) not in interrupted.streams:
        return None
    return Problem(
        "The client tried to resume a stream by POST; Last-Event-ID belongs on a GET.",
        thing=named("header", RESUME_HEADER),
    )


@check(on=[http_request("GET"), session_end(of=CLIENT)], needs=Evidence.COMPLETE | Evidence.HEADERS)
def interrupted_stream_is_polled(
    subject: Subject, log: EventLog, interrupted: InterruptedStreams
) -> Verdicts:
    if subject.exchange is not None:
        if log.resumed_by(subject.exchange) in interrupted.streams:
            yield OK
        return
    for stream, call in interrupted.streams.items():
        if stream is None or stream.closed is None or call.answered or call.cancelled:
            continue
        waited = seconds_between(stream.closed.ts, subject.event.ts)
        is_late = waited and (waited - _SECONDS_TO_RECONNECT) * 1000 > (stream.retry or 0)
        # A scripted server records the client to its end, however soon that comes.
        if is_late or stream.closed.deliberate:
            when = f" in the next {waited:.0f} seconds" if is_late else ""
            yield Problem(
                f"The server closed the connection of {quote(call.method)} and offered to resume "
                f"it, but the client did not reconnect{when}.",
                thing=SESSION,
                on=call,
                see=stream.closed.line,
            )


@remember(on=stream_end("POST", by=SERVER), after=note_events)
def note_interruption(
    end: StreamEnd, interrupted: InterruptedStreams, log: EventLog, history: History
) -> None:
    call, stream = _left_waiting(end, history), log.streams.get(end.event.exchange)
    if call and stream and stream.has_ids:
        interrupted.streams.put(stream, call)


@remember(on=[http_request("GET"), http_request("POST", having=RESUME_HEADER)])
def note_reconnection(request: HttpRequest, interrupted: InterruptedStreams, log: EventLog) -> None:
    if interrupted.streams and is_resuming(request.exchange):
        stream = log.resumed_by(request.exchange)
        if stream is None:
            interrupted.streams.clear()  # The client may be resuming any of them.
        interrupted.streams.pop(stream, None)


def _left_waiting(end: StreamEnd, history: History) -> Request | None:
    """The request that is still unanswered when the server closes its stream."""
    call = only_request(end.exchange)
    if call is None or call.answered or call.cancelled or end.exchange.end or history.has_deleted:
        return None
    return call
