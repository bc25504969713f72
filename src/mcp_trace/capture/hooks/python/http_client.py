"""Records the exchanges of httpx, under which the SDK's client and Starlette's TestClient run."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import wraps
from typing import Any
from weakref import WeakKeyDictionary

from .spool import Channel, header_pairs
from .stand_in import StandIn

_client_numbers: WeakKeyDictionary[Any, int] = WeakKeyDictionary()
_numbers = itertools.count(1)


def patch(httpx: Any) -> None:
    send, send_async = httpx.Client._send_single_request, httpx.AsyncClient._send_single_request

    def answered(channel: Channel | None, response: Any) -> Any:
        if channel is not None:
            headers = header_pairs(response.headers.raw)
            channel.note("response", status=response.status_code, headers=headers)
            response.stream = _Body(response.stream, channel)
        return response

    @wraps(send)
    def send_recorded(self: Any, request: Any) -> Any:
        channel = _open(httpx, self, request)
        with _closing_on_error(channel):
            return answered(channel, send(self, request))

    @wraps(send_async)
    async def send_async_recorded(self: Any, request: Any) -> Any:
        channel = _open(httpx, self, request)
        with _closing_on_error(channel):
            return answered(channel, await send_async(self, request))

    httpx.Client._send_single_request = send_recorded
    httpx.AsyncClient._send_single_request = send_async_recorded


def _open(httpx: Any, client: Any, request: Any) -> Channel | None:
    with suppress(Exception):
        is_mocked = isinstance(client._transport_for_url(request.url), httpx.MockTransport)
        if _may_be_mcp(request) and isinstance(request.stream, httpx.ByteStream) and not is_mocked:
            channel = Channel(
                "http-client",
                verb=request.method,
                url=str(request.url),
                headers=header_pairs(request.headers.raw),
                client=_client_numbers.setdefault(client, next(_numbers)),
            )
            channel.data("client", b"".join(request.stream))
            return channel
    return None


def _may_be_mcp(request: Any) -> bool:
    accept = request.headers.get("accept", "")
    return (
        ("application/json" in accept and "text/event-stream" in accept)
        or any(name.startswith("mcp-") for name in request.headers)
        or request.url.path.rstrip("/").endswith("/mcp")
        or "/.well-known/" in request.url.path
    )


@contextmanager
def _closing_on_error(channel: Channel | None) -> Iterator[None]:
    """Tests time out and stop their servers, so no broken exchange is blamed on the server."""
    try:
        yield
    except BaseException:
        if channel is not None:
            channel.note("end", sender="client")
        raise


class _Body(StandIn):
    def __iter__(self) -> Iterator[bytes]:
        for chunk in self._stream:
            self._channel.data("server", chunk)
            yield chunk
        self._channel.note("end", sender="server")

    def __aiter__(self) -> _Chunks:
        return _Chunks(self._stream.__aiter__(), self._channel)

    def close(self) -> None:
        self._channel.note("end", sender="client")
        self._stream.close()

    async def aclose(self) -> None:
        self._channel.note("end", sender="client")
        await self._stream.aclose()


class _Chunks(StandIn):
    """httpx closes the body's iterator if that is a generator, and trio warns if it does not."""

    def __aiter__(self) -> _Chunks:
        return self

    async def __anext__(self) -> bytes:
        try:
            chunk: bytes = await self._stream.__anext__()
        except StopAsyncIteration:
            self._channel.note("end", sender="server")
            raise
        self._channel.data("server", chunk)
        return chunk
