"""Tells which flow an HTTP request belongs to."""

from collections import OrderedDict
from typing import Final

from mcp_trace.protocol.headers import METHOD_HEADER
from mcp_trace.protocol.names import SESSION_HEADER, STREAM, VERSION_HEADER, VERSION_KEY
from mcp_trace.protocol.revisions import HANDSHAKE_REVISIONS, STATELESS_REVISIONS, TRAITS
from mcp_trace.session.endpoint import Endpoint
from mcp_trace.session.flow import Flow
from mcp_trace.session.recording import Recording
from mcp_trace.session.subjects import Batch, Body, HttpRequest, HttpResponse, Request, SideFetch

_WITHOUT_VERSION_HEADER: Final = tuple(d for d in TRAITS if not TRAITS[d].has_version_header)
_MOST_CANDIDATES: Final = 8
_MOST_EARLY: Final = 1000
_MOST_OPEN: Final = 2000
_TOO_MANY_OPEN: Final = (
    f"The trace has more than {_MOST_OPEN:,} HTTP sessions, so the longest idle were ended. "
    "Later traffic on one of those is judged without its handshake."
)


class HttpFlows:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._endpoints: dict[tuple[str | None, str], Endpoint] = {}
        self.by_id: dict[str | None, Flow] = {}
        self._opened: dict[Endpoint, list[Flow]] = {}
        """The handshake flows that a request with no session ID could mean, oldest first."""
        self._http_sse_flow: Flow | None = None
        """The latest session over HTTP+SSE, whose POSTs go to another path than its stream."""
        self._by_last_use: OrderedDict[Flow, None] = OrderedDict()
        self.latest: Flow | None = None
        self._early: list[SideFetch] = []
        """The fetches that came before any MCP request, kept for the first session."""

    def flow_for(self, request: HttpRequest | None, body: Body | None) -> Flow:
        headers = (request.headers if request else None) or {}
        call = body.items[0] if type(body) is Batch else body
        method, version = None, None
        if type(call) is Request:
            method, version = call.method, call.meta.get(VERSION_KEY)
        flow = self.by_id.get(headers.get(SESSION_HEADER))
        if flow is None or method == "initialize" or version in STATELESS_REVISIONS:
            flow = self._flow_without_session(request, method, version)
        if flow is not self.latest:
            self._note_use(flow)
        self.latest = flow
        while self._early:
            flow.accept(self._early.pop(0))
        return flow

    def add_side_fetch(self, fetch: SideFetch) -> None:
        if self.latest is None and len(self._early) < _MOST_EARLY:
            self._early.append(fetch)
        else:
            self.any_flow().accept(fetch)

    def any_flow(self) -> Flow:
        return self.latest or self.flow_for(None, None)

    def assign(self, flow: Flow, response: HttpResponse) -> None:
        """Takes the session ID from the response to a flow's `initialize`."""
        session_id = (response.headers or {}).get(SESSION_HEADER)
        if session_id is not None and (response.status or 200) < 300:
            response.assigns_session = True
            flow.session_id = session_id
            earlier = self.by_id.get(session_id)
            if earlier is not None and earlier is not flow and _is_live(earlier):
                # Two clients were given one ID, so it cannot tell them apart.
                earlier.mark_ambiguous()
                flow.mark_ambiguous()
            self.by_id[session_id] = flow

    def mark_http_sse(self, flow: Flow) -> None:
        """Notes that the flow uses the old HTTP+SSE transport."""
        if _is_streamable(flow):
            return  # A server with both transports may send an `endpoint` event on every GET.
        if self._http_sse_flow is not None and self._http_sse_flow is not flow:
            # Only the query string ties a POST to its stream, and it is not recorded.
            flow.mark_ambiguous()
            self._http_sse_flow.mark_ambiguous()
        self._http_sse_flow = flow
        flow.transport = "http+sse"
        if flow.tracker is not None:
            flow.tracker.change(flow.tracker.session.context._replace(transport="http+sse"))

    def detect_http_sse(self, flow: Flow) -> None:
        """Decides whether a 202 in answer to `initialize` means that the flow uses HTTP+SSE.

        It does if a GET without a session came first, or if the POST does not accept a stream.
        """
        posted = flow.initialize.exchange if flow.initialize else None
        if posted and flow.session_id is None and _accepts_no_stream(posted.request):
            self.mark_http_sse(flow)
        for opened in self._opened.values():
            stream = opened[-1] if opened else None
            if stream and (stream is flow or not stream.initialize) and _holds_get(stream):
                if stream is not flow:
                    flow.absorb(stream)
                self.mark_http_sse(flow)

    def settle_rest(self) -> None:
        if self._early:
            self.any_flow()
        for endpoint in self._endpoints.values():
            endpoint.settle_rest()

    def _note_use(self, flow: Flow) -> None:
        """Clients rarely end their sessions, so the one that has been idle longest makes room."""
        self._by_last_use[flow] = None
        self._by_last_use.move_to_end(flow)
        if len(self._by_last_use) <= _MOST_OPEN:
            return
        idle, _ = self._by_last_use.popitem(last=False)
        session = idle.session
        if session is None or not session.traits.has_handshake:
            return
        if any(party.requests for party in session.in_flight.values()):
            return  # It is counted again at its next request.
        self._recording.note(_TOO_MANY_OPEN)
        self._recording.end_session(session)
        idle.discard()
        if self.by_id.get(idle.session_id) is idle:
            del self.by_id[idle.session_id]

    def _endpoint_for(self, request: HttpRequest | None) -> Endpoint:
        if request is None and self._endpoints:
            return next(reversed(self._endpoints.values()))
        host = (request.headers or {}).get("host") if request else None
        target = request.event.target_path if request else None
        place = (host, (target or "").rstrip("/"))
        if place not in self._endpoints:
            self._endpoints[place] = Endpoint(self._recording, "http")
        return self._endpoints[place]

    def _flow_without_session(
        self, request: HttpRequest | None, method: str | None, version: object
    ) -> Flow:
        headers = (request.headers if request else None) or {}
        header, session_id = headers.get(VERSION_HEADER), headers.get(SESSION_HEADER)
        endpoint = self._endpoint_for(request)
        opened = self._opened.setdefault(endpoint, [])
        named = (version, header, self._recording.forced)
        stateless = next((date for date in named if date in STATELESS_REVISIONS), None)
        is_new_client = method == "initialize" and not stateless and session_id is None
        if is_new_client and opened and _awaits_http_sse_handshake(opened[-1], request):
            self.mark_http_sse(opened[-1])
        if self._http_sse_flow and not stateless and session_id is None:
            if request is not None and request.verb == "GET":
                return endpoint.new_flow()
            if method != "initialize" or self._http_sse_flow.is_waiting:
                return self._http_sse_flow
        if method == "initialize":
            if request is not None and opened and _began_before_recording(opened[-1]):
                opened.pop().mark_ambiguous()
            return self._open(endpoint, opened)
        if stateless:
            return endpoint.stateless_flow(str(stateless))
        if session_id is not None:
            flow = self.by_id[session_id] = endpoint.new_flow()
            flow.session_id = session_id
            return flow
        was_stateless = self.latest in endpoint.stateless.values()
        if version is not None or method == "server/discover" or METHOD_HEADER in headers:
            if was_stateless or not (opened and header in HANDSHAKE_REVISIONS):
                return endpoint.stateless_flow()
        elif was_stateless and header not in HANDSHAKE_REVISIONS and not any(map(_is_live, opened)):
            return endpoint.stateless_flow()
        return self._handshake_flow_without_id(endpoint, opened, request)

    def _open(self, endpoint: Endpoint, opened: list[Flow]) -> Flow:
        if opened and opened[-1].is_waiting and opened[-1].initialize is None:
            return opened[-1]  # It holds what led up to the handshake.
        opened[:] = filter(_is_live, opened[-_MOST_CANDIDATES:])
        opened.append(endpoint.new_flow())
        return opened[-1]

    def _handshake_flow_without_id(
        self, endpoint: Endpoint, opened: list[Flow], request: HttpRequest | None
    ) -> Flow:
        """The flow for a handshake request with no session ID."""
        header = request.exchange.header(VERSION_HEADER) if request else None
        live = [flow for flow in opened if _is_live(flow)] or opened[-1:]
        sessionless = [flow for flow in live if flow.session_id is None] or live
        wanted = (header,) if header else _WITHOUT_VERSION_HEADER
        candidates = [flow for flow in sessionless if flow.revision in wanted] or sessionless
        flow = candidates[-1] if candidates else None
        if flow is None or (
            not flow.initialize and header in HANDSHAKE_REVISIONS and flow.revision != header
        ):
            flow = self._open(endpoint, opened)
        if flow.initialize is None and header is not None:
            flow.mark_ambiguous()  # With no handshake recorded, it may be several clients.
        elif request and request.event.deliberate:
            pass
        elif len(candidates) > 1 or (flow.is_waiting and len(live) > 1):
            for candidate in candidates:
                candidate.mark_ambiguous()
        return flow


def _is_live(flow: Flow) -> bool:
    return not flow.refused and not flow.is_terminated


def _began_before_recording(flow: Flow) -> bool:
    """Whether the flow holds only the ends of exchanges whose requests were not recorded."""
    kinds = set(map(type, flow.held))
    return bool(kinds) and HttpRequest not in kinds and flow.initialize is None


def _holds_get(flow: Flow) -> bool:
    return any(type(subject) is HttpRequest and subject.verb == "GET" for subject in flow.held)


def _accepts_no_stream(request: HttpRequest | None) -> bool:
    headers = request.headers if request else None
    return headers is not None and STREAM not in headers.get("accept", "").lower()


def _awaits_http_sse_handshake(flow: Flow, initialize: HttpRequest | None) -> bool:
    """Whether a stream is open without a session, and the client will read the answer there."""
    responses = [subject for subject in flow.held if type(subject) is HttpResponse]
    if not responses or not (
        flow.refused or (flow.initialize is None and _accepts_no_stream(initialize))
    ):
        return False
    last = responses[-1]
    is_stream = last.status == 200 and last.media_type == STREAM
    return is_stream and last.exchange.request is not None and last.exchange.message is None


def _is_streamable(flow: Flow) -> bool:
    """Whether the result of `initialize` came as the body of its own POST's response."""
    result = flow.session.initialize_result if flow.session and flow.transport == "http" else None
    response = result.exchange.response if result and result.exchange else None
    return response is not None and response.status == 200 and response.exchange.verb == "POST"
