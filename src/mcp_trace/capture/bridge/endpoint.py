"""The HTTPS side of the bridge: the key, redirects and recording."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass

import aiohttp
from yarl import URL

from mcp_trace.capture.addresses import same_origin
from mcp_trace.capture.bridge.client_file import Client
from mcp_trace.capture.bridge.errors import Disconnected, Failure, Fatal
from mcp_trace.capture.http_client import describe
from mcp_trace.capture.http_tap import Exchange, HttpTap, media_type
from mcp_trace.protocol.names import STREAM
from mcp_trace.protocol.sse import SseEvent, SseParser
from mcp_trace.version import VERSION

_MOST_REDIRECTS = 5


@dataclass(frozen=True)
class Reply:
    """A response whose body is recorded as it is read."""

    response: aiohttp.ClientResponse
    exchange: Exchange

    @property
    def status(self) -> int:
        return self.response.status

    @property
    def is_stream(self) -> bool:
        return media_type(self.response.headers) == STREAM

    async def read(self) -> bytes:
        return b"".join([chunk async for chunk in self._chunks()])

    async def events(self) -> AsyncIterator[SseEvent]:
        parser = SseParser()
        async for chunk in self._chunks():
            for event in parser.feed(chunk):
                yield event

    async def _chunks(self) -> AsyncIterator[bytes]:
        try:
            async for chunk in self.response.content.iter_any():
                self.exchange.body(chunk)
                yield chunk
        except (aiohttp.ClientError, OSError) as error:
            self.exchange.server_failed()
            raise Disconnected(describe(error)) from None
        self.exchange.end()


class Endpoint:
    def __init__(self, client: Client, http: aiohttp.ClientSession, tap: HttpTap) -> None:
        self._client = client
        self._http = http
        self._tap = tap
        self._reached = False

    @asynccontextmanager
    async def request(
        self,
        verb: str,
        headers: Mapping[str, str],
        body: bytes = b"",
        sent: asyncio.Event | None = None,
    ) -> AsyncIterator[Reply]:
        """Leaving the block early hangs up. `sent` is set once the body is on its way."""
        headers = {
            **headers,
            "Accept-Encoding": "identity",
            "Authorization": f"Bearer {self._client.key}",
            "User-Agent": f"mcp-trace-bridge/{VERSION}",
            **({"Content-Length": str(len(body))} if body else {}),
        }
        url = self._client.url
        for _ in range(_MOST_REDIRECTS + 1):
            exchange = self._tap.request(verb, url.raw_path_qs, headers, body)
            try:
                async with await self._send(verb, url, headers, body, sent, exchange) as response:
                    exchange.response(response.status, response.headers)
                    reply = Reply(response, exchange)
                    if response.status == 401:
                        exchange.end()
                        raise Fatal("the server refused the key (401)")
                    if response.status not in (307, 308):
                        yield reply
                        return
                    await reply.read()
                    url = self._redirected(url, response.headers.get("Location", ""))
            finally:
                exchange.client_closed()
        raise Failure(f"redirected more than {_MOST_REDIRECTS} times")

    async def _send(
        self,
        verb: str,
        url: URL,
        headers: Mapping[str, str],
        body: bytes,
        sent: asyncio.Event | None,
        exchange: Exchange,
    ) -> aiohttp.ClientResponse:
        async def content() -> AsyncIterator[bytes]:
            yield body
            if sent:
                sent.set()

        try:
            response = await self._http.request(
                verb, url, headers=headers, data=content() if body else None, allow_redirects=False
            )
        except (aiohttp.ClientError, OSError) as error:
            exchange.server_failed()
            failure = Disconnected(describe(error))
            never_connected = not self._reached and isinstance(
                error, aiohttp.ClientConnectorError | TimeoutError
            )
            # A wrong address or certificate will not mend; a later outage may.
            raise Fatal(str(failure)) if never_connected else failure from None
        except ValueError:
            raise Failure("a session id or version cannot be sent in a header") from None
        self._reached = True
        return response

    def _redirected(self, url: URL, location: str) -> URL:
        try:
            target = url.join(URL(location)).with_user(None)
        except ValueError:
            raise Failure("redirected to something that is not a URL") from None
        if not same_origin(target, self._client.url):
            where = f"{target.scheme}://{target.host_port_subcomponent}"
            raise Failure(f"redirected to another origin, {where}, where the key may not go")
        return target
