"""Records Streamable HTTP as a reverse proxy."""

import asyncio
import logging
import os
import socket
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.http import HttpProcessingError
from multidict import CIMultiDict
from yarl import URL

from mcp_trace.capture import signals
from mcp_trace.capture.addresses import is_loopback, listen_on, origin_of
from mcp_trace.capture.child import Child
from mcp_trace.capture.http_client import MAX_HEADER_BYTES, HttpClient, HttpError, Response
from mcp_trace.capture.http_recorder import Exchange
from mcp_trace.capture.record.oauth_urls import OAuthUrls
from mcp_trace.protocol.names import SESSION_HEADER
from mcp_trace.secrets import KnownSecrets, credentials_in
from mcp_trace.trace.events import Exit
from mcp_trace.trace.writer import TraceWriter

URL_VARIABLE = "MCP_TRACE_URL"

# These headers describe a single connection, so they are not forwarded.
_HOP_BY_HOP = frozenset(
    ("connection", "expect", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade")
)
_AIOHTTP_DEFAULTS = ("Content-Type", "Date", "Server")
_FORM = "application/x-www-form-urlencoded"
_SETTLE_SECONDS = 0.5


async def run_proxy(
    upstream: URL,
    listener: socket.socket,
    writer: TraceWriter,
    secrets: KnownSecrets,
    command: Sequence[str],
) -> Exit:
    """Serve until `command` ends or, with no command, until a signal asks us to stop."""
    proxy = _Proxy(upstream, listener, writer, secrets)
    url = str(origin_of(listener).with_path(upstream.raw_path, encoded=True))
    loop = asyncio.get_running_loop()
    async with proxy.serving():
        if command:
            env = {**os.environ, URL_VARIABLE: url}
            with (
                Child(command, env=env, stdin=None, stdout=None) as child,
                signals.handling_in(loop, signals.FORWARDED, child.send_signal),
            ):
                return await asyncio.to_thread(child.wait)
        stop = asyncio.Event()
        with signals.handling_in(loop, signals.STOPPING, lambda _: stop.set()):
            print(url, flush=True)
            _warn(f"recording to {writer.path}. Point the client at {url}; Ctrl-C stops.")
            await stop.wait()
        return Exit(code=0)


class _RelayedResponse(web.StreamResponse):
    def __init__(self, status: int, reason: str | None, headers: CIMultiDict[str]) -> None:
        super().__init__(status=status, reason=reason, headers=headers)
        self.not_sent = [name for name in _AIOHTTP_DEFAULTS if name not in headers]


async def _drop_default_headers(_: web.Request, response: web.StreamResponse) -> None:
    if isinstance(response, _RelayedResponse):
        for name in response.not_sent:
            response.headers.popall(name, None)


class _Proxy:
    def __init__(
        self, upstream: URL, listener: socket.socket, writer: TraceWriter, secrets: KnownSecrets
    ) -> None:
        self._upstream = upstream
        self._listener = listener
        self._local_only = is_loopback(listener.getsockname()[0])
        self._writer = writer
        self._secrets = secrets
        self._http = HttpClient(writer)
        self._endpoints = {upstream.raw_path.rstrip("/")}
        self._session_ids: set[str | None] = set()
        self._handlers: set[asyncio.Task[object]] = set()
        self._oauth = OAuthUrls(upstream, self._relay_to)
        self._other_origins: dict[int | None, URL] = {}
        """The authorization servers, by the port on which we relay to each."""

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        app = web.Application()
        app.router.add_route("*", r"/{path:[\s\S]*}", self._handle)
        app.on_response_prepare.append(_drop_default_headers)
        runner = self._runner = web.AppRunner(
            app,
            access_log=None,
            auto_decompress=False,
            handler_cancellation=True,
            logger=_server_log(),
            max_field_size=MAX_HEADER_BYTES,
            max_line_size=MAX_HEADER_BYTES,
            shutdown_timeout=_SETTLE_SECONDS,
        )
        async with self._http:
            await runner.setup()
            await web.SockSite(runner, self._listener).start()
            try:
                yield
                if self._handlers:
                    await asyncio.wait(self._handlers, timeout=_SETTLE_SECONDS)
            finally:
                # Stop recording first, since neither party closed the streams that we now cut.
                self._writer.close()
                for handler in self._handlers:
                    handler.cancel()
                await runner.cleanup()

    async def _relay_to(self, origin: URL) -> URL | None:
        """A client on another machine could not reach a further port, and so goes direct."""
        if not self._local_only:
            return None
        listener = listen_on("0")
        self._other_origins[origin_of(listener).port] = origin
        await web.SockSite(self._runner, listener).start()
        return origin_of(listener)

    async def _handle(self, request: web.Request) -> web.StreamResponse:
        if handler := asyncio.current_task():
            self._handlers.add(handler)
            handler.add_done_callback(self._handlers.discard)
        body = await request.content.read()
        self._learn_secrets(request)
        other = self._other_origins.get(request.get_extra_info("sockname", ("", None))[1])
        if other is None:
            self._oauth.note_front(request.host)
        origin, target = other or self._upstream.origin(), request.rel_url.raw_path_qs
        mcp = other is None and self._is_mcp(request.rel_url.raw_path, body)
        if not mcp:
            target = self._oauth.for_server(target)
            if request.content_type == _FORM:
                body = self._oauth.for_server(body.decode("latin-1")).encode("latin-1")
        named = str(origin) if self._oauth.is_translated(origin) else ""
        exchange = self._http.recorder.request(
            request.method, target, request.headers, body, mcp=mcp, origin=named
        )
        url = URL(f"{origin}{target}", encoded=True)
        try:
            return await self._forward(request, url if other else self._target(url), body, exchange)
        finally:
            exchange.client_closed()

    def _learn_secrets(self, request: web.Request) -> None:
        self._session_ids.add(request.headers.get(SESSION_HEADER))
        authorization = request.headers.get("Authorization")
        for secret in credentials_in(request.headers, self._target(request.rel_url).query):
            # A load balancer's cookie can hold a session's id, which the checks need.
            if secret and secret not in self._session_ids:
                self._secrets.add(secret, is_bearer=authorization == f"Bearer {secret}")

    def _is_mcp(self, path: str, body: bytes) -> bool:
        """MCP goes to the upstream's own path, and to any other that has been sent JSON-RPC."""
        if b'"jsonrpc"' in body and "/.well-known/" not in path:
            self._endpoints.add(path.rstrip("/"))
        return path.rstrip("/") in self._endpoints

    async def _forward(
        self, request: web.Request, url: URL, body: bytes, exchange: Exchange
    ) -> web.StreamResponse:
        headers = _end_to_end(request.headers)
        if self._is_proxy_host(request.host):
            headers.popall("Host", None)
        if "Content-Length" in headers:
            headers["Content-Length"] = str(len(body))
        is_metadata = request.method == "GET" and self._oauth.is_metadata(url.raw_path)
        if is_metadata:
            headers.popall("Accept-Encoding", None)
        try:
            async with self._http.send(exchange, request.method, url, headers, body) as answer:
                if is_metadata and answer.status == 200 and not answer.is_stream:
                    return await self._relay_metadata(request, answer)
                return await self._relay(request, answer)
        except HttpError as error:
            exchange.server_failed()
            _warn(text := f"the upstream server: {error}")
            return web.Response(status=502, text=f"mcp-trace: {text}\n")

    async def _relay_metadata(self, request: web.Request, answer: Response) -> web.StreamResponse:
        body = await self._oauth.metadata(await answer.read())
        response = _RelayedResponse(answer.status, answer.reason, _end_to_end(answer.headers))
        response.content_length = len(body)
        await response.prepare(request)
        await response.write(body)
        return response

    async def _relay(self, request: web.Request, answer: Response) -> web.StreamResponse:
        self._session_ids.add(answer.headers.get(SESSION_HEADER))
        headers = _end_to_end(answer.headers)
        if "Location" in headers:
            headers["Location"] = self._oauth.location(headers["Location"])
        for challenge in headers.popall("WWW-Authenticate", []):
            headers.add("WWW-Authenticate", await self._oauth.challenge(challenge))
        response = _RelayedResponse(answer.status, answer.reason, headers)
        try:
            # The end is recorded before the last bytes are sent, so the client cannot react first.
            if answer.at_end:
                answer.exchange.end()
            await response.prepare(request)
            async for chunk in answer.chunks():
                if answer.at_end:
                    answer.exchange.end()
                await response.write(chunk)
        except HttpError:
            answer.exchange.server_failed()
            if request.transport:
                request.transport.close()  # Otherwise the client would see a clean end.
        except ConnectionError:
            pass  # The client closed its connection, which `_handle` records.
        return response

    def _target(self, asked: URL) -> URL:
        query = asked.raw_query_string
        if not query and asked.raw_path.rstrip("/") == self._upstream.raw_path.rstrip("/"):
            query = self._upstream.raw_query_string
        target = f"{self._upstream.origin()}{asked.raw_path}"
        return URL(f"{target}?{query}" if query else target, encoded=True)

    def _is_proxy_host(self, host: str) -> bool:
        """Any other Host is forwarded, so the server can still detect DNS rebinding."""
        try:
            return not self._local_only or is_loopback(URL(f"http://{host}").host)
        except ValueError:
            return False


def _server_log() -> logging.Logger:
    """A logger that hides aiohttp's report of a malformed request, which quotes credentials."""

    def is_printed(record: logging.LogRecord) -> bool:
        if record.exc_info and isinstance(record.exc_info[1], HttpProcessingError):
            _warn("a request was not valid HTTP. It got 400, and is not in the trace.")
            return False
        return True

    log = logging.Logger(__name__)
    log.addFilter(is_printed)
    return log


def _end_to_end(headers: Mapping[str, str]) -> CIMultiDict[str]:
    return CIMultiDict(item for item in headers.items() if item[0].lower() not in _HOP_BY_HOP)


def _warn(text: str) -> None:
    print(f"mcp-trace: {text}", file=sys.stderr, flush=True)
