"""The facts about a session that decide which checks are in force."""

from collections.abc import Callable, Hashable, Mapping
from enum import Flag, auto
from typing import Any, Final, Literal, NamedTuple

from mcp_trace.protocol.extensions import Extension

Party = Literal["client", "server"]
Transport = Literal["stdio", "http", "http+sse"]


class Evidence(Flag):
    """What a recording can vouch for. A check runs only where all that it needs is there."""

    NONE = 0
    ORDER = auto()
    """The two parties' events stand in the order in which they crossed the recorder."""
    START = auto()
    """The recording began with the stdio process, or with `initialize`."""
    COMPLETE = auto()
    """Since it began, no message of this session was lost or taken for another's."""
    ONE_CLIENT = auto()
    """All of the session's traffic is one client's."""
    HEADERS = auto()
    """Where headers were recorded, all were, so a missing one was not sent."""
    WIRE = auto()
    """The messages were seen as bytes on a real transport, and not inside a process."""


COMPLETE_AND_ORDERED: Final = Evidence.COMPLETE | Evidence.ORDER


class Context(NamedTuple):
    revision: str
    transport: Transport
    evidence: Evidence
    exempt: Party | None = None
    """A party that never agreed to the revision, and so is not judged under it."""
    extensions: frozenset[Extension] = frozenset()
    """The extensions that either party has declared so far."""


Topic = tuple[Hashable, ...]
"""A subject's class, sender and method or verb, followed by its members, headers, status or code.
Listeners are matched against topics, so that the result can be reused for similar subjects."""

ObserversFor = Callable[[Context], Mapping[Topic, Callable[[Any], None]]]
"""The engine supplies this. For each topic, it gives the function to call with the subject."""
