"""Opens the probe's sessions, one at a time."""

import itertools
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Final

from mcp_trace.capture.probe.answers import Answers
from mcp_trace.capture.probe.authorization import fetch_resource_metadata
from mcp_trace.capture.probe.budget import Budget
from mcp_trace.capture.probe.capabilities import full_capabilities
from mcp_trace.capture.probe.client import Client
from mcp_trace.capture.probe.errors import ProbeError, SessionLost, StopProbe
from mcp_trace.capture.probe.opening import SessionRefused, discover, initialize
from mcp_trace.capture.probe.settings import Settings
from mcp_trace.capture.probe.state import Incident, Outcome
from mcp_trace.capture.probe.transports.base import Connector, Transport
from mcp_trace.protocol.json_values import Json
from mcp_trace.protocol.revisions import TRAITS

_EXIT_SECONDS: Final = 0.2


@dataclass
class Sessions:
    settings: Settings
    budget: Budget
    outcome: Outcome
    connector: Connector
    root_uri: str
    meanwhile: Callable[[], None]
    # No header tells stateless clients apart, so their request IDs must not repeat.
    _stateless_ids: "itertools.count[int]" = field(default_factory=itertools.count)
    _latest: Transport | None = None
    _reuse_latest: bool = False
    _first_start_seconds: float | None = None

    @property
    def is_disturbed(self) -> bool:
        return self._latest is not None and self._latest.is_disturbed

    def opening_timeout(self, client: Client) -> float:
        """A process that was started ahead may be waiting for a lock, so it gets less time."""
        if client.transport.usual_troubles is None or self._first_start_seconds is None:
            return self.settings.long_timeout
        return min(self.settings.long_timeout, 2 + 5 * self._first_start_seconds)

    @asynccontextmanager
    async def client(self, revision: str) -> AsyncIterator[Client]:
        """A client that has sent nothing yet. Leaving the block ends its session."""
        traits = TRAITS[revision]
        transport, self._reuse_latest = self._latest if self._reuse_latest else None, False
        ids = self._stateless_ids if transport or not traits.has_handshake else itertools.count()
        if transport is None:
            self.budget.check()
            transport = self._latest = self.connector.new_transport()
        answers = Answers(traits, full_capabilities(traits), self.root_uri)
        try:
            yield Client(transport, answers, ids, self.budget, self.settings.timeout)
        finally:
            if not self._reuse_latest:
                await transport.close()

    async def open(self, client: Client) -> Json:
        """Send the session's first request, and return the server's capabilities."""
        revision, timeout = client.traits.date, self.opening_timeout(client)
        started = time.monotonic()
        if self._first_start_seconds is None and not client.http:
            self.meanwhile()
        try:
            if client.traits.has_handshake:
                return await initialize(client, revision, timeout)
            must_answer = bool(self.settings.revision or self.outcome.accepted_stateless)
            return await discover(client, timeout, must_answer)
        except SessionRefused as refused:
            await self._after_refusal(client, refused)
            raise
        except SessionLost:
            if client.unreachable and not self.outcome.revisions:
                self.outcome.is_wrong_address = True
                raise ProbeError(f"cannot reach the server: {client.unreachable}") from None
            self.stop_if_unreachable(client)
            raise
        finally:
            self._first_start_seconds = self._first_start_seconds or time.monotonic() - started

    def stop_if_unreachable(self, client: Client) -> None:
        if client.unreachable:
            self.outcome.failure = f"the server went away: {client.unreachable}"
            raise StopProbe(self.outcome.failure)

    def note_incident(self, what: str) -> None:
        assert self._latest
        self.outcome.incidents.append(Incident(what, self._latest.stderr_tail))

    async def _after_refusal(self, client: Client, refused: SessionRefused) -> None:
        accepted, channel = self.outcome.revisions, refused.call.channel
        will_fall_back = client.stateless and not (accepted or self.settings.revision)
        if client.http:
            if channel.status == 401 and not will_fall_back:
                await fetch_resource_metadata(client.http.endpoint, channel)
        elif will_fall_back:
            # Like other clients, fall back in the same process, unless it is silent or exiting.
            if refused.is_from_handshake_server:
                self._reuse_latest = not await client.wait_for_any(_EXIT_SECONDS, channel.closed)
        elif accepted and not self.outcome.accepted_with_handshake and not client.stateless:
            # This extra request shows the checks that the process which refused is stateless.
            client.answers.traits = TRAITS[accepted[0]]
            client.answers.capabilities = full_capabilities(client.traits)
            await client.request("server/discover", deliberate=True)
