"""Sends each event of a trace to the sorter of its transport."""

from collections.abc import Iterable

from mcp_trace.session.http.sorter import HttpSorter
from mcp_trace.session.recording import Recording
from mcp_trace.session.stdio import StdioSorter
from mcp_trace.trace.events import CUT_SHORT, LACKS_EVENTS, LACKS_PAYLOAD, STDIO, Event


class Sorter:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._stdio = StdioSorter(recording)
        self._http = HttpSorter(recording)
        self.events = 0
        self.first_time: str | None = None
        self.last_time: str | None = None

    def take(self, events: Iterable[Event]) -> None:
        for event in events:
            self.events += 1
            if event.ts is not None:
                self.first_time, self.last_time = self.first_time or event.ts, event.ts
            if event.recorder_notes is not None:
                self._recording.recorder_notes |= dict.fromkeys(event.recorder_notes)
            if event.lacks is not None:
                self._recording.lack(event.lacks)
                self._recording.has_lost_events |= _reports_a_loss(event, event.lacks)
                if LACKS_PAYLOAD in event.lacks and event.kind == "message":
                    continue
            if event.transport == STDIO:
                self._stdio.take(event)
            else:
                self._http.take(event)

    def finish(self) -> None:
        self._stdio.finish()
        self._http.finish()
        self._recording.end()


def _reports_a_loss(event: Event, lacks: list[str]) -> bool:
    return LACKS_EVENTS in lacks or (LACKS_PAYLOAD in lacks and event.payload != CUT_SHORT)
