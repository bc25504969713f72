"""Starts and ends the sessions of one trace, and collects what its report says about them."""

from collections.abc import Callable

from mcp_trace.protocol.revisions import REVISIONS
from mcp_trace.session.context import Context, Evidence, ObserversFor
from mcp_trace.session.subjects import Memos, Session
from mcp_trace.session.tracker import SessionTracker
from mcp_trace.trace.events import (
    LACKS_CERTAINTY,
    LACKS_CREDENTIALS,
    LACKS_EVENTS,
    LACKS_HEADERS,
    LACKS_ORDER,
    LACKS_PAYLOAD,
    LACKS_SESSIONS,
    LACKS_START,
    LACKS_TRANSPORT,
    RecorderNote,
)

_HISTORY = Evidence.START | Evidence.COMPLETE
_LACKS = {
    LACKS_ORDER: (Evidence.ORDER, "the order between the two parties' messages"),
    LACKS_HEADERS: (Evidence.HEADERS, "every HTTP header"),
    LACKS_CREDENTIALS: (Evidence.NONE, "any Authorization header"),
    LACKS_EVENTS: (_HISTORY, "every event"),
    LACKS_START: (_HISTORY, "the start of a session"),
    LACKS_CERTAINTY: (_HISTORY, "proof that no event is missing"),
    LACKS_SESSIONS: (_HISTORY | Evidence.ONE_CLIENT, "which session each message belongs to"),
    LACKS_PAYLOAD: (_HISTORY, "the content of every message"),
    LACKS_TRANSPORT: (Evidence.WIRE, "the bytes of a real transport"),
}


class Recording:
    def __init__(
        self, forced: str | None, observers_for: ObserversFor, on_end: Callable[[Session], object]
    ) -> None:
        self.forced = forced
        """The revision that the user named, which overrides what the trace shows."""
        self._observers_for = observers_for
        self._on_end = on_end
        self.memos = Memos()
        self._lacking = Evidence.NONE
        self._open: dict[Session, SessionTracker] = {}
        self.sessions = 0
        self.revisions: set[str] = set()
        self.agreed: set[str] = set()
        """The revisions on which both parties agreed."""
        self.latest_revision: str | None = None
        self.notes: dict[str, None] = {}
        """Sentences on what could not be judged, in order and each once."""
        self.recorder_notes: dict[RecorderNote, None] = {}
        self.has_lost_events = False
        self.unjudged: tuple[int, str] | None = None
        """The line and the cause, for the first session whose revision could not be told."""

    @property
    def revision_of_recorder(self) -> str | None:
        noted = (note.revision for note in self.recorder_notes)
        return next((revision for revision in noted if revision in REVISIONS), None)

    def start_session(self, context: Context) -> SessionTracker:
        context = context._replace(
            revision=self.forced or context.revision, evidence=context.evidence & ~self._lacking
        )
        session = Session(context, self.memos)
        tracker = self._open[session] = SessionTracker(session, self._observers_for)
        self.revisions.add(context.revision)
        self.latest_revision = context.revision
        return tracker

    def end_session(self, session: Session) -> None:
        if session in self._open:
            self._open.pop(session).end()
            self._on_end(session)
            # A handshake that failed does not count as a session.
            failed = session.initialize and not session.initialize_result
            attempt = failed and session.traits.has_handshake
            self.sessions += not attempt
            if not attempt and session.context.exempt is None:
                self.agreed.add(session.revision)

    def end(self) -> None:
        for session in list(self._open):
            self.end_session(session)
        if self.revisions and not self.sessions:
            self.sessions = 1

    def lack(self, names: list[str]) -> None:
        """Takes the `lacks` of an event, and turns off the checks that need what is lacking."""
        for lost, what in (_LACKS[name] for name in names if name in _LACKS):
            self.note(f"The recording did not keep {what}; clauses that need it are not observed.")
            if lost not in self._lacking:
                self._lacking |= lost
                for tracker in self._open.values():
                    tracker.lose_evidence(lost)

    def note(self, sentence: str) -> None:
        self.notes[sentence] = None

    def cannot_judge(self, line: int, cause: str) -> None:
        self.unjudged = self.unjudged or (line, cause)
