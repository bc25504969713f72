"""Reads a capture of mcpsnoop, which keeps each message but little of the HTTP around it."""

from collections.abc import Iterator
from typing import Any, Final

from mcp_trace.protocol.json_values import member
from mcp_trace.trace import errors
from mcp_trace.trace.events import (
    HTTP,
    LACKS_EVENTS,
    LACKS_HEADERS,
    LACKS_PAYLOAD,
    STDIO,
    TO_CLIENT,
    TO_SERVER,
    Direction,
    Event,
    Transport,
)
from mcp_trace.trace.formats.common import Numbering, Sent, session_start
from mcp_trace.trace.recording import Recording
from mcp_trace.trace.source import Source

_DIRECTIONS: Final[dict[str, Direction]] = {"c2s": TO_SERVER, "s2c": TO_CLIENT}
_TRANSPORTS: Final[dict[str, Transport]] = {"stdio": STDIO, "http": HTTP}
_NOT_TRAFFIC: Final = ("meta", "stderr")


def matches(recording: Recording) -> bool:
    members = recording.first_object
    return "session_id" in members and "direction" in members and "kind" not in members


def read(recording: Recording) -> Iterator[Event]:
    source = recording.source
    numbering = Numbering(source)
    sessions: set[str] = set()
    session, seq = None, None
    for line, frame, *_ in recording.records():
        _check_frame(frame, source, line)
        transport = _TRANSPORTS[frame["transport"]]
        if frame["session_id"] != session:
            if frame["session_id"] in sessions:
                cause = "the frames of several mcpsnoop sessions are interleaved"
                raise errors.NotATrace(source.path, line, cause, "give each session's own file")
            if sessions:
                yield numbering.add(session_start(transport, line))
            session, seq = frame["session_id"], 0
            sessions.add(session)
        if type(frame.get("seq")) is int and seq is not None:
            if frame["seq"] > seq + 1:
                numbering.declare_lack(LACKS_EVENTS)
            seq = max(seq, frame["seq"])
        if transport == HTTP:
            numbering.declare_lack(LACKS_HEADERS)
        if frame["direction"] not in _NOT_TRAFFIC:
            for event in _events_of(frame, transport, line, numbering):
                event.ts = frame["ts"] if isinstance(frame.get("ts"), str) else None
                yield numbering.add(event)


def _events_of(
    frame: dict[str, Any], transport: Transport, line: int, numbering: Numbering
) -> Iterator[Event]:
    direction = _DIRECTIONS[frame["direction"]]
    status = frame.get("status")
    if type(status) is int and status >= 300:
        # A refusal explains why a request goes unanswered, or is sent again.
        yield Event(0, direction, transport, "http", status=status, line=line)
        if member(frame, "raw", "jsonrpc") is None:
            return
    if frame.get("truncated") or frame.get("redacted"):
        numbering.declare_lack(LACKS_EVENTS)
        event = Sent(line, None).event(direction, transport)
        event.lacks = [LACKS_PAYLOAD]
        yield event
    elif "raw" in frame:
        yield Sent(line, frame["raw"]).event(direction, transport)
    elif isinstance(frame.get("text"), str) and frame["text"].strip():
        yield Sent(line, frame["text"], raw=True).event(direction, transport)


def _check_frame(frame: Any, source: Source, line: int) -> None:
    if not isinstance(member(frame, "session_id"), str):
        wrong = "session_id"
    elif frame.get("direction") not in (*_DIRECTIONS, *_NOT_TRAFFIC):
        wrong = "direction"
    elif frame.get("transport") not in tuple(_TRANSPORTS):
        wrong = "transport"
    else:
        return
    cause = f"this is not an mcpsnoop frame: `{wrong}` is missing or has an unknown value"
    raise errors.NotATraceEvent(source.path, line, cause, "give the capture as mcpsnoop wrote it")
