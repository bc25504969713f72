"""What checks examine: the events of a trace, sorted by what they mean to the protocol."""

from __future__ import annotations

from collections.abc import Hashable
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Final, Literal, cast

from msgspec import Struct

from mcp_trace.protocol.names import CAPABILITIES_KEY
from mcp_trace.trace.events import Event

if TYPE_CHECKING:
    from mcp_trace.session.lane import Lane
    from mcp_trace.session.state import Session

Party = Literal["client", "server"]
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
