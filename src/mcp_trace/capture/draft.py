"""The start of a recording that may yet be thrown away."""

from datetime import UTC, datetime

from mcp_trace.trace.events import Event
from mcp_trace.trace.writer import TIME_FORMAT, TraceWriter


class TraceDraft:
    """Holds events back until `keep` or `discard`, which also applies to all later events."""

    def __init__(self, writer: TraceWriter) -> None:
        self._writer: TraceWriter | None = writer
        self._held: list[Event] | None = []

    @property
    def is_open(self) -> bool:
        return self._held is not None

    def write(self, *events: Event) -> None:
        if self._held is not None:
            for event in events:
                event.ts = datetime.now(UTC).strftime(TIME_FORMAT)
            self._held += events
        elif self._writer:
            self._writer.write(*events)

    def keep(self) -> None:
        held, self._held = self._held, None
        self.write(*held or ())

    def discard(self) -> None:
        self._writer = self._held = None
