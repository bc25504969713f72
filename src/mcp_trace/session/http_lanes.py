"""Tells which session an HTTP request belongs to."""

from typing import Final

from mcp_trace.protocol.names import SESSION_HEADER, STREAM, VERSION_HEADER, VERSION_KEY
from mcp_trace.protocol.revisions import HANDSHAKE_REVISIONS, MODERN
from mcp_trace.session.endpoint import Endpoint
from mcp_trace.session.lane import Lane
from mcp_trace.session.recording import Recording
from mcp_trace.session.subjects import (
    EMPTY,
    Batch,
    Body,
    HttpRequest,
    HttpResponse,
    Request,
    SideFetch,
)

_OWE_NO_VERSION_HEADER: Final = ("2025-03-26", "2024-11-05")
_MOST_CANDIDATES: Final = 8
_MOST_EARLY: Final = 1000


class HttpLanes:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._endpoints: dict[tuple[str | None, str], Endpoint] = {}
        self.by_id: dict[str | None, Lane] = {}
        self._opened: dict[Endpoint, list[Lane]] = {}
        """The legacy lanes that a request with no session ID could mean, oldest first."""
        self._old_transport: Lane | None = None
        """The latest session over HTTP+SSE, whose POSTs go to another path than its stream."""
        self.latest: Lane | None = None
        self._early: list[SideFetch] = []
        """The fetches that came before any MCP request, kept for the first session."""

    def lane_for(self, request: HttpRequest | None, body: Body | None) -> Lane:
        headers = (request.headers if request else None) or EMPTY
        call = body.items[0] if type(body) is Batch else body
        method, version = None, None
        if type(call) is Request:
            method, version = call.method, call.meta.get(VERSION_KEY)
        lane = self.by_id.get(headers.get(SESSION_HEADER))
        if lane is None or method == "initialize" or version == MODERN:
            lane = self._lane_without_session(request, method, version)
        self.latest = lane
        while self._early:
            lane.accept(self._early.pop(0))
        return lane

    def take_aside(self, fetch: SideFetch) -> None:
        if self.latest is None and len(self._early) < _MOST_EARLY:
            self._early.append(fetch)
        else:
            self.any_lane().accept(fetch)

    def any_lane(self) -> Lane:
        return self.latest or self.lane_for(None, None)

    def assign(self, lane: Lane, response: HttpResponse) -> None:
        """Takes the session ID from the response to a lane's `initialize`."""
        session_id = (response.headers or EMPTY).get(SESSION_HEADER)
        if session_id is not None and (response.status or 200) < 300:
            response.assigns_session = True
            lane.session_id = session_id
            earlier = self.by_id.get(session_id)
            if earlier is not None and earlier is not lane and _is_live(earlier):
                earlier.mark_ambiguous()
                lane.mark_ambiguous()
            self.by_id[session_id] = lane

    def mark_old_transport(self, lane: Lane) -> None:
        """The lane turned out to use the HTTP+SSE transport of 2024-11-05."""
        if _is_streamable(lane):
            return  # a server of both transports may greet every GET with an `endpoint` event
        if self._old_transport is not None and self._old_transport is not lane:
            # Only the query of a POST, which is not recorded, names its stream.
            lane.mark_ambiguous()
            self._old_transport.mark_ambiguous()
        self._old_transport = lane
        lane.transport = "http+sse"
        if lane.tracker is not None:
            lane.tracker.change(lane.tracker.session.context._replace(transport="http+sse"))

    def find_old_transport(self, lane: Lane) -> None:
        """A 202 to `initialize` shows HTTP+SSE just as well, after a GET on no session or to
        a client that does not look for the answer in the POST's response."""
        posted = lane.opening.exchange if lane.opening else None
        if posted and lane.session_id is None and _takes_no_stream(posted.request):
            self.mark_old_transport(lane)
        for opened in self._opened.values():
            stream = opened[-1] if opened else None
            if stream and (stream is lane or not stream.opening) and _holds_get(stream):
                if stream is not lane:
                    lane.absorb(stream)
                self.mark_old_transport(lane)

    def settle_rest(self) -> None:
        if self._early:
            self.any_lane()
        for endpoint in self._endpoints.values():
            endpoint.settle_rest()

    def _endpoint_for(self, request: HttpRequest | None) -> Endpoint:
        if request is None and self._endpoints:
            return next(reversed(self._endpoints.values()))
        host = (request.headers or EMPTY).get("host") if request else None
        target = request.event.target_path if request else None
        place = (host, (target or "").rstrip("/"))
        if place not in self._endpoints:
            self._endpoints[place] = Endpoint(self._recording, "http")
        return self._endpoints[place]

    def _lane_without_session(
        self, request: HttpRequest | None, method: str | None, version: object
    ) -> Lane:
        headers = (request.headers if request else None) or EMPTY
        header, session_id = headers.get(VERSION_HEADER), headers.get(SESSION_HEADER)
        endpoint = self._endpoint_for(request)
        opened = self._opened.setdefault(endpoint, [])
        is_modern = MODERN in (version, header, self._recording.forced)
        is_newcomer = method == "initialize" and not is_modern and session_id is None
        if is_newcomer and opened and _awaits_old_handshake(opened[-1], request):
            self.mark_old_transport(opened[-1])
        if self._old_transport and not is_modern and session_id is None:
            if request is not None and request.verb == "GET":
                return endpoint.new_lane()
            if method != "initialize" or self._old_transport.is_waiting:
                return self._old_transport
        if method == "initialize":
            if request is not None and opened and _is_tail(opened[-1]):
                opened.pop().mark_ambiguous()
            return self._open(endpoint, opened)
        if is_modern:
            return endpoint.modern_lane()
        if session_id is not None:
            lane = self.by_id[session_id] = endpoint.new_lane()
            lane.session_id = session_id
            return lane
        was_modern = endpoint.modern is not None and self.latest is endpoint.modern
        if version is not None or method == "server/discover" or "mcp-method" in headers:
            if was_modern or not (opened and header in HANDSHAKE_REVISIONS):
                return endpoint.modern_lane()
        elif was_modern and header not in HANDSHAKE_REVISIONS and not any(map(_is_live, opened)):
            return endpoint.modern_lane()
        return self._anonymous(endpoint, opened, request)

    def _open(self, endpoint: Endpoint, opened: list[Lane]) -> Lane:
        if opened and opened[-1].is_waiting and opened[-1].opening is None:
            return opened[-1]  # it holds what led up to the handshake
        opened[:] = filter(_is_live, opened[-_MOST_CANDIDATES:])
        opened.append(endpoint.new_lane())
        return opened[-1]

    def _anonymous(
        self, endpoint: Endpoint, opened: list[Lane], request: HttpRequest | None
    ) -> Lane:
        """The lane for a legacy request with no session ID."""
        header = request.exchange.header(VERSION_HEADER) if request else None
        live = [lane for lane in opened if _is_live(lane)] or opened[-1:]
        sessionless = [lane for lane in live if lane.session_id is None] or live
        wanted = (header,) if header else _OWE_NO_VERSION_HEADER
        candidates = [lane for lane in sessionless if lane.revision in wanted] or sessionless
        lane = candidates[-1] if candidates else None
        if lane is None or (
            not lane.opening and header in HANDSHAKE_REVISIONS and lane.revision != header
        ):
            lane = self._open(endpoint, opened)
        if lane.opening is None and header is not None:
            lane.mark_ambiguous()
        elif request and request.event.deliberate:
            pass
        elif len(candidates) > 1 or (lane.is_waiting and len(live) > 1):
            for candidate in candidates:
                candidate.mark_ambiguous()
        return lane


def _is_live(lane: Lane) -> bool:
    return not lane.refused and not lane.is_terminated


def _is_tail(lane: Lane) -> bool:
    """It holds only the ends of exchanges that predate the recording."""
    kinds = set(map(type, lane.held))
    return bool(kinds) and HttpRequest not in kinds and lane.opening is None


def _holds_get(lane: Lane) -> bool:
    return any(type(subject) is HttpRequest and subject.verb == "GET" for subject in lane.held)


def _takes_no_stream(request: HttpRequest | None) -> bool:
    headers = request.headers if request else None
    return headers is not None and STREAM not in headers.get("accept", "").lower()


def _awaits_old_handshake(lane: Lane, initialize: HttpRequest | None) -> bool:
    """A stream is open on no session, and the client means to read the answer there."""
    heads = [subject for subject in lane.held if type(subject) is HttpResponse]
    if not heads or not (lane.refused or (lane.opening is None and _takes_no_stream(initialize))):
        return False
    last = heads[-1]
    is_stream = last.status == 200 and last.media_type == STREAM
    return is_stream and last.exchange.request is not None and last.exchange.message is None


def _is_streamable(lane: Lane) -> bool:
    """The result of `initialize` came as the body of its own POST's response."""
    welcome = lane.session.initialize_result if lane.session and lane.transport == "http" else None
    head = welcome.exchange.response if welcome and welcome.exchange else None
    return head is not None and head.status == 200 and head.exchange.verb == "POST"
