"""How much a trace may hold."""

from dataclasses import dataclass
from typing import Final

MAX_LINE_BYTES: Final = 64 * 1024 * 1024
MAX_EVENTS: Final = 10_000_000
MAX_DEPTH: Final = 200
MAX_HELD_BYTES: Final = 512 * 1024 * 1024
"""Some formats must be held in memory, to put their entries in order."""


@dataclass(frozen=True)
class Limits:
    """Each limit is inclusive, and applies to every format, after decompression."""

    max_line_bytes: int = MAX_LINE_BYTES
    max_events: int = MAX_EVENTS
    max_depth: int = MAX_DEPTH

    @property
    def max_lines(self) -> int:
        """Lines without an event need a bound too, or a gzip bomb of them would never end."""
        return self.max_events + MAX_EVENTS


DEFAULT_LIMITS: Final = Limits()
