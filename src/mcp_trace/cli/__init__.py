"""The `mcp-trace` command."""

import sys


def main() -> None:
    try:
        from mcp_trace.cli.app import COMMANDS, build_app

        # Building only the command that was called spares the imports of the others.
        called = tuple(name for name in sys.argv[1:2] if name in COMMANDS)
        build_app(called or COMMANDS)(prog_name="mcp-trace")
    except Exception:
        from mcp_trace.cli.console import crash

        crash()
