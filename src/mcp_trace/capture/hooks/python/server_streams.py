"""Records the messages that a server of the SDK reads from its streams and writes to them.

Every in-memory transport of the SDK and of FastMCP ends in these two streams.
"""

from __future__ import annotations

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any

from .spool import Channel
from .stand_in import StandIn

# The view that streams get in this task. It is None for HTTP, whose exchanges are recorded instead.
_view: ContextVar[str | None] = ContextVar("mcp_trace_view", default="memory")


class _Stream(StandIn):
    """It adds no point at which the task could be switched."""

    async def __aenter__(self) -> _Stream:
        await self._stream.__aenter__()
        return self

    async def __aexit__(self, *error: object) -> Any:
        return await self._stream.__aexit__(*error)

    def __aiter__(self) -> _Stream:
        return self

    async def __anext__(self) -> Any:
        return self._record("client", await self._stream.__anext__())

    async def receive(self) -> Any:
        return self._record("client", await self._stream.receive())

    async def send(self, item: Any) -> Any:
        return await self._stream.send(self._record("server", item))

    def _record(self, sender: str, item: Any) -> Any:
        self._channel.message(sender, getattr(item, "message", item))
        return item


def _recorded(read: Any, write: Any) -> tuple[Any, Any]:
    view = _view.get()
    # A test that passes mocks may look at how they were used.
    is_real = type(read).__module__.startswith(("anyio.", "mcp."))
    if view is None or not is_real:
        return read, write
    channel = Channel(view, lacks=["transport"])
    return _Stream(read, channel), _Stream(write, channel)


def patch_session(module: Any) -> None:
    """In 1.x, a session holds the streams."""
    if not hasattr(module, "BaseSession"):
        return
    init = module.ServerSession.__init__

    @wraps(init)
    def init_and_record(self: Any, *args: Any, **kwargs: Any) -> None:
        init(self, *args, **kwargs)
        if hasattr(self, "_read_stream"):
            self._read_stream, self._write_stream = _recorded(self._read_stream, self._write_stream)

    module.ServerSession.__init__ = init_and_record


def patch_server(module: Any) -> None:
    """In 2.x, the server's loop holds them."""
    if hasattr(module.Server, "_handle_message"):
        return
    run = module.Server.run

    @wraps(run)
    async def run_recorded(
        self: Any, read_stream: Any, write_stream: Any, *args: Any, **kwargs: Any
    ) -> Any:
        return await run(self, *_recorded(read_stream, write_stream), *args, **kwargs)

    module.Server.run = run_recorded


def patch_stdio(module: Any) -> None:
    module.stdio_server = _with_view(module.stdio_server, "stdio-server")


def patch_http(module: Any) -> None:
    transport = module.StreamableHTTPServerTransport
    transport.connect = _with_view(transport.connect, None)


def _with_view(connect: Any, view: str | None) -> Any:
    @wraps(connect)
    @asynccontextmanager
    async def connect_with_view(*args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        async with connect(*args, **kwargs) as streams:
            before = _view.get()
            _view.set(view)
            try:
                yield streams
            finally:
                _view.set(before)

    return connect_with_view
