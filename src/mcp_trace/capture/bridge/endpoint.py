"""The HTTPS side of the bridge: it adds the key to each request, and follows redirects."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from mcp_trace.capture.bridge.client_file import ClientFile
from mcp_trace.capture.bridge.errors import MAX_RELAYED_BYTES, Disconnected, Failure, Fatal, TooLong
from mcp_trace.capture.http_client import (
    REDIRECT_STATUSES,
    BadRedirect,
    HttpClient,
    HttpError,
    Response,
    redirect_target,
)
from mcp_trace.version import VERSION

_MAX_REDIRECTS = 5


async def read_body(response: Response) -> bytes:
    body = bytearray()
    async for chunk in response.chunks():
        body += chunk
        if len(body) > MAX_RELAYED_BYTES:
            raise TooLong
    return bytes(body)


class Endpoint:
    def __init__(self, client: ClientFile, http: HttpClient) -> None:
        self._client = client
        self._http = http
        self._was_reached = False

    @asynccontextmanager
    async def request(
        self,
        verb: str,
        headers: Mapping[str, str],
        body: bytes = b"",
        sent: asyncio.Event | None = None,
    ) -> AsyncIterator[Response]:
        """Leaving the block early closes the connection. `sent` is set once the body is written."""
        headers = {
            **headers,
            "Accept-Encoding": "identity",
            "Authorization": f"Bearer {self._client.key}",
            "User-Agent": f"mcp-trace-bridge/{VERSION}",
            **({"Content-Length": str(len(body))} if body else {}),
        }
        url = self._client.url
        for _ in range(_MAX_REDIRECTS + 1):
            exchange = self._http.recorder.request(verb, url.raw_path_qs, headers, body)
            try:
                async with self._http.send(exchange, verb, url, headers, body, sent) as response:
                    self._was_reached = True
                    if response.status == 401:
                        exchange.end()
                        raise Fatal("the server refused the key (401)")
                    if response.status not in REDIRECT_STATUSES:
                        yield response
                        return
                    await read_body(response)
                    url = redirect_target(url, response.headers.get("Location", ""))
            except BadRedirect as error:
                raise Failure(str(error)) from None
            except HttpError as error:
                if error.is_bad_header:
                    raise Failure("a session id or version cannot be sent in a header") from None
                exchange.server_failed()
                # A server that was reached before may come back, but a wrong address stays wrong.
                if error.cannot_connect and not self._was_reached:
                    raise Fatal(f"the server: {error}") from None
                raise Disconnected(str(error)) from None
            finally:
                exchange.client_closed()
        raise Failure(f"redirected more than {_MAX_REDIRECTS} times")
