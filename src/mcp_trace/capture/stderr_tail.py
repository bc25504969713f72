"""Keeps the end of what a server writes to standard error, to explain a crash."""

from collections.abc import Callable
from typing import Final

from mcp_trace.secrets import mask

_MOST_BYTES: Final = 16 * 1024
_MOST_LINES: Final = 20


class StderrTail:
    def __init__(self, redact: Callable[[bytes], bytes] = bytes) -> None:
        """`redact` removes the secrets whose values are known."""
        self._redact = redact
        self._end = b""

    def add(self, chunk: bytes) -> None:
        self._end = (self._end + chunk)[-_MOST_BYTES:]

    def lines(self) -> list[str]:
        lines = self._redact(self._end).decode(errors="replace").rstrip().splitlines()
        if len(self._end) == _MOST_BYTES:
            # The first line may start in the middle of a secret, which masking would miss.
            lines = lines[1:]
        return mask("\n".join(lines)).splitlines()[-_MOST_LINES:]
