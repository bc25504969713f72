"""Works out the exchanges of HTTP events that carry no `exchange` number.

Where requests overlap, order alone does not say which body or status is whose. Such events
are left unpaired, and the sessions that they could belong to are blurred.
"""

from collections import deque
from collections.abc import Hashable
from itertools import islice
from typing import Final

from mcp_trace.protocol.names import SESSION_HEADER, STREAM, VERSION_KEY
from mcp_trace.session.classify import classify
from mcp_trace.session.context import Evidence
from mcp_trace.session.endpoint import is_initialize
from mcp_trace.session.http_lanes import HttpLanes
from mcp_trace.session.http_parts import HttpParts, is_endpoint_event
from mcp_trace.session.lane import Lane
from mcp_trace.session.recording import Recording
from mcp_trace.session.subjects import (
    CLIENT,
    EMPTY,
    NO_SESSION,
    SERVER,
    Batch,
    Body,
    Closing,
    Error,
    Exchange,
    HttpRequest,
    HttpResponse,
    Junk,
    Party,
    Request,
    Response,
    Result,
)
from mcp_trace.trace.events import TO_SERVER, Event

_BODILESS: Final = ("GET", "DELETE", "HEAD", "OPTIONS")
_WINDOW: Final = 64
"""How many overlapping exchanges are weighed; older ones are past telling apart."""
_OVERLAP: Final = (
    "HTTP requests overlap and have no `exchange` numbers, so the clauses that depend on "
    "pairing them are not observed there."
)


class Inference:
    def __init__(self, recording: Recording, lanes: HttpLanes, parts: HttpParts) -> None:
        self._recording = recording
        self._lanes = lanes
        self._parts = parts
        self._last: Exchange | None = None
        self._awaiting_body: list[Exchange] = []
        self._body_lanes: list[Lane] = []
        """The lanes of requests that overlapped, while some of their bodies are to come."""
        self._bodies_owed = 0
        self._awaiting_status: deque[Exchange] = deque(maxlen=_WINDOW)
        self._statuses_owed = 0
        self._answered: Exchange | None = None
        """The exchange of the latest status."""
        self._closed: HttpResponse | None = None
        """What was the latest status when the server last closed."""
        self._refusals: list[Exchange] = []
        """The refusals whose body may still come."""
        self._asked: dict[Hashable, list[tuple[Lane, Request]]] = {}
        self._unanswered: dict[Lane, int] = {}
        self._streaming: dict[Lane, None] = {}
        self._openings: list[Lane] = []

    def take(self, event: Event) -> None:
        from_client = event.direction == TO_SERVER
        if event.kind == "http":
            (self._request if from_client else self._status)(event)
        elif event.kind == "message":
            (self._client_body if from_client else self._server_body)(event)
        elif event.event != "transport-open":
            self._closing(event, CLIENT if from_client else SERVER)

    def finish(self) -> None:
        for exchange in filter(None, (*self._awaiting_body, self._last)):
            self._parts.release(exchange)

    @property
    def owes_status(self) -> bool:
        return self._statuses_owed > 0

    def expect_strangers(self, count: int) -> None:
        """So many statuses are to come for requests that are not MCP."""
        self._awaiting_status.extend(Exchange(False) for _ in range(min(count, _WINDOW)))
        self._statuses_owed += count

    def withdraw(self) -> HttpRequest | None:
        """A response has shown that it is not MCP's. Gives its request, if that was taken here."""
        last = self._last
        if last is not None and last.lane is None and last.verb in ("GET", None):
            owner, self._last = last, self._answered
        else:
            strangers = (e for e in self._awaiting_status if not (e.request or e.message))
            owner = next(strangers, Exchange(False))
        if owner in self._awaiting_body:
            self._awaiting_body.remove(owner)
        if owner in self._awaiting_status:
            self._awaiting_status.remove(owner)
            self._statuses_owed -= 1
            if not self._statuses_owed:
                self._awaiting_status.clear()
        return owner.request

    def _request(self, event: Event) -> None:
        if self._last is not None and self._last.verb in _BODILESS:
            self._parts.release(self._last)
        exchange = self._last = self._parts.open(event, numbered=False)
        if exchange.verb not in _BODILESS:
            self._awaiting_body.append(exchange)
        self._awaiting_status.append(exchange)
        self._statuses_owed += 1

    def _client_body(self, event: Event) -> None:
        exchange = self._carrier()
        body = classify(event, CLIENT, exchange, event.payload)
        if exchange is not None:
            if exchange.request is not None and exchange.request.verb is None:
                exchange.request.verb = "POST"
            self._parts.carry(exchange, body)
            lane = exchange.lane
        elif lane := self._lane_of_unpaired(body):
            lane.accept(body)
        for item in body.items if type(body) is Batch else (body,):
            if lane is not None and type(item) is Request:
                self._note_request(lane, item)

    def _carrier(self) -> Exchange | None:
        """The request that the next body rides, if there is only one that it can be."""
        if self._bodies_owed or len(self._awaiting_body) > 1:
            return None
        if self._awaiting_body:
            return self._awaiting_body.pop()
        if self._last is None:  # its head came before the recording, or heads were not kept
            exchange = Exchange(numbered=False)
            self._awaiting_status.append(exchange)
            self._statuses_owed += 1
            return exchange
        return self._last if self._last.lane is None else None

    def _lane_of_unpaired(self, body: Body) -> Lane | None:
        for exchange in self._awaiting_body:
            self._recording.note(_OVERLAP)
            lane = self._parts.release(exchange)
            if lane.session_id != exchange.header(SESSION_HEADER):
                lane.mark_ambiguous()
            self._body_lanes = [*self._body_lanes[-_WINDOW:], lane]
            self._bodies_owed += 1
        self._awaiting_body.clear()
        candidates = self._body_lanes
        if self._bodies_owed:
            self._bodies_owed -= 1
        elif self._last is not None and self._last.lane is not None:
            candidates = [self._last.lane]
        if not self._bodies_owed:
            self._body_lanes = []
        chosen = _one_of(candidates)
        opens = is_initialize(body) or (type(body) is Request and VERSION_KEY in body.meta)
        return self._lanes.lane_for(None, body) if opens or not candidates else chosen

    def _note_request(self, lane: Lane, request: Request) -> None:
        self._asked.setdefault(request.key, []).append((lane, request))
        self._unanswered[lane] = self._unanswered.get(lane, 0) + 1
        if request.method == "initialize":
            self._openings = [*filter(_awaits_id, self._openings[-_WINDOW:]), lane]

    def _status(self, event: Event) -> None:
        candidates = list(self._awaiting_status)
        self._statuses_owed = max(0, self._statuses_owed - 1)
        if not self._statuses_owed:
            self._awaiting_status.clear()
            self._bodies_owed, self._body_lanes = 0, []
        if len(candidates) == 1:
            exchange = candidates[0]
            self._paired_status(event, exchange)
        else:
            exchange = self._unpaired_status(event, candidates)
        self._answered = exchange
        if (event.status or 0) >= 300:
            self._refusals = [*self._refusals[-_WINDOW:], exchange]
        if self._refusals:
            self._refusals = [r for r in self._refusals if _may_have_body(r, after=exchange)]

    def _paired_status(self, event: Event, exchange: Exchange) -> None:
        if exchange in self._awaiting_body:
            self._awaiting_body.remove(exchange)
        self._parts.respond(exchange, event)
        if exchange.lane and exchange.verb == "GET" and event.status == 200:
            self._streaming[exchange.lane] = None
        if (event.status or 0) >= 300:
            for request in exchange.calls:
                self._forget(request)

    def _unpaired_status(self, event: Event, candidates: list[Exchange]) -> Exchange:
        if candidates:
            self._recording.note(_OVERLAP)
        exchange = Exchange(numbered=False)
        response = self._parts.attach_response(exchange, event)
        lanes = [self._parts.release(c) for c in candidates if c.lane or c.verb in _BODILESS]
        self._streaming.update((c.lane, None) for c in candidates if c.lane and c.verb == "GET")
        if (event.status or 0) >= 300:
            for lane in lanes:
                lane.mark_ambiguous()
        session_id = (response.headers or EMPTY).get(SESSION_HEADER)
        exchange.lane = self._lanes.by_id.get(session_id)
        self._openings = list(filter(_awaits_id, self._openings))
        if session_id is not None and exchange.lane is None and self._openings:
            _one_of(self._openings)
            exchange.lane = self._openings.pop(0)
            self._lanes.assign(exchange.lane, response)
        if exchange.lane is None and len(set(lanes)) == 1:
            exchange.lane = lanes[0]
        if exchange.lane is not None:
            exchange.lane.accept(response)
        return exchange

    def _server_body(self, event: Event) -> None:
        body = classify(event, SERVER, None, event.payload)
        stream = self._answered
        if type(body) is Junk and stream and stream.lane and is_endpoint_event(body, stream):
            self._lanes.mark_old_transport(stream.lane)
            return
        items = body.items if type(body) is Batch else [body]
        answers = [i for i in items if isinstance(i, Response) and i.key is not None]
        if self._refusals and self._taken_by_refusal(body):
            return
        lanes = [lane for answer in answers for lane in self._pair(answer)]
        exchange = self._answered
        # Only a response with nothing beside it is known to carry a body that names no request.
        alone = not self._statuses_owed and len(self._unanswered) <= 1 and not self._streaming
        if not lanes and alone and exchange and exchange.lane and isinstance(body, Junk | Response):
            body.exchange = exchange
            self._parts.reply(exchange, body)
            return
        if lane := _one_of(lanes or self._listeners()):
            self._parts.deliver(lane, body)

    def _taken_by_refusal(self, body: Body) -> bool:
        """Hands the body to the refusal that it explains. If several could, it is not judged."""
        if not isinstance(body, Junk | Response):
            return False
        key = body.key if isinstance(body, Response) else None
        named = [r for r in self._refusals if any(call.key == key for call in r.calls)]
        if type(body) is Result and not named:
            return False
        if key in self._asked and not (named and type(body) is Error):
            return False
        exchange, *rivals = named or self._refusals
        self._refusals.remove(exchange)
        if exchange.lane is not None and all(r.status == exchange.status for r in rivals):
            # Among refusals alike, the status is sure but the request is not.
            body.exchange = Exchange(False, response=exchange.response) if rivals else exchange
            if rivals and key is not None:
                exchange.lane.mark_ambiguous()
            self._parts.deliver(exchange.lane, body)
        return True

    def _pair(self, response: Response) -> list[Lane]:
        asked = self._asked.get(response.key, [])[:_WINDOW]
        if len(asked) == 1 and not (
            asked[0][1].has_twin or self._may_refuse(response, asked[0][1])
        ):
            response.exchange = asked[0][1].exchange
        else:
            for lane, request in asked:
                request.has_twin = True
                if Evidence.ONE_CLIENT not in lane.evidence:
                    lane.mark_ambiguous()
        if asked:
            self._forget(asked[0][1])
        return [lane for lane, _ in asked]

    def _may_refuse(self, answer: Response, asked: Request) -> bool:
        """The error may be the body of a refusal whose request is unknown, a gateway's perhaps."""
        if type(answer) is not Error or (asked.exchange and asked.exchange.response):
            return False
        return any(
            r.request is None and r.response and r.response.seq > asked.seq for r in self._refusals
        )

    def _forget(self, request: Request) -> None:
        asked = self._asked.get(request.key, [])
        for index, (lane, other) in enumerate(asked):
            if other is request:
                del asked[index]
                if not asked:
                    del self._asked[request.key]
                self._unanswered[lane] -= 1
                if not self._unanswered[lane]:
                    del self._unanswered[lane]
                return

    def _listeners(self) -> list[Lane]:
        """The lanes that have a stream open, on which the server could be speaking."""
        recent = list(self._streaming)[-_WINDOW:]
        self._streaming = {lane: None for lane in recent if not lane.is_terminated}
        lanes = [*self._streaming, *islice(reversed(self._unanswered), _WINDOW)]
        return lanes or [self._lanes.any_lane()]

    def _closing(self, event: Event, sender: Party) -> None:
        stream = self._answered.response if self._answered else None
        if event.event == "transport-close" and sender == SERVER and stream is not self._closed:
            self._closed = stream
            if self._statuses_owed and stream and stream.media_type == STREAM:
                return  # it ends that stream, and not the request that has been sent since
        lanes = set(self._listeners()) if self._lanes.latest else set()
        busy = set(filter(_awaits_answers, islice(reversed(self._lanes.by_id.values()), _WINDOW)))
        if len(lanes | busy) > 1:
            for lane in lanes | busy:
                lane.mark_ambiguous()
        elif lanes:
            lanes.pop().accept(Closing(event, sender, None, NO_SESSION))


def _may_have_body(refusal: Exchange, after: Exchange) -> bool:
    """One that announced no body is given up once a request made after it has been answered."""
    response = refusal.response
    if response is None or after.request is None or after.request.seq < response.seq:
        return True
    return (
        response.media_type is not None and (response.headers or EMPTY).get("content-length") != "0"
    )


def _awaits_answers(lane: Lane) -> bool:
    session = lane.session
    if session is None or session.closed or session.terminated:
        return False
    return any(not asked.cancelled for asked in session.in_flight[CLIENT].requests.values())


def _awaits_id(lane: Lane) -> bool:
    return lane.is_waiting and lane.session_id is None and not lane.refused


def _one_of(candidates: list[Lane]) -> Lane | None:
    """The lane that an event goes to. Of several, all are blurred, and the first is taken
    unless they differ in revision."""
    lanes = list(dict.fromkeys(candidates))
    if len(lanes) == 1:
        return lanes[0]
    for lane in lanes:
        lane.mark_ambiguous()
    if len({lane.revision for lane in lanes}) == 1:
        return lanes[0]
    return next((lane for lane in lanes if lane.is_waiting), None)
