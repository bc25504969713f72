"""What checks examine: the events of a trace, sorted by what they mean to the protocol."""

from __future__ import annotations

from collections.abc import Collection, Hashable
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Final, TypeVar, cast

from msgspec import Struct

from mcp_trace.protocol.names import CAPABILITIES_KEY, CLIENT_INFO_KEY
from mcp_trace.protocol.revisions import MODERN, TRAITS
from mcp_trace.session.context import Context, Evidence
from mcp_trace.session.context import Party as Party
from mcp_trace.trace.events import Event

if TYPE_CHECKING:
    from mcp_trace.session.lane import Lane

CLIENT: Final = "client"
SERVER: Final = "server"
PEER: Final[dict[Party, Party]] = {CLIENT: SERVER, SERVER: CLIENT}


Json = dict[str, Any]
EMPTY: Final[Json] = {}
"""Stands for an object that is absent or is no object. Never written to."""


def as_object(value: object) -> Json:
    return value if type(value) is dict else EMPTY


def as_list(value: object) -> list[Any]:
    return value if type(value) is list else []


def wire_key(value: object) -> Hashable:
    """An ID or token as a dictionary key: 1 and 1.0 are one value; "1" and true are others."""
    if type(value) is int or type(value) is str or value is None:
        return value
    if type(value) is float and value.is_integer():
        return int(value)
    try:
        return (repr(value),)
    except (ValueError, RecursionError):  # it holds a huge integer, or nests deeply
        return (type(value).__name__,)


class Subject(Struct, eq=False):
    event: Event
    sender: Party
    exchange: Exchange | None
    """The HTTP exchange that it belongs to; None on stdio, and where that is in doubt."""
    session: Session

    @property
    def seq(self) -> int:
        """Compare this, not lines, to tell which of two subjects came first."""
        return self.event.seq

    @property
    def is_deliberate(self) -> bool:
        """It is, or travels with, a fault that the client sent on purpose."""
        if self.event.deliberate:
            return True
        exchange = self.exchange
        parts = (exchange.request, exchange.message) if exchange else ()
        return any(part and part.event.deliberate for part in parts)


NO_SESSION: Final = cast("Session", None)
"""Holds the place of `Subject.session` until a session takes the subject."""


class Body(Subject):
    """What a `message` event carried, or one item of a batch."""

    payload: Any
    pointer: str
    """Where `payload` is in the event's: empty, or `/2` for an item of a batch."""


class Junk(Body):
    """No JSON-RPC message at all: text, a scalar, or an array or object of some other kind."""


class Batch(Body):
    """An array with a message in it. Each item follows as a subject of its own."""

    items: list[Body]


class Message(Body):
    payload: Json


class Call(Message):
    method: str
    """Empty when the member is not a string."""
    params: Json
    meta: Json


class Notification(Call):
    """A call with no ID, or one whose method starts with `notifications/`."""


class Request(Call):
    key: Hashable
    cancelled: Subject | None = None
    """The notification, or on 2026-07-28 the client's end of the stream, that cancelled it."""
    answered: bool = False
    has_twin: bool = False
    """Another request in flight has the same ID, so the ID alone pairs no response."""

    @property
    def client_capabilities(self) -> Json | None:
        """What the client has declared, as of this request; None when that is unknown."""
        if not self.session.is_modern:
            return self.session.client_capabilities
        declared = self.meta.get(CAPABILITIES_KEY)
        return declared if type(declared) is dict else None

    @property
    def client_identity(self) -> str:
        """The client's name and version, which tell clients apart where no session ID does."""
        info = self.meta.get(CLIENT_INFO_KEY) or self.params.get("clientInfo")
        return repr([as_object(info).get(member) for member in ("name", "version")])


class Response(Message):
    key: Hashable
    """None when the ID is absent or null."""
    request: Request | None
    """What it answers. An error with no ID answers the request of its HTTP exchange."""
    in_doubt: bool
    """`request` is None, yet it may well answer something that the peer sent."""


class Result(Response):
    result: Json


class Error(Response):
    error: Json
    code: int | None
    """None when the code is no integer."""


class HttpRequest(Subject):
    """Examined once its body is known, so `exchange.message` is set if it surely carried one."""

    exchange: Exchange
    verb: str | None
    """In upper case. If none was recorded, POST for a request with a message, else None."""
    headers: dict[str, str] | None
    """Names in lower case; None when they were not recorded."""


class HttpResponse(Subject):
    exchange: Exchange
    status: int | None
    headers: dict[str, str] | None
    assigns_session: bool = False
    """It answers `initialize` with a session ID."""

    @property
    def media_type(self) -> str | None:
        value = self.headers.get("content-type") if self.headers else None
        return None if value is None else _media_type(value)


@lru_cache(maxsize=256)
def _media_type(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()


class StreamEnd(Subject):
    """The sender closed or aborted one HTTP exchange."""

    exchange: Exchange


class Closing(Subject):
    """The sender closed or aborted the transport. Over HTTP, which connection is unknown."""


class SideFetch(Subject):
    """Half of an HTTP exchange that is not MCP, such as the fetch of a `/.well-known/` document."""

    path: str
    """The request's path, on both halves."""
    headers: dict[str, str] | None
    request: SideFetch | None = None
    """On the server's half: the client's, unless it is missing or in doubt."""


class SessionEnd(Subject):
    """Nothing more was recorded. It comes once for each party, on the session's last event."""


class Exchange(Struct, eq=False):
    """An HTTP request, its response and what they carried. Whatever is in doubt is None."""

    numbered: bool
    """The trace says which events are this exchange's. Else streams cannot be told apart."""
    request: HttpRequest | None = None
    message: Body | None = None
    """The body of the request."""
    response: HttpResponse | None = None
    end: StreamEnd | None = None
    replies: int = 0
    """How many messages or junk the server has sent on it before the current subject."""
    lane: Lane | None = None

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


class InFlight:
    """The requests that one party has sent and that are still owed an answer."""

    __slots__ = ("_unpairable", "last_stray_seq", "requests")

    def __init__(self) -> None:
        self.requests: dict[Hashable, Request] = {}
        self._unpairable: dict[Hashable, int] = {}
        self.last_stray_seq = -1
        """The peer's latest junk or unpaired response: it may have answered anything before it."""

    def add_twin(self, request: Request) -> None:
        self.requests[request.key].has_twin = request.has_twin = True
        self.requests[request.key] = request
        self.tolerate(request.key)

    def tolerate(self, key: Hashable) -> None:
        """Something that is not in flight carried this ID, so a response to it is no fault."""
        self._unpairable[key] = self._unpairable.get(key, 0) + 1

    def remove(self, request: Request) -> None:
        if self.requests.get(request.key) is request:
            del self.requests[request.key]
        elif request.has_twin:
            self._take_unpairable(request.key)

    def expects(self, key: Hashable) -> bool:
        return key in self.requests or key in self._unpairable

    def pair(self, response: Response) -> Request | None:
        """Finds the request that a response answers, and takes it out of flight."""
        key, exchange = response.key, response.exchange
        if exchange is not None:
            asked = exchange.message
            if (
                type(asked) is Request
                and asked.sender != response.sender
                and asked.session is response.session
                and not asked.answered
                and (asked.key == key or (key is None and type(response) is Error))
            ):
                self.remove(asked)
                return asked
        request = self.requests.pop(key, None)
        if request is not None and not request.has_twin:
            return request
        response.in_doubt = request is not None or self._take_unpairable(key)
        if not response.in_doubt:
            self.last_stray_seq = response.seq
        return None

    def may_have_ended(self, request: Request) -> bool:
        """It is in flight on paper, but a twin's answer or a garbled one may have been its own."""
        return request.has_twin or request.seq < self.last_stray_seq

    def _take_unpairable(self, key: Hashable) -> bool:
        count = self._unpairable.pop(key, 0)
        if count > 1:
            self._unpairable[key] = count - 1
        return count > 0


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
        self.is_modern = context.revision == MODERN
        self.is_stdio = context.transport == "stdio"
        self.context = context
        self.memos = Memos()
        self.trace_memos = trace_memos

        self.in_flight: dict[Party, InFlight] = {CLIENT: InFlight(), SERVER: InFlight()}
        self.initialize: Request | None = None
        self.initialize_result: Result | None = None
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
        declared = self.initialize.params.get("capabilities")
        return declared if type(declared) is dict else None

    def has(self, evidence: Evidence) -> bool:
        # `in` on flags takes as long as a whole check.
        return not evidence._value_ & ~self.context.evidence._value_
