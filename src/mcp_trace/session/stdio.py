"""Sorts the events of stdio connections into sessions."""

from typing import Final

from mcp_trace.protocol.names import CAPABILITIES_KEY, VERSION_KEY
from mcp_trace.protocol.revisions import MODERN
from mcp_trace.session.classify import classify
from mcp_trace.session.endpoint import Endpoint
from mcp_trace.session.lane import Lane
from mcp_trace.session.recording import Recording
from mcp_trace.session.subjects import (
    CLIENT,
    NO_SESSION,
    SERVER,
    Body,
    Closing,
    Junk,
    Party,
    Request,
    Response,
)
from mcp_trace.trace.events import TO_SERVER, Event

_OPENERS: Final = frozenset({"initialize", "server/discover"})


class StdioSorter:
    """One process at a time, with at most a legacy and a modern session on it."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._probed: tuple[Endpoint, Lane | None] | None = None
        """The process before this one, if the client gave it up after `server/discover`."""
        self._start_process()

    def _start_process(self) -> None:
        self._endpoint = Endpoint(self._recording, "stdio")
        self._legacy: Lane | None = None
        self._current: Lane | None = None
        """The lane of the client's latest request."""
        self._only: Lane | None = None
        """The lane of every ordinary message, while there is no other to choose."""
        self._has_spoken = False
        self._closed: set[Party] = set()

    def take(self, event: Event) -> None:
        sender: Party = CLIENT if event.direction == TO_SERVER else SERVER
        if event.kind == "message":
            body = classify(event, sender, None, event.payload)
            lane = self._only
            if lane is None or (type(body) is Request and (body.meta or body.method in _OPENERS)):
                lane = self._lane_for(body)
            if lane is not None:
                lane.accept(body)
        elif event.event == "transport-open":
            if self._has_spoken:
                self._next_process()
        elif event.kind == "lifecycle":
            self._closed.add(sender)
            self._only = None
            for lane in self._lanes():
                lane.accept(Closing(event, sender, None, NO_SESSION))

    def finish(self) -> None:
        fell_back = self._legacy is not None and self._legacy.opening is not None
        self._end_process()
        if self._probed:
            (self._endpoint, self._legacy), self._probed = self._probed, None
            if fell_back:
                self._endpoint.set_probe_aside()
            self._end_process()

    def _next_process(self) -> None:
        if self._probed is None and self._endpoint.was_only_probed:
            self._probed = self._endpoint, self._legacy
            self._start_process()
        else:
            self.finish()

    def _end_process(self) -> None:
        self._endpoint.settle_rest()
        for lane in self._lanes():
            if lane.session is not None:
                self._recording.end_session(lane.session)
        self._start_process()

    def _lanes(self) -> list[Lane]:
        return list(dict.fromkeys(filter(None, (self._legacy, self._endpoint.modern))))

    def _lane_for(self, body: Body) -> Lane | None:
        lane: Lane | None
        if type(body) is Request and body.sender == CLIENT:
            if CLIENT in self._closed or (self._closed and body.method in _OPENERS):
                self._next_process()  # its start was not recorded
            self._has_spoken = True
            lane = self._current = self._lane_for_request(body)
        else:
            lane = self._lane_for_other(body)
        alone = (self._legacy is None or self._endpoint.modern is None) and not self._closed
        self._only = lane if alone and lane and lane.session else None
        return lane

    def _lane_for_request(self, request: Request) -> Lane:
        if request.method == "initialize":
            return self._lane_for_handshake()
        legacy, version = self._legacy, request.meta.get(VERSION_KEY)
        established = legacy is not None and legacy.session is not None
        has_metadata = version is not None or CAPABILITIES_KEY in request.meta
        looks_modern = has_metadata or request.method == "server/discover"
        if version == MODERN or (looks_modern and not established):
            return self._endpoint.modern_lane()
        modern = self._endpoint.modern
        if modern and modern is self._current and (looks_modern or not established):
            return modern
        return self._legacy_lane()

    def _lane_for_handshake(self) -> Lane:
        earlier = self._legacy
        if earlier is None or earlier.is_waiting or earlier is self._endpoint.modern:
            return self._legacy_lane()
        lane = self._legacy = self._endpoint.new_lane()
        if earlier.session is not None:
            if any(party.requests for party in earlier.session.in_flight.values()):
                lane.mark_ambiguous()  # answers to the earlier session's requests may yet come
            self._recording.end_session(earlier.session)
        return lane

    def _lane_for_other(self, body: Body) -> Lane | None:
        legacy, modern = self._legacy, self._endpoint.modern
        if modern is None or (type(body) is Junk and modern.is_waiting):
            return self._legacy_lane()  # junk outlives a probe that is set aside
        if legacy is None or legacy is modern or not (legacy.session or legacy.opening):
            return modern
        lane, other = (modern, legacy) if self._current is modern else (legacy, modern)
        if isinstance(body, Response) and body.sender == SERVER:
            return other if other.awaits(body.key) and not lane.awaits(body.key) else lane
        if type(body) is Junk or legacy.session is None:
            return lane
        # A legacy session may speak at any time; a modern one only about a request in flight.
        if type(body) is Request or isinstance(body, Response):
            return legacy
        if modern.session is None or not modern.session.in_flight[CLIENT].requests:
            return legacy
        legacy.mark_ambiguous()
        modern.mark_ambiguous()
        return None

    def _legacy_lane(self) -> Lane:
        if self._legacy is None:
            self._legacy = self._endpoint.new_lane()
        return self._legacy
