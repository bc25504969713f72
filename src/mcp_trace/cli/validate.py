"""The `validate` command."""

from typing import Annotated

import typer

from mcp_trace.cli.flags import with_options
from mcp_trace.cli.judging import finish
from mcp_trace.cli.progress import progress_bar
from mcp_trace.run.options import Options
from mcp_trace.run.pipeline import run


@with_options()
def validate(
    options: Options,
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="PATH", help="Trace files, folders or globs; - is standard input."),
    ] = None,
) -> None:
    """Judge traces against the specification."""
    if paths:
        options = options.replace(traces=paths, reports=[])
    with progress_bar() as progress:
        report = run(options, progress=progress)
    finish(report, options)
