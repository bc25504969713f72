"""Gives `probe` a flag for each field of its options."""

import inspect
import json
from typing import Annotated, Any

import typer

from mcp_trace.cli.console import fail
from mcp_trace.cli.flags import Command
from mcp_trace.errors import UsageError
from mcp_trace.report.model import Config
from mcp_trace.run.config import find_config, read_probe_options
from mcp_trace.run.options import Options
from mcp_trace.run.probe_options import (
    PROBE_FLAGS,
    ProbeOptions,
    parse_probe_options,
    with_flags,
)


def with_probe_options(command: Command) -> Command:
    """Passes the command its flags, over the config's `[probe]` table, as `wanted`."""

    def call(options: Options, context: typer.Context, **values: Any) -> None:
        given = {name: value for name, value in values.items() if _was_given(context, name)}
        config = context.params["config"] or find_config()
        try:
            flags = parse_probe_options(given, lambda key: f"--{key}")
            wanted = flags
            if config and options.use_config:
                wanted = with_flags(read_probe_options(config), flags)
                options = _naming_config(options, config, wanted, flags)
        except UsageError as error:
            fail(str(error))
        command(options=options, wanted=wanted)

    words = typer.Argument(metavar="-- COMMAND", help="The command that starts the server.")
    # typer reads a command's flags from its signature.
    parameters = [
        _parameter("context", typer.Context, None),
        _parameter("command", Annotated[list[str] | None, words], None),
        *map(_flag, PROBE_FLAGS),
    ]
    call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    call.__doc__ = command.__doc__
    return call


def _naming_config(
    options: Options, path: str, wanted: ProbeOptions, flags: ProbeOptions
) -> Options:
    """A pull request can edit the config, so the report names it, and what it leaves out."""
    if wanted.model_dump() == flags.model_dump():
        return options
    lines = [*(options.config_used.loosenings if options.config_used else ())]
    for name in ("call", "skip", "max_time", "max_requests"):
        if (value := getattr(wanted, name)) != getattr(flags, name):
            lines.append(f"probe.{name.replace('_', '-')} = {json.dumps(value)}")
    return options.replace(config_used=Config(path=path, loosenings=lines))


def _was_given(context: typer.Context, name: str) -> bool:
    source = context.get_parameter_source(name)
    return source is not None and source.name == "COMMANDLINE"


def _flag(name: str) -> inspect.Parameter:
    about, info, key = PROBE_FLAGS[name], ProbeOptions.model_fields[name], name.replace("_", "-")
    flag = typer.Option(
        *(["-o"] if name == "output" else []),
        f"--{key}/--no-{key}" if info.annotation is bool else f"--{key}",
        help=about.help,
        metavar=about.metavar,
        show_default=bool(info.default),
        rich_help_panel=about.group,
    )
    kind: Any = info.annotation
    default = None if info.default == [] else info.default
    return _parameter(name, Annotated[kind | None, flag], default)


def _parameter(name: str, annotation: Any, default: Any) -> inspect.Parameter:
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, kind, default=default, annotation=annotation)
