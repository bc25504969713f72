"""Reads the server's event streams, and resumes them where they broke."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from mcp_trace.capture.bridge.errors import MAX_RELAYED_BYTES, TooLong
from mcp_trace.capture.http_client import Response
from mcp_trace.protocol.names import STREAM
from mcp_trace.protocol.sse import SseParser

_DEFAULT_RETRY_SECONDS = 1.0
_SHORTEST_RETRY_SECONDS = 0.05
_LONGEST_BACKOFF_SECONDS = 30.0


@dataclass
class Stream:
    """One stream, which may span several connections."""

    on_data: Callable[[bytes], None]
    last_event_id: str | None = None
    retry_seconds: float = _DEFAULT_RETRY_SECONDS
    failures: int = 0

    async def read(self, response: Response) -> None:
        parser = SseParser(MAX_RELAYED_BYTES)
        async for chunk in response.chunks():
            for event in parser.feed(chunk):
                if len(event.data) > MAX_RELAYED_BYTES:
                    raise TooLong
                self.failures = 0
                if event.fields.id is not None:
                    self.last_event_id = event.fields.id
                if event.fields.retry is not None:
                    self.retry_seconds = max(event.fields.retry / 1000, _SHORTEST_RETRY_SECONDS)
                if event.data.strip() and event.fields.event in (None, "", "message"):
                    self.on_data(event.data)
            if parser.is_over_limit:
                raise TooLong

    async def pause(self) -> None:
        """Wait as long as the server asked, and longer after each failure."""
        backoff = min(self.retry_seconds * 2 ** min(self.failures, 10), _LONGEST_BACKOFF_SECONDS)
        await asyncio.sleep(max(self.retry_seconds, backoff))

    def headers(self) -> dict[str, str]:
        resume = {"Last-Event-ID": self.last_event_id} if self.last_event_id else {}
        return {"Accept": STREAM, **resume}
