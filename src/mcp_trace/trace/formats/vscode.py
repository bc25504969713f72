"""Reads the output that VS Code keeps for an MCP server, at the Debug or Trace log level."""

import json
import re
from collections import deque
from collections.abc import Iterator
from typing import Any, Final

from mcp_trace.protocol.json_values import member
from mcp_trace.trace import errors
from mcp_trace.trace.events import (
    HTTP,
    LACKS_EVENTS,
    LACKS_HEADERS,
    LACKS_START,
    STDIO,
    TO_CLIENT,
    TO_SERVER,
    Direction,
    Event,
    Transport,
)
from mcp_trace.trace.formats.common import (
    USE_RECORD,
    Numbering,
    Sent,
    is_unfinished,
    parse_sent,
    session_start,
    starts_mid_session,
)
from mcp_trace.trace.recording import Recording
from mcp_trace.trace.source import Source

_PREFIX: Final = rb"[-\d:.,+TZ \t]{0,40}(?:\[(?:trace|debug|info|warning|error)\] +)?"
# Only the time and the level may come first: a server's stderr can quote any of these words.
# A language pack translates `start` and `running`, but none of the others.
_ENTRY: Final = re.compile(
    _PREFIX + rb"(?:"
    rb"(?P<sent>\[editor -> server\] )|(?P<received>\[server -> editor\] )"
    rb"|(?P<junk>Failed to parse message: )(?=\")"
    rb"|(?P<host>Starting server from \w+ extension host)|(?P<start>Starting server )"
    rb"|(?P<command>Server command line: |\[server stderr\] )"
    rb"|(?P<running>Connection state: Running)"
    rb"|(?P<fetch>Fetching https?://))"
)
_TYPICAL_LINE: Final = re.compile(
    rb"(?m)^(?:[^{\n]{0,80}\[(?:editor -> server|server -> editor)\] "
    rb"|[-\d]{10} [:.\d]{12} \[\w+\] (?:Starting server|Connection state:) )"
)


def matches(recording: Recording) -> bool:
    return not recording.starts_with_json and _TYPICAL_LINE.search(recording.head) is not None


def read(recording: Recording) -> Iterator[Event]:
    source = recording.source
    log = _Log(source)
    for number, text in recording.lines():
        yield from map(log.numbering.add, log.take(number, text))
    if log.unfinished_line:
        raise source.cut_short(log.unfinished_line)
    if not log.has_messages:
        cause = "this VS Code log holds no messages"
        fix = "set the server's log level to Debug in the Output panel and restart the server"
        raise errors.NotATrace(source.path, None, cause, f"{fix}, or {USE_RECORD}")


class _Log:
    def __init__(self, source: Source) -> None:
        self.numbering = Numbering(source)
        self.has_messages = False
        self.unfinished_line: int | None = None
        self._source = source
        self._transport: Transport = STDIO
        self._run = _ServerRun()
        self._run_of_last_event = self._run
        self._echo: deque[bytes] = deque()
        """The lines in which VS Code is about to repeat the server's log message."""

    def take(self, number: int, text: bytes) -> Iterator[Event]:
        self.unfinished_line = None
        if self._echo and _is_echo(text, self._echo.popleft()):
            return
        self._echo.clear()
        entry = _ENTRY.match(text)
        kind = entry and entry.lastgroup
        if entry is None or kind not in ("sent", "received", "junk"):
            self._note(kind)
            return
        sent = parse_sent(text[entry.end() :], self._source, number)
        if sent.raw:
            # VS Code logs only what it has parsed, so this line was damaged afterwards.
            self.numbering.declare_lack(LACKS_EVENTS)
            self.unfinished_line = number if is_unfinished(sent) else None
        elif kind == "junk":
            self._run.seen.add("command")
            if sent.payload.strip():
                yield from self._events(
                    Sent(number, sent.payload.rstrip("\r\n"), raw=True), TO_CLIENT
                )
        elif kind == "received":
            self._echo += _echo_of(sent.payload)
            yield from self._events(sent, TO_CLIENT)
        else:
            yield from self._events(sent, TO_SERVER)

    def _note(self, kind: str | None) -> None:
        """Takes a line that holds no traffic."""
        run = self._run
        if kind == "start" or (kind == "host" and (run.has_events or "host" in run.seen)):
            self._run = _ServerRun()
        self._run.seen.add(kind)

    def _events(self, sent: Sent, direction: Direction) -> Iterator[Event]:
        """The event of a message or of junk, after the start of its session if that is new."""
        may_start = "host" in self._run.seen or sent.raw or not starts_mid_session(sent.payload)
        if self._run_of_last_event.has_events and not self._run.has_events and not may_start:
            self._run = self._run_of_last_event  # The line only looked like a start.
        run = self._run_of_last_event = self._run
        if not run.has_events:
            self._transport = run.transport()
            if self._transport == HTTP:
                self.numbering.declare_lack(LACKS_HEADERS)
            if self.has_messages:
                yield session_start(self._transport, sent.line)
        if not sent.raw and not run.has_messages:
            if starts_mid_session(sent.payload):
                self.numbering.declare_lack(LACKS_START)
            run.has_messages = self.has_messages = True
        run.has_events = True
        yield sent.event(direction, self._transport)


def _echo_of(payload: Any) -> list[bytes]:
    """VS Code writes a server's log message again, as if it were its own. These are its lines."""
    if member(payload, "method") != "notifications/message":
        return []
    logger, data = member(payload, "params", "logger"), member(payload, "params", "data")
    if not isinstance(data, str):
        data = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    text = f"{logger}: {data}" if logger else data
    lines = text.encode(errors="replace").split(b"\n")
    return [line.strip() for line in lines if line.strip()]


def _is_echo(line: bytes, expected: bytes) -> bool:
    line = line.rstrip()
    return line.endswith(expected) and re.fullmatch(_PREFIX, line[: -len(expected)]) is not None


class _ServerRun:
    """What the log has shown since VS Code last started the server."""

    def __init__(self) -> None:
        self.has_events = False
        self.has_messages = False
        self.seen: set[str | None] = set()

    def transport(self) -> Transport:
        """At the level that logs messages, VS Code also logs the command of a local server."""
        is_remote = bool({"fetch", "host"} & self.seen) or {"start", "running"} <= self.seen
        return HTTP if is_remote and "command" not in self.seen else STDIO
