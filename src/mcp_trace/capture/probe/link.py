"""What the probe's client needs of a transport."""

import asyncio
import json
from collections.abc import Callable, Mapping
from typing import Any

from mcp_trace.capture.messages import parse_json
from mcp_trace.capture.probe.draft import Draft

Headers = Mapping[str, str | None]
"""Changes to the usual headers, by lower-case name. None leaves one out."""


def encode(message: Any) -> bytes:
    return json.dumps(message, separators=(",", ":")).encode()


def decode(data: bytes) -> list[dict[str, Any]]:
    """The messages in a line or body. Junk is in the trace, for the judge; here it is nothing."""
    try:
        value = parse_json(data)
    except (ValueError, RecursionError):
        return []
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, dict)]


class Flight:
    """A sent message, and the channel on which its answer can come."""

    def __init__(self, over: asyncio.Event) -> None:
        self.over = over
        """Set once nothing more can come."""
        self.opened = asyncio.Event()
        """Set once an HTTP response has begun."""
        self.status: int | None = None
        self.headers: Mapping[str, str] = {}
        self.event_id: str | None = None
        self.broke_off = False
        """The server ended the connection, or a stream, before any response."""

    def hang_up(self) -> None:
        """Stop listening, where the channel is this message's own."""

    def give_up(self, waited: float) -> None:
        """End the connection, and record that the server owed an answer for so many seconds."""
        raise NotImplementedError


class Link:
    """One session's transport."""

    def __init__(self) -> None:
        self.deliver: Callable[[dict[str, Any]], None] = lambda message: None
        self.lost: str | None = None
        """Why the session cannot go on, such as "exited with status 1"."""
        self.draft: Draft | None = None
        """While it is open, the session can still be left out of the trace."""

    def send(self, message: Any, headers: Headers, deliberate: bool) -> Flight:
        raise NotImplementedError

    async def close(self) -> None:
        raise NotImplementedError

    def stderr_tail(self) -> list[str]:
        return []
