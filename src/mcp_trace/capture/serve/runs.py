"""One run: a scenario on one revision, with its server, its client and its trace."""

import asyncio
import json
import os
import subprocess
import threading
from collections.abc import AsyncIterator, Sequence
from contextlib import ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Final

from mcp_trace.capture.addresses import listen_on
from mcp_trace.capture.child import Child
from mcp_trace.capture.pipes import read_chunks
from mcp_trace.capture.serve.calls import Stage
from mcp_trace.capture.serve.http import HttpEndpoint
from mcp_trace.capture.serve.scenario import Scenario, Transport
from mcp_trace.capture.serve.server import Server
from mcp_trace.capture.serve.site import Site
from mcp_trace.capture.serve.stdio import StdioEndpoint
from mcp_trace.capture.stderr_tail import StderrTail
from mcp_trace.capture.strays import Strays
from mcp_trace.protocol.json_values import Json
from mcp_trace.secrets import given_secrets
from mcp_trace.trace.events import HTTP, STDIO, TO_SERVER, Event, Exit, RecorderNote
from mcp_trace.trace.writer import TraceWriter

_CONTEXT_VARIABLE: Final = "MCP_CONFORMANCE_CONTEXT"
_LAST_OUTPUT_SECONDS: Final = 0.5


@dataclass(frozen=True)
class Settings:
    command: Sequence[str]
    folder: Path
    transport: Transport = "http"
    timeout: float = 30
    port: int = 0
    jobs: int = 1


@dataclass
class Run:
    scenario: Scenario
    revision: str
    settings: Settings
    told: str | None = None
    """The name to tell the client, in place of the scenario's."""
    ended: Exit | None = None
    """How the client ended. None if it had to be stopped."""
    context: Json = field(default_factory=dict)
    site: Site | None = None

    def __post_init__(self) -> None:
        self.output = StderrTail(given_secrets({}, None, os.environ, self.settings.command).redact)
        self.stage = Stage(self.revision, self.scenario.tools, bool(self.settings.command))
        self.server = Server(self.scenario, self.stage)
        name = f"{self.revision}-{self.settings.transport}-{self.scenario.name.replace('/', '-')}"
        self.writer = TraceWriter(self.settings.folder / f"{name}.jsonl", force=True)

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[str]:
        """Gives the server's URL or, on stdio, the command that starts it."""
        listener = listen_on(str(self.settings.port))
        try:
            if self.settings.transport == "stdio":
                async with StdioEndpoint(self.server, listener, self.writer).serving() as command:
                    yield command
                return
            site = self.site = Site(self.revision, [listener])
            self.stage.origin = str(site.url.origin())
            if self.scenario.set_up:
                self.scenario.set_up(site)
            self.context = site.context
            async with HttpEndpoint(self.server, site, self.writer).serving():
                yield str(site.url)
        finally:
            self.server.stop()

    async def run_client(self) -> None:
        # The recording ends first, since what happens when we kill the client is not its doing.
        with ExitStack() as cleanup:
            async with self.serving() as address:
                child = self._start_client(address, cleanup)
                with suppress(subprocess.TimeoutExpired):
                    self.ended = await asyncio.to_thread(child.wait, self.settings.timeout)

    def _start_client(self, address: str, cleanup: ExitStack) -> Child:
        strays = Strays()
        child = Child(
            [*self.settings.command, address],
            env=self._environment() | strays.mark,
            stdin=subprocess.DEVNULL,
            stderr=subprocess.STDOUT,
        )
        reader = threading.Thread(target=self._read, args=[child.process.stdout], daemon=True)
        reader.start()
        cleanup.callback(reader.join, _LAST_OUTPUT_SECONDS)
        cleanup.enter_context(strays)
        return cleanup.enter_context(child)

    def close(self, *given: RecorderNote | None) -> None:
        notes = list(filter(None, given))
        if self.writer.events:
            self.writer.close_with_notes(notes)
            return
        # The notes need an event to stand on, so that the trace alone tells what happened.
        self.writer = TraceWriter(self.writer.path, force=True)
        transport: Final = STDIO if self.settings.transport == "stdio" else HTTP
        self.writer.write(Event(0, TO_SERVER, transport, "lifecycle", event="transport-abort"))
        self.writer.close_with_notes(notes)

    def _environment(self) -> dict[str, str]:
        name = self.told or self.scenario.known_as or self.scenario.name
        variables = {key: value for key, value in os.environ.items() if key != _CONTEXT_VARIABLE}
        variables["MCP_CONFORMANCE_SCENARIO"] = name
        variables["MCP_CONFORMANCE_PROTOCOL_VERSION"] = self.revision
        variables["MCP_TRACE_SCENARIO"] = self.scenario.name
        if context := self.scenario.context | self.context:
            variables[_CONTEXT_VARIABLE] = json.dumps({"name": name, **context})
        return variables

    def _read(self, stream: IO[bytes]) -> None:
        with stream:
            for chunk in read_chunks(stream.fileno()):
                self.output.add(chunk)
