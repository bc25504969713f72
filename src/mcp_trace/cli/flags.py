"""Gives the commands that judge a flag for each option."""

import inspect
from collections.abc import Callable, Collection, Mapping
from typing import Annotated, Any

import typer

from mcp_trace.cli.console import fail
from mcp_trace.errors import UsageError
from mcp_trace.run.config import CONFIG_HELP, NO_CONFIG_HELP, resolve_options
from mcp_trace.run.option_types import Group
from mcp_trace.run.options import OPTIONS, Option

Command = Callable[..., None]


def with_options(
    without: Collection[Group] = (), fixed: Mapping[str, str] | None = None
) -> Callable[[Command], Command]:
    """Gives a command a flag for each option, and passes it the result as `options`.

    The groups in `without` get no flags. For an option in `fixed`, the help shows the one value
    that the command works with.
    """
    skipped = {Group.FILES, Group.ACTION, *without}
    offered = [option for option in OPTIONS.values() if option.about.group not in skipped]

    def decorate(command: Command) -> Command:
        def call(config: str | None, no_config: bool | None, **values: Any) -> None:
            flags = {option.name: values.pop(option.name) for option in offered}
            given = {name: value for name, value in flags.items() if value not in (None, [])}
            if no_config:
                given["use_config"] = False
            try:
                options = resolve_options(given, config, lambda key: f"--{key}")
            except UsageError as error:
                fail(str(error))
            command(options=options, **values)

        # typer reads a command's flags from its signature.
        parameters = [
            *(p for p in inspect.signature(command).parameters.values() if p.name != "options"),
            *(_flag(option, (fixed or {}).get(option.name)) for option in offered),
            _parameter("config", str, typer.Option(help=CONFIG_HELP, metavar="FILE")),
            _parameter("no_config", bool, typer.Option("--no-config", help=NO_CONFIG_HELP)),
        ]
        call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        call.__annotations__ = {p.name: p.annotation for p in parameters}
        call.__doc__ = command.__doc__
        return call

    return decorate


def _flag(option: Option, only_value: str | None) -> inspect.Parameter:
    about, key = option.about, option.key
    shown_default = f"  [default: {only_value or option.default}]" if option.default else ""
    by_type = "N" if option.type is int else None
    flag = typer.Option(
        f"--{key}/--no-{key}" if option.type is bool else f"--{key}",
        help=about.help + shown_default,
        metavar=only_value or about.metavar or "|".join(option.choices) or by_type,
        rich_help_panel=about.group,
    )
    # The model checks a choice, so that the error is the same as in a config file.
    return _parameter(option.name, str if option.choices else option.type, flag)


def _parameter(name: str, kind: Any, flag: Any) -> inspect.Parameter:
    # Every default is None, so that a flag that was not given leaves the config's value alone.
    annotation = Annotated[kind | None, flag]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )
