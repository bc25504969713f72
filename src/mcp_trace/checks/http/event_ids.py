"""Checks that each event ID names one event, and that each message travels on one stream."""

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, quote
from mcp_trace.protocol.headers import RESUME_HEADER
from mcp_trace.protocol.names import VERSION_HEADER
from mcp_trace.session.context import Evidence
from mcp_trace.session.exchanges import (
    is_event_stream,
    is_from_own_client,
    lacks_header,
    only_request,
)
from mcp_trace.session.listeners import message, stream_end
from mcp_trace.session.state.event_log import EventLog, SeenEvent, identity, is_resuming, sse_fields
from mcp_trace.session.subjects import (
    SERVER,
    Message,
    Notification,
    Request,
    Response,
    StreamEnd,
    Subject,
)


@check(on=message(by=SERVER))
def stream_is_primed(sent: Message) -> Verdict:
    """Only a server that gives its events IDs can resume a stream, so no other is judged."""
    event, exchange = sent.event, sent.exchange
    if event.sse is None or exchange is None or exchange.replies or not exchange.numbered:
        return None
    call = only_request(exchange)
    # Until `initialize` is answered, the client may be one that cannot read an empty event.
    if call is None or call.method == "initialize":
        return None
    if any(fields.id for fields in event.sse_before or ()):
        return OK
    if exchange.header(VERSION_HEADER) != sent.session.revision:
        return None  # The server may take the request for that of an older client.
    if not event.sse.id or not is_event_stream(exchange):
        return None
    return Problem(
        "The stream numbers its events, but did not open with an empty event that has an ID, so "
        "the client cannot resume it before the first message.",
        thing=SESSION,
    )


@check(on=[message(by=SERVER), stream_end()], blames=SERVER)
def event_id_is_unique(subject: Message | StreamEnd, log: EventLog) -> Verdict:
    event, exchange = subject.event, subject.exchange
    if (event.sse is None and event.sse_before is None) or not is_from_own_client(subject):
        return None
    if isinstance(subject, Message) and subject.pointer not in ("", "/0"):
        return None  # The items of a batch share one event.
    if exchange is None or not exchange.numbered:
        return _on_unknown_stream(subject, log)
    own_id = event.sse.id if event.sse and not is_resuming(exchange) else None
    if own_id and any(fields.id == own_id for fields in event.sse_before or ()):
        return _reused(own_id, subject, None)
    verdict: Verdict = None
    for fields in sse_fields(event):
        if not fields.id:
            continue
        verdict, earlier = OK, log.ids.get(fields.id)
        if earlier is None:
            continue
        own = identity(subject) if fields is event.sse else None
        is_elsewhere = earlier.connection != event.exchange and not is_resuming(exchange)
        if own is not None and earlier.connection == event.exchange and not is_resuming(exchange):
            clashes = True
        elif own is None or earlier.identity is None:
            clashes = is_elsewhere
        elif is_elsewhere:
            clashes = not _is_broadcast(subject, earlier)
        else:  # The same message again is a replay.
            clashes = own != earlier.identity
        if clashes:
            return _reused(fields.id, subject, earlier.line)
    return verdict


def _on_unknown_stream(subject: Subject, log: EventLog) -> Verdict:
    """The same message may be a replay, but a different one is a clash on any stream."""
    sse = subject.event.sse
    if sse is None or not sse.id or not subject.session.has(Evidence.ONE_CLIENT):
        return None
    earlier = log.ids.get(sse.id)
    if earlier is None or earlier.identity in (None, identity(subject)):
        return OK
    return _reused(sse.id, subject, earlier.line)


def _reused(event_id: str, subject: Subject, line: int | None) -> Problem:
    seen = f"The event ID {quote(event_id)} was already used in this session."
    place = subject.exchange.response if subject.exchange and subject.sender != SERVER else None
    return Problem(seen, thing=SESSION, on=place, see=line)


@check(on=message(by=SERVER))
def message_rides_one_stream(sent: Message, log: EventLog) -> Verdict:
    """Two equal notifications may be separate ones, so only an ID shows that one is a copy."""
    event, exchange = sent.event, sent.exchange
    if (event.sse is None or not event.sse.id) and type(sent) is not Request:
        return None
    if exchange is None or exchange.request is None or not exchange.numbered:
        return None
    if not lacks_header(exchange.request, RESUME_HEADER) or not is_from_own_client(sent):
        return None
    first = None
    earlier = log.ids.get(event.sse.id) if event.sse else None
    if earlier and _is_broadcast(sent, earlier):
        first = earlier.connection, earlier.line
    elif type(sent) is Request and sent.key in sent.session.in_flight[SERVER].requests:
        twin = sent.session.in_flight[SERVER].requests[sent.key]
        if twin.payload == sent.payload:
            first = twin.event.exchange, twin.event.line
    if first is None or first[0] == event.exchange:
        return OK
    return Problem("The same message was sent on two streams.", thing=SESSION, see=first[1])


@check(on=message(by=SERVER))
def replay_keeps_to_its_stream(sent: Message, log: EventLog) -> Verdict:
    exchange = sent.exchange
    if exchange is None or exchange.request is None or exchange.request.verb != "GET":
        return None
    resumed = log.resumed_by(exchange)
    if resumed is None or resumed.verb is None or not is_from_own_client(sent):
        return None
    earlier = log.ids.get(sent.event.sse.id) if sent.event.sse else None
    origin, line = None, None
    if earlier and earlier.identity == identity(sent):
        origin, line = earlier.stream, earlier.line
    elif isinstance(sent, Response) and sent.request and sent.request.exchange:
        origin, line = log.streams.get(sent.request.event.exchange), sent.request.event.line
        if origin is None and resumed.verb == "GET":
            return _on_wrong_stream(line)
    if origin is None or origin.verb is None:
        return None
    return OK if origin is resumed else _on_wrong_stream(line)


def _is_broadcast(sent: Subject, earlier: SeenEvent) -> bool:
    """Whether this is a copy of the earlier message.

    Streams that each count from 1 may give equal notifications the same ID by chance.
    """
    if earlier.identity != identity(sent):
        return False
    if type(sent) is not Notification:
        return True
    verbs = (earlier.stream.verb, sent.exchange.verb if sent.exchange else None)
    return "GET" in verbs and not earlier.stream.has_broken


def _on_wrong_stream(line: int | None) -> Problem:
    seen = "A resumed stream carried a message that belongs to another stream."
    return Problem(seen, thing=SESSION, see=line)
