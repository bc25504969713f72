"""Holds the subjects of one session back until its revision is known."""

from __future__ import annotations

from collections.abc import Callable, Hashable

from mcp_trace.session.context import Context, Evidence, Transport
from mcp_trace.session.recording import Recording
from mcp_trace.session.subjects import CLIENT, Party, Request, Response, Session, Subject
from mcp_trace.session.tracker import SessionTracker


class Lane:
    """The subjects that belong together. `accept` leads to a session once there is one."""

    def __init__(
        self,
        recording: Recording,
        transport: Transport,
        evidence: Evidence,
        on_hold: Callable[[Lane, Subject], None],
    ) -> None:
        self._recording = recording
        self._on_hold = on_hold
        self.transport = transport
        self.evidence = evidence
        self.accept: Callable[[Subject], None] = self._hold
        self.held: list[Subject] = []
        self.is_waiting = True
        self.session: Session | None = None
        self.tracker: SessionTracker | None = None
        self.opening: Request | None = None
        """The latest `initialize`."""
        self.refused = False
        self.declared: str | None = None
        """A known revision that a request named, in `_meta` or a header."""
        self.session_id: str | None = None
        self.fallback: Request | None = None
        self.unanswered_probes: list[Hashable] = []
        """The IDs of requests that were set aside, to which a late answer may still come."""

    @property
    def revision(self) -> str | None:
        return self.session.revision if self.session else None

    @property
    def is_terminated(self) -> bool:
        return self.session is not None and self.session.terminated is not None

    def settle(self, revision: str, exempt: Party | None = None) -> None:
        context = Context(revision, self.transport, self.evidence, exempt)
        self.tracker = self._recording.start_session(context)
        self.session = self.tracker.session
        self.session.fallback = self.fallback
        self.session.first = self.held[0] if self.held else None
        self._lead_to(self.tracker.accept)
        for key in self.unanswered_probes:
            self.session.in_flight[CLIENT].tolerate(key)

    def absorb(self, other: Lane) -> None:
        """Takes over a waiting lane: what it holds, and what it is sent from now on."""
        if self.is_waiting:
            self.held = sorted(self.held + other.held, key=lambda subject: subject.seq)
            other.held = []
        other._lead_to(lambda subject: self.accept(subject))

    def discard(self) -> None:
        self._lead_to(lambda subject: None)

    def mark_ambiguous(self) -> None:
        """Some traffic may be another session's, and some of this one's may have gone there."""
        lost = Evidence.COMPLETE | Evidence.ONE_CLIENT
        self.evidence &= ~lost
        if self.tracker is not None:
            self.tracker.lose_evidence(lost)

    def awaits(self, key: Hashable) -> bool:
        if self.session is not None:
            return self.session.in_flight[CLIENT].expects(key)
        return key in self.unanswered_keys()

    def held_requests(self) -> list[Request]:
        return [s for s in self.held if type(s) is Request and s.sender == CLIENT]

    def unanswered_keys(self) -> list[Hashable]:
        answered = {s.key for s in self.held if isinstance(s, Response)}
        return [request.key for request in self.held_requests() if request.key not in answered]

    def _hold(self, subject: Subject) -> None:
        self.held.append(subject)
        self._on_hold(self, subject)

    def _lead_to(self, accept: Callable[[Subject], None]) -> None:
        held, self.held = self.held, []
        self.accept, self.is_waiting = accept, False
        for subject in held:
            accept(subject)
