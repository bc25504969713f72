"""Records a stdio server by running between it and its client."""

import os
import subprocess
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress

from mcp_trace.capture import signals
from mcp_trace.capture.child import Child
from mcp_trace.capture.pipes import (
    STDERR,
    STDIN,
    STDOUT,
    close_standard_stream,
    read_chunks,
    write_all,
)
from mcp_trace.capture.stderr_tail import StderrTail
from mcp_trace.capture.stdio_recorder import StdioRecorder
from mcp_trace.secrets import given_secrets
from mcp_trace.trace.events import Exit
from mcp_trace.trace.writer import TraceWriter

_QUIET_SECONDS = 0.5
_LATE_OUTPUT_SECONDS = 1.0


def wrap_server(command: Sequence[str], writer: TraceWriter) -> Exit:
    """Run the server on our own standard streams until it ends."""
    with Child(command, stderr=subprocess.PIPE) as child:
        server_input, server_output = child.process.stdin, child.process.stdout
        server_errors = child.process.stderr
        assert server_input and server_output and server_errors
        secrets = given_secrets({}, None, os.environ, command)
        recorder = StdioRecorder(writer, StderrTail(secrets.redact))

        def client_done() -> None:
            recorder.input_closed()
            server_input.close()

        with signals.handling(signals.FORWARDED, child.send_signal):
            _Copier(
                source=STDIN,
                sink=server_input.fileno(),
                record=recorder.to_server,
                source_ended=client_done,
                sink_broke=lambda: close_standard_stream(STDIN),
            ).start()
            output = _Copier(
                source=server_output.fileno(),
                sink=STDOUT,
                record=recorder.to_client,
                source_ended=_close_output_soon,
                sink_broke=server_output.close,
            )
            errors = _Copier(
                source=server_errors.fileno(),
                sink=STDERR,
                record=recorder.stderr.add,
                source_ended=server_errors.close,
                sink_broke=server_errors.close,
            )
            output.start()
            errors.start()
            ended = child.wait()
            # A process that it started may still write, such as the server behind a launcher.
            output.join(_LATE_OUTPUT_SECONDS)
    output.drain()
    errors.drain()
    recorder.exited(ended)
    return ended


def _close_output_soon() -> None:
    """Close our standard output after a delay, in which the server's exit can be recorded.

    Otherwise the client would close its side first, and a crash would look like a shutdown.
    """
    timer = threading.Timer(_QUIET_SECONDS, close_standard_stream, [STDOUT])
    timer.daemon = True
    timer.start()


class _Copier(threading.Thread):
    """Copies and records the bytes of one direction, and calls back when either end closes."""

    def __init__(
        self,
        *,
        source: int,
        sink: int,
        record: Callable[[bytes], object],
        source_ended: Callable[[], None],
        sink_broke: Callable[[], None],
    ) -> None:
        super().__init__(daemon=True)
        self._source, self._sink, self._record = source, sink, record
        self._source_ended, self._sink_broke = source_ended, sink_broke
        self._busy = False
        self._chunks = 0

    def run(self) -> None:
        with suppress(OSError):  # A source that cannot be read has ended.
            for chunk in read_chunks(self._source):
                self._busy = True
                self._chunks += 1
                self._record(chunk)
                try:
                    write_all(self._sink, chunk)
                except OSError:
                    self._sink_broke()
                    return
                self._busy = False
        self._source_ended()

    def drain(self) -> None:
        """Wait for a slow reader, but not for a stray process that holds the source open."""
        while self.is_alive():
            was_busy, chunks = self._busy, self._chunks
            self.join(_QUIET_SECONDS)
            if not was_busy and chunks == self._chunks:
                return
