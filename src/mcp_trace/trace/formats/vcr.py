"""Reads a cassette of VCR.py, Ruby's VCR, go-vcr or Betamax, in YAML or in JSON."""

import base64
import re
from collections.abc import Hashable, Iterator
from datetime import UTC, datetime, timedelta
from typing import Any, Final

from mcp_trace.protocol import strict_json
from mcp_trace.protocol.headers import RESUME_HEADER
from mcp_trace.protocol.json_values import as_object, member
from mcp_trace.protocol.names import SESSION_HEADER
from mcp_trace.protocol.sse import SseParser
from mcp_trace.trace.cursor import Cursor, Record
from mcp_trace.trace.events import LACKS_CERTAINTY, LACKS_ORDER, Event
from mcp_trace.trace.formats import http_entry
from mcp_trace.trace.formats.common import request_ids, response_ids
from mcp_trace.trace.formats.http_archive import Archive
from mcp_trace.trace.formats.http_entry import Address, BadEntry, Entry, Part
from mcp_trace.trace.recording import Recording

_LISTS: Final = ("interactions", "http_interactions")
_YAML_START: Final = re.compile(
    rb"(?:[ \t]*\n|(?:#|%|---|version:|recorded_with:)[^\n]*\n)*+(?:http_)?interactions:"
)
_HALF_A_STEP: Final = timedelta(seconds=1)
_ANY_TIME: Final = datetime(2000, 1, 1, tzinfo=UTC)


def matches(recording: Recording) -> bool:
    return bool(_YAML_START.match(recording.head)) or any(map(recording.has_members, _LISTS))


def read(recording: Recording) -> Iterator[Event]:
    cassette = _Cassette(recording)
    if recording.starts_with_json:
        return cassette.events(_json_records(Cursor(recording.chunks(), recording.source)))
    from mcp_trace.trace.yaml_records import items_under  # PyYAML is slow to import.

    return cassette.events(items_under(_LISTS, recording.chunks(), recording.source))


def _json_records(cursor: Cursor) -> Iterator[Record]:
    for key in cursor.keys():  # noqa: SIM118
        if key in _LISTS and cursor.peek() == "[":
            yield from cursor.items()
        else:
            cursor.record()


class _Cassette(Archive):
    """A cassette has no times, and lists each request once its response has ended."""

    name = "VCR cassette"

    def __init__(self, recording: Recording) -> None:
        super().__init__(recording.source)
        self._now = _ANY_TIME
        self._session_starts: dict[str, datetime] = {}
        self._answers: dict[tuple[str, Hashable], datetime] = {}
        """The client's answers to requests that no stream has shown yet."""
        self._has_cancellation = False
        self._with_sessions: set[Address] = set()
        self._is_filtered = False

    def parse(self, record: Record) -> Entry:
        request = as_object(member(record.value, "request"))
        response = as_object(member(record.value, "response"))
        verb = http_entry.text_of(request.get("method"), "request.method").upper()
        code = member(response, "status", "code") or response.get("status_code")
        status = http_entry.status_of(code or response.get("code"), "response.status")
        if not status:
            raise BadEntry("`response.status` is missing")
        self._now += 2 * _HALF_A_STEP
        entry = Entry(
            verb=verb,
            address=http_entry.address_of(request.get("uri") or request.get("url"), "request.uri"),
            request=self._part(record, "request", verb == "POST"),
            status=status,
            response=self._part(record, "response", status == 200),
            started=self._now,
            has_times=False,
            is_finished=verb != "GET",
        )
        self._has_cancellation |= b'"notifications/cancelled"' in (entry.request.body or b"")
        sent = _decoded(entry.request.body)
        self._move_back(entry, sent)
        self._is_filtered |= self._lost_its_session_header(entry, sent)
        return entry

    def _lost_its_session_header(self, entry: Entry, sent: Any) -> bool:
        """A server that assigns IDs refuses a request without one, so a filter took it out."""
        is_opening = member(sent, "method") == "initialize"
        if is_opening and entry.response.header(SESSION_HEADER):
            self._with_sessions.add(entry.address)
        if is_opening or entry.request.header(SESSION_HEADER):
            return False
        return entry.status < 300 and entry.address in self._with_sessions

    def _move_back(self, entry: Entry, sent: Any) -> None:
        """A stream is listed after the requests that were made while it was open."""
        session = entry.request.header(SESSION_HEADER)
        if entry.verb == "GET" and entry.status == 200:
            # A client opens this stream as its session starts, unless it is resuming one.
            start = self._session_starts.get(session)
            if start and not entry.request.header(RESUME_HEADER):
                entry.started = start + _HALF_A_STEP
        elif session:
            self._session_starts.setdefault(session, entry.started)
        for key in response_ids(sent):
            self._answers[session, key] = entry.started
        if entry.response.is_stream and self._answers:
            for event in SseParser().feed(entry.response.body or b""):
                for key in request_ids(_decoded(event.data)):
                    if answered := self._answers.pop((session, key), None):
                        entry.started = min(entry.started, answered - _HALF_A_STEP)

    def _part(self, record: Record, name: str, expects_body: bool) -> Part:
        saved = as_object(member(record.value, name))
        key = "body" if "body" in saved else "content"
        inner = ("string",) if isinstance(saved.get(key), dict) else ()
        headers = http_entry.headers_of(saved.get("headers"))
        body = _body(saved.get(key))
        part = Part(record.line_of(name), headers, record.line_of(name, key, *inner), body)
        if not body:
            return http_entry.without_body(part, expects_body and bool(part.header("content-type")))
        return http_entry.unpacked(part, self.source.limits.max_line_bytes)

    def complete(self, entry: Entry) -> None:
        if self._is_filtered:
            entry.request = entry.request._replace(headers=None)
        if self._has_cancellation:
            # The cancelled request is listed after its cancellation, or not at all.
            entry.lacks = (LACKS_CERTAINTY, LACKS_ORDER)

    def may_strip_credentials(self) -> bool:
        """Most projects filter them, since cassettes are committed."""
        return True


def _decoded(body: bytes | None) -> Any:
    try:
        return strict_json.decode(body or b"")
    except strict_json.FAILURES:
        return None


def _body(saved: Any) -> bytes:
    if isinstance(packed := member(saved, "base64_string"), str) and packed:
        try:
            return base64.b64decode(packed)
        except ValueError:
            raise BadEntry("`base64_string` is not base64") from None
    body = saved.get("string") if isinstance(saved, dict) else saved
    if isinstance(body, str):
        return body.encode(errors="surrogatepass")
    return body if isinstance(body, bytes) else b""
