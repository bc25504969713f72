"""Picks the MCP traffic out of a file of HTTP entries, and holds it until it can be sorted."""

import pickle
import re
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice
from typing import Final

import msgspec

from mcp_trace.protocol import strict_json
from mcp_trace.protocol.headers import CHALLENGE_HEADER, METHOD_HEADER
from mcp_trace.protocol.json_values import member
from mcp_trace.protocol.names import SESSION_HEADER, VERSION_HEADER
from mcp_trace.trace import errors
from mcp_trace.trace.cursor import Record
from mcp_trace.trace.events import LACKS_CREDENTIALS, LACKS_EVENTS, Event
from mcp_trace.trace.formats.common import HeldBytes, Numbering
from mcp_trace.trace.formats.http_entry import BadEntry, Entry
from mcp_trace.trace.formats.http_events import events_of, is_well_known
from mcp_trace.trace.formats.http_timeline import Exchange, Timeline
from mcp_trace.trace.formats.senders import is_mcp_message
from mcp_trace.trace.source import Source

_DISCOVERY: Final = re.compile(
    r"/\.well-known/(?:oauth-protected-resource|oauth-authorization-server|openid-configuration)"
)
# The first event of the HTTP+SSE transport.
_ENDPOINT_EVENT: Final = re.compile(rb"(?m)^event: ?endpoint\r?$")
# An entry that may yet prove to be MCP traffic keeps bodies up to this size.
_MAX_UNDECIDED_BYTES: Final = 16 * 1024
_CREDENTIALS: Final = frozenset({"authorization", "cookie", "set-cookie"})


class Archive(ABC):
    """All entries for a URL are MCP traffic, once one of them shows that it is.

    Entries are held pickled and compressed, since their objects take many times the file's size.
    """

    name: str
    """What the file is called in errors."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._count = 0
        self._held = HeldBytes(source)
        self._kept: list[bytes] = []
        self._undecided: dict[tuple[str, str], list[bytes]] = {}
        self._endpoints: set[tuple[str, str]] = set()
        self._has_credentials = False
        self._asks_for_credentials = False

    @abstractmethod
    def parse(self, record: Record) -> Entry:
        """Raises `BadEntry`."""

    def complete(self, entry: Entry) -> None:  # noqa: B027
        """Adds what is known only once the whole file is read, such as which tool wrote it."""

    def may_strip_credentials(self) -> bool:
        return False

    def events(self, records: Iterable[Record]) -> Iterator[Event]:
        timeline, numbering = Timeline(), Numbering(self.source)
        starts: list[datetime] = []
        failure: errors.TraceError | None = None
        try:
            for record in records:
                self._add(record)
        except errors.TraceError as error:
            failure = error
        self._undecided.clear()
        if not self._endpoints:
            cause = f"none of this {self.name}'s {self._count} entries is MCP traffic"
            fix = "record while the client talks to the server, and save the file with its content"
            raise failure or errors.NotATrace(self.source.path, None, cause, fix)
        try:
            for exchange in self._within_limit():
                timeline.note(exchange)
                starts.append(exchange.entry.started)
        except errors.TraceError as error:
            failure = error
        if failure:
            # Entries are saved as they complete, so the unread ones may have started at any time.
            numbering.declare_lack(LACKS_EVENTS)
        order = sorted(range(len(starts)), key=starts.__getitem__)
        exchanges = (self._exchange(self._kept[index]) for index in order)
        yield from map(numbering.add, timeline.in_order(exchanges))
        if failure:
            raise failure

    def _add(self, record: Record) -> None:
        self._count += 1
        if self._count > self.source.limits.max_lines:
            raise self.source.too_many_lines(record.line)
        try:
            entry = self.parse(record)
        except BadEntry as error:
            cause = f"this is not an entry of a {self.name}: {error}"
            fix = "export the file again"
            raise errors.NotATraceEvent(self.source.path, record.line, cause, fix) from None
        names = [*(entry.request.headers or ()), *(entry.response.headers or ())]
        self._has_credentials |= not _CREDENTIALS.isdisjoint(names)
        endpoint = entry.address.host, entry.address.path.rstrip("/")
        if _is_browser_traffic(entry):
            return
        if is_well_known(entry):
            if _DISCOVERY.search(entry.address.path):
                self._kept.append(self._hold(entry))
        elif endpoint in self._endpoints or _shows_mcp(entry):
            self._endpoints.add(endpoint)
            self._kept += *self._undecided.pop(endpoint, ()), self._hold(entry)
        else:
            if len(entry.request.body or b"") > _MAX_UNDECIDED_BYTES:
                entry.request = entry.request._replace(body=None)
            if len(entry.response.body or b"") > _MAX_UNDECIDED_BYTES:
                entry.response = entry.response._replace(body=None)
            self._undecided.setdefault(endpoint, []).append(self._hold(entry))

    def _hold(self, entry: Entry) -> bytes:
        return self._held.add(zlib.compress(pickle.dumps(entry), 1), entry.request.line)

    def _within_limit(self) -> Iterator[Exchange]:
        room = self.source.limits.max_events
        for held in self._kept:
            exchange = self._exchange(held)
            entry = exchange.entry
            room -= len(exchange.events)
            if room < 0:
                raise self.source.too_many_events(entry.request.line)
            is_refused = entry.status in (401, 403) or entry.response.header(CHALLENGE_HEADER)
            self._asks_for_credentials |= bool(is_refused) or is_well_known(entry)
            yield exchange

    def _exchange(self, held: bytes) -> Exchange:
        entry: Entry = pickle.loads(zlib.decompress(held))
        self.complete(entry)
        events = list(islice(events_of(entry, self.source), self.source.limits.max_events + 1))
        lacks = [*(events[0].lacks or ()), *entry.lacks]
        if self._asks_for_credentials and not self._has_credentials:
            lacks += [LACKS_CREDENTIALS] if self.may_strip_credentials() else []
        events[0].lacks = list(dict.fromkeys(lacks)) or None
        return Exchange(entry, events)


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
    if request.header(SESSION_HEADER) or request.header(METHOD_HEADER):
        return True
    try:
        payload = msgspec.json.decode(request.body or b"")
    except strict_json.FAILURES:
        return False
    is_versioned = request.header(VERSION_HEADER) and member(payload, "jsonrpc")
    return bool(is_versioned) or is_mcp_message(payload)
