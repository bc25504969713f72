"""Builds the command line from the modules beside this one."""

import importlib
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
        app.command(name)(getattr(importlib.import_module(f"mcp_trace.cli.{name}"), name))
    return app
