"""Sorts the events of stdio connections into sessions."""

from mcp_trace.protocol.names import CAPABILITIES_KEY, OPENERS, VERSION_KEY
from mcp_trace.protocol.revisions import STATELESS_REVISIONS
from mcp_trace.session.classify import classify
from mcp_trace.session.endpoint import Endpoint
from mcp_trace.session.flow import Flow, choose_flow
from mcp_trace.session.recording import Recording
from mcp_trace.session.subjects import (
    CLIENT,
    SERVER,
    Body,
    Closing,
    Junk,
    Message,
    Party,
    Request,
    Response,
)
from mcp_trace.trace.events import TO_SERVER, Event


class StdioSorter:
    """Follows one process at a time. It has at most one handshake flow, beside stateless ones."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._probed: tuple[Endpoint, Flow | None] | None = None
        """The process before this one, if the client gave it up after `server/discover`."""
        self._has_begun = False
        self._awaits_earlier_exit = False
        self._held_exit: Event | None = None
        """An exit that may be the previous process's, until later events show whose it was."""
        self._start_process()

    def _start_process(self) -> None:
        self._endpoint = Endpoint(self._recording, "stdio")
        self._handshake: Flow | None = None
        self._current: Flow | None = None
        """The flow of the client's latest request."""
        self._only_flow: Flow | None = None
        """While a process has just one session, most messages go straight to this flow."""
        self._has_requests = False
        self._closed: set[Party] = set()

    def take(self, event: Event) -> None:
        sender: Party = CLIENT if event.direction == TO_SERVER else SERVER
        if event.kind == "message":
            body = classify(event, sender, None, event.payload)
            if self._held_exit is not None and (sender == SERVER or _is_opener(body)):
                self._release_exit(process_lives=sender == SERVER)
            flow = self._only_flow
            if flow is None or (type(body) is Request and (body.meta or body.method in OPENERS)):
                flow = self._flow_for(body)
            if flow is not None:
                flow.accept(body)
        elif event.kind == "lifecycle":
            self._take_lifecycle(event, sender)

    def _take_lifecycle(self, event: Event, sender: Party) -> None:
        is_opening = event.event == "transport-open"
        self._release_exit(process_lives=sender == SERVER and not is_opening)
        if is_opening:
            self._has_begun = True
            if self._has_requests:
                self._next_process()
        elif sender == SERVER and self._awaits_earlier_exit:
            self._awaits_earlier_exit, self._held_exit = False, event
        else:
            self._close(event, sender)

    def _release_exit(self, process_lives: bool) -> None:
        """Gives the held exit to this process, unless it looks like the end of the previous one."""
        event, self._held_exit = self._held_exit, None
        if event is None or process_lives:
            return
        if event.exit is None or not (event.exit.code == 0 or event.exit.by == CLIENT):
            self._close(event, SERVER)

    def _close(self, event: Event, sender: Party) -> None:
        self._closed.add(sender)
        self._only_flow = None
        for flow in self._flows():
            flow.accept(Closing(event, sender, None))

    def finish(self) -> None:
        self._release_exit(process_lives=False)
        fell_back = self._handshake is not None and self._handshake.initialize is not None
        self._end_process()
        if self._probed:
            (self._endpoint, self._handshake), self._probed = self._probed, None
            if fell_back:
                self._endpoint.discard_probes()
            self._end_process()

    def _next_process(self) -> None:
        self._awaits_earlier_exit = SERVER not in self._closed
        if self._probed is None and self._endpoint.was_only_probed:
            self._probed = self._endpoint, self._handshake
            self._start_process()
        else:
            self.finish()

    def _end_process(self) -> None:
        self._endpoint.settle_rest()
        for flow in self._flows():
            if flow.session is not None:
                self._recording.end_session(flow.session)
        self._start_process()

    def _flows(self) -> list[Flow]:
        flows = (self._handshake, *self._endpoint.stateless.values())
        return list(dict.fromkeys(filter(None, flows)))

    def _flow_for(self, body: Body) -> Flow | None:
        flow: Flow | None
        if not self._has_begun:
            self._has_begun = True
            self._endpoint.began_midway = _follows_earlier_traffic(body)
        if type(body) is Request and body.sender == CLIENT:
            if CLIENT in self._closed or (self._closed and body.method in OPENERS):
                self._next_process()  # A new process began, but that was not recorded.
            self._has_requests = True
            flow = self._current = self._flow_for_request(body)
        else:
            flow = self._flow_for_other(body)
        count = len(self._endpoint.stateless) + (self._handshake is not None)
        self._only_flow = (
            flow if count == 1 and flow and flow.session and not self._closed else None
        )
        return flow

    def _flow_for_request(self, request: Request) -> Flow:
        if request.method == "initialize":
            return self._flow_for_initialize()
        handshake, version = self._handshake, request.meta.get(VERSION_KEY)
        established = handshake is not None and handshake.session is not None
        has_metadata = version is not None or CAPABILITIES_KEY in request.meta
        looks_stateless = has_metadata or request.method == "server/discover"
        if version in STATELESS_REVISIONS:
            return self._endpoint.stateless_flow(version)
        if looks_stateless and not established:
            return self._endpoint.stateless_flow()
        stateless = self._endpoint.latest_stateless
        if stateless and stateless is self._current and (looks_stateless or not established):
            return stateless
        return self._handshake_flow()

    def _flow_for_initialize(self) -> Flow:
        earlier = self._handshake
        if earlier is None or earlier.is_waiting or earlier is self._endpoint.latest_stateless:
            return self._handshake_flow()
        flow = self._handshake = self._endpoint.new_flow()
        if earlier.session is not None:
            if any(party.requests for party in earlier.session.in_flight.values()):
                flow.mark_ambiguous()  # Answers to the earlier session may still come.
            self._recording.end_session(earlier.session)
        return flow

    def _flow_for_other(self, body: Body) -> Flow | None:
        handshake, stateless = self._handshake, self._stateless_flow_for(body)
        if stateless is None or (type(body) is Junk and stateless.is_waiting):
            # Junk must be judged even if the stateless flow is a probe that gets discarded.
            return self._handshake_flow()
        if (
            handshake is None
            or handshake is stateless
            or not (handshake.session or handshake.initialize)
        ):
            return stateless
        flow, other = (
            (stateless, handshake) if self._current is stateless else (handshake, stateless)
        )
        if isinstance(body, Response) and body.sender == SERVER:
            return other if other.awaits(body.key) and not flow.awaits(body.key) else flow
        if type(body) is Junk or handshake.session is None:
            return flow
        # A stateless server sends messages only about requests that are in flight.
        if type(body) is Request or isinstance(body, Response):
            return handshake
        if stateless.session is None or not stateless.session.in_flight[CLIENT].requests:
            return handshake
        handshake.mark_ambiguous()
        stateless.mark_ambiguous()
        return None

    def _stateless_flow_for(self, body: Body) -> Flow | None:
        """If the client uses several stateless revisions, the one that expects this message."""
        flows = self._endpoint.stateless.values()
        if len(flows) < 2:
            return self._endpoint.latest_stateless
        if isinstance(body, Response):
            expecting = [flow for flow in flows if flow.awaits(body.key)]
        else:
            expecting = [f for f in flows if f.session and f.session.in_flight[CLIENT].requests]
        return choose_flow(expecting) or self._endpoint.latest_stateless

    def _handshake_flow(self) -> Flow:
        if self._handshake is None:
            self._handshake = self._endpoint.new_flow()
        return self._handshake


def _is_opener(body: Body) -> bool:
    return type(body) is Request and body.method in OPENERS


def _follows_earlier_traffic(first: Body) -> bool:
    """Whether the first message of a recording shows that the process was already in use."""
    if first.sender == SERVER:
        return isinstance(first, Message)
    return type(first) is Request and first.seq > 1 and type(first.key) is int and first.key > 1
