"""Serves one run over stdio. The client starts a relay, which connects to this process."""

import asyncio
import shlex
import socket
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Final

from mcp_trace.capture.draft import TraceDraft
from mcp_trace.capture.jsonrpc import Message, messages_in
from mcp_trace.capture.messages import MAX_MESSAGE_BYTES
from mcp_trace.capture.serve.calls import Reply, Session
from mcp_trace.capture.serve.server import Server
from mcp_trace.capture.stdio_recorder import StdioRecorder
from mcp_trace.protocol.framing import LineSplitter
from mcp_trace.protocol.json_values import Json
from mcp_trace.trace.events import Exit
from mcp_trace.trace.writer import TraceWriter

_RELAY: Final = Path(__file__).with_name("stdio_relay.py")
_SETTLE_SECONDS: Final = 0.5


class _StdioReply(Reply):
    def __init__(self, recorder: StdioRecorder, output: asyncio.StreamWriter) -> None:
        self._recorder = recorder
        self._output = output

    def send(self, message: Json, *, deliberate: bool = False, status: int = 200) -> None:
        line = Message.of(message).text + b"\n"
        self._recorder.to_client(line, deliberate=deliberate)
        self._output.write(line)


class StdioEndpoint:
    def __init__(self, server: Server, listener: socket.socket, writer: TraceWriter) -> None:
        self._server = server
        self._listener = listener
        self._writer = writer
        self._processes: set[asyncio.Task[None]] = set()
        self._drafts: list[TraceDraft] = []

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[str]:
        """Gives the command that starts the server."""
        listening = await asyncio.start_server(self._accept, sock=self._listener)
        try:
            with tempfile.TemporaryDirectory(prefix="mcp-trace-") as folder:
                yield _write_launcher(Path(folder), self._listener.getsockname()[1])
            if self._processes:
                await asyncio.wait(self._processes, timeout=_SETTLE_SECONDS)
        finally:
            for draft in self._drafts:
                draft.keep()
            self._writer.close()
            listening.close()
            for process in self._processes:
                process.cancel()

    def _accept(self, relay: asyncio.StreamReader, output: asyncio.StreamWriter) -> None:
        process = asyncio.create_task(self._serve_process(relay, output))
        self._processes.add(process)
        process.add_done_callback(self._processes.discard)
        process.add_done_callback(lambda _: output.close())  # This ends the relay.

    async def _serve_process(
        self, relay: asyncio.StreamReader, output: asyncio.StreamWriter
    ) -> None:
        # A trace cannot tell two processes apart, so their events are written one after the other.
        self._drafts.append(draft := TraceDraft(self._writer))
        recorder, session = StdioRecorder(draft), Session()
        ended = await self._serve(relay, recorder, session, _StdioReply(recorder, output))
        for work in session.working.values():
            work.cancel()
        recorder.exited(ended)
        draft.keep()

    async def _serve(
        self, relay: asyncio.StreamReader, recorder: StdioRecorder, session: Session, reply: Reply
    ) -> Exit:
        lines = LineSplitter(MAX_MESSAGE_BYTES)
        with suppress(ConnectionError, ValueError):
            async for report in relay:
                word, _, data = report.decode().strip().partition(" ")
                if word == "signal":
                    return Exit(signal=int(data), by="client")
                if word == "closed":
                    recorder.input_closed()
                    return Exit(code=0)
                chunk = bytes.fromhex(data)
                self._server.stage.was_reached = True
                recorder.to_server(chunk)
                for line in lines.feed(chunk):
                    for message in messages_in(line):
                        self._server.receive(message, session, reply)
                await asyncio.sleep(0)  # What can be answered at once is, before any end of input.
        # Only a signal that cannot be caught ends the relay without a word.
        return Exit(signal="SIGKILL", by="client")


def _write_launcher(folder: Path, port: int) -> str:
    """A program with no arguments, which a client can run with a shell or without one."""
    relay = [sys.executable, "-I", "-S", str(_RELAY), str(port)]
    if sys.platform == "win32":
        launcher, script = folder / "server.cmd", f"@{subprocess.list2cmdline(relay)}\n"
    else:
        launcher, script = folder / "server", f"#!/bin/sh\nexec {shlex.join(relay)}\n"
    launcher.write_text(script, encoding="utf-8")
    launcher.chmod(0o700)
    return str(launcher)
