"""Reads the MCP traffic in an HTTP Archive, as browsers and mitmproxy save it."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Final

import msgspec

from mcp_trace.protocol import strict_json
from mcp_trace.protocol.json_values import member
from mcp_trace.trace import errors
from mcp_trace.trace.cursor import Cursor, Record
from mcp_trace.trace.events import LACKS_EVENTS, Event
from mcp_trace.trace.formats.common import Numbering
from mcp_trace.trace.formats.har_entry import Entry, parse_entry
from mcp_trace.trace.formats.har_exchange import events_of
from mcp_trace.trace.formats.har_timeline import Exchange, in_order
from mcp_trace.trace.formats.senders import is_mcp_message
from mcp_trace.trace.recording import Recording
from mcp_trace.trace.source import Source

_DISCOVERY: Final = re.compile(
    r"/\.well-known/(?:oauth-protected-resource|oauth-authorization-server|openid-configuration)"
)
# The first event of the HTTP+SSE transport.
_ENDPOINT_EVENT: Final = re.compile(rb"(?m)^event: ?endpoint\r?$")
# An entry that may yet prove to be MCP traffic keeps bodies up to this size.
_MAX_UNDECIDED_BYTES: Final = 16 * 1024


def read(recording: Recording) -> Iterator[Event]:
    source = recording.source
    archive = _Archive(source)
    numbering = Numbering(source)
    failure: errors.TraceError | None = None
    try:
        archive.read(Cursor(recording.chunks(), source))
    except errors.TraceError as error:
        # Entries are saved as they complete, so the unread ones may have started at any time.
        numbering.declare_lack(LACKS_EVENTS)
        failure = error
    if not archive.endpoints:
        cause = f"none of this HAR file's {archive.entries} entries is MCP traffic"
        fix = "record while the client talks to the server, and save the file with its content"
        raise failure or errors.NotATrace(source.path, None, cause, fix)
    yield from map(numbering.add, in_order(archive.exchanges))
    if failure:
        raise failure


class _Archive:
    """Picks out the MCP traffic: all entries for a URL, once one of them shows that it is MCP."""

    def __init__(self, source: Source) -> None:
        self.entries = 0
        self.exchanges: list[Exchange] = []
        self.endpoints: set[tuple[str, str]] = set()
        self._source = source
        self._events = 0
        self._from_mitmproxy = False
        self._undecided: dict[tuple[str, str], list[Entry]] = {}

    def read(self, cursor: Cursor) -> None:
        for key in cursor.keys():  # noqa: SIM118
            if key == "log" and cursor.peek() == "{":
                self._read_log(cursor)
            else:
                cursor.record()
        if cursor.peek():
            cause = "more text follows the HAR file's end, as if two files were joined"
            raise errors.NotJson(self._source.path, cursor.line, cause, "pass each by itself")

    def _read_log(self, cursor: Cursor) -> None:
        for key in cursor.keys():  # noqa: SIM118
            if key == "entries" and cursor.peek() == "[":
                for record in cursor.items():
                    self._add(record)
                continue
            value = cursor.record().value
            if key == "creator":
                self._from_mitmproxy = str(member(value, "name")).startswith("mitmproxy")

    def _add(self, record: Record) -> None:
        self.entries += 1
        if self.entries > self._source.limits.max_lines:
            raise self._source.too_many_lines(record.line)
        entry = parse_entry(record, self._source, from_mitmproxy=self._from_mitmproxy)
        endpoint = entry.host, entry.path.rstrip("/")
        if _is_browser_traffic(entry):
            return
        if "/.well-known/" in entry.path:
            if _DISCOVERY.search(entry.path):
                self._keep(entry, is_discovery=True)
        elif endpoint in self.endpoints or _shows_mcp(entry):
            self.endpoints.add(endpoint)
            for mcp_entry in (*self._undecided.pop(endpoint, ()), entry):
                self._keep(mcp_entry, is_discovery=False)
        else:
            if len(entry.request.body or b"") > _MAX_UNDECIDED_BYTES:
                entry.request = entry.request._replace(body=None)
            if len(entry.response.body or b"") > _MAX_UNDECIDED_BYTES:
                entry.response = entry.response._replace(body=None)
            self._undecided.setdefault(endpoint, []).append(entry)

    def _keep(self, entry: Entry, is_discovery: bool) -> None:
        source = self._source
        room = source.limits.max_events - self._events
        all_events = events_of(
            entry, source, is_discovery=is_discovery, from_mitmproxy=self._from_mitmproxy
        )
        events = list(islice(all_events, room + 1))
        if len(events) > room:
            raise source.too_many_events(entry.request.line)
        self._events += len(events)
        entry.request = entry.request._replace(body=None)
        entry.response = entry.response._replace(body=None)
        self.exchanges.append(Exchange(entry, events))


def _is_browser_traffic(entry: Entry) -> bool:
    """A preflight, or a page or an image, which may share its URL with an MCP endpoint."""
    is_page = entry.verb == "GET" and entry.request.header("accept").startswith("text/html")
    is_resource = entry.request.header("sec-fetch-dest") not in ("", "empty")
    return entry.verb in ("OPTIONS", "HEAD", "CONNECT") or is_page or is_resource


def _shows_mcp(entry: Entry) -> bool:
    request, response = entry.request, entry.response
    if response.is_stream and _ENDPOINT_EVENT.search((response.body or b"")[:1024]):
        return True
    # SDKs also send the version header to OAuth endpoints, whose bodies are not JSON-RPC.
    if request.header("mcp-session-id") or request.header("mcp-method"):
        return True
    try:
        payload = msgspec.json.decode(request.body or b"")
    except strict_json.FAILURES:
        return False
    is_versioned = request.header("mcp-protocol-version") and member(payload, "jsonrpc")
    return bool(is_versioned) or is_mcp_message(payload)
