"""The generator has moved to `protocol.schemas.values`."""

from mcp_trace.protocol.schemas.values import example_object

__all__ = ["example_object"]
