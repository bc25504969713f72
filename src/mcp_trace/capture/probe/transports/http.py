"""A session over Streamable HTTP."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Final

from yarl import URL

from mcp_trace.capture.http_client import (
    POST_HEADERS,
    REDIRECT_STATUSES,
    BadRedirect,
    HttpClient,
    HttpError,
    Response,
    redirect_target,
)
from mcp_trace.capture.http_recorder import Exchange, media_type
from mcp_trace.capture.jsonrpc import Message
from mcp_trace.capture.messages import MAX_MESSAGE_BYTES
from mcp_trace.capture.probe.budget import Budget
from mcp_trace.capture.probe.transports.base import (
    Channel,
    Connector,
    Headers,
    Transport,
    decoded,
    encoded,
)
from mcp_trace.capture.stderr_tail import StderrTail
from mcp_trace.protocol.framing import Buffer
from mcp_trace.protocol.headers import RESUME_HEADER
from mcp_trace.protocol.ids import id_key
from mcp_trace.protocol.names import JSON, SESSION_HEADER, STREAM, VERSION_HEADER
from mcp_trace.protocol.revisions import TRAITS
from mcp_trace.protocol.sse import SseParser
from mcp_trace.secrets import mask_given_header
from mcp_trace.version import VERSION

_HEADERS_BY_VERB: Final = {"POST": POST_HEADERS, "GET": {"accept": STREAM}}
_MAX_CONNECTIONS_PER_CHANNEL: Final = 50
_MAX_REDIRECTS: Final = 3
_DEFAULT_RETRY_MS: Final = 500
# How long a stream may stay open after its response, before the probe stops listening.
_LINGER_SECONDS: Final = 3.0


@dataclass
class Endpoint(Connector):
    """What all sessions with one server share."""

    url: URL
    headers: Mapping[str, str] = field(repr=False)
    http: HttpClient
    budget: Budget
    timeout: float
    output: StderrTail
    """What the server has printed, if the probe started it."""
    unreachable: str | None = None
    """Why a connection could not be made."""
    is_failing: bool = False
    """A request has failed for good, and the server has not responded to anything since."""

    def new_transport(self) -> Transport:
        return HttpTransport(self)

    async def fetch_json(self, url: URL) -> Any:
        """A document beside the MCP traffic, or None. No credentials are sent for it."""
        self.budget.count_request()
        headers, body = {"accept": JSON}, Buffer(MAX_MESSAGE_BYTES)
        exchange = self.http.recorder.request("GET", url.raw_path_qs, headers, mcp=False)
        with suppress(HttpError, TimeoutError):
            async with (
                asyncio.timeout(self.timeout),
                self.http.send(exchange, "GET", url, headers) as response,
            ):
                async for chunk in response.chunks():
                    body.add(chunk)
                if response.status == 200 and (document := Message.parse(body.take())):
                    return document.value
        return None


class HttpTransport(Transport):
    is_http = True

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__()
        self.endpoint = endpoint
        self.session_id: str | None = None
        self.lost_session_id: str | None = None
        """The session that the server answered with 404."""
        self.version: str | None = None
        """The value of the version header."""
        self.channels: set[HttpChannel] = set()

    def send(
        self, message: Any, headers: Headers, deliberate: bool, variant: bool = False
    ) -> Channel:
        return HttpChannel(self, "POST", headers, encoded(message), deliberate, variant)

    def request_without_body(
        self, verb: str, headers: Headers, deliberate: bool = False
    ) -> Channel:
        return HttpChannel(self, verb, headers, None, deliberate)

    async def end_session(self) -> bool:
        """Send DELETE, and return whether the server agreed that the session is over."""
        for channel in list(self.channels):
            channel.close()
        if self.session_id is None or self.endpoint.unreachable:
            return False
        deletion = self.request_without_body("DELETE", {})
        with suppress(TimeoutError):
            await asyncio.wait_for(deletion.closed.wait(), self.endpoint.timeout)
        deletion.close()
        self.session_id = None
        return 200 <= (deletion.status or 0) < 300

    async def close(self) -> None:
        await self.end_session()

    def stderr_tail(self) -> list[str]:
        return self.endpoint.output.lines()


class HttpChannel(Channel):
    """One request, followed through its redirects and the resumptions of its stream."""

    def __init__(
        self,
        transport: HttpTransport,
        verb: str,
        headers: Headers,
        message: Message | None,
        deliberate: bool,
        variant: bool = False,
    ) -> None:
        super().__init__(asyncio.Event())
        self._transport = transport
        self._endpoint = transport.endpoint
        self._verb = verb
        self._header_changes = headers
        self._message = message
        self._deliberate = deliberate
        self._variant = variant
        self._retry_ms = _DEFAULT_RETRY_MS
        self._unanswered = set(message.request_ids()) if message else set()
        self._got_a_response = False
        self._got_all_responses = False
        self._exchange: Exchange | None = None
        # Recording before the task starts gives the trace the order in which the client acted.
        self._record_request()
        self._task = asyncio.create_task(self._send_and_follow())
        transport.channels.add(self)

    def close(self) -> None:
        if self._exchange:
            self._exchange.client_closed()
        self._finish()
        self._task.cancel()

    def time_out(self, waited: float) -> None:
        # With no exchange open, we were only waiting as long as the server's `retry` asked.
        if self._exchange:
            self._exchange.timed_out(waited)
        self.close()

    def _finish(self) -> None:
        self._exchange = None
        self._transport.channels.discard(self)
        self.closed.set()

    def _record_request(self) -> None:
        given = self._endpoint.headers
        wanted = {
            "user-agent": f"mcp-trace-probe/{VERSION}",
            "accept-encoding": "identity",
            **given,
            **_HEADERS_BY_VERB.get(self._verb, {}),
            SESSION_HEADER: self._transport.session_id,
            VERSION_HEADER: self._transport.version,
            **self._header_changes,
        }
        self._sent_headers = {name: value for name, value in wanted.items() if value is not None}
        self._body = self._message.text if self._message else b""
        masked = {
            name: mask_given_header(name, value) if given.get(name) == value else value
            for name, value in self._sent_headers.items()
        }
        target = self._endpoint.url.raw_path_qs
        self._exchange = self._endpoint.http.recorder.request(
            self._verb,
            target,
            masked,
            self._body,
            deliberate=self._deliberate,
            variant=self._variant,
        )

    async def _send_and_follow(self) -> None:
        redirects = 0
        try:
            for connections_left in reversed(range(_MAX_CONNECTIONS_PER_CHANNEL)):
                await self._send()
                if redirects < _MAX_REDIRECTS and self._follow_redirect():
                    redirects += 1
                elif connections_left and self._can_resume():
                    await asyncio.sleep(self._retry_ms / 1000)
                    self._verb, self._message, self._deliberate = "GET", None, False
                    self._header_changes = {RESUME_HEADER: self.event_id}
                else:
                    was_stream = self.status == 200 and media_type(self.headers) == STREAM
                    if not self._got_a_response:
                        self.broke_off = was_stream or self.status is None
                    break
                self._record_request()
        finally:
            self._finish()

    def _follow_redirect(self) -> bool:
        if self.status in REDIRECT_STATUSES and "location" in self.headers:
            with suppress(BadRedirect):
                self._endpoint.url = redirect_target(self._endpoint.url, self.headers["location"])
                return True
        return False

    def _can_resume(self) -> bool:
        unfinished = bool(self._unanswered) or (self._verb == "GET" and not self._got_all_responses)
        version = self._transport.version
        allowed = version is None or TRAITS[version].has_resumable_streams
        return unfinished and allowed and self.status == 200 and bool(self.event_id)

    async def _send(self) -> None:
        endpoint, exchange, self.status = self._endpoint, self._exchange, None
        assert exchange
        try:
            async with endpoint.http.send(
                exchange, self._verb, endpoint.url, self._sent_headers, self._body
            ) as response:
                self._read_head(response)
                await self._read_body(response)
        except HttpError as error:
            if self.status is None and endpoint.is_failing:
                # The crash is already recorded against the first request that failed.
                exchange.client_closed()
            else:
                exchange.server_failed()
            endpoint.is_failing |= bool(self._unanswered) and not self.event_id
            if error.cannot_connect:
                self._transport.lost, endpoint.unreachable = "went away", str(error)
        self._exchange = None

    def _read_head(self, response: Response) -> None:
        self.status, self.headers = response.status, response.headers
        self._endpoint.is_failing = False
        if self.status not in REDIRECT_STATUSES:
            self.opened.set()
        # A server with no route for GET answers 404 to it, although the session lives on.
        is_proper_post = self._verb == "POST" and not self._deliberate
        if self.status == 200 and self._message and self._message.method == "initialize":
            self._transport.session_id = self.headers.get(SESSION_HEADER)
        elif self.status == 404 and SESSION_HEADER in self._sent_headers and is_proper_post:
            self._transport.lost_session_id = self._sent_headers[SESSION_HEADER]
            self._transport.lost, self._transport.session_id = "ended the session", None

    async def _read_body(self, response: Response) -> None:
        budget, body = self._endpoint.budget, Buffer(MAX_MESSAGE_BYTES)
        parser = SseParser(MAX_MESSAGE_BYTES)
        async for chunk in response.chunks():
            if budget.flooded:
                response.exchange.client_closed()
                self.event_id = None
                return
            events = parser.feed(chunk) if response.is_stream else []
            budget.received(len(chunk), len(events))
            if not response.is_stream:
                body.add(chunk)
            for event in events:
                self.event_id = event.fields.id or self.event_id
                if event.fields.retry is not None:
                    self._retry_ms = event.fields.retry
                self._deliver(event.data)
        self._deliver(body.take())

    def _deliver(self, data: bytes) -> None:
        for message in decoded(data):
            if "method" not in message and not self._got_all_responses:
                self._got_a_response = True
                # A response with no ID counts as the answer to every request in the POST.
                if "id" in message:
                    self._unanswered.discard(id_key(message["id"]))
                else:
                    self._unanswered.clear()
                if not self._unanswered:
                    self._got_all_responses = True
                    if self._sent_headers.get(RESUME_HEADER) or self._verb == "POST":
                        asyncio.get_running_loop().call_later(_LINGER_SECONDS, self.close)
            self._transport.deliver(message)
