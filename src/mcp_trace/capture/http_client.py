"""The HTTP client of the probe, the bridge and the proxy.

It sends exactly what it is given, and records each response as the caller reads it.
"""

import asyncio
import ssl
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Final, Self

import aiohttp
from yarl import URL

from mcp_trace.capture.addresses import same_origin
from mcp_trace.capture.http_recorder import Exchange, HttpRecorder, media_type
from mcp_trace.protocol.names import JSON, STREAM
from mcp_trace.trace.writer import TraceWriter

POST_HEADERS: Final = {"accept": f"{JSON}, {STREAM}", "content-type": JSON}
REDIRECT_STATUSES: Final = (307, 308)
"""Only these redirects keep a request's method and body."""
MAX_HEADER_BYTES: Final = 1024 * 1024
# Servers keep an idle connection longer than this, so we never send into one that is closing.
_IDLE_SECONDS: Final = 1.0
_CONNECT_SECONDS: Final = 30.0


class HttpError(Exception):
    """The connection failed. Unlike aiohttp's message, this one holds no URL and no header."""

    def __init__(self, error: Exception) -> None:
        super().__init__(_describe(error))
        self.cannot_connect = isinstance(error, aiohttp.ClientConnectorError | TimeoutError)
        # aiohttp raises a plain ValueError for a header that it cannot send.
        self.is_bad_header = not isinstance(error, aiohttp.ClientError | OSError)


class BadRedirect(Exception):
    """The redirect must not be followed. The message says why."""


class Response:
    def __init__(self, response: aiohttp.ClientResponse, exchange: Exchange) -> None:
        self.status = response.status
        self.reason = response.reason
        self.headers = response.headers
        self.is_stream = media_type(response.headers) == STREAM
        self.exchange = exchange
        self._content = response.content

    @property
    def at_end(self) -> bool:
        return self._content.at_eof()

    async def chunks(self) -> AsyncIterator[bytes]:
        """Yield the body as it arrives, and record it. Raises `HttpError`."""
        try:
            async for chunk in self._content.iter_any():
                self.exchange.body(chunk)
                yield chunk
        except (aiohttp.ClientError, OSError) as error:
            raise HttpError(error) from None
        self.exchange.end()

    async def read(self) -> bytes:
        return b"".join([chunk async for chunk in self.chunks()])


class HttpClient:
    """Has no cookies, proxies, decompression or read timeout, and follows no redirect."""

    def __init__(self, writer: TraceWriter | None, tls: ssl.SSLContext | None = None) -> None:
        self.recorder = HttpRecorder(writer)
        connector = aiohttp.TCPConnector(ssl=tls or True, limit=0, keepalive_timeout=_IDLE_SECONDS)
        self._session = aiohttp.ClientSession(
            connector=connector,
            timeout=aiohttp.ClientTimeout(total=None, connect=_CONNECT_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
            skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
            auto_decompress=False,
            trust_env=False,
            max_line_size=MAX_HEADER_BYTES,
            max_field_size=MAX_HEADER_BYTES,
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    @asynccontextmanager
    async def send(
        self,
        exchange: Exchange,
        verb: str,
        url: URL,
        headers: Mapping[str, str],
        body: bytes = b"",
        sent: asyncio.Event | None = None,
    ) -> AsyncIterator[Response]:
        """Send the request that `recorder.request` recorded as `exchange`. Raises `HttpError`.

        `sent` is set once the body has been written. If the response is not read to its end, the
        caller must end the exchange, since only the caller knows which party is to blame.
        """
        data = _set_after(body, sent) if body and sent else body or None
        try:
            response = await self._session.request(
                verb, url, headers=headers, data=data, allow_redirects=False
            )
        except (aiohttp.ClientError, OSError, ValueError) as error:
            raise HttpError(error) from None
        async with response:
            exchange.response(response.status, response.headers)
            yield Response(response, exchange)


def redirect_target(url: URL, location: str) -> URL:
    """Where a redirect leads. It must stay in the origin, because credentials are sent along."""
    try:
        target = url.join(URL(location)).with_user(None)
    except ValueError:
        raise BadRedirect("redirected to something that is not a URL") from None
    if not same_origin(target, url):
        origin = f"{target.scheme}://{target.host_port_subcomponent}"
        raise BadRedirect(f"redirected to another origin, {origin}, where the key may not go")
    return target


async def _set_after(body: bytes, sent: asyncio.Event) -> AsyncIterator[bytes]:
    yield body
    sent.set()


def _describe(error: Exception) -> str:
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        cause = error.certificate_error
        return f"its certificate is not trusted ({getattr(cause, 'verify_message', cause)})"
    if isinstance(error, aiohttp.ClientConnectorError):
        return f"cannot connect to {error.host}:{error.port} ({error.os_error})"
    if isinstance(error, TimeoutError):
        return "timed out"
    if isinstance(error, aiohttp.ClientResponseError):
        return "its answer is not valid HTTP"
    return f"the connection broke ({type(error).__name__})"
