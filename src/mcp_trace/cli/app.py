"""Builds the command line from the modules beside this one."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from mcp_trace.render.safe_text import log_line
from mcp_trace.version import VERSION

# Each names a module of this package, which has a function of the same name.
COMMANDS = ("validate", "probe", "record", "bridge", "merge", "convert", "clauses", "explain")


class _Group(TyperGroup):
    """A usage error quotes an argument, which may be a file's name from a pull request."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        with _inert_errors():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        with _inert_errors():
            return super().invoke(ctx)


@contextmanager
def _inert_errors() -> Iterator[None]:
    try:
        yield
    except typer.TyperException as error:
        if _may_be_the_servers(error):
            error.message += " (put -- before a command that has options of its own)"
        error.message = "\n".join(map(log_line, error.message.split("\n")))
        raise


def _may_be_the_servers(error: Exception) -> bool:
    """An option that is like none of ours, given to a command that runs another."""
    command = getattr(getattr(error, "ctx", None), "info_name", None)
    return command in ("probe", "record") and not getattr(error, "possibilities", True)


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
        cls=_Group,
        add_completion=False,
        context_settings={"help_option_names": ["--help", "-h"]},
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(_root)
    for name in commands:
        command = getattr(importlib.import_module(f"mcp_trace.cli.{name}"), name)
        # Left to itself, the list of commands would cut each sentence short.
        app.command(name, short_help=(command.__doc__ or "").partition("\n")[0])(command)
    return app
