"""How a check says which subjects it listens to."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from mcp_trace.session.context import Topic
from mcp_trace.session.subjects import (
    Batch,
    Closing,
    Error,
    HttpRequest,
    HttpResponse,
    Junk,
    Notification,
    Party,
    Request,
    Response,
    Result,
    SessionEnd,
    SideFetch,
    StreamEnd,
)

Members = str | tuple[str, ...]


class Listener(NamedTuple):
    """A filter on subjects. The functions below make one for each kind of subject."""

    kinds: tuple[type, ...]
    sender: Party | None = None
    methods: tuple[str | None, ...] = ()
    """Methods or verbs. An empty tuple means any, and None means a response with no request."""
    details: tuple[Hashable, ...] = ()
    """Members, headers, statuses or error codes, one of which the subject must have."""

    def hears(self, topic: Topic) -> bool:
        return (
            topic[0] in self.kinds
            and self.sender in (None, topic[1])
            and (not self.methods or topic[2] in self.methods)
            and (not self.details or any(detail in topic[3:] for detail in self.details))
        )


Listeners = Listener | Sequence[Listener]


def as_tuple(listeners: Listeners) -> tuple[Listener, ...]:
    return (listeners,) if isinstance(listeners, Listener) else tuple(listeners)


def _members(having: Members) -> tuple[str, ...]:
    return (having,) if isinstance(having, str) else having


def request(*methods: str, by: Party | None = None, having: Members = ()) -> Listener:
    """`having` names a member of `params`, or several of which one is enough."""
    return Listener((Request,), by, methods, _members(having))


def notification(*methods: str, by: Party | None = None, having: Members = ()) -> Listener:
    return Listener((Notification,), by, methods, _members(having))


def result(*methods: str, by: Party | None = None, having: Members = ()) -> Listener:
    """`methods` are those of the request; `having` names a member of `result`."""
    return Listener((Result,), by, methods, _members(having))


def error(*methods: str, by: Party | None = None, codes: tuple[int, ...] = ()) -> Listener:
    return Listener((Error,), by, methods, codes)


def response(*methods: str, by: Party | None = None) -> Listener:
    return Listener((Result, Error), by, methods)


def unpaired(kind: type[Response] | None = None, by: Party | None = None) -> Listener:
    """A response that answers no known request. `kind` narrows it to `Result` or `Error`."""
    return Listener((kind,) if kind else (Result, Error), by, (None,))


def message(by: Party | None = None) -> Listener:
    return Listener((Request, Notification, Result, Error), by)


def junk(by: Party | None = None) -> Listener:
    return Listener((Junk,), by)


def batch(by: Party | None = None) -> Listener:
    return Listener((Batch,), by)


def http_request(*verbs: str, having: Members = ()) -> Listener:
    """`having` names a header, in lower case."""
    return Listener((HttpRequest,), None, verbs, _members(having))


def http_response(*verbs: str, statuses: tuple[int, ...] = ()) -> Listener:
    return Listener((HttpResponse,), None, verbs, statuses)


def stream_end(*verbs: str, by: Party | None = None) -> Listener:
    return Listener((StreamEnd,), by, verbs)


def closing(by: Party | None = None) -> Listener:
    return Listener((Closing,), by)


def side_fetch(by: Party | None = None) -> Listener:
    return Listener((SideFetch,), by)


def session_end(of: Party | None = None) -> Listener:
    return Listener((SessionEnd,), of)
