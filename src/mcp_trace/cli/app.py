"""Builds the command line from the modules beside this one."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from mcp_trace.render.safe_text import log_line
from mcp_trace.version import VERSION

# Each names a module of this package, which has a function of the same name, with `_` for `-`.
COMMANDS = (
    "validate",
    "probe",
    "probe-client",
    "run",
    "record",
    "bridge",
    "merge",
    "convert",
    "clauses",
    "explain",
)


class _Group(TyperGroup):
    """Escapes usage errors: they quote arguments, which may be file names from a pull request."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        with _escaped_errors():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        with _escaped_errors():
            return super().invoke(ctx)


class _Command(TyperCommand):
    """Lists options under their headings, which typer does only in its boxed style of help."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if row := parameter.get_help_record(ctx):
                heading = getattr(parameter, "rich_help_panel", None) or "Options"
                if parameter.param_type_name == "argument":  # typer would add its Python type.
                    heading, row = "Arguments", (parameter.metavar or row[0], row[1])
                sections.setdefault(heading, []).append(row)
        for heading, rows in sections.items():
            with formatter.section(heading):
                formatter.write_dl(rows)


@contextmanager
def _escaped_errors() -> Iterator[None]:
    try:
        yield
    except typer.TyperException as error:
        if _is_option_of_wrapped_command(error):
            error.message += " (put -- before a command that has options of its own)"
        error.message = "\n".join(map(log_line, error.message.split("\n")))
        raise


def _is_option_of_wrapped_command(error: Exception) -> bool:
    """Whether a command that wraps another got an unknown option, unlike any of its own."""
    command = getattr(getattr(error, "ctx", None), "info_name", None)
    wraps_another = command in ("probe", "probe-client", "run", "record")
    return wraps_another and not getattr(error, "possibilities", True)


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
        module = name.replace("-", "_")
        command = getattr(importlib.import_module(f"mcp_trace.cli.{module}"), module)
        # Without `short_help`, the list of commands would cut each sentence short.
        summary = (command.__doc__ or "").partition("\n")[0]
        app.command(name, cls=_Command, short_help=summary)(command)
    return app
