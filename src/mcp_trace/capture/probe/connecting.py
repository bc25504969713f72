"""Reaches the server that the user named."""

import asyncio
import itertools
import socket
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from yarl import URL

from mcp_trace.capture.child import CannotStart
from mcp_trace.capture.http_client import plain_session
from mcp_trace.capture.http_tap import HttpTap
from mcp_trace.capture.probe.budget import Budget
from mcp_trace.capture.probe.http_link import Endpoint, HttpLink
from mcp_trace.capture.probe.link import Link
from mcp_trace.capture.probe.settings import ProbeError, Settings
from mcp_trace.capture.probe.stdio_link import StdioLink
from mcp_trace.trace.writer import TraceWriter


@asynccontextmanager
async def link_maker(
    settings: Settings, writer: TraceWriter, budget: Budget
) -> AsyncIterator[Callable[[], Link]]:
    """Gives a function that makes the link for one more session."""
    if settings.url is None:
        started = itertools.count()

        def start_process() -> Link:
            is_draft = next(started) == 0 and settings.revision is None
            try:
                return StdioLink(settings, writer, budget, is_draft)
            except CannotStart as error:
                raise ProbeError(str(error)) from None

        yield start_process
        return
    url = URL(settings.url)
    await _await_listener(url, min(settings.timeout, settings.max_time))
    async with plain_session() as http:
        endpoint = Endpoint(url, settings.headers, http, HttpTap(writer), budget, settings.timeout)
        yield lambda: HttpLink(endpoint)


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
