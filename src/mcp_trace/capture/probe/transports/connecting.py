"""Chooses the transport for the server that the user named."""

import asyncio
import itertools
import socket
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from yarl import URL

from mcp_trace.capture.child import CannotStart
from mcp_trace.capture.http_client import HttpClient
from mcp_trace.capture.probe.budget import Budget
from mcp_trace.capture.probe.errors import ProbeError
from mcp_trace.capture.probe.settings import Settings
from mcp_trace.capture.probe.transports.base import Transport
from mcp_trace.capture.probe.transports.http import Endpoint, HttpTransport
from mcp_trace.capture.probe.transports.stdio import StdioTransport
from mcp_trace.trace.writer import TraceWriter


@asynccontextmanager
async def transport_factory(
    settings: Settings, writer: TraceWriter, budget: Budget
) -> AsyncIterator[Callable[[], Transport]]:
    """Yields a function that makes the transport for one more session."""
    if settings.url is None:
        started = itertools.count()

        def start_process() -> Transport:
            is_draft = next(started) == 0 and settings.revision is None
            try:
                return StdioTransport(settings, writer, budget, is_draft)
            except CannotStart as error:
                raise ProbeError(str(error)) from None

        yield start_process
        return
    url = URL(settings.url)
    await _await_listener(url, min(settings.timeout, settings.max_time))
    async with HttpClient(writer) as http:
        endpoint = Endpoint(url, settings.headers, http, budget, settings.timeout)
        yield lambda: HttpTransport(endpoint)


async def _await_listener(url: URL, seconds: float) -> None:
    """A workflow starts its server in the background, so it may not listen yet."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            async with asyncio.timeout(seconds):
                _, connection = await asyncio.open_connection(url.raw_host, url.port)
        except OSError as error:
            if isinstance(error, socket.gaierror):
                raise ProbeError(f"cannot find the host {url.host}: {error.strerror}") from None
            if time.monotonic() > deadline:
                place = f"{url.host}:{url.port}"
                raise ProbeError(f"nothing listened on {place} within {seconds:g} s") from None
            await asyncio.sleep(0.2)
        else:
            connection.close()
            with suppress(OSError):
                await connection.wait_closed()
            return
