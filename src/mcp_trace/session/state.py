"""The protocol state of one session."""

from collections.abc import Callable, Collection
from typing import Any, TypeVar

from mcp_trace.protocol.names import SESSION_HEADER
from mcp_trace.protocol.revisions import MODERN, TRAITS
from mcp_trace.session.context import Context, Evidence, ObserversFor
from mcp_trace.session.pairing import InFlight
from mcp_trace.session.subjects import (
    CLIENT,
    EMPTY,
    PEER,
    SERVER,
    Batch,
    Body,
    Closing,
    Error,
    HttpRequest,
    HttpResponse,
    Json,
    Junk,
    Notification,
    Party,
    Request,
    Response,
    Result,
    SessionEnd,
    SideFetch,
    StreamEnd,
    Subject,
    as_list,
    wire_key,
)

T = TypeVar("T")


class Memos(dict[type, Any]):
    """What checks remember: one instance of each class, made on first use."""

    def __missing__(self, kind: type[T]) -> T:
        memo = self[kind] = kind()
        return memo


class Session:
    """Shows each subject to the observer, and then updates itself.

    So a check sees the session as it was before its subject, except that a response has
    already been paired and its request is out of flight.
    """

    def __init__(self, context: Context, observers_for: ObserversFor, trace_memos: Memos) -> None:
        self.revision = context.revision
        self.traits = TRAITS[context.revision]
        self.is_modern = context.revision == MODERN
        self.is_stdio = context.transport == "stdio"
        self.context = context
        self._observers_for = observers_for
        self._observers = observers_for(context)
        self.memos = Memos()
        self.trace_memos = trace_memos

        self.in_flight: dict[Party, InFlight] = {CLIENT: InFlight(), SERVER: InFlight()}
        self.initialize: Request | None = None
        self.welcome: Result | None = None
        """The result of `initialize`."""
        self.initialized: Notification | None = None
        self.fallback: Request | None = None
        """On 2026-07-28: the `initialize` with which this client later left the revision."""
        self.server_capabilities: Json | None = None
        """From `initialize` or `server/discover`; None when unknown."""
        self.offered: Collection[str] = ()
        """The names of those that it declared."""
        self.tools: dict[str, Json] = {}
        """The latest definition of each listed tool, forgotten when the list changes."""
        self.prompts: dict[str, Json] = {}
        self.id: str | None = None
        """The session ID that the server assigned."""
        self.assigned: HttpResponse | None = None
        self.terminated: HttpResponse | None = None
        """The server's 2xx to a DELETE of this session."""
        self.was_challenged = False
        """It got a 401, or made a fetch that is not MCP, as authorization does."""
        self.closed: dict[Party, Closing] = {}
        self.first: Subject | None = None
        """None also where the revision was known ahead of any traffic."""
        self.last: Subject | None = None

    @property
    def client_capabilities(self) -> Json | None:
        """From `initialize`; None when unknown. `Request.client_capabilities` covers both eras."""
        if self.initialize is None or not self.has(Evidence.ONE_CLIENT):
            return None
        return _capabilities(self.initialize.params)

    def has(self, evidence: Evidence) -> bool:
        # `in` on flags takes as long as a whole check.
        return not evidence._value_ & ~self.context.evidence._value_

    def change(self, context: Context) -> None:
        self.context = context
        self._observers = self._observers_for(context)

    def accept(self, subject: Subject) -> None:
        subject.session = self
        self.last = subject
        _ACCEPT[type(subject)](self, subject)

    def end(self) -> None:
        if self.last is not None:
            for party in PEER:
                self._plain(SessionEnd(self.last.event, party, None, self))
        self.memos = Memos()

    def _request(self, request: Request) -> None:
        sender = request.sender
        self._observers[(Request, sender, request.method, *request.params)](request)
        in_flight = self.in_flight[sender]
        if in_flight.requests.setdefault(request.key, request) is not request:
            in_flight.add_twin(request)
        if sender == SERVER:
            _count_reply(request)
        elif request.method == "initialize" and self.welcome is None:
            self.initialize = request

    def _notification(self, notification: Notification) -> None:
        sender, method = notification.sender, notification.method
        self._observers[(Notification, sender, method, *notification.params)](notification)
        _count_reply(notification)
        if "id" in notification.payload:
            self.in_flight[sender].tolerate(wire_key(notification.payload["id"]))
        if method == "notifications/cancelled":
            key = wire_key(notification.params.get("requestId"))
            # On 2026-07-28 a server cancels the client's subscription, having no requests.
            request = self.in_flight[CLIENT if self.is_modern else sender].requests.get(key)
            if request is not None and request.cancelled is None and not request.has_twin:
                request.cancelled = notification
        elif sender == CLIENT:
            if method == "notifications/initialized" and self.initialized is None:
                self.initialized = notification
        elif method == "notifications/tools/list_changed":
            self.tools = {}
        elif method == "notifications/prompts/list_changed":
            self.prompts = {}

    def _result(self, result: Result) -> None:
        sender, exchange = result.sender, result.exchange
        in_flight = self.in_flight[PEER[sender]]
        if "result" not in result.payload and not in_flight.expects(result.key):
            # An ID alone, and not one that is awaited: more likely a request with no method.
            self.in_flight[sender].tolerate(result.key)
            self._junk(Junk(result.event, sender, exchange, self, result.payload, result.pointer))
            return
        request = result.request = in_flight.pair(result)
        method = None if request is None else request.method
        self._observers[(Result, sender, method, *result.result)](result)
        if exchange is not None and sender == SERVER:
            exchange.replies += 1
        if request is not None:
            request.answered = True
            if method in _LEARN and sender == SERVER:
                _LEARN[method](self, result)

    def _error(self, error: Error) -> None:
        request = error.request = self.in_flight[PEER[error.sender]].pair(error)
        method = None if request is None else request.method
        self._observers[(Error, error.sender, method, error.code)](error)
        _count_reply(error)
        if request is not None:
            request.answered = True

    def _junk(self, junk: Junk) -> None:
        self._plain(junk)
        _count_reply(junk)
        self.in_flight[PEER[junk.sender]].last_stray_seq = junk.seq

    def _batch(self, batch: Batch) -> None:
        self._plain(batch)
        for item in batch.items:
            self.accept(item)

    def _http_request(self, request: HttpRequest) -> None:
        self._observers[(HttpRequest, CLIENT, request.verb, *(request.headers or ()))](request)

    def _http_response(self, response: HttpResponse) -> None:
        exchange, status = response.exchange, response.status
        verb = exchange.request.verb if exchange.request else exchange.verb
        self._observers[(HttpResponse, SERVER, verb, status)](response)
        if response.assigns_session:
            self.id, self.assigned = (response.headers or EMPTY)[SESSION_HEADER], response
        if status is None:
            return
        if status >= 300:
            self.was_challenged |= status == 401
            # Refused or redirected: the client may send it again under the same ID.
            for request in exchange.calls:
                self.in_flight[CLIENT].remove(request)
                if request.pointer:  # the exchange cannot pair an error with an item of a batch
                    self.in_flight[CLIENT].tolerate(request.key)
            sent = exchange.message
            for item in sent.items if type(sent) is Batch else (sent,):
                if isinstance(item, Response):
                    self.in_flight[SERVER].tolerate(item.key)
        elif verb == "DELETE" and self._is_named_by(response):
            self.terminated = self.terminated or response

    def _is_named_by(self, response: HttpResponse) -> bool:
        name = response.exchange.header(SESSION_HEADER)
        if self.initialize is None and not self.is_modern:  # its handshake predates the recording
            return bool(name) and not response.is_deliberate
        return bool(name) and name == self.id

    def _stream_end(self, end: StreamEnd) -> None:
        self._observers[(StreamEnd, end.sender, end.exchange.verb)](end)
        if end.exchange.end is not None:
            return
        end.exchange.end = end
        if self.is_modern:  # no stream can be resumed, so its request is over
            for request in end.exchange.calls:
                if not request.answered:
                    self.in_flight[CLIENT].remove(request)
                    if end.sender == CLIENT and request.cancelled is None:
                        request.cancelled = end

    def _closing(self, closing: Closing) -> None:
        earlier = self.closed.get(closing.sender)
        if earlier is None or earlier.event is not closing.event:
            self._plain(closing)
            self.closed.setdefault(closing.sender, closing)

    def _side_fetch(self, fetch: SideFetch) -> None:
        self._plain(fetch)
        self.was_challenged = True

    def _plain(self, subject: Subject) -> None:
        self._observers[(type(subject), subject.sender, None)](subject)

    def _learn_welcome(self, result: Result) -> None:
        if self.welcome is None:
            self.welcome = result
            self._learn_capabilities(result)

    def _learn_capabilities(self, result: Result) -> None:
        self.server_capabilities = _capabilities(result.result)
        declared = (self.server_capabilities or EMPTY).items()
        self.offered = {
            name for name, value in declared if value is not None and value is not False
        }

    def _learn_tools(self, result: Result) -> None:
        self.tools.update(_by_name(result.result.get("tools")))

    def _learn_prompts(self, result: Result) -> None:
        self.prompts.update(_by_name(result.result.get("prompts")))


def _capabilities(holder: Json) -> Json | None:
    declared = holder.get("capabilities")
    return declared if type(declared) is dict else None


def _by_name(items: object) -> dict[str, Json]:
    return {i["name"]: i for i in as_list(items) if type(i) is dict and type(i.get("name")) is str}


def _count_reply(body: Body) -> None:
    if body.exchange is not None and body.sender == SERVER:
        body.exchange.replies += 1


_ACCEPT: dict[type, Callable[[Session, Any], None]] = {
    Request: Session._request,
    Notification: Session._notification,
    Result: Session._result,
    Error: Session._error,
    Junk: Session._junk,
    Batch: Session._batch,
    HttpRequest: Session._http_request,
    HttpResponse: Session._http_response,
    StreamEnd: Session._stream_end,
    Closing: Session._closing,
    SideFetch: Session._side_fetch,
}
_LEARN: dict[str | None, Callable[[Session, Result], None]] = {
    "initialize": Session._learn_welcome,
    "server/discover": Session._learn_capabilities,
    "tools/list": Session._learn_tools,
    "prompts/list": Session._learn_prompts,
}
