"""Compares the limits of two scalars as they are written, with no search for a value."""

from typing import Final

from mcp_trace.contract.pattern_proofs import is_within
from mcp_trace.protocol.schemas.shapes import Shape

_ZOD_PATTERNS: Final = {
    "email": (r"^(?!\.)(?!.*\.\.)([A-Za-z0-9_'+", r"^(?:[A-Za-z0-9_'+"),
    "uuid": ("^([0-9a-fA-F]{8}-[0-9a-fA-F]{4}-",),
    "date": (r"^(?:(?:\d\d[2468][048]|",),
    "date-time": (r"^(?:(?:\d\d[2468][048]|",),
    "time": (r"^(?:[01]\d|2[0-3]):",),
    "duration": (r"^P(?:(\d+W)|",),
    "ipv4": ("^(?:(?:25[0-5]|",),
    "ipv6": ("^(([0-9a-fA-F]{1,4}:){7}",),
    "base64": ("^$|^(?:[0-9a-zA-Z+/]{4})",),
}
"""How the patterns begin that zod 4 writes beside a format. zod 3 wrote the format alone."""


def plainly_covers(other: Shape, shape: Shape) -> bool:
    """Whether the shape repeats every limit of the other."""
    if other.listed is not None or other.rules or other.is_integer > shape.is_integer:
        return False
    formats = () if shape.all("pattern") else shape.all("format")
    implied = tuple(start for format in formats for start in _ZOD_PATTERNS.get(format, ()))
    return all(
        (keyword, value) in shape.limits
        or (keyword == "pattern" and (value.startswith(implied) or _keeps_to(shape, value)))
        for keyword, value in other.limits
    )


def _keeps_to(shape: Shape, pattern: str) -> bool:
    return any(is_within(own, pattern) for own in shape.all("pattern"))
