"""The `validate` command."""

from typing import Annotated

import typer

from mcp_trace.cli.flags import with_judging_options
from mcp_trace.cli.judging import judge_traces
from mcp_trace.run.options import Options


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
    judge_traces(paths or [], options)
