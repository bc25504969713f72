"""The `validate` command."""

from dataclasses import replace
from typing import Annotated

import typer

from mcp_trace.cli.judging import finish, with_judging_options
from mcp_trace.options import Options
from mcp_trace.run import run


@with_judging_options()
def validate(
    options: Options,
    paths: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="PATH...", help="Trace files, folders or globs; - is standard input."
        ),
    ] = None,
) -> None:
    """Judge traces against the specification."""
    if paths or options.client_log:
        options = replace(options, traces=paths or [], reports=[])
    finish(run(options), options)
