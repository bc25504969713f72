"""The revisions of the specification that we know, oldest first."""

from typing import Final

LEGACY: Final = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
"""Sessions open with `initialize`."""
MODERN: Final = "2026-07-28"
"""Each request declares its own version."""
REVISIONS: Final = (*LEGACY, MODERN)
