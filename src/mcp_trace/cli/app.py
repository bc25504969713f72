"""Builds the command line from the modules beside this one."""

import importlib
import importlib.util
import sys
from typing import Annotated

import typer

from mcp_trace.version import VERSION

# Each names a module of this package, which has a function of the same name.
COMMANDS = ("validate", "probe", "record", "bridge", "merge", "convert", "clauses", "explain")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"mcp-trace {VERSION}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Judge recorded Model Context Protocol sessions against the specification."""


def build_app(commands: tuple[str, ...] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(_root)
    for name in commands:
        if importlib.util.find_spec(f"mcp_trace.cli.{name}"):
            app.command(name)(getattr(importlib.import_module(f"mcp_trace.cli.{name}"), name))
    return app


def main() -> None:
    # A run pays only for the imports of the command that it calls.
    called = tuple(name for name in sys.argv[1:2] if name in COMMANDS)
    build_app(called or COMMANDS)(prog_name="mcp-trace")
