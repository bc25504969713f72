"""The `mcp-trace` command."""

import sys


def main() -> None:
    try:
        _call()
    except Exception:
        from mcp_trace.cli.console import crash

        crash()


def _call() -> None:
    """A run pays only for the imports of the command that it calls."""
    if sys.argv[1:2] == ["validate"]:
        from mcp_trace.cli.shortcut import validate_if_plain

        validate_if_plain(sys.argv[2:])
    from mcp_trace.cli.app import COMMANDS, build_app

    called = tuple(name for name in sys.argv[1:2] if name in COMMANDS)
    build_app(called or COMMANDS)(prog_name="mcp-trace")
