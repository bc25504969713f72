"""Names from the specification, and safe access to whatever JSON a server sent."""

from typing import Any, Final

from mcp_trace.capture.routing import member
from mcp_trace.version import VERSION

Json = dict[str, Any]

STATELESS: Final = "2026-07-28"
# Newest first, so that a probe that runs out of time has covered what matters most.
HANDSHAKE_REVISIONS: Final = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
UNSUPPORTED_VERSION: Final = "1900-01-01"


CLIENT_INFO: Final = {"name": "mcp-trace-probe", "version": VERSION}
# No name under `.invalid` resolves, so a server that fetches one reaches nobody.
NOWHERE: Final = "mcp-trace-probe.invalid"


class Refusal(Exception):
    """The server's request earns a JSON-RPC error."""

    def __init__(self, code: int, message: str) -> None:
        self.error = {"code": code, "message": message}


def as_object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def objects(value: Any, having: str) -> list[Json]:
    """The objects of a list whose member `having` is a string."""
    return [item for item in as_list(value) if isinstance(member(item, having), str)]


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
