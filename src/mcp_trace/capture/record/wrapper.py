"""Records a stdio server by standing in its place."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress

from mcp_trace.capture import signals
from mcp_trace.capture.child import Child
from mcp_trace.capture.pipes import STDIN, STDOUT, hang_up, read_chunks, write_all
from mcp_trace.capture.stdio_tap import StdioTap
from mcp_trace.trace.events import Exit
from mcp_trace.trace.writer import TraceWriter

_QUIET_SECONDS = 0.5
_LAST_WORDS_SECONDS = 1.0


def wrap_server(command: Sequence[str], writer: TraceWriter) -> Exit:
    """Run the server on our own standard streams until it ends."""
    with Child(command) as child:
        server_input, server_output = child.process.stdin, child.process.stdout
        assert server_input and server_output
        tap = StdioTap(writer)

        def client_done() -> None:
            tap.input_closed()
            server_input.close()

        with signals.handling(signals.FORWARDED, child.send_signal):
            _Pump(
                source=STDIN,
                sink=server_input.fileno(),
                tap=tap.to_server,
                source_ended=client_done,
                sink_broke=lambda: hang_up(STDIN),
            ).start()
            output = _Pump(
                source=server_output.fileno(),
                sink=STDOUT,
                tap=tap.to_client,
                source_ended=_hang_up_soon,
                sink_broke=server_output.close,
            )
            output.start()
            ended = child.wait()
            # What it started may still write: `tee`, or the real server behind a launcher.
            output.join(_LAST_WORDS_SECONDS)
    output.drain()
    tap.exited(ended)
    return ended


def _hang_up_soon() -> None:
    """A server's output ends just before it does. Told at once, the client would close its own
    side first, and a crash would be recorded as a shutdown that the client began."""
    timer = threading.Timer(_QUIET_SECONDS, hang_up, [STDOUT])
    timer.daemon = True
    timer.start()


class _Pump(threading.Thread):
    """Copies one direction, and passes a closed end on to the other side."""

    def __init__(
        self,
        *,
        source: int,
        sink: int,
        tap: Callable[[bytes], None],
        source_ended: Callable[[], None],
        sink_broke: Callable[[], None],
    ) -> None:
        super().__init__(daemon=True)
        self._source, self._sink, self._tap = source, sink, tap
        self._source_ended, self._sink_broke = source_ended, sink_broke
        self._busy = False
        self._chunks = 0

    def run(self) -> None:
        with suppress(OSError):  # a source that cannot be read has ended
            for chunk in read_chunks(self._source):
                self._busy = True
                self._chunks += 1
                self._tap(chunk)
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
