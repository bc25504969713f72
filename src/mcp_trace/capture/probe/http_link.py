"""A session over Streamable HTTP."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Final

import aiohttp
from yarl import URL

from mcp_trace.capture.http_client import describe
from mcp_trace.capture.http_tap import Exchange, HttpTap, media_type
from mcp_trace.capture.messages import MAX_MESSAGE_BYTES
from mcp_trace.capture.probe.budget import Budget
from mcp_trace.capture.probe.link import Flight, Headers, Link, decode, encode
from mcp_trace.capture.probe.protocol import STATELESS
from mcp_trace.capture.routing import member
from mcp_trace.protocol.framing import Buffer
from mcp_trace.protocol.names import SESSION_HEADER, STREAM, VERSION_HEADER
from mcp_trace.protocol.sse import SseParser
from mcp_trace.secrets import mask_given_header
from mcp_trace.trace.events import HTTP, TO_SERVER, Event
from mcp_trace.version import VERSION

_USUAL: Final[Mapping[str, Headers]] = {
    "POST": {"accept": f"application/json, {STREAM}", "content-type": "application/json"},
    "GET": {"accept": STREAM},
}
_MAX_CONNECTIONS_PER_FLIGHT: Final = 50
_REDIRECTS: Final = (307, 308)
_MAX_REDIRECTS: Final = 3
_DEFAULT_RETRY_MS: Final = 500
# How long a stream may stay open after its response, before the probe stops listening.
_LINGER_SECONDS: Final = 3.0


@dataclass
class Endpoint:
    """What all sessions with one server share."""

    url: URL
    headers: Mapping[str, str] = field(repr=False)
    http: aiohttp.ClientSession
    tap: HttpTap
    budget: Budget
    timeout: float
    unreachable: str | None = None
    is_failing: bool = False
    """A request has failed for good, and the server has not been heard from since."""


class HttpLink(Link):
    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__()
        self.endpoint = endpoint
        self.session_id: str | None = None
        self.version: str | None = None
        self.flights: set[HttpFlight] = set()

    def send(self, message: Any, headers: Headers, deliberate: bool) -> Flight:
        return HttpFlight(self, "POST", headers, message, deliberate)

    def ask(self, verb: str, headers: Headers, deliberate: bool = False) -> Flight:
        """A request with no body."""
        return HttpFlight(self, verb, headers, None, deliberate)

    async def end_session(self) -> bool:
        """Whether the server agreed that the session is over."""
        for flight in list(self.flights):
            flight.hang_up()
        if self.session_id is None or self.endpoint.unreachable:
            return False
        deletion = self.ask("DELETE", {})
        with suppress(TimeoutError):
            await asyncio.wait_for(deletion.over.wait(), self.endpoint.timeout)
        deletion.hang_up()
        self.session_id = None
        return 200 <= (deletion.status or 0) < 300

    async def close(self) -> None:
        await self.end_session()


class HttpFlight(Flight):
    """One request, followed through redirects and through the resumptions of its stream."""

    def __init__(
        self, link: HttpLink, verb: str, headers: Headers, message: Any, deliberate: bool
    ) -> None:
        super().__init__(asyncio.Event())
        self._link = link
        self._endpoint = link.endpoint
        self._deliberate = deliberate
        self._changes = headers
        self._message = message
        self._verb = verb
        self._retry_ms = _DEFAULT_RETRY_MS
        requests = message if isinstance(message, list) else [message or {}]
        self._owed = [item["id"] for item in requests if "method" in item and "id" in item]
        self._answered = False
        self._replied = False
        self._exchange: Exchange | None = None
        # Recorded now, so that the trace has the order in which the client decided things.
        self._record()
        self._task = asyncio.create_task(self._fly())
        link.flights.add(self)

    def hang_up(self) -> None:
        if self._exchange:
            self._exchange.client_closed()
        self._finish()
        self._task.cancel()

    def give_up(self, waited: float) -> None:
        # With no exchange open, we were waiting out the server's `retry`, which is its right.
        if self._exchange:
            abort = Event(0, TO_SERVER, HTTP, "lifecycle", event="transport-abort", timeout=waited)
            self._exchange.write(abort)
            self._exchange = None
        self.hang_up()

    def _finish(self) -> None:
        self._exchange = None
        self._link.flights.discard(self)
        self.over.set()

    def _record(self) -> None:
        link, given = self._link, self._endpoint.headers
        wanted = {
            "user-agent": f"mcp-trace-probe/{VERSION}",
            "accept-encoding": "identity",
            **given,
            **_USUAL.get(self._verb, {}),
            SESSION_HEADER: link.session_id,
            VERSION_HEADER: link.version,
            **self._changes,
        }
        self._sent = {name: value for name, value in wanted.items() if value is not None}
        self._body = b"" if self._message is None else encode(self._message)
        shown = {
            name: mask_given_header(name, value) if given.get(name) == value else value
            for name, value in self._sent.items()
        }
        target = self._endpoint.url.raw_path_qs
        self._exchange = self._endpoint.tap.request(
            self._verb, target, shown, self._body, deliberate=self._deliberate
        )

    async def _fly(self) -> None:
        redirects = 0
        try:
            for left in reversed(range(_MAX_CONNECTIONS_PER_FLIGHT)):
                await self._connect()
                if redirects < _MAX_REDIRECTS and self._follow_redirect():
                    redirects += 1
                elif left and self._can_resume():
                    await asyncio.sleep(self._retry_ms / 1000)
                    self._verb, self._message, self._deliberate = "GET", None, False
                    self._changes = {"last-event-id": self.event_id}
                else:
                    silent = self.status == 200 and media_type(self.headers) == STREAM
                    self.broke_off = (silent or self.status is None) and not self._replied
                    break
                self._record()
        finally:
            self._finish()

    def _follow_redirect(self) -> bool:
        """Only within the origin, since the user's headers go along."""
        if self.status in _REDIRECTS:
            with suppress(ValueError, KeyError):
                target = self._endpoint.url.join(URL(self.headers["location"]))
                if target.origin() == self._endpoint.url.origin():
                    self._endpoint.url = target
                    return True
        return False

    def _can_resume(self) -> bool:
        unfinished = bool(self._owed) or (self._verb == "GET" and not self._answered)
        allowed = self._link.version != STATELESS
        return unfinished and allowed and self.status == 200 and bool(self.event_id)

    async def _connect(self) -> None:
        exchange, self.status = self._exchange, None
        assert exchange
        try:
            async with self._endpoint.http.request(
                self._verb,
                self._endpoint.url,
                headers=self._sent,
                data=self._body or None,
                allow_redirects=False,
            ) as response:
                self._on_head(response.status, response.headers)
                exchange.response(response.status, response.headers)
                await self._read(response, exchange)
        # aiohttp raises ValueError for a header that it cannot send, such as a bad session ID.
        except (aiohttp.ClientError, OSError, ValueError) as error:
            if self.status is None and self._endpoint.is_failing:
                exchange.client_closed()  # one crash is one fault, whatever else finds nobody there
            else:
                exchange.server_failed()
            self._endpoint.is_failing |= bool(self._owed) and not self.event_id
            if isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError):
                self._link.lost, self._endpoint.unreachable = "went away", describe(error)
        self._exchange = None

    def _on_head(self, status: int, headers: Mapping[str, str]) -> None:
        self.status, self.headers = status, headers
        self._endpoint.is_failing = False
        if status not in _REDIRECTS:
            self.opened.set()
        if status == 200 and member(self._message, "method") == "initialize":
            self._link.session_id = headers.get(SESSION_HEADER)
        elif status == 404 and SESSION_HEADER in self._sent and self._shows_session_state():
            self._link.lost, self._link.session_id = "ended the session", None

    def _shows_session_state(self) -> bool:
        """A server with no route for GET answers 404 to it, while the session lives on."""
        return self._verb == "POST" and not self._deliberate

    async def _read(self, response: aiohttp.ClientResponse, exchange: Exchange) -> None:
        budget, body = self._endpoint.budget, Buffer(MAX_MESSAGE_BYTES)
        parser = SseParser(MAX_MESSAGE_BYTES) if media_type(self.headers) == STREAM else None
        async for chunk in response.content.iter_any():
            if budget.flooded:
                exchange.client_closed()
                self.event_id = None
                return
            exchange.body(chunk)
            events = parser.feed(chunk) if parser else []
            budget.received(len(chunk), len(events))
            if parser is None:
                body.add(chunk)
            for event in events:
                self.event_id = event.fields.id or self.event_id
                if event.fields.retry is not None:
                    self._retry_ms = event.fields.retry
                self._deliver(event.data)
        exchange.end()
        self._deliver(body.take())

    def _deliver(self, data: bytes) -> None:
        for message in decode(data):
            if "method" not in message and not self._answered:
                self._replied = True
                self._owed = [owed for owed in self._owed if owed != message.get("id", owed)]
                if not self._owed:
                    self._answered = True
                    if self._sent.get("last-event-id") or self._verb == "POST":
                        asyncio.get_running_loop().call_later(_LINGER_SECONDS, self.hang_up)
            self._link.deliver(message)
