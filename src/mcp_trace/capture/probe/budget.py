"""The limits on a whole probe: time, requests and what the server sends."""

import time
from typing import Final

from mcp_trace.capture.probe.errors import StopProbe
from mcp_trace.capture.probe.settings import Settings

_MAX_BYTES: Final = 128 * 2**20
_MAX_MESSAGES: Final = 100_000


class Budget:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._deadline = time.monotonic() + settings.max_time
        self._bytes = 0
        self._messages = 0
        self.requests = 0

    @property
    def flooded(self) -> bool:
        return self._bytes > _MAX_BYTES or self._messages > _MAX_MESSAGES

    def received(self, size: int, messages: int) -> None:
        self._bytes += size
        self._messages += messages

    def check(self) -> None:
        if self.flooded:
            raise StopProbe(
                f"the server sent over {_MAX_MESSAGES:,} messages or {_MAX_BYTES >> 20} MiB",
                "leave out the tool that sends them with --skip",
            )
        if time.monotonic() >= self._deadline:
            raise self._reached("--max-time", f"{self._settings.max_time:g} s")

    def count_request(self) -> None:
        self.check()
        if self.requests >= self._settings.max_requests:
            raise self._reached("--max-requests", str(self._settings.max_requests))
        self.requests += 1

    def _reached(self, flag: str, limit: str) -> StopProbe:
        is_users = flag in self._settings.users_limits
        return StopProbe(f"it reached {flag} ({limit})", f"raise {flag}", is_users_limit=is_users)
