"""Runs the bridge."""

import asyncio
from contextlib import suppress

from mcp_trace.capture import signals
from mcp_trace.capture.bridge.client_file import ClientFile
from mcp_trace.capture.bridge.endpoint import Endpoint
from mcp_trace.capture.bridge.relay import Relay
from mcp_trace.capture.bridge.stdio import Stdio
from mcp_trace.capture.http_client import HttpClient
from mcp_trace.secrets import KnownSecrets
from mcp_trace.trace.writer import TraceWriter

# How long answers are still awaited once the input has ended, as in `cat requests | bridge`.
_LAST_ANSWERS_SECONDS = 5.0


async def run_bridge(client: ClientFile, writer: TraceWriter | None, secrets: KnownSecrets) -> None:
    """Relay until the input ends or a signal asks us to stop. Raises `Fatal`."""
    loop = asyncio.get_running_loop()
    stdio = Stdio(secrets)
    async with HttpClient(writer, client.tls) as http:
        relay = Relay(Endpoint(client, http), stdio)
        with signals.handling_in(loop, signals.STOPPING, lambda _: relay.stopped.set()):
            relay.spawn(_read_input(stdio, relay))
            await relay.stopped.wait()
            await relay.close()
    if relay.error:
        raise relay.error


async def _read_input(stdio: Stdio, relay: Relay) -> None:
    async for line in stdio.lines():
        if line.strip():
            relay.accept(line.strip())
    with suppress(TimeoutError):
        async with asyncio.timeout(_LAST_ANSWERS_SECONDS):
            await relay.wait_for_answers()
    relay.stopped.set()
