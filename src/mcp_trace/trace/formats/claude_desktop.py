"""Reads Claude Desktop's log of one server, or its combined log of all of them."""

import re
from collections.abc import Hashable, Iterator
from typing import Any, Final

from mcp_trace.protocol.json_values import digest, member
from mcp_trace.trace import errors
from mcp_trace.trace.events import (
    LACKS_EVENTS,
    LACKS_PAYLOAD,
    LACKS_SESSIONS,
    LACKS_START,
    STDIO,
    TO_CLIENT,
    TO_SERVER,
    Direction,
    Event,
)
from mcp_trace.trace.formats.common import (
    USE_RECORD,
    HeldBytes,
    Numbering,
    Sent,
    is_unfinished,
    opposite,
    parse_sent,
    request_ids,
    response_ids,
    session_start,
    starts_mid_session,
)
from mcp_trace.trace.recording import Recording
from mcp_trace.trace.source import Source

_LEVEL: Final = rb"\[(?:debug|info|warn|warning|error)\]"
# The combined log puts the level first. A server's stderr may stand before the time.
_PREFIX: Final = (
    rb"(?P<time>\d{4}-\d\d-\d\dT[:.\d]{8,15}Z) "
    rb"(?:%b \[(?P<name>.{1,200}?)\]|\[(?P<own_name>.{1,200}?)\] %b) " % (_LEVEL, _LEVEL)
)
_ENTRY: Final = re.compile(
    _PREFIX + rb"(?:(?P<sent>Message from client: )|(?P<received>Message from server: )"
    rb"|(?P<start>Initializing server\.\.\.)|(?P<stop>(?:Client|Server) transport closed)"
    rb"|(?P<junk>Unexpected token .{1,12}, \.{0,3}\"(?P<text>.{0,80}?)\"\.{0,3} is not valid JSON"
    rb"|(?:Expected|Unexpected|Unterminated|Bad|No number) .{0,80} JSON at position \d)"
    rb"|(?P<refused>\[\s*$|\[ ?\{|.{0,20}ZodError))"
)
_TYPICAL_LINE: Final = re.compile(
    rb"(?m)^%b(?:Message from (?:client|server): |Initializing server|Server started and)" % _PREFIX
)
_SUFFIX: Final = re.compile(rb" \{(?: metadata: [^{}]{0,200}\})?(?: %o)?\s*$")
_CUT: Final = re.compile(rb"\.\.\.\[\d+ chars truncated\]")


def matches(recording: Recording) -> bool:
    return _TYPICAL_LINE.search(recording.head) is not None


def read(recording: Recording) -> Iterator[Event]:
    source = recording.source
    log = _Log(source)
    for number, entry in _entries_by_server(recording):
        yield from map(log.numbering.add, log.take(number, entry))
    if log.unfinished_line:
        raise source.cut_short(log.unfinished_line)
    if not log.has_messages:
        cause = "the file is a log of Claude Desktop that holds no whole messages"
        cause += ", only their methods and ids" if log.has_summaries else ""
        raise errors.NotATrace(source.path, None, cause, USE_RECORD)


def _entries_by_server(recording: Recording) -> Iterator[tuple[int, re.Match[bytes]]]:
    """Yields the first server's entries as they are read, and then each other server's."""
    first: bytes | None = None
    others: dict[bytes, list[tuple[int, re.Match[bytes]]]] = {}
    held = HeldBytes(recording.source)
    failure = None
    try:
        for number, text in recording.lines():
            if entry := _ENTRY.search(text):
                first = first or _server(entry)
                if _server(entry) == first:
                    yield number, entry
                else:
                    held.add(text, number)
                    others.setdefault(_server(entry), []).append((number, entry))
    except errors.TraceError as error:
        failure = error
    for entries in others.values():
        yield from entries
    if failure:
        raise failure


def _server(entry: re.Match[bytes]) -> bytes:
    return entry["name"] or entry["own_name"]


class _Log:
    def __init__(self, source: Source) -> None:
        self.numbering = Numbering(source)
        self.has_messages = False
        self.has_summaries = False
        self.unfinished_line: int | None = None
        self._source = source
        self._server = b""
        self._has_events = False
        self._in_session = False
        self._is_running = False
        self._overlaps = False
        self._open = _OpenRequests()
        self._previous = b""
        """The text of the session's latest message."""

    def take(self, number: int, entry: re.Match[bytes]) -> Iterator[Event]:
        if self.unfinished_line and number > self.unfinished_line:
            self.unfinished_line = None
        if entry["start"] and self._is_running and _server(entry) == self._server:
            # Claude Desktop often runs a server twice at once, and logs both under one name.
            self.numbering.declare_lack(LACKS_SESSIONS)
            self._overlaps = True
        elif _server(entry) != self._server or (entry["start"] and not self._overlaps):
            self._open, self._overlaps = _OpenRequests(), False
        self._is_running = not entry["stop"]
        if entry["start"] or _server(entry) != self._server:
            self._server, self._in_session, self._previous = _server(entry), False, b""
        if entry["refused"]:  # The log does not show a message that the client could not accept.
            self.numbering.declare_lack(LACKS_EVENTS)
        event = None
        if entry["junk"]:
            text = (entry["text"] or b"(the log does not quote this line)").decode(errors="replace")
            event = Sent(number, text, raw=True).event(TO_CLIENT, STDIO)
        elif entry["sent"] or entry["received"]:
            event = self._message(number, entry)
        if event is None:
            return
        if self._has_events and not self._in_session:
            yield session_start(STDIO, number)
        self._has_events = self._in_session = True
        event.ts = entry["time"].decode()
        yield event

    def _message(self, number: int, entry: re.Match[bytes]) -> Event | None:
        text = _SUFFIX.sub(b"", entry.string[entry.end() :])
        direction: Direction = TO_SERVER if entry["sent"] else TO_CLIENT
        if not text.startswith((b"{", b"[")):
            self.has_summaries = True
            self.numbering.declare_lack(LACKS_EVENTS)
            return None
        previous, self._previous = self._previous, text
        if text == previous and re.search(rb'"method": ?"initialize"', text):
            return None  # Some versions log it twice, though they send it once.
        if _CUT.search(text):  # It may still be JSON, but it is not what was sent.
            event = Sent(number, None).event(direction, STDIO)
            event.lacks = [LACKS_PAYLOAD]
            return event
        sent = parse_sent(text, self._source, number)
        if not (previous or sent.raw) and starts_mid_session(sent.payload):
            self.numbering.declare_lack(LACKS_START)
        if sent.raw:  # Claude Desktop logs only what it has parsed, so this was damaged afterwards.
            self.numbering.declare_lack(LACKS_EVENTS)
            self.unfinished_line = number if is_unfinished(sent) else None
            return None
        self.has_messages = True
        is_ambiguous = self._open.take(direction, sent.payload)
        return None if is_ambiguous and self._overlaps else sent.event(direction, STDIO)


class _OpenRequests:
    """Each process counts its ids from 0, so two may await different things under one id."""

    def __init__(self) -> None:
        self._waiting: dict[tuple[Direction, Hashable], tuple[int, set[int | None]]] = {}
        """How many requests have each id, and the digests of what they ask."""

    def take(self, direction: Direction, payload: Any) -> bool:
        """Notes a message. Returns whether it is a response that may answer different requests."""
        for key in request_ids(payload):
            count, asked = self._waiting.get((direction, key), (0, set()))
            method = member(payload, "method")
            asked.add(digest(method if method == "initialize" else payload))
            self._waiting[direction, key] = count + 1, asked
        is_ambiguous = False
        for key in response_ids(payload):
            count, asked = self._waiting.pop((opposite(direction), key), (0, set()))
            if count > 1:
                self._waiting[opposite(direction), key] = count - 1, asked
            is_ambiguous |= len(asked) > 1
        return is_ambiguous
