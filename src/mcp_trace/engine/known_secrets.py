"""Finds the secrets of a trace, so that the report can mask them wherever they are repeated."""

import re
from collections.abc import Iterable, Iterator
from typing import Final

from mcp_trace.checks.verdicts import Problem, Thing, quote
from mcp_trace.engine.occurrences import member_at
from mcp_trace.protocol.names import SESSION_HEADER
from mcp_trace.secrets import MASK, SHORTEST_SECRET, SeenSecrets, is_credential_name
from mcp_trace.session.subjects import Body, Response, Subject
from mcp_trace.trace.events import Event

_QUOTED_MASK: Final = f'"{MASK}"'


class TraceSecrets(SeenSecrets):
    def __init__(self) -> None:
        super().__init__()
        self._searched: tuple[Subject, ...] = ()

    def watch(self, events: Iterable[Event]) -> Iterator[Event]:
        for event in events:
            self.note_traffic(event.payload, event.headers)
            if event.target and "=" in event.target and MASK not in event.target:
                self.note_text(event.target)
            yield event

    def note_fault(self, subject: Subject, place: Subject) -> None:
        """Searches the events that a finding may quote. One event can have many faults."""
        if len(self._searched) == 2 and self._searched[0] is subject and self._searched[1] is place:
            return
        self._searched = subject, place
        asked = subject.request if isinstance(subject, Response) else None
        carrier = subject.exchange.request if subject.exchange else None
        for part in {id(part): part for part in (subject, place, asked, carrier) if part}.values():
            payload = part.payload if isinstance(part, Body) else part.event.payload
            self.note_quoted(payload, part.event.headers)


def message_of(problem: Problem, place: Subject) -> str:
    """Hides a value at fault that has a secret's name. It may be too short to mask everywhere."""
    if not isinstance(place, Body):
        return problem.message
    found = member_at(place.payload, problem.at)
    if not (found.is_secret and found.is_there) or found.value in (None, True, False, "", [], {}):
        return problem.message
    quoted = re.escape(quote(found.value))
    return re.sub(rf"(?<![\w.]){quoted}(?!\w|\.\d)", _QUOTED_MASK, problem.message, count=1)


def without_session_secrets(thing: Thing, subject: Subject) -> Thing:
    """A fingerprint must not depend on the session's ID or the request's credentials."""
    request = subject.exchange.request if subject.exchange else None
    found = [subject.session.id or ""]
    for name, value in (request.headers or {}).items() if request else ():
        if name == SESSION_HEADER:
            found.append(value)
        elif is_credential_name(name):
            found += value.split()[1:] or [value] * (name != "authorization")
    for secret in found:
        if len(secret) >= SHORTEST_SECRET and secret != MASK:
            thing = Thing(thing.kind, *(word.replace(secret, "***") for word in thing[1:]))
    return thing
