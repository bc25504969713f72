"""Gives the commands that judge a flag for each option."""

import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import MISSING
from typing import Annotated, Any

import typer

from mcp_trace.cli.judging import flag_options
from mcp_trace.run.options import FIELDS, PATH_KEYS, choices

Command = Callable[..., None]

READING = ("client-log", "server-log", "strict-format", "jobs")
"""The options that only concern reading trace files."""
_METAVARS = {
    "revision": "DATE",
    "require-revision": "DATE",
    "ignore": "CLAUSE",
    "require": "CLAUSE",
    "portability": "CLIENT",
}


def with_judging_options(
    without: Collection[str] = (), fixed: Mapping[str, str] | None = None
) -> Callable[[Command], Command]:
    """Gives a command a flag for each option, and passes it the result as `options`.

    For an option in `fixed`, the help shows the one value that the command works with.
    """

    def decorate(command: Command) -> Command:
        keys = [key for key in FIELDS if key not in ("traces", "reports", *without)]
        own = [p for p in inspect.signature(command).parameters.values() if p.name != "options"]

        def call(config: str | None, **values: Any) -> None:
            given = {key: values.pop(FIELDS[key].name) for key in keys}
            given = {key: value for key, value in given.items() if value not in (None, [])}
            command(options=flag_options(given, config), **values)

        config_help = "Read options from this file, not mcp-trace.toml or pyproject.toml."
        flags = [_flag(key, (fixed or {}).get(key)) for key in keys]
        flags.append(_parameter("config", str, "--config", config_help, "FILE"))
        call.__signature__ = inspect.Signature([*own, *flags])  # type: ignore[attr-defined]
        call.__annotations__ = {p.name: p.annotation for p in (*own, *flags)}
        call.__doc__ = command.__doc__
        return call

    return decorate


def _flag(key: str, only: str | None) -> inspect.Parameter:
    field = FIELDS[key]
    kind: Any = field.type
    flag, help_text = f"--{key}", field.metadata["help"]
    metavar = "DIR" if key == "source-root" else "FILE" if key in (*PATH_KEYS, "anchor") else None
    if choices(field):
        kind, metavar = str, only or "|".join(choices(field))
    elif kind is bool:
        flag = f"--{key}/--no-{key}"
    else:
        metavar = metavar or _METAVARS.get(key, "N")
    if field.default and field.default is not MISSING:
        help_text += f"  [default: {only or field.default}]"
    return _parameter(FIELDS[key].name, kind, flag, help_text, metavar)


def _parameter(
    name: str, kind: Any, flag: str, help_text: str, metavar: str | None
) -> inspect.Parameter:
    # Every default is None, so that a flag that was not given leaves the config's value alone.
    option = typer.Option(flag, help=help_text, metavar=metavar, show_default=False)
    annotation = Annotated[kind | None, option]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )
