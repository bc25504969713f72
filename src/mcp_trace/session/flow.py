"""A flow is the traffic that belongs to one session, before and after its revision is known."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass

from mcp_trace.session.context import Context, Evidence, Transport
from mcp_trace.session.recording import Recording
from mcp_trace.session.subjects import CLIENT, Party, Request, Response, Session, Subject
from mcp_trace.session.tracker import SessionTracker


@dataclass(eq=False)
class Flow:
    """Holds subjects back until it is settled on a revision, and then passes them to a session.

    `_on_hold` sees each subject that is held back, and may settle the flow.
    """

    _recording: Recording
    transport: Transport
    evidence: Evidence
    _on_hold: Callable[[Flow, Subject], None]

    def __post_init__(self) -> None:
        self.accept: Callable[[Subject], None] = self._hold
        self.held: list[Subject] = []
        self.is_waiting = True
        self.session: Session | None = None
        self.tracker: SessionTracker | None = None
        self.initialize: Request | None = None
        """The latest `initialize`."""
        self.refused = False
        """The server refused that `initialize`."""
        self.declared: str | None = None
        """A known revision that a request named, in `_meta` or a header."""
        self.session_id: str | None = None
        self.fallback: Request | None = None
        self.unanswered_probes: list[Hashable] = []
        """The IDs of discarded `server/discover` requests, which may still get a late answer."""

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
        self._forward_to(self.tracker.accept)
        for key in self.unanswered_probes:
            self.session.in_flight[CLIENT].tolerate(key)

    def absorb(self, other: Flow) -> None:
        """Takes the subjects that a waiting flow holds, and all that it is given from now on."""
        if self.is_waiting:
            self.held = sorted(self.held + other.held, key=lambda subject: subject.seq)
            other.held = []
        other._forward_to(lambda subject: self.accept(subject))

    def discard(self) -> None:
        self._forward_to(lambda subject: None)

    def mark_ambiguous(self) -> None:
        """Notes that this flow may have been mixed up with another, which turns some checks off."""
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

    def held_methods(self) -> set[str]:
        return {request.method for request in self.held_requests()}

    def unanswered_keys(self) -> list[Hashable]:
        answered = {s.key for s in self.held if isinstance(s, Response)}
        return [request.key for request in self.held_requests() if request.key not in answered]

    def _hold(self, subject: Subject) -> None:
        self.held.append(subject)
        self._on_hold(self, subject)

    def _forward_to(self, accept: Callable[[Subject], None]) -> None:
        held, self.held = self.held, []
        self.accept, self.is_waiting = accept, False
        for subject in held:
            accept(subject)


def choose_flow(candidates: list[Flow]) -> Flow | None:
    """Picks the flow for an event. If there are several candidates, it marks them all ambiguous.

    Candidates of different revisions could judge the event wrongly, so only a waiting one is used.
    """
    flows = list(dict.fromkeys(candidates))
    if len(flows) == 1:
        return flows[0]
    for flow in flows:
        flow.mark_ambiguous()
    if len({flow.revision for flow in flows}) == 1:
        return flows[0]
    return next((flow for flow in flows if flow.is_waiting), None)
