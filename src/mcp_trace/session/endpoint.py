"""Finds the revision of each session with one server: a stdio process or an HTTP endpoint."""

import re
from typing import Final

from mcp_trace.protocol.names import (
    CAPABILITIES_KEY,
    MODERN_ERRORS,
    UNSUPPORTED_VERSION,
    VERSION_HEADER,
    VERSION_KEY,
)
from mcp_trace.protocol.revisions import HANDSHAKE_REVISIONS, MODERN, REVISIONS
from mcp_trace.secrets import excerpt
from mcp_trace.session.context import Evidence, Transport
from mcp_trace.session.lane import Lane
from mcp_trace.session.recording import Recording
from mcp_trace.session.subjects import (
    CLIENT,
    SERVER,
    Batch,
    Body,
    Error,
    Exchange,
    HttpRequest,
    HttpResponse,
    Request,
    Response,
    Result,
    SideFetch,
    Subject,
    as_list,
)

_MODERN_MEMBERS: Final = frozenset({"resultType", "supportedVersions", "capabilities"})
_LIKE_A_REVISION: Final = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}|draft", re.IGNORECASE)
_WANTS_A_HANDSHAKE: Final = re.compile(
    r"(no valid|missing) (mcp-)?session[ -]id|session[ -]id( header)? is required"
    r"|(server|session) (is )?not initialized|before initialization|unsupported protocol version"
)
_MOST_HELD: Final = 2000
"""A lane that holds this many subjects is settled on the evidence so far, to bound memory."""
_MOST_WAITING: Final = 200
_TRAFFIC: Final = (Body, HttpRequest, SideFetch)


class Endpoint:
    def __init__(self, recording: Recording, transport: Transport) -> None:
        self._recording = recording
        self._transport = transport
        self._evidence = ~Evidence.NONE if transport == "stdio" else ~Evidence.START
        self.modern: Lane | None = None
        """All 2026-07-28 traffic: no session ID tells its clients apart."""
        self._waiting: list[Lane] = []
        self._agreed: str | None = None
        """The revision of the latest handshake that succeeded."""

    def new_lane(self) -> Lane:
        if self._recording.forced == MODERN:
            return self.modern_lane()
        if len(self._waiting) >= _MOST_WAITING:
            self._settle_waiting(only_refused=True)
        lane = Lane(self._recording, self._transport, self._evidence, self._weigh_legacy)
        self._waiting.append(lane)
        return lane

    def modern_lane(self) -> Lane:
        if self.modern is None:
            evidence = self._evidence
            if self._transport != "stdio":
                evidence &= ~Evidence.ONE_CLIENT
            self.modern = Lane(self._recording, self._transport, evidence, self._weigh_modern)
            if self._recording.forced == MODERN:
                self.modern.settle(MODERN)
        return self.modern

    def settle_rest(self) -> None:
        """Decides every lane that still waits, on whatever evidence there is."""
        opened = [lane for lane in self._waiting if lane.is_waiting and lane.opening]
        if opened:
            self._fall_back(opened[-1])
        if self.modern is not None and self.modern.is_waiting:
            self._settle_unconfirmed(self.modern)
        self._settle_waiting()

    @property
    def was_only_probed(self) -> bool:
        """The client asked for nothing but `server/discover`, and the server did not accept it."""
        modern = self.modern
        if modern is None or not modern.is_waiting or self._agreed:
            return False
        has_handshake = any(lane.opening for lane in self._waiting)
        methods = {request.method for request in modern.held_requests()}
        return methods == {"server/discover"} and not has_handshake

    def set_probe_aside(self) -> None:
        """The client fell back to `initialize` in another process."""
        if self.modern is not None:
            self.modern.discard()
            self.modern = None

    def _weigh_legacy(self, lane: Lane, subject: Subject) -> None:
        for item in subject.items if type(subject) is Batch else [subject]:
            opening = lane.opening
            if not lane.is_waiting:
                return
            if type(item) is Request and is_initialize(item):
                lane.opening, lane.refused = item, False
                lane.evidence |= Evidence.START
            elif opening is None:
                self._weigh_midflow(lane, item)
            elif _answers(item, opening):
                self._weigh_answer(lane, opening, item)
            elif type(item) is HttpResponse and item.exchange is opening.exchange:
                lane.refused = (item.status or 0) >= 300
        if len(lane.held) >= _MOST_HELD:
            self.settle_rest()

    def _weigh_midflow(self, lane: Lane, subject: Subject) -> None:
        """With no `initialize` in sight, its result, a version header or a modern error decides."""
        if type(subject) is Error and subject.code == UNSUPPORTED_VERSION:
            self._confirm_modern(also=lane)
        elif (agreed := _agreed_in(subject)) and not lane.held_requests():
            lane.evidence &= ~(Evidence.START | Evidence.COMPLETE)  # the client's side is missing
            lane.settle(agreed)
        elif (declared := _declared(subject)) and declared in HANDSHAKE_REVISIONS:
            lane.declared = declared
            if type(subject) is HttpRequest and not is_initialize(subject.exchange.message):
                lane.settle(declared)

    def _weigh_answer(self, lane: Lane, opening: Request, answer: Subject) -> None:
        if type(answer) is Error:
            lane.refused = True
            if answer.code == UNSUPPORTED_VERSION:
                self._confirm_modern(also=lane)
            return
        version = answer.result.get("protocolVersion") if type(answer) is Result else None
        if version not in REVISIONS:
            if type(version) is str and self._may_be_agreed(version, opening):
                cause = f"the session agreed on revision {excerpt(version, 40)}, which is unknown"
                self._recording.cannot_judge(answer.event.line, cause)
                lane.discard()
                return
            version = self._best_guess(lane)
        if version is not None:
            self._agreed, lane.refused = version, False
            self._fall_back(lane)
            self._settle_waiting(only_refused=True)
            lane.settle(version)

    def _may_be_agreed(self, unknown: str, opening: Request) -> bool:
        """Else it is a faulty answer, such as "1.0", and the session is on a revision we know."""
        if self._recording.forced or opening.is_deliberate:
            return False
        is_plausible = _LIKE_A_REVISION.search(unknown) is not None
        return is_plausible or opening.params.get("protocolVersion") not in HANDSHAKE_REVISIONS

    def _weigh_modern(self, lane: Lane, subject: Subject) -> None:
        if lane.declared != MODERN:
            lane.declared = _declared(subject) or lane.declared
        if subject.sender == SERVER and _shows_modern(subject, lane):
            self._confirm_modern()
        elif len(lane.held) >= _MOST_HELD:
            self._settle_unconfirmed(lane)

    def _confirm_modern(self, also: Lane | None = None) -> None:
        modern = self.modern_lane()
        for lane in self._waiting:
            if lane.is_waiting and (lane is also or self._is_stray(lane)):
                modern.absorb(lane)
        if modern.is_waiting:
            modern.settle(MODERN)

    def _is_stray(self, lane: Lane) -> bool:
        """Legacy in form, but sent to a server that has agreed to no legacy session."""
        return self._agreed is None and (lane.refused or lane.opening is None)

    def _fall_back(self, legacy: Lane) -> None:
        """The client went on to `initialize`, and the server never showed itself modern."""
        modern = self.modern
        if modern is None or not modern.is_waiting:
            return
        requests = modern.held_requests()
        if legacy.opening and requests and legacy.opening.seq < requests[0].seq:
            return
        self.modern = None
        legacy.unanswered_probes += modern.unanswered_keys()
        if all(request.method == "server/discover" for request in requests):
            legacy.held[:0] = _authorization_steps(modern)
            modern.discard()
        else:
            modern.fallback = legacy.opening
            modern.settle(MODERN, exempt=SERVER)

    def _settle_unconfirmed(self, modern: Lane) -> None:
        probed = any(request.method == "server/discover" for request in modern.held_requests())
        if probed and self._agreed:
            modern.discard()
            self.modern = None
        elif modern.declared == MODERN:
            is_legacy = probed or _wants_a_handshake(modern)
            if is_legacy and not (self._recording.forced or _was_barred(modern)):
                refused = "server/discover" if probed else "a request without a handshake"
                self._recording.note(
                    f"The server did not accept {refused}, so it is not held to {MODERN}. "
                    f"If it means to speak that revision, pass --revision {MODERN}."
                )
            modern.settle(MODERN, exempt=SERVER if is_legacy or self._agreed else None)
        else:
            self._settle_by_guess(modern)

    def _settle_waiting(self, only_refused: bool = False) -> None:
        for lane in self._waiting:
            if not lane.is_waiting or (only_refused and not lane.refused):
                continue
            if self.modern and self.modern.session and self._is_stray(lane):
                self.modern.absorb(lane)
            else:
                self._settle_by_guess(lane)
        self._waiting = [lane for lane in self._waiting if lane.is_waiting]

    def _settle_by_guess(self, lane: Lane) -> None:
        revision = self._best_guess(lane)
        traffic = [subject for subject in lane.held if isinstance(subject, _TRAFFIC)]
        if revision is not None and traffic:
            lane.settle(revision)
            return
        if traffic:
            line = traffic[0].event.line
            self._recording.cannot_judge(line, "nothing shows which revision this session is on")
        lane.discard()

    def _best_guess(self, lane: Lane) -> str | None:
        requested = lane.opening.params.get("protocolVersion") if lane.opening else None
        return (
            self._recording.forced
            or (self._agreed if _was_challenged(lane) else None)
            or (requested if requested in REVISIONS else None)
            or lane.declared
            or self._agreed
            or self._recording.latest_revision
        )


def is_initialize(body: Body | None) -> bool:
    return type(body) is Request and body.method == "initialize" and body.sender == CLIENT


def _was_challenged(lane: Lane) -> bool:
    """A 401 says nothing of revisions; the handshake that follows it does."""
    exchange = lane.opening.exchange if lane.opening else None
    return exchange is not None and exchange.status == 401


def _was_barred(lane: Lane) -> bool:
    """Every request was turned away for who sent it or where to, which shows no revision."""
    statuses = {request.exchange and request.exchange.status for request in lane.held_requests()}
    return statuses <= {401, 403, 421}


def _wants_a_handshake(lane: Lane) -> bool:
    """The server refused a request of 2026-07-28 in the words of an older one."""
    if any(request.meta.get(VERSION_KEY) != MODERN for request in lane.held_requests()):
        return False
    said = (s.error.get("message") for s in lane.held if type(s) is Error and s.sender == SERVER)
    return any(type(text) is str and _WANTS_A_HANDSHAKE.search(text[:500].lower()) for text in said)


def _authorization_steps(probe: Lane) -> list[Subject]:
    """What is worth keeping of a refused `server/discover`: its 401, and the fetches after it."""
    kept: list[Subject] = []
    for subject in probe.held:
        if type(subject) is SideFetch:
            kept.append(subject)
        elif type(subject) is HttpResponse and subject.status == 401:
            alone = Exchange(numbered=False)  # the request belongs to another revision
            alone.response = HttpResponse(
                subject.event, SERVER, alone, subject.session, 401, subject.headers
            )
            kept.append(alone.response)
    return kept


def _answers(subject: Subject, request: Request) -> bool:
    if not isinstance(subject, Response) or subject.sender != SERVER:
        return False
    if _agreed_in(subject):
        return True  # even under a wrong ID
    return subject.key == request.key or (subject.key is None and type(subject) is Error)


def _agreed_in(subject: Subject) -> str | None:
    """The revision in what can only be the result of `initialize`."""
    if type(subject) is not Result or subject.sender != SERVER:
        return None
    version = subject.result.get("protocolVersion")
    return version if version in HANDSHAKE_REVISIONS and "serverInfo" in subject.result else None


def _declared(subject: Subject) -> str | None:
    version = None
    if type(subject) is Request:
        version = subject.meta.get(VERSION_KEY)
        if version is None and CAPABILITIES_KEY in subject.meta:
            return MODERN  # no other revision that we know has that key
    elif type(subject) is HttpRequest:
        version = subject.exchange.header(VERSION_HEADER)
    return version if version in REVISIONS else None


def _shows_modern(subject: Subject, lane: Lane) -> bool:
    if type(subject) is Error:
        return subject.code in MODERN_ERRORS
    if type(subject) is Result:
        is_probing = all(request.method == "server/discover" for request in lane.held_requests())
        if is_probing and _MODERN_MEMBERS.isdisjoint(subject.result):
            return False  # some legacy servers answer any method that they do not know with {}
        return lane.declared == MODERN or MODERN in as_list(subject.result.get("supportedVersions"))
    return False
