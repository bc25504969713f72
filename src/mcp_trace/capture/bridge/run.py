"""The bridge from start to end."""

import asyncio
from contextlib import suppress

from mcp_trace.capture import signals
from mcp_trace.capture.bridge.agent import Agent
from mcp_trace.capture.bridge.client_file import Client
from mcp_trace.capture.bridge.endpoint import Endpoint
from mcp_trace.capture.bridge.relay import Relay
from mcp_trace.capture.http_client import plain_session
from mcp_trace.capture.http_tap import HttpTap
from mcp_trace.secrets import KnownSecrets
from mcp_trace.trace.writer import TraceWriter

# How long answers are still awaited once the input has ended, as in `cat requests | bridge`.
_LAST_ANSWERS_SECONDS = 5.0


async def run_bridge(client: Client, writer: TraceWriter | None, secrets: KnownSecrets) -> None:
    """Relay until the input ends or a signal asks us to stop. Raises `Fatal`."""
    loop = asyncio.get_running_loop()
    agent = Agent(secrets)
    async with plain_session(client.tls) as http:
        relay = Relay(Endpoint(client, http, HttpTap(writer)), agent)
        with signals.handling(
            signals.STOPPING, lambda _: loop.call_soon_threadsafe(relay.stopped.set)
        ):
            relay.spawn(_read_input(agent, relay))
            await relay.stopped.wait()
            await relay.close()
    if relay.error:
        raise relay.error


async def _read_input(agent: Agent, relay: Relay) -> None:
    async for line in agent.lines():
        if line.strip():
            relay.accept(line.strip())
    with suppress(TimeoutError):
        async with asyncio.timeout(_LAST_ANSWERS_SECONDS):
            await relay.settle()
    relay.stopped.set()
