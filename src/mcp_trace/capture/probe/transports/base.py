"""What the probe's client needs from a transport."""

import asyncio
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

from mcp_trace.capture.draft import TraceDraft
from mcp_trace.capture.jsonrpc import Message, messages_in
from mcp_trace.protocol.json_values import Json

Headers = Mapping[str, str | None]
"""Changes to the usual headers, by lower-case name. None leaves a header out."""


def encoded(value: Any) -> Message:
    """Text goes out as UTF-8, as it does from most clients. Only a lone surrogate is escaped."""
    text = json.dumps(value, separators=(",", ":"), ensure_ascii=False)
    return Message(text.encode(errors="backslashreplace"), value)


def decoded(data: bytes) -> list[Json]:
    """Invalid UTF-8 is for the checks to report, and must not look like a missing answer."""
    return messages_in(data.decode(errors="replace").encode())


class Channel(ABC):
    """Where the answer to one message arrives: an HTTP response, or the server's stdout."""

    def __init__(self, closed: asyncio.Event) -> None:
        self.closed = closed
        """Set once nothing more can arrive."""
        self.opened = asyncio.Event()
        """Set once an HTTP response has begun."""
        self.status: int | None = None
        self.headers: Mapping[str, str] = {}
        self.event_id: str | None = None
        self.broke_off = False
        """The server ended the connection or the stream before it sent any response."""

    @abstractmethod
    def close(self) -> None:
        """Stop listening for the answer."""

    @abstractmethod
    def time_out(self, waited: float) -> None:
        """End the connection, and record that the server did not answer in `waited` seconds."""


class Transport(ABC):
    """Carries the messages of one session."""

    is_http = False

    def __init__(self) -> None:
        self.deliver: Callable[[Json], None] = lambda message: None
        """Called with each message from the server."""
        self.lost: str | None = None
        """Why the session cannot go on, such as "exited with status 1"."""
        self.draft: TraceDraft | None = None
        """While the draft is open, the session can still be left out of the trace."""
        self.troubles: set[str] = set()
        """What has gone wrong in the session, in words that stay the same in another one."""
        self.usual_troubles: set[str] | None = None
        """For a process that runs beside others: the troubles of one that ran alone."""

    @property
    def is_disturbed(self) -> bool:
        """Whether another process of the server may be the cause of some trouble."""
        return self.usual_troubles is not None and not self.troubles <= self.usual_troubles

    @abstractmethod
    def send(
        self, message: Any, headers: Headers, deliberate: bool, variant: bool = False
    ) -> Channel: ...

    @abstractmethod
    async def close(self) -> None: ...

    def stderr_tail(self) -> list[str]:
        return []


class Connector(ABC):
    """Makes a transport for each session."""

    @abstractmethod
    def new_transport(self) -> Transport: ...

    def expect(self, sessions: int) -> None:  # noqa: B027
        """A session has gone well. So many more will follow, and may be prepared."""

    async def stop_starting_ahead(self) -> None:  # noqa: B027
        """End what was prepared, and prepare no more."""
