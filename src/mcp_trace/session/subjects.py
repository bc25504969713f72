"""What checks examine. A subject is an event of a trace, typed by what it means to the protocol.

Each subject points to its session, and a session to its key subjects, so both are defined here.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable
from dataclasses import dataclass, field
from typing import Any, Final, TypeVar

from mcp_trace.protocol.json_values import Json, as_object
from mcp_trace.protocol.names import CAPABILITIES_KEY, CLIENT_INFO_KEY
from mcp_trace.protocol.revisions import TRAITS
from mcp_trace.session.context import Context, Evidence
from mcp_trace.session.context import Party as Party
from mcp_trace.trace.events import TO_SERVER, Event

CLIENT: Final = "client"
SERVER: Final = "server"
PEER: Final[dict[Party, Party]] = {CLIENT: SERVER, SERVER: CLIENT}


@dataclass(slots=True, eq=False)
class Subject:
    event: Event
    sender: Party
    exchange: Exchange | None
    """The HTTP exchange that it belongs to; None on stdio, and where that is in doubt."""
    session: Session = field(init=False, repr=False)
    """It is set before any check sees the subject, by itself or through its exchange."""

    @property
    def seq(self) -> int:
        """Compare this, not lines, to tell which of two subjects came first."""
        return self.event.seq

    @property
    def is_deliberate(self) -> bool:
        """Whether the client sent this, or the request of its exchange, wrongly on purpose."""
        if self.event.deliberate and self.event.direction == TO_SERVER:
            return True
        if self.exchange is None:
            return False
        parts = (self.exchange.request, self.exchange.message)
        return any(part and part.event.deliberate for part in parts)

    @property
    def is_scripted(self) -> bool:
        """Whether the server sent this on purpose, to test the client."""
        return bool(self.event.deliberate) and self.event.direction != TO_SERVER


@dataclass(slots=True, eq=False)
class Body(Subject):
    """What a `message` event carried, or one item of a batch."""

    payload: Any
    pointer: str
    """Where `payload` is in the event's: empty, or `/2` for an item of a batch."""


@dataclass(slots=True, eq=False)
class Junk(Body):
    """No JSON-RPC message at all: text, a scalar, or an array or object of some other kind."""


@dataclass(slots=True, eq=False)
class Batch(Body):
    """An array with a message in it. Each item follows as a subject of its own."""

    items: list[Body]


@dataclass(slots=True, eq=False)
class Message(Body):
    payload: Json


@dataclass(slots=True, eq=False)
class Call(Message):
    method: str
    """Empty when the member is not a string."""
    params: Json
    meta: Json


@dataclass(slots=True, eq=False)
class Notification(Call):
    """A call with no ID, or one whose method starts with `notifications/`."""


@dataclass(slots=True, eq=False)
class Request(Call):
    key: Hashable
    cancelled: Subject | None = None
    """The notification that cancelled it or, where that cancels, the closing of its stream."""
    is_accepted: bool = field(default=False, init=False)
    """It is false while a flow still holds the request back."""
    answered: bool = False
    has_twin: bool = False
    """Another request in flight has the same ID, so a response cannot be paired by its ID."""

    @property
    def client_capabilities(self) -> Json | None:
        """What the client has declared, as of this request; None when that is unknown."""
        if self.session.traits.has_handshake:
            return self.session.client_capabilities
        declared = self.meta.get(CAPABILITIES_KEY)
        return declared if type(declared) is dict else None

    @property
    def client_identity(self) -> str:
        """The client's name and version, which tell clients apart where no session ID does."""
        info = self.meta.get(CLIENT_INFO_KEY) or self.params.get("clientInfo")
        return repr([as_object(info).get(member) for member in ("name", "version")])


@dataclass(slots=True, eq=False)
class Response(Message):
    key: Hashable
    """None when the ID is absent or null."""
    request: Request | None = field(default=None, init=False)
    """What it answers. An error with no ID answers the request of its HTTP exchange."""
    in_doubt: bool = field(default=False, init=False)
    """`request` is None only because we cannot tell which message of the peer it answers."""

    def request_param(self, name: str) -> Any:
        """A parameter of the request. None if it is absent, or if the request is unknown."""
        return self.request.params.get(name) if self.request else None


@dataclass(slots=True, eq=False)
class Result(Response):
    result: Json

    @property
    def is_object(self) -> bool:
        """Whether `result` was sent as an object. If not, `self.result` is empty."""
        return type(self.payload.get("result")) is dict


@dataclass(slots=True, eq=False)
class Error(Response):
    error: Json
    code: int | None
    """None when the code is not an integer."""


@dataclass(slots=True, eq=False)
class HttpRequest(Subject):
    """Checks see it once its body is known, so `exchange.message` is already set if it can be."""

    exchange: Exchange
    verb: str | None
    """In upper case. If none was recorded, POST for a request with a message, else None."""
    headers: dict[str, str] | None
    """Names in lower case; None when they were not recorded."""


@dataclass(slots=True, eq=False)
class HttpResponse(Subject):
    exchange: Exchange
    status: int | None
    headers: dict[str, str] | None
    assigns_session: bool = False
    """It answers `initialize` with a session ID."""

    @property
    def media_type(self) -> str | None:
        value = self.headers.get("content-type") if self.headers else None
        return None if value is None else value.partition(";")[0].strip().lower()


@dataclass(slots=True, eq=False)
class StreamEnd(Subject):
    """The sender closed or aborted one HTTP exchange."""

    exchange: Exchange


@dataclass(slots=True, eq=False)
class Closing(Subject):
    """The sender closed or aborted the transport. Over HTTP, which connection is unknown."""

    in_doubt: bool = False
    """It may be the end of an earlier stream, or of another client's connection."""


@dataclass(slots=True, eq=False)
class SideFetch(Subject):
    """An HTTP request or response that is not MCP, such as one for a `/.well-known/` document."""

    path: str
    """The path of the request. A response has it too."""
    headers: dict[str, str] | None
    request: SideFetch | None = None
    """On a response: its request, unless that is missing or in doubt."""


@dataclass(slots=True, eq=False)
class SessionEnd(Subject):
    """Nothing more was recorded. It comes once for each party, on the session's last event."""

    @property
    def is_deliberate(self) -> bool:
        """A scripted server's last word does not excuse the client."""
        return bool(self.event.deliberate) and self.event.direction == TO_SERVER


@dataclass(slots=True, eq=False)
class Exchange:
    """An HTTP request, its response and what they carried. Whatever is in doubt is None."""

    numbered: bool
    """The trace gives it an `exchange` number. Without one, streams cannot be told apart."""
    request: HttpRequest | None = None
    message: Body | None = None
    """The body of the request."""
    response: HttpResponse | None = None
    refusal: Junk | Error | None = None
    """The body of a response with a status of 300 or more, whether or not it is JSON-RPC."""
    end: StreamEnd | None = None
    replies: int = 0
    """How many messages or junk the server has sent on it before the current subject."""

    @property
    def verb(self) -> str | None:
        if self.request is None:
            return None if self.message is None else "POST"
        return self.request.verb

    @property
    def status(self) -> int | None:
        return self.response.status if self.response else None

    @property
    def calls(self) -> list[Request]:
        """The JSON-RPC requests that it carried: one at most, unless in a batch."""
        body = self.message
        if type(body) is Batch:
            return [item for item in body.items if type(item) is Request]
        return [body] if type(body) is Request else []

    def header(self, name: str) -> str | None:
        """A header of the request; None when it was absent or is unknown."""
        return self.request.headers.get(name) if self.request and self.request.headers else None


T = TypeVar("T")


class Memos(dict[type, Any]):
    """What checks remember: one instance of each class, made on first use."""

    def __missing__(self, kind: type[T]) -> T:
        memo = self[kind] = kind()
        return memo


class Session:
    """The protocol state of one session."""

    def __init__(self, context: Context, trace_memos: Memos) -> None:
        self.revision = context.revision
        self.traits = TRAITS[context.revision]
        self.is_stdio = context.transport == "stdio"
        self.context = context
        self.memos = Memos()
        self.trace_memos = trace_memos

        self.in_flight: dict[Party, InFlight] = {party: InFlight() for party in PEER}
        self.initialize: Request | None = None
        self.initialize_result: Result | None = None
        self.initialized: Notification | None = None
        self.fallback: Request | None = None
        """In a stateless session: the `initialize` to which the client later fell back."""
        self.next_initialize: Request | None = None
        """On a stateless revision: the first `initialize` that any client sent to this server
        after the session's last subject. It belongs to another session."""
        self.server_capabilities: Json | None = None
        """From `initialize` or `server/discover`; None when unknown."""
        self.offered: Collection[str] = ()
        """The names of the capabilities that the server declared."""
        self.extensions: set[str] = set()
        """The extensions that either party declared, known to us or not."""
        self.prompts: dict[str, Json] = {}
        """The latest definition of each listed prompt, forgotten when the list changes."""
        self.id: str | None = None
        """The session ID that the server assigned."""
        self.assigned: HttpResponse | None = None
        """The response that assigned it."""
        self.terminated: HttpResponse | None = None
        """The server's 2xx to a DELETE of this session."""
        self.was_challenged = False
        """There was a sign of authorization: a 401, or a fetch that is not MCP."""
        self.closed: dict[Party, Closing] = {}
        self.first: Subject | None = None
        """The first subject. It stays None if the revision was known before any traffic."""
        self.last: Subject | None = None

    @property
    def client_capabilities(self) -> Json | None:
        """From `initialize`, or None. `Request.client_capabilities` works on every revision."""
        if self.initialize is None or not self.has(Evidence.ONE_CLIENT):
            return None
        declared = self.initialize.params.get("capabilities")
        return declared if type(declared) is dict else None

    def has(self, evidence: Evidence) -> bool:
        # This is `evidence in self.context.evidence`, which takes as long as a whole check.
        return not evidence._value_ & ~self.context.evidence._value_


class InFlight:
    """The requests that one party has sent and that have no answer yet."""

    def __init__(self) -> None:
        self.requests: dict[Hashable, Request] = {}
        self._tolerated: dict[Hashable, int] = {}
        self.last_stray_seq = -1
        """The peer's latest junk or unpaired response. It may have answered any earlier request."""

    def add_twin(self, request: Request) -> None:
        """Adds a request whose ID is already in flight."""
        self.requests[request.key].has_twin = request.has_twin = True
        self.requests[request.key] = request
        self.tolerate(request.key)

    def tolerate(self, key: Hashable) -> None:
        """Allows one response with this ID, though it cannot be paired with a request."""
        self._tolerated[key] = self._tolerated.get(key, 0) + 1

    def take_tolerated(self, key: Hashable) -> bool:
        """Whether such a response was allowed. Each allowance can be used once."""
        count = self._tolerated.pop(key, 0)
        if count > 1:
            self._tolerated[key] = count - 1
        return count > 0

    def remove(self, request: Request) -> None:
        if self.requests.get(request.key) is request:
            del self.requests[request.key]
        elif request.has_twin:
            self.take_tolerated(request.key)

    def expects(self, key: Hashable) -> bool:
        return key in self.requests or key in self._tolerated

    def may_have_ended(self, request: Request) -> bool:
        """Whether a response that we could not pair may have been the answer to this request."""
        return request.has_twin or request.seq < self.last_stray_seq
