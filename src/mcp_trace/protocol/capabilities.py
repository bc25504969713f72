"""Reads the capabilities that a party has declared."""

from typing import Final

from mcp_trace.protocol.names import ELICITATION, ROOTS, SAMPLING

CAPABILITY_FOR: Final = {SAMPLING: "sampling", ELICITATION: "elicitation", ROOTS: "roots"}
"""The capability that a client declares to receive each request."""


def declares(capabilities: object, *path: str) -> bool | None:
    """Whether the capability at `path` is declared. None if a step is unknown or not an object."""
    value = capabilities
    for step in path:
        if type(value) is not dict:
            return None
        value = value.get(step)
        if value is None or value is False:
            return False
    return True
