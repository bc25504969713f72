"""Reads from a trace what is needed to compare it with the other side of a gateway."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice
from typing import Final

from mcp_trace.protocol.capabilities import declares
from mcp_trace.protocol.ids import id_key
from mcp_trace.protocol.json_values import as_object, digest, is_number, member
from mcp_trace.protocol.names import (
    CANCELLED,
    LOG_LEVEL_KEY,
    LOG_LEVELS,
    NAMED_CALLS,
    OPENERS,
    PROGRESS,
    SERVER_INFO_KEY,
)
from mcp_trace.session import subjects
from mcp_trace.session.context import Evidence, Topic
from mcp_trace.session.exchanges import stream_owner
from mcp_trace.session.recording import Recording
from mcp_trace.session.sorter import Sorter
from mcp_trace.session.subjects import CLIENT, Notification, Request, Response, Session, Subject
from mcp_trace.trace.errors import TraceError
from mcp_trace.trace.events import Event

_REWRITTEN: Final = ("_meta", "name", "uri", "ref", "requestState", "taskId")
"""The parameters that a gateway may change as it forwards a request."""
_LONGEST_NAME: Final = 300
_MOST_AT_ONCE: Final = 20


@dataclass(slots=True, eq=False)
class Sent:
    """Something that a party sent. A time that is unknown is NaN, so no comparison holds."""

    line: int
    seq: int
    time: float
    key: Hashable
    """It is equal for a message and its forwarded copy."""
    is_deliberate: bool = False


@dataclass(slots=True, eq=False, kw_only=True)
class Call(Sent):
    """A client's request, and what came of it."""

    side: "Side"
    method: str
    name: str
    revision: str
    wants_progress: bool
    level: int | None
    """The mildest log level that the client had asked for, if it had."""
    end: float = math.nan
    """When it was answered or, failing that, until when it is known to have been open."""
    is_answered: bool = False
    last_seq: float = math.inf
    """The `seq` of its answer."""
    is_whole: bool = False
    """The trace shows all that the parties sent about it."""
    has_open_channel: bool = False
    """Meanwhile the client could receive messages that belong to no request."""
    outcome: int | None = None
    cancel: Sent | None = None
    progress: list[Sent] = field(default_factory=list)


@dataclass(slots=True, eq=False, kw_only=True)
class Log(Sent):
    level: int
    calls: list[Call]
    """The requests that it may be about."""
    is_unattached: bool
    """It came on an HTTP stream that belongs to no request."""


@dataclass(eq=False)
class Side:
    path: str
    calls: list[Call] = field(default_factory=list)
    others: list[Sent] = field(default_factory=list)
    """Whatever else the client sent."""
    logs: list[Log] = field(default_factory=list)
    clients: set[str] = field(default_factory=set)
    servers: set[str] = field(default_factory=set)
    has_deliberate_faults: bool = False
    is_cut: bool = False
    last_time: float = math.nan


def seconds(timestamp: str | None) -> float:
    try:
        return datetime.fromisoformat((timestamp or "").upper()).timestamp()
    except (ValueError, OverflowError, OSError):
        return math.nan


def read_side(path: str, events: Iterable[Event], revision: str | None, most: int) -> Side:
    """Reads at most `most` events, which bounds memory."""
    reader = _Reader(Side(path))
    observers: dict[Topic, Callable[[Subject], None]] = defaultdict(lambda: reader.take)
    sorter = Sorter(Recording(revision, lambda _: observers, reader.end_session))
    with suppress(TraceError):  # Judging the file has reported it.
        sorter.take(islice(events, most))
    reader.side.last_time = seconds(sorter.last_time)
    sorter.finish()
    reader.side.is_cut = sorter.events == most
    return reader.side


@dataclass
class _SessionState:
    open: dict[Request, Call] = field(default_factory=dict)
    by_token: dict[Hashable, Call] = field(default_factory=dict)
    level: int | None = None
    get_stream: subjects.Exchange | None = None


class _Reader:
    def __init__(self, side: Side) -> None:
        self.side = side
        self._states: defaultdict[Session, _SessionState] = defaultdict(_SessionState)

    def take(self, subject: Subject) -> None:
        state = self._states[subject.session]
        if subject.sender == CLIENT:
            self.side.has_deliberate_faults |= bool(subject.event.deliberate)
            if isinstance(subject, Request):
                self._request(subject, state)
            elif (key := _key_of_other(subject)) is not None:
                self.side.others.append(_sent(subject, key))
        elif isinstance(subject, Response) and subject.request:
            self._answer(subject.request, subject, state)
        elif isinstance(subject, subjects.HttpResponse) and (subject.status or 0) >= 300:
            for request in subject.exchange.calls:
                self._answer(request, subject, state)
        elif isinstance(subject, subjects.HttpResponse) and subject.exchange.verb == "GET":
            state.get_stream = subject.exchange
        elif isinstance(subject, Notification) and subject.method == PROGRESS:
            call = state.by_token.get(id_key(subject.params.get("progressToken")))
            if call and is_number(value := subject.params.get("progress")):
                call.progress.append(_sent(subject, value))
        elif isinstance(subject, Notification) and subject.method == "notifications/message":
            self._log(subject, state)

    def end_session(self, session: Session) -> None:
        for request, call in self._states.pop(session, _SessionState()).open.items():
            _note_ending(request, call)
            stream = request.exchange.end if request.exchange else None
            endings: list[Subject | None] = [*session.closed.values(), session.terminated]
            endings.append(stream if stream and stream.sender != CLIENT else None)
            last = self.side.last_time
            if session.is_stdio and session.last:  # The file may go on with another process.
                last = seconds(session.last.event.ts)
            call.end = min((seconds(e.event.ts) for e in endings if e), default=last)

    def _request(self, request: Request, state: _SessionState) -> None:
        session, params = request.session, request.params
        level = state.level
        if not session.traits.has_handshake:
            level = _rank(request.meta.get(LOG_LEVEL_KEY))
        elif request.method == "logging/setLevel" and _rank(params.get("level")) is not None:
            state.level = None  # Until the answer, either level may be in force.
            for running in state.open.values():
                running.level = None
        kept = {k: v for k, v in params.items() if k not in _REWRITTEN and v not in (None, {})}
        name = params.get(NAMED_CALLS[request.method][1]) if request.method in NAMED_CALLS else ""
        token = id_key(request.meta.get("progressToken"))
        method = request.method[:_LONGEST_NAME]
        call = state.open[request] = Call(
            request.event.line,
            request.seq,
            seconds(request.event.ts),
            (method, None if method in OPENERS else digest(kept)),
            request.is_deliberate,
            side=self.side,
            method=method,
            name=name[:_LONGEST_NAME] if type(name) is str else "",
            revision=session.revision,
            wants_progress=token is not None,
            level=None if declares(session.server_capabilities, "logging") is False else level,
        )
        self.side.calls.append(call)
        if token is not None:
            # Progress for a token that two running requests share could be for either.
            if (earlier := state.by_token.get(token)) and not earlier.is_answered:
                earlier.wants_progress = call.wants_progress = False
            state.by_token[token] = call
        if method in OPENERS or not session.traits.has_handshake:
            self.side.clients.add(request.client_identity[:_LONGEST_NAME])

    def _answer(self, request: Request, answer: Subject, state: _SessionState) -> None:
        if (call := state.open.pop(request, None)) is None:
            return
        call.end, call.is_answered = seconds(answer.event.ts), True
        call.last_seq = answer.seq
        stream = state.get_stream
        call.has_open_channel = request.session.is_stdio or bool(
            stream and stream.response and stream.response.seq < request.seq and not stream.end
        )
        _note_ending(request, call)
        if not isinstance(answer, subjects.Result):
            return
        result = answer.result
        if not result.get("isError"):
            call.outcome = digest(result.get("content"))
        info = result.get("serverInfo") or member(result, "_meta", SERVER_INFO_KEY)
        if type(name := as_object(info).get("name")) is str:
            self.side.servers.add(name[:_LONGEST_NAME])
        if call.method == "logging/setLevel":
            state.level = _rank(request.params.get("level"))

    def _log(self, log: Notification, state: _SessionState) -> None:
        if (level := _rank(log.params.get("level"))) is None:
            return
        owner = stream_owner(log)
        running = list(state.open.values()) if len(state.open) <= _MOST_AT_ONCE else []
        if owner:
            running = [state.open[owner]] if owner in state.open else []
        is_unattached = not owner and log.exchange is not None and log.exchange.verb == "GET"
        place = log.event.line, log.seq, seconds(log.event.ts)
        key = digest(log.params.get("data"))
        self.side.logs.append(
            Log(*place, key, level=level, calls=running, is_unattached=is_unattached)
        )


def _note_ending(request: Request, call: Call) -> None:
    cancel, session = request.cancelled, request.session
    if cancel and cancel.sender == CLIENT:
        call.cancel = _sent(cancel, CANCELLED)
    # What was sent on a stream that broke may have been lost with it.
    has_broken = request.exchange and request.exchange.end and not cancel and call.is_answered
    call.is_whole = session.has(Evidence.COMPLETE) and not (has_broken or request.has_twin)


def _key_of_other(subject: Subject) -> Hashable:
    if isinstance(subject, Notification):
        return subject.method[:_LONGEST_NAME]
    if isinstance(subject, subjects.Body):
        return "body", digest(subject.payload)
    if isinstance(subject, subjects.HttpRequest) and subject.exchange.message is None:
        return "verb", subject.verb
    return None


def _sent(subject: Subject, key: Hashable) -> Sent:
    event = subject.event
    return Sent(event.line, event.seq, seconds(event.ts), key, subject.is_deliberate)


def _rank(level: object) -> int | None:
    return LOG_LEVELS.index(level) if level in LOG_LEVELS else None
