"""Decides the revision of each flow with one server: a stdio process or an HTTP endpoint.

A handshake flow opens with `initialize`, or would have. A stateless flow has all the requests
of one stateless revision, since no session ID tells their clients apart. A client may probe with
`server/discover` and then fall back to `initialize`; that probe is not judged.
"""

from typing import Final

from mcp_trace.protocol.names import UNSUPPORTED_VERSION
from mcp_trace.protocol.revisions import HANDSHAKE_REVISIONS, REVISIONS, STATELESS_REVISIONS
from mcp_trace.secrets import excerpt
from mcp_trace.session import revision_clues as clues
from mcp_trace.session.context import Evidence, Transport
from mcp_trace.session.flow import Flow
from mcp_trace.session.recording import Recording
from mcp_trace.session.revision_clues import DISCOVER, is_initialize
from mcp_trace.session.subjects import (
    SERVER,
    Batch,
    Body,
    Error,
    Exchange,
    HttpRequest,
    HttpResponse,
    Request,
    Result,
    SideFetch,
    Subject,
)

_MOST_HELD: Final = 2000
"""A flow that holds this many subjects is settled on the evidence so far, to limit memory."""
_MOST_WAITING: Final = 200
_TRAFFIC: Final = (Body, HttpRequest, SideFetch)


class Endpoint:
    def __init__(self, recording: Recording, transport: Transport) -> None:
        self._recording = recording
        self._transport = transport
        self._evidence = ~Evidence.NONE if transport == "stdio" else ~Evidence.START
        self._forced_stateless = (
            recording.forced if recording.forced in STATELESS_REVISIONS else None
        )
        self.stateless: dict[str | None, Flow] = {}
        """The stateless flows by revision. The key is None until something names a revision."""
        self.latest_stateless: Flow | None = None
        self.began_midway = False
        """The recording missed the start, which only a stateless revision allows on stdio."""
        self._waiting: list[Flow] = []
        """The handshake flows whose revision is not known yet."""
        self._agreed: str | None = None
        """The revision of the latest handshake that succeeded."""

    def new_flow(self) -> Flow:
        """Opens a handshake flow, unless the user has forced a stateless revision."""
        if self._forced_stateless:
            return self.stateless_flow()
        if len(self._waiting) >= _MOST_WAITING:
            self._settle_waiting(only_refused=True)
        flow = Flow(self._recording, self._transport, self._evidence, self._inspect_handshake)
        self._waiting.append(flow)
        return flow

    def stateless_flow(self, revision: str | None = None) -> Flow:
        """The flow of a stateless revision. A request that names none joins the latest flow."""
        revision = self._forced_stateless or revision
        flow = self.stateless.get(revision) if revision else self.latest_stateless
        if flow is None:
            unnamed = self.stateless.pop(None, None)
            flow = self.stateless[revision] = unnamed or self._new_stateless()
        self.latest_stateless = flow
        return flow

    def settle_rest(self) -> None:
        """Settles every flow that still waits, on whatever evidence there is."""
        opened = [flow for flow in self._waiting if flow.is_waiting and flow.initialize]
        if opened:
            self._fall_back(opened[-1])
        for flow in self._unconfirmed():
            self._settle_unconfirmed(flow)
        self._settle_waiting()

    @property
    def was_only_probed(self) -> bool:
        """The client asked for nothing but `server/discover`, and the server did not accept it."""
        flows = self.stateless.values()
        if not flows or self._agreed or any(flow.initialize for flow in self._waiting):
            return False
        return all(flow.is_waiting and flow.held_methods() == {DISCOVER} for flow in flows)

    def discard_probes(self) -> None:
        for flow in list(self.stateless.values()):
            flow.discard()
            self._remove_stateless(flow)

    def _new_stateless(self) -> Flow:
        evidence = self._evidence
        if self._transport != "stdio":
            evidence &= ~Evidence.ONE_CLIENT
        if self.began_midway:
            evidence &= ~Evidence.START
        flow = Flow(self._recording, self._transport, evidence, self._inspect_stateless)
        if self._forced_stateless:
            flow.settle(self._forced_stateless)
        return flow

    def _remove_stateless(self, flow: Flow) -> None:
        self.stateless = {
            date: other for date, other in self.stateless.items() if other is not flow
        }
        self.latest_stateless = next(reversed(self.stateless.values()), None)

    def _unconfirmed(self) -> list[Flow]:
        """The stateless flows on which the server has not shown itself to be stateless."""
        return [flow for flow in self.stateless.values() if flow.is_waiting]

    def _inspect_handshake(self, flow: Flow, subject: Subject) -> None:
        for item in subject.items if type(subject) is Batch else [subject]:
            initialize = flow.initialize
            if not flow.is_waiting:
                return
            if type(item) is Request and is_initialize(item):
                flow.initialize, flow.refused = item, False
                flow.evidence |= Evidence.START
                self._tell_stateless_session(item)
            elif initialize is None:
                self._inspect_without_initialize(flow, item)
            elif clues.answers_initialize(item, initialize):
                self._inspect_answer(flow, initialize, item)
            elif type(item) is HttpResponse and item.exchange is initialize.exchange:
                flow.refused = (item.status or 0) >= 300
        if len(flow.held) >= _MOST_HELD:
            self.settle_rest()

    def _tell_stateless_session(self, initialize: Request) -> None:
        """A client that falls back opens a new session, but breaks a rule of the stateless one."""
        session = self.latest_stateless.session if self.latest_stateless else None
        if session is None or session.last is None:
            return
        if session.next_initialize is None or session.next_initialize.seq < session.last.seq:
            session.next_initialize = initialize

    def _inspect_without_initialize(self, flow: Flow, subject: Subject) -> None:
        if type(subject) is Error and subject.code == UNSUPPORTED_VERSION:
            self._confirm_stateless(self.stateless_flow(), refused=flow)
        elif (agreed := clues.agreed_revision(subject)) and not flow.held_requests():
            # The recording lacks the client's side.
            flow.evidence &= ~(Evidence.START | Evidence.COMPLETE)
            flow.settle(agreed)
        elif (declared := clues.declared_revision(subject)) and declared in HANDSHAKE_REVISIONS:
            flow.declared = declared
            if type(subject) is HttpRequest and not is_initialize(subject.exchange.message):
                flow.settle(declared)

    def _inspect_answer(self, flow: Flow, initialize: Request, answer: Subject) -> None:
        if type(answer) is Error:
            flow.refused = True
            if answer.code == UNSUPPORTED_VERSION:
                self._confirm_stateless(self.stateless_flow(), refused=flow)
            return
        version = answer.result.get("protocolVersion") if type(answer) is Result else None
        if version not in REVISIONS:
            must_judge = self._recording.forced or initialize.is_deliberate or answer.is_scripted
            is_name = type(version) is str and clues.may_be_real_revision(version, initialize)
            if is_name and not must_judge:
                cause = (
                    f"the session agreed on revision {excerpt(str(version), 40)}, which is unknown"
                )
                self._recording.cannot_judge(answer.event.line, cause)
                flow.discard()
                return
            version = self._best_guess(flow)
        if version is not None:
            self._agreed, flow.refused = version, False
            self._fall_back(flow)
            self._settle_waiting(only_refused=True)
            flow.settle(version)

    def _inspect_stateless(self, flow: Flow, subject: Subject) -> None:
        if flow.declared not in STATELESS_REVISIONS:
            flow.declared = clues.declared_revision(subject) or flow.declared
        if subject.sender == SERVER and clues.shows_stateless_server(subject, flow):
            self._confirm_stateless(flow)
        elif len(flow.held) >= _MOST_HELD:
            self._settle_unconfirmed(flow)

    def _confirm_stateless(self, stateless: Flow, refused: Flow | None = None) -> None:
        """The server is stateless, so its answers to handshake traffic are judged as such too."""
        for flow in self._waiting:
            if flow.is_waiting and (flow is refused or self._has_no_session(flow)):
                stateless.absorb(flow)
        if stateless.is_waiting:
            stateless.settle(self._stateless_revision(stateless))

    def _stateless_revision(self, flow: Flow) -> str:
        """The revision that the flow's requests named, or else one that the server supports."""
        if self.stateless.get(None) is flow:
            supported = filter(None, map(clues.supported_stateless_revision, flow.held))
            self.stateless_flow(next(supported, STATELESS_REVISIONS[0]))
        return next(date for date, other in self.stateless.items() if date and other is flow)

    def _has_no_session(self, flow: Flow) -> bool:
        """Whether a handshake flow went to a server that has never completed a handshake."""
        return self._agreed is None and (flow.refused or flow.initialize is None)

    def _fall_back(self, handshake: Flow) -> None:
        """Ends the stateless attempts that the client gave up in favour of `initialize`."""
        for attempt in self._unconfirmed():
            requests = attempt.held_requests()
            if handshake.initialize and requests and handshake.initialize.seq < requests[0].seq:
                continue
            revision = self._stateless_revision(attempt)
            self._remove_stateless(attempt)
            handshake.unanswered_probes += attempt.unanswered_keys()
            if attempt.held_methods() <= {DISCOVER}:
                handshake.held[:0] = _authorization_steps(attempt)
                attempt.discard()
            else:
                attempt.fallback = handshake.initialize
                attempt.settle(revision, exempt=SERVER)

    def _settle_unconfirmed(self, flow: Flow) -> None:
        probed = DISCOVER in flow.held_methods()
        if probed and self._agreed:
            flow.discard()
            self._remove_stateless(flow)
        elif flow.declared in STATELESS_REVISIONS:
            revision = self._stateless_revision(flow)
            # A 401 declines no revision, and the rules on authorization apply to it.
            declined = probed and not clues.was_challenged(flow)
            needs_handshake = declined or clues.server_wants_a_handshake(flow, revision)
            if needs_handshake and not (self._recording.forced or clues.was_denied_access(flow)):
                refused = DISCOVER if probed else "a request without a handshake"
                self._recording.note(
                    f"The server did not accept {refused}, so it is not held to {revision}. "
                    f"If it means to speak that revision, pass --revision {revision}."
                )
            flow.settle(revision, exempt=SERVER if needs_handshake or self._agreed else None)
        else:
            self._settle_by_guess(flow)

    def _settle_waiting(self, only_refused: bool = False) -> None:
        stateless = self.latest_stateless
        for flow in self._waiting:
            if not flow.is_waiting or (only_refused and not flow.refused):
                continue
            if stateless and stateless.session and self._has_no_session(flow):
                stateless.absorb(flow)
            else:
                self._settle_by_guess(flow)
        self._waiting = [flow for flow in self._waiting if flow.is_waiting]

    def _settle_by_guess(self, flow: Flow) -> None:
        revision = self._best_guess(flow)
        traffic = [subject for subject in flow.held if isinstance(subject, _TRAFFIC)]
        if revision is not None and traffic:
            flow.settle(revision)
            return
        if traffic:
            line = traffic[0].event.line
            self._recording.cannot_judge(line, "nothing shows which revision this session is on")
        flow.discard()

    def _best_guess(self, flow: Flow) -> str | None:
        requested = flow.initialize.params.get("protocolVersion") if flow.initialize else None
        return (
            self._recording.forced
            # A 401 shows no revision, but the handshake that follows it does.
            or (self._agreed if clues.initialize_got_401(flow) else None)
            or (requested if requested in REVISIONS else None)
            or flow.declared
            or self._agreed
            or self._recording.latest_revision
            or self._recording.revision_of_recorder
        )


def _authorization_steps(probe: Flow) -> list[Subject]:
    """The parts of a refused probe that are still judged: its 401, and the fetches after it."""
    kept: list[Subject] = []
    for subject in probe.held:
        if type(subject) is SideFetch:
            kept.append(subject)
        elif type(subject) is HttpResponse and subject.status == 401:
            # The request is left out because it belongs to another revision.
            exchange = Exchange(numbered=False)
            exchange.response = HttpResponse(subject.event, SERVER, exchange, 401, subject.headers)
            kept.append(exchange.response)
    return kept
