"""Serves one run over Streamable HTTP, and records every exchange."""

import asyncio
import logging
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Final

from aiohttp import web

from mcp_trace.capture.addresses import is_loopback
from mcp_trace.capture.http_recorder import HttpRecorder
from mcp_trace.capture.jsonrpc import Message, messages_in
from mcp_trace.capture.serve.calls import Reply, Session
from mcp_trace.capture.serve.server import Server, is_request
from mcp_trace.capture.serve.site import MCP_PATH, Site, Visit
from mcp_trace.protocol.headers import RESUME_HEADER
from mcp_trace.protocol.json_values import Json
from mcp_trace.protocol.names import JSON, PARSE_ERROR, SESSION_HEADER, STREAM, VERSION_HEADER
from mcp_trace.protocol.revisions import TRAITS
from mcp_trace.trace.writer import TraceWriter

_SETTLE_SECONDS: Final = 0.2


@dataclass(frozen=True)
class _Part:
    """A whole JSON body, or a piece of a stream."""

    data: bytes = b""
    deliberate: bool = False
    status: int | None = None
    """Only a whole body has one."""
    is_last: bool = False


class _HttpReply(Reply):
    """Queues what the server sends, since a resumed stream takes it to another connection."""

    def __init__(self, resumable: dict[str, "_HttpReply"]) -> None:
        self.parts: asyncio.Queue[_Part] = asyncio.Queue()
        self._resumable = resumable
        self._is_stream = False
        self._has_ids = False

    def send(self, message: Json, *, deliberate: bool = False, status: int = 200) -> None:
        text = Message.of(message).text
        if self._is_stream or "method" in message:
            self._is_stream = True
            name = b"id: %s\n" % secrets.token_hex(4).encode() if self._has_ids else b""
            self.parts.put_nowait(_Part(name + b"data: " + text + b"\n\n", deliberate))
        else:
            self.parts.put_nowait(_Part(text, deliberate, status))

    def open_stream(self, *, deliberate: bool = False) -> None:
        self._is_stream = True
        self.parts.put_nowait(_Part(deliberate=deliberate))

    def interrupt(self, retry_ms: int, *, deliberate: bool = False) -> None:
        self._is_stream = self._has_ids = True
        name = f"event-{len(self._resumable) + 1}"
        self._resumable[name] = self
        priming = f"id: {name}\nretry: {retry_ms}\ndata: \n\n"
        self.parts.put_nowait(_Part(priming.encode(), deliberate, is_last=True))

    def close(self) -> None:
        self.parts.put_nowait(_Part(is_last=True))


class HttpEndpoint:
    def __init__(self, server: Server, site: Site, writer: TraceWriter) -> None:
        self._server = server
        self._site = site
        self._writer = writer
        self._recorder = HttpRecorder(writer)
        self._sessions: dict[str, Session] = {}
        self._latest = Session()
        self._resumable: dict[str, _HttpReply] = {}
        self._handlers: set[asyncio.Task[object]] = set()

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        # aiohttp would log a malformed request, credentials and all.
        silent = logging.Logger(__name__, logging.CRITICAL)
        server = web.Server(self._handle, handler_cancellation=True, access_log=None, logger=silent)
        runner = web.ServerRunner(server, shutdown_timeout=_SETTLE_SECONDS)
        await runner.setup()
        try:
            for listener in self._site.listeners:
                await web.SockSite(runner, listener).start()
            yield
            if self._handlers:
                await asyncio.wait(self._handlers, timeout=_SETTLE_SECONDS)
        finally:
            # Stop recording first, since neither party closed the streams that we now cut.
            self._writer.close()
            for handler in self._handlers:
                handler.cancel()
            await runner.cleanup()

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        if not is_loopback(request.url.host):
            return web.Response(status=403)  # A web page has pointed its own name at this port.
        if handler := asyncio.current_task():
            self._handlers.add(handler)
            handler.add_done_callback(self._handlers.discard)
        body = await request.content.read()
        is_mcp = request.path.rstrip("/") == MCP_PATH
        exchange = self._recorder.request(
            request.method, request.raw_path, request.headers, body, mcp=is_mcp
        )
        visit = Visit(request, body, exchange)
        self._server.stage.was_reached = True
        if is_mcp and (VERSION_HEADER in request.headers or b"protocolVersion" in body):
            self._server.stage.was_told_a_revision = True
        try:
            routes = filter(None, [self._site.guard]) if is_mcp else self._site.routes
            for route in routes:
                if (response := await route(visit)) is not None:
                    self._server.stage.was_provoked = True
                    return _recorded(visit, response)
            return await self._serve_mcp(visit) if is_mcp else _status(visit, 404)
        finally:
            exchange.client_closed()

    async def _serve_mcp(self, visit: Visit) -> web.StreamResponse:
        request = visit.request
        name = request.headers.get(SESSION_HEADER)
        session = self._sessions.get(name) if name else None
        if name and (session is None or session.has_ended):
            return _status(visit, 404)
        if reply := self._resumable.pop(request.headers.get(RESUME_HEADER, ""), None):
            return await _relay(visit, reply, {})
        if request.method == "DELETE" and session:
            session.has_ended = True
            return _status(visit, 200)
        if request.method in ("GET", "DELETE") or not visit.body:
            return _recorded(visit, web.Response(status=405, headers={"Allow": "POST"}))
        return await self._serve_messages(visit, session)

    async def _serve_messages(self, visit: Visit, session: Session | None) -> web.StreamResponse:
        messages = messages_in(visit.body)
        if not messages:
            error = {"jsonrpc": "2.0", "error": {"code": PARSE_ERROR, "message": "Parse error"}}
            return _recorded(visit, web.json_response(error, status=400))
        headers = {}
        if messages[0].get("method") == "initialize":
            headers[SESSION_HEADER] = secrets.token_hex(16)
            session = self._latest = self._sessions[headers[SESSION_HEADER]] = Session()
        session = session or self._latest  # The checks report a client that forgets the ID.
        requests = list(filter(is_request, messages))
        reply = _HttpReply(self._resumable)
        if len(requests) > 1:
            reply.open_stream()
        work = asyncio.gather(
            *filter(None, [self._server.receive(each, session, reply) for each in messages]),
            return_exceptions=True,
        )
        if not requests:
            return _status(visit, 202)
        work.add_done_callback(lambda _: reply.close())
        try:
            return await _relay(visit, reply, headers)
        except asyncio.CancelledError:
            if TRAITS[session.revision or self._site.revision].closed_stream_cancels:
                work.cancel()
            raise


async def _relay(visit: Visit, reply: _HttpReply, headers: dict[str, str]) -> web.StreamResponse:
    exchange, part = visit.exchange, await reply.parts.get()
    exchange.deliberate = part.deliberate
    if part.status:
        body = web.Response(status=part.status, body=part.data, content_type=JSON, headers=headers)
        return _recorded(visit, body)
    stream = web.StreamResponse(headers={"Content-Type": STREAM, **headers})
    exchange.response(stream.status, stream.headers)
    with suppress(ConnectionError):  # The caller records that the client has gone.
        await stream.prepare(visit.request)
        while True:
            exchange.deliberate = part.deliberate
            exchange.body(part.data)
            if part.is_last:
                exchange.end()
            await stream.write(part.data)
            if part.is_last:
                break
            part = await reply.parts.get()
    return stream


def _status(visit: Visit, status: int) -> web.Response:
    return _recorded(visit, web.Response(status=status))


def _recorded(visit: Visit, response: web.Response) -> web.Response:
    visit.exchange.response(response.status, response.headers)
    visit.exchange.body(response.body if isinstance(response.body, bytes) else b"")
    visit.exchange.end()
    return response
