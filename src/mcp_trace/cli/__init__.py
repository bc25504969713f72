"""The `mcp-trace` command."""

from mcp_trace.cli.app import main

__all__ = ["main"]
