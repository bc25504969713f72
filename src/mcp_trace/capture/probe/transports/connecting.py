"""Chooses the transport for the server that the user named."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial

from mcp_trace.capture import signals
from mcp_trace.capture.probe.budget import Budget
from mcp_trace.capture.probe.settings import Settings
from mcp_trace.capture.probe.transports.base import Connector
from mcp_trace.capture.probe.transports.processes import Processes
from mcp_trace.capture.stderr_tail import StderrTail
from mcp_trace.capture.strays import Strays
from mcp_trace.trace.events import Exit
from mcp_trace.trace.writer import TraceWriter


@asynccontextmanager
async def connect(
    settings: Settings, writer: TraceWriter, budget: Budget
) -> AsyncIterator[Connector]:
    # A daemon may serve several sessions, so strays are left alone until the last has ended.
    with Strays() as strays, signals.handling(("SIGTERM", "SIGHUP"), partial(_die, strays)):
        settings = replace(settings, env={**settings.env, **strays.mark})
        if settings.url is None:
            processes = Processes(settings, writer, budget)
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
        async with running_server(settings, url, output, strays), HttpClient(writer) as http:
            yield Endpoint(url, settings.headers, http, budget, settings.timeout, output)


def _die(strays: Strays, number: int) -> None:
    """The server's process group ends with us in any case, but strays do not."""
    strays.kill()
    signals.exit_like(Exit(signal=number))
