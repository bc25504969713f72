"""A session over the standard streams of a fresh server process."""

import asyncio
import queue
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import IO, Any, Final

from mcp_trace.capture.child import Child
from mcp_trace.capture.draft import TraceDraft
from mcp_trace.capture.pipes import read_chunks, write_all
from mcp_trace.capture.probe.budget import Budget
from mcp_trace.capture.probe.settings import Settings
from mcp_trace.capture.probe.transports.base import Channel, Headers, Transport, decoded, encoded
from mcp_trace.capture.stderr_tail import StderrTail
from mcp_trace.capture.stdio_recorder import StdioRecorder
from mcp_trace.trace.events import Exit
from mcp_trace.trace.writer import TraceWriter

EXIT_SECONDS: Final = 5.0
_DRAIN_SECONDS: Final = 1.0


class StdioTransport(Transport):
    """Threads only move bytes. The event loop records them, so the trace has the client's order."""

    def __init__(
        self, child: Child, settings: Settings, writer: TraceWriter, budget: Budget, is_draft: bool
    ) -> None:
        super().__init__()
        self._child = child
        self._writer = writer
        self._budget = budget
        self.draft = TraceDraft(writer) if is_draft else None
        self._recorder = StdioRecorder(self.draft or writer, StderrTail(settings.secrets().redact))
        self._loop = asyncio.get_running_loop()
        self._exited = asyncio.Event()
        self._input_open = True
        self._outgoing: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._chunk_handled = threading.Semaphore()
        process = self._child.process
        self._writing = _start(self._write, process.stdin)
        readers = _start(self._read, process.stdout), _start(self._read_stderr, process.stderr)
        _start(self._watch, readers)

    def send(
        self, message: Any, headers: Headers, deliberate: bool, variant: bool = False
    ) -> Channel:
        if self._input_open:
            line = encoded(message).text + b"\n"
            self._recorder.to_server(line, deliberate=deliberate, variant=variant)
            self._outgoing.put(line)
        return _StdioChannel(self._exited, self._time_out)

    async def close(self) -> None:
        with self._child, ExitStack() as at_end:
            at_end.callback(self._keep_draft)
            self._input_open = False
            self._recorder.input_closed()
            self._outgoing.put(None)
            await asyncio.to_thread(self._writing.join, _DRAIN_SECONDS)
            grace = _DRAIN_SECONDS if self.lost or self._budget.flooded else EXIT_SECONDS
            await asyncio.to_thread(self._child.stop, grace)
            await self._exited.wait()

    def stderr_tail(self) -> list[str]:
        return self._recorder.stderr.lines()

    def _keep_draft(self) -> None:
        if self.draft and self.is_disturbed:
            self.draft.discard()
        elif self.draft:
            self.draft.keep()

    def _time_out(self, waited: float) -> None:
        self.lost = f"did not answer within {waited:g} s"
        self.troubles.add("a hang")
        self._input_open = False
        self._recorder.timed_out(waited)

    def _on_output(self, chunk: bytes) -> None:
        self._chunk_handled.release()
        if self._budget.flooded:
            self.usual_troubles = None  # The probe ends here, so nothing is repeated.
            self._keep_draft()
            self._writer.close()  # A trace may stop anywhere, but must have no gap.
            return
        lines = self._recorder.to_client(chunk)
        self._budget.received(len(chunk), len(lines))
        for line in lines:
            if not (messages := decoded(line)):
                self.troubles.add("stray output")
            for message in messages:
                self.deliver(message)

    def _on_exit(self, exit: Exit) -> None:
        self._recorder.exited(exit)
        how = f"signal {exit.signal}" if exit.code is None else f"status {exit.code}"
        self.troubles.add("an early exit" if self._input_open else f"an exit with {how}")
        self.lost = self.lost or f"exited with {how}"
        self._exited.set()

    def _write(self, stdin: IO[bytes]) -> None:
        with suppress(OSError, ValueError):  # The server is gone, which `_watch` reports.
            while line := self._outgoing.get():
                write_all(stdin.fileno(), line)

    def _read(self, stdout: IO[bytes]) -> None:
        with stdout, suppress(RuntimeError):  # The event loop has closed.
            for chunk in read_chunks(stdout.fileno()):
                self._chunk_handled.acquire()
                self._loop.call_soon_threadsafe(self._on_output, chunk)

    def _read_stderr(self, stderr: IO[bytes]) -> None:
        with stderr:
            for chunk in read_chunks(stderr.fileno()):
                self._recorder.stderr.add(chunk)

    def _watch(self, readers: tuple[threading.Thread, ...]) -> None:
        exit = self._child.wait()
        for reader in readers:
            reader.join(_DRAIN_SECONDS)  # A process that it started may hold the pipe open.
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self._on_exit, exit)


class _StdioChannel(Channel):
    def __init__(self, exited: asyncio.Event, time_out: Callable[[float], None]) -> None:
        super().__init__(exited)
        self._time_out = time_out

    def close(self) -> None:
        """All requests share the server's standard output, so it stays open."""

    def time_out(self, waited: float) -> None:
        self._time_out(waited)


def _start(work: Callable[[Any], None], argument: Any) -> threading.Thread:
    thread = threading.Thread(target=work, args=(argument,), daemon=True)
    thread.start()
    return thread
