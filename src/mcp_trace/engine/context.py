"""Reads the traces again, to give each defect the messages around it."""

from collections import deque
from collections.abc import Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Final, NamedTuple

from mcp_trace.engine.judge import Read
from mcp_trace.engine.steps import step_of
from mcp_trace.protocol.names import SESSION_HEADER
from mcp_trace.report.defects import defects
from mcp_trace.report.model import Finding, Occurrence, Step
from mcp_trace.secrets import Masker, SeenSecrets
from mcp_trace.trace.errors import TraceError
from mcp_trace.trace.events import STDIO, Event

MOST_DEFECTS: Final = 200
_BEFORE: Final = 7
_AFTER: Final = 4
_REACH: Final = 200
"""How many events of the file are searched, each way, for those of the same session."""


class _Seen(NamedTuple):
    number: int
    """Its position in the file."""
    event: Event
    session: Hashable
    """None where the trace does not say."""


@dataclass
class _Window:
    focus: _Seen
    causes: list[_Seen]
    """The request that the focus answers, and the related line. They may be far away."""
    before: list[_Seen]
    after: list[_Seen] = field(default_factory=list)

    def events(self) -> dict[int, Event]:
        shown = (*self.causes, *self.before, self.focus, *self.after)
        return {seen.number: seen.event for seen in shown}


def with_context(
    findings: list[Finding], readers: Mapping[str, Read], known_secrets: set[str]
) -> list[Finding]:
    """Whole messages quote more than findings do, so every event is searched for more secrets."""
    shown = [defect.finding for defect in defects(f for f in findings if f.is_open)]
    by_reader: dict[Read, list[Finding]] = {}
    for finding in shown[:MOST_DEFECTS]:
        if not finding.context and (read := readers.get(finding.occurrences[0].trace)):
            by_reader.setdefault(read, []).append(finding)
    contexts: dict[int, list[Step]] = {}
    secrets = set(known_secrets)
    for read, found in by_reader.items():
        anywhere = SeenSecrets()
        windows = _windows(read, [finding.occurrences[0] for finding in found], anywhere)
        for finding in found:
            first = finding.occurrences[0]
            if window := windows.get((first.line, first.seq)):
                contexts[id(finding)] = _steps(window, first)
        # The secrets of the events that are shown get room of their own.
        quoted = SeenSecrets()
        for event in {n: e for w in windows.values() for n, e in w.events().items()}.values():
            quoted.note_quoted(event.payload, event.headers)
        secrets |= anywhere.values | anywhere.likely | quoted.values | quoted.likely
    contexts = Masker(secrets).mask(contexts)
    return [replace(f, context=contexts.get(id(f), f.context)) for f in findings]


def _windows(
    read: Read, places: list[Occurrence], secrets: SeenSecrets
) -> dict[tuple[int, int], _Window]:
    wanted = {(place.line, place.seq) for place in places}
    related_lines = {place.related_line for place in places}
    related: dict[int | None, _Seen] = {}
    requests: dict[Hashable, _Seen] = {}
    sessions = _Sessions()
    recent: deque[_Seen] = deque(maxlen=_REACH)
    windows: dict[tuple[int, int], _Window] = {}
    filling: deque[_Window] = deque()
    with suppress(TraceError):  # The judge has reported it, and judged the events before it.
        for number, event in enumerate(read()):
            secrets.note_quoted(event.payload, event.headers)
            seen = _Seen(number, event, sessions.of(event))
            while filling and number - filling[0].focus.number > _REACH:
                filling.popleft()
            for window in filling:
                if len(window.after) < _AFTER and _is_same_session(seen, window.focus):
                    window.after.append(seen)
            request = _pair(seen, requests)
            if (place := (event.line, event.seq)) in wanted:
                lines = {p.related_line for p in places if (p.line, p.seq) == place}
                causes = filter(None, [request, *map(related.get, lines)])
                before = [other for other in recent if _is_same_session(other, seen)]
                windows[place] = _Window(seen, list(causes), before[-_BEFORE:])
                filling.append(windows[place])
            if event.line in related_lines:
                related.setdefault(event.line, seen)
            recent.append(seen)
    return windows


class _Sessions:
    """Tells sessions apart by what the trace says outright: a new start, or a session's ID."""

    def __init__(self) -> None:
        self._processes = 0
        self._has_handshake = False
        self._by_exchange: dict[int, str] = {}

    def of(self, event: Event) -> Hashable:
        if event.transport == STDIO:
            is_hello = type(event.payload) is dict and event.payload.get("method") == "initialize"
            if event.event == "transport-open" or (is_hello and self._has_handshake):
                self._processes, self._has_handshake = self._processes + 1, False
            self._has_handshake |= is_hello
            return self._processes
        if event.exchange is None:
            return None
        for name, value in (event.headers or {}).items():
            if name.lower() == SESSION_HEADER:
                self._by_exchange[event.exchange] = value
        return self._by_exchange.get(event.exchange)


def _is_same_session(one: _Seen, other: _Seen) -> bool:
    return one.session == other.session or one.session is None or other.session is None


def _pair(seen: _Seen, requests: dict[Hashable, _Seen]) -> _Seen | None:
    """Remembers a request, or returns the one that a response answers."""
    event = seen.event
    payload: Any = event.payload
    if type(payload) is not dict or type(payload.get("id")) not in (int, str):
        return None
    is_request = "method" in payload
    asked_by_client = event.direction.startswith("client") == is_request
    # A client's answer rides an exchange of its own.
    scope = event.exchange if asked_by_client and event.exchange is not None else seen.session
    key = asked_by_client, scope, payload["id"]
    if is_request:
        requests[key] = seen
        return None
    return requests.pop(key, None)


def _steps(window: _Window, at: Occurrence) -> list[Step]:
    steps, previous = [], None
    for number, event in sorted(window.events().items()):
        step = step_of(event, at.pointer if number == window.focus.number else None)
        steps.append(replace(step, skipped=0 if previous is None else number - previous - 1))
        previous = number
    return steps
