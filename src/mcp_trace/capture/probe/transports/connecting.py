"""Chooses the transport for the server that the user named."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

from mcp_trace.capture.probe.budget import Budget
from mcp_trace.capture.probe.settings import Settings
from mcp_trace.capture.probe.transports.base import Connector
from mcp_trace.capture.probe.transports.processes import Processes
from mcp_trace.capture.stderr_tail import StderrTail
from mcp_trace.capture.strays import Strays
from mcp_trace.trace.writer import TraceWriter


@asynccontextmanager
async def connect(
    settings: Settings, writer: TraceWriter, budget: Budget
) -> AsyncIterator[Connector]:
    if settings.url is None:
        # A daemon may serve several sessions, so strays are left alone until the last has ended.
        with Strays() as strays:
            marked = replace(settings, env={**settings.env, **strays.mark})
            processes = Processes(marked, writer, budget)
            try:
                yield processes
            finally:
                await processes.stop_starting_ahead()
        return
    from yarl import URL

    from mcp_trace.capture.http_client import HttpClient
    from mcp_trace.capture.probe.transports.http import Endpoint
    from mcp_trace.capture.probe.transports.http_server import running_server

    url, output = URL(settings.url), StderrTail(settings.secrets().redact)
    async with running_server(settings, url, output), HttpClient(writer) as http:
        yield Endpoint(url, settings.headers, http, budget, settings.timeout, output)
