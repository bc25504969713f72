"""The `merge` command."""

from typing import Annotated

import typer

from mcp_trace.cli.console import fail
from mcp_trace.cli.flags import with_options
from mcp_trace.cli.judging import finish
from mcp_trace.run.option_types import Group
from mcp_trace.run.options import Options
from mcp_trace.run.pipeline import run


@with_options(without=(Group.READING, Group.JUDGING, Group.LIMITS))
def merge(
    options: Options,
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="REPORT", help="JSON reports, or folders or globs of them."),
    ] = None,
) -> None:
    """Join the JSON reports of several jobs, and gate on the whole."""
    reports = paths or options.reports
    if not reports:
        fail("no report was named; give the files that --json wrote")
    options = options.replace(reports=reports, traces=[], client_log=None, server_log=None)
    finish(run(options), options)
