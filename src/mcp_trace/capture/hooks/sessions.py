"""Picks the MCP traffic out of the channels, and sorts it into sessions."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Final

from mcp_trace.capture.hooks.duplicates import without_duplicates
from mcp_trace.capture.hooks.spool import Channel
from mcp_trace.protocol.names import OPENERS, SESSION_HEADER, VERSION_HEADER
from mcp_trace.protocol.revisions import REVISIONS
from mcp_trace.trace.formats.senders import is_mcp_message

# The older transport, HTTP with SSE, names its session in the query. Other hooks record it.
_SSE_SESSION_NAMES: Final = frozenset({"session_id", "sessionId"})


def sessions_in(channels: list[Channel]) -> list[list[Channel]]:
    """A session is one connection, or several HTTP exchanges."""
    channels = without_duplicates([c for c in channels if not c.is_http or _can_be_kept(c)])
    sessions = [[c] for c in channels if not c.is_http and _carries_mcp(c)]
    exchanges = [channel for channel in channels if channel.is_http]
    endpoints = {_endpoint(e) for e in exchanges if not is_discovery(e) and _carries_mcp(e)}
    sorter = _ExchangeSorter()
    discovery: dict[Hashable, list[Channel]] = defaultdict(list)
    for exchange in exchanges:
        if is_discovery(exchange):
            discovery[exchange.process, exchange.opening.test].append(exchange)
        elif _endpoint(exchange) in endpoints:
            sorter.take(exchange)
    for session in sorter.sessions:
        first = session.exchanges[0]
        sessions.append(session.exchanges + discovery[first.process, first.opening.test])
    # Nothing can be judged without a revision, as when a test sends one request to get a 401.
    judgeable = [session for session in sessions if any(map(_names_revision, session))]
    return sorted(judgeable, key=lambda session: session[0].opening.time)


def is_discovery(exchange: Channel) -> bool:
    return any(f"/.well-known/{name}" in exchange.url.raw_path for name in ("oauth-", "openid-"))


def _can_be_kept(exchange: Channel) -> bool:
    """A server that refuses a request may never read its body, and then no hook sees it."""
    length = exchange.request_headers.get("content-length", "0")
    lacks_body = length != "0" and not exchange.sent_by("client")
    lacks_body |= any(record.kind == "lost" for record in exchange.records)
    return not lacks_body and not _SSE_SESSION_NAMES.intersection(exchange.url.query)


def _carries_mcp(channel: Channel) -> bool:
    return any(map(is_mcp_message, channel.client_messages()))


def _names_revision(channel: Channel) -> bool:
    if channel.request_headers.get(VERSION_HEADER) in REVISIONS:
        return True
    return any(
        f'"{date}"'.encode() in record.data for record in channel.records for date in REVISIONS
    )


def _endpoint(exchange: Channel) -> Hashable:
    # Starlette redirects `/mcp` to `/mcp/`.
    return exchange.url.raw_authority, exchange.url.raw_path.rstrip("/")


@dataclass(eq=False)
class _Session:
    exchanges: list[Channel] = field(default_factory=list)
    id: str | None = None
    was_opened: bool = False
    """It began with `initialize` or `server/discover`."""
    is_under_way: bool = False
    """It has got past them."""


class _ExchangeSorter:
    """Tests often serve different servers at one URL, and a trace must not mix them."""

    def __init__(self) -> None:
        self.sessions: list[_Session] = []
        self._by_id: dict[Hashable, _Session] = {}
        self._latest: dict[Hashable, _Session] = {}

    def take(self, exchange: Channel) -> None:
        client = exchange.process, _endpoint(exchange), exchange.opening.client
        opens = exchange.first_request.get("method") in OPENERS
        session = self._named_by(exchange) or self._latest.get(client)
        if session is None or not self._continues(session, exchange, opens):
            session = _Session(was_opened=opens)
            self.sessions.append(session)
        session.exchanges.append(exchange)
        session.is_under_way |= not opens
        self._latest[client] = session
        if opens and (issued := exchange.response_headers.get(SESSION_HEADER)):
            session.id = issued
            self._by_id[issued] = self._by_id[exchange.process, issued] = session

    def _named_by(self, exchange: Channel) -> _Session | None:
        name = exchange.request_headers.get(SESSION_HEADER)
        # Two workers may each run a server that always issues the same ID.
        return self._by_id.get((exchange.process, name)) or self._by_id.get(name)

    def _continues(self, session: _Session, exchange: Channel, opens: bool) -> bool:
        if session is self._named_by(exchange):
            return True
        is_same_test = session.exchanges[-1].opening.test == exchange.opening.test
        if opens:
            has_ended_opening = session.id is not None or (
                session.was_opened and session.is_under_way
            )
            return is_same_test and not has_ended_opening
        is_known_client = exchange.opening.client is not None
        return is_same_test or is_known_client or (session.was_opened and session.id is None)
