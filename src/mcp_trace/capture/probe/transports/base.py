"""What the probe's client needs from a transport."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

from mcp_trace.capture.probe.transports.draft import TraceDraft
from mcp_trace.protocol.json_values import Json

Headers = Mapping[str, str | None]
"""Changes to the usual headers, by lower-case name. None leaves a header out."""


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

    def __init__(self) -> None:
        self.deliver: Callable[[Json], None] = lambda message: None
        """Called with each message from the server."""
        self.lost: str | None = None
        """Why the session cannot go on, such as "exited with status 1"."""
        self.draft: TraceDraft | None = None
        """While the draft is open, the session can still be left out of the trace."""

    @abstractmethod
    def send(self, message: Any, headers: Headers, deliberate: bool) -> Channel: ...

    @abstractmethod
    async def close(self) -> None: ...

    def stderr_tail(self) -> list[str]:
        return []
