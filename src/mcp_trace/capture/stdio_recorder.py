"""Turns the bytes on a server's standard input and output into events."""

from mcp_trace.capture.messages import MAX_MESSAGE_BYTES, message_event
from mcp_trace.capture.stderr_tail import StderrTail
from mcp_trace.protocol.framing import LineSplitter
from mcp_trace.trace.events import STDIO, TO_CLIENT, TO_SERVER, Direction, Event, Exit, Sink


class StdioRecorder:
    """Records one server process from its start. Record each chunk before forwarding it."""

    def __init__(self, writer: Sink, stderr: StderrTail | None = None) -> None:
        self._writer = writer
        self._lines = {to: LineSplitter(MAX_MESSAGE_BYTES) for to in (TO_SERVER, TO_CLIENT)}
        self._exited = False
        self._was_asked = False
        self._is_input_open = True
        self.stderr = stderr or StderrTail()
        writer.write(Event(0, TO_SERVER, STDIO, "lifecycle", event="transport-open"))

    def to_server(self, chunk: bytes, *, deliberate: bool = False, variant: bool = False) -> None:
        for line in self._lines[TO_SERVER].feed(chunk):
            event = self._message(TO_SERVER, line)
            event.deliberate, event.variant = deliberate or None, variant or None
            self._was_asked = True
            self._write(event)

    def to_client(self, chunk: bytes, *, deliberate: bool = False) -> list[bytes]:
        """Record and return the lines that this chunk completes."""
        lines = self._lines[TO_CLIENT].feed(chunk)
        for line in lines:
            event = self._message(TO_CLIENT, line)
            event.deliberate = deliberate or None
            self._write(event)
        return lines

    def input_closed(self) -> None:
        """The client closed the server's standard input."""
        self._is_input_open = False
        if rest := self._lines[TO_SERVER].rest():
            self._write(self._message(TO_SERVER, rest))
        self._write(Event(0, TO_SERVER, STDIO, "lifecycle", event="transport-close"))

    def timed_out(self, waited: float) -> None:
        """The client gave up after waiting so many seconds."""
        abort = Event(0, TO_SERVER, STDIO, "lifecycle", event="transport-abort", timeout=waited)
        self._write(abort)

    def exited(self, exit: Exit) -> None:
        """The server has ended, and its output has been read. Nothing is recorded after this."""
        if rest := self._lines[TO_CLIENT].rest():
            killed = exit.signal is not None or exit.by is not None
            self._write(self._message(TO_CLIENT, rest, cut_short=killed))
        has_crashed = exit.by is None and (self._is_input_open or exit.code != 0)
        if has_crashed and self._was_asked:
            exit.stderr_tail = self.stderr.lines() or None
        event = Event(0, TO_CLIENT, STDIO, "lifecycle", exit=exit)
        event.event = "transport-close" if exit.code == 0 else "transport-abort"
        self._exited = True
        self._writer.write(event)

    def _message(self, direction: Direction, line: bytes, cut_short: bool = False) -> Event:
        if len(line) <= MAX_MESSAGE_BYTES:
            line = line.removesuffix(b"\r")
        return message_event(direction, STDIO, line, cut_short=cut_short)

    def _write(self, event: Event) -> None:
        if not self._exited:
            self._writer.write(event)
