"""Shows the subjects of a session to its checks, and keeps the session's state up to date."""

from collections.abc import Callable
from typing import Any, Final

from mcp_trace.protocol import extensions
from mcp_trace.protocol.capabilities import declares
from mcp_trace.protocol.ids import id_key
from mcp_trace.protocol.json_values import as_object, objects
from mcp_trace.protocol.names import CANCELLED, CAPABILITIES_KEY, OPENERS, SESSION_HEADER
from mcp_trace.session.context import Context, Evidence, ObserversFor
from mcp_trace.session.subjects import (
    CLIENT,
    PEER,
    SERVER,
    Batch,
    Body,
    Closing,
    Error,
    Exchange,
    HttpRequest,
    HttpResponse,
    InFlight,
    Junk,
    Memos,
    Notification,
    Request,
    Response,
    Result,
    Session,
    SessionEnd,
    SideFetch,
    StreamEnd,
    Subject,
)

_MOST_EXTENSIONS: Final = 100


class SessionTracker:
    """Shows each subject to the checks first, and then updates the session.

    So a check sees the session as it was before its subject, except that a response has
    already been paired and its request is out of flight.
    """

    def __init__(self, session: Session, observers_for: ObserversFor) -> None:
        self.session = session
        self._observers_for = observers_for
        self._observers = observers_for(session.context)

    def change(self, context: Context) -> None:
        self.session.context = context
        self._observers = self._observers_for(context)

    def lose_evidence(self, lost: Evidence) -> None:
        context = self.session.context
        if context.evidence & lost:
            self.change(context._replace(evidence=context.evidence & ~lost))

    def accept(self, subject: Subject) -> None:
        subject.session = self.session
        self.session.last = subject
        if subject.exchange is not None:
            self._adopt_held_back(subject.exchange)
        _ACCEPT[type(subject)](self, subject)

    def _adopt_held_back(self, exchange: Exchange) -> None:
        """A check can reach a body through its exchange before any session has accepted it."""
        body = exchange.message
        if body is not None and not hasattr(body, "session"):
            for part in (body, *body.items) if type(body) is Batch else (body,):
                part.session = self.session

    def end(self) -> None:
        if self.session.last is not None:
            for party in PEER:
                end = SessionEnd(self.session.last.event, party, None)
                end.session = self.session
                self._show(end)
        self.session.memos = Memos()

    def _request(self, request: Request) -> None:
        sender, request.is_accepted = request.sender, True
        if sender == CLIENT and request.method == "initialize":
            self._add_extensions(request.params.get("capabilities"))
        elif sender == CLIENT and CAPABILITIES_KEY in request.meta:
            self._add_extensions(request.meta[CAPABILITIES_KEY])
        self._observers[(Request, sender, request.method, *request.params)](request)
        in_flight = self.session.in_flight[sender]
        if in_flight.requests.setdefault(request.key, request) is not request:
            in_flight.add_twin(request)
        if sender == SERVER:
            _count_reply(request)
        elif request.method == "initialize" and self.session.initialize_result is None:
            self.session.initialize = request

    def _notification(self, notification: Notification) -> None:
        sender, method = notification.sender, notification.method
        self._observers[(Notification, sender, method, *notification.params)](notification)
        _count_reply(notification)
        if "id" in notification.payload:
            self.session.in_flight[sender].tolerate(id_key(notification.payload["id"]))
        if method == CANCELLED:
            key = id_key(notification.params.get("requestId"))
            # A server that sends no requests can only cancel the client's subscription.
            asker = sender if self.session.traits.has_server_requests else CLIENT
            request = self.session.in_flight[asker].requests.get(key)
            if request is not None and request.cancelled is None and not request.has_twin:
                request.cancelled = notification
        elif sender == CLIENT:
            if method == "notifications/initialized" and self.session.initialized is None:
                self.session.initialized = notification
        elif method == "notifications/prompts/list_changed":
            self.session.prompts = {}

    def _result(self, result: Result) -> None:
        sender, exchange = result.sender, result.exchange
        in_flight = self.session.in_flight[PEER[sender]]
        if "result" not in result.payload and not in_flight.expects(result.key):
            # It has only an ID, which nobody awaits, so it is probably a request with no method.
            self.session.in_flight[sender].tolerate(result.key)
            junk = Junk(result.event, sender, exchange, result.payload, result.pointer)
            junk.session = self.session
            self._junk(junk)
            return
        request = result.request = _pair(result, in_flight)
        method = None if request is None else request.method
        if method in OPENERS and sender == SERVER:
            self._add_extensions(result.result.get("capabilities"))
        self._observers[(Result, sender, method, *result.result)](result)
        _count_reply(result)
        if request is not None:
            request.answered = True
            if method in _LEARN and sender == SERVER:
                _LEARN[method](self, result)

    def _error(self, error: Error) -> None:
        request = error.request = _pair(error, self.session.in_flight[PEER[error.sender]])
        method = None if request is None else request.method
        self._observers[(Error, error.sender, method, error.code)](error)
        _count_reply(error)
        if request is not None:
            request.answered = True

    def _junk(self, junk: Junk) -> None:
        self._show(junk)
        _count_reply(junk)
        self.session.in_flight[PEER[junk.sender]].last_stray_seq = junk.seq

    def _batch(self, batch: Batch) -> None:
        self._show(batch)
        for item in batch.items:
            self.accept(item)

    def _http_request(self, request: HttpRequest) -> None:
        self._observers[(HttpRequest, CLIENT, request.verb, *(request.headers or ()))](request)

    def _http_response(self, response: HttpResponse) -> None:
        exchange, status = response.exchange, response.status
        verb = exchange.request.verb if exchange.request else exchange.verb
        self._observers[(HttpResponse, SERVER, verb, status)](response)
        if response.assigns_session:
            self.session.id = (response.headers or {})[SESSION_HEADER]
            self.session.assigned = response
        if status is None:
            return
        if status >= 300:
            self.session.was_challenged |= status == 401
            # After a refusal or a redirect, the client may send the same ID again.
            for request in exchange.calls:
                self.session.in_flight[CLIENT].remove(request)
                if request.pointer:  # An error cannot be paired with an item of a batch.
                    self.session.in_flight[CLIENT].tolerate(request.key)
            sent = exchange.message
            for item in sent.items if type(sent) is Batch else (sent,):
                if isinstance(item, Response):
                    self.session.in_flight[SERVER].tolerate(item.key)
        elif verb == "DELETE" and self._names_this_session(response):
            self.session.terminated = self.session.terminated or response

    def _names_this_session(self, response: HttpResponse) -> bool:
        name = response.exchange.header(SESSION_HEADER)
        if self.session.initialize is None and self.session.traits.has_handshake:
            # The handshake came before the recording, so we do not know the session ID.
            return bool(name) and not response.is_deliberate
        return bool(name) and name == self.session.id

    def _stream_end(self, end: StreamEnd) -> None:
        self._observers[(StreamEnd, end.sender, end.exchange.verb)](end)
        if end.exchange.end is not None:
            return
        end.exchange.end = end
        if self.session.traits.closed_stream_cancels:
            for request in end.exchange.calls:
                if not request.answered:
                    self.session.in_flight[CLIENT].remove(request)
                    if end.sender == CLIENT and request.cancelled is None:
                        request.cancelled = end

    def _closing(self, closing: Closing) -> None:
        earlier = self.session.closed.get(closing.sender)
        if earlier is None or earlier.event is not closing.event:
            self._show(closing)
            self.session.closed.setdefault(closing.sender, closing)

    def _side_fetch(self, fetch: SideFetch) -> None:
        self._show(fetch)
        self.session.was_challenged = True

    def _add_extensions(self, capabilities: object) -> None:
        """It is called before the checks, so that an extension's rules cover its declaration."""
        named = extensions.named_in(capabilities)
        if not named:
            return
        if len(self.session.extensions) < _MOST_EXTENSIONS:
            self.session.extensions.update(named)
        context, declared = self.session.context, extensions.declared_in(capabilities)
        if not declared <= context.extensions:
            self.change(context._replace(extensions=context.extensions | declared))

    def _show(self, subject: Subject) -> None:
        kind: type = type(subject)
        self._observers[(kind, subject.sender, None)](subject)

    def _learn_initialize_result(self, result: Result) -> None:
        if self.session.initialize_result is None:
            self.session.initialize_result = result
            self._learn_capabilities(result)

    def _learn_capabilities(self, result: Result) -> None:
        declared = result.result.get("capabilities")
        self.session.server_capabilities = declared if type(declared) is dict else None
        self.session.offered = {name for name in as_object(declared) if declares(declared, name)}

    def _learn_prompts(self, result: Result) -> None:
        listed = objects(result.result.get("prompts"), having="name")
        self.session.prompts.update((prompt["name"], prompt) for prompt in listed)


def _pair(response: Response, in_flight: InFlight) -> Request | None:
    """Finds the request that a response answers, and takes it out of flight."""
    key = response.key
    asked = response.exchange.message if response.exchange else None
    if (
        type(asked) is Request
        and asked.sender != response.sender
        and asked.is_accepted
        and asked.session is response.session
        and not asked.answered
        and (asked.key == key or (key is None and type(response) is Error))
    ):
        in_flight.remove(asked)
        return asked
    request = in_flight.requests.pop(key, None)
    if request is not None and not request.has_twin:
        return request
    response.in_doubt = request is not None or in_flight.take_tolerated(key)
    if not response.in_doubt:
        in_flight.last_stray_seq = response.seq
    return None


def _count_reply(body: Body) -> None:
    if body.exchange is not None and body.sender == SERVER:
        body.exchange.replies += 1


_ACCEPT: dict[type, Callable[[SessionTracker, Any], None]] = {
    Request: SessionTracker._request,
    Notification: SessionTracker._notification,
    Result: SessionTracker._result,
    Error: SessionTracker._error,
    Junk: SessionTracker._junk,
    Batch: SessionTracker._batch,
    HttpRequest: SessionTracker._http_request,
    HttpResponse: SessionTracker._http_response,
    StreamEnd: SessionTracker._stream_end,
    Closing: SessionTracker._closing,
    SideFetch: SessionTracker._side_fetch,
}
_LEARN: dict[str | None, Callable[[SessionTracker, Result], None]] = {
    "initialize": SessionTracker._learn_initialize_result,
    "server/discover": SessionTracker._learn_capabilities,
    "prompts/list": SessionTracker._learn_prompts,
}
