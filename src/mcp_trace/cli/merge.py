"""The `merge` command."""

from dataclasses import replace
from typing import Annotated

import typer

from mcp_trace.cli.console import fail
from mcp_trace.cli.flags import READING, with_judging_options
from mcp_trace.cli.judging import finish
from mcp_trace.run.options import Options
from mcp_trace.run.pipeline import run

_JUDGING = ("revision", "portability", "max-line-bytes", "max-events", "max-depth")


@with_judging_options(without=(*READING, *_JUDGING))
def merge(
    options: Options,
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="REPORT...", help="JSON reports, or folders or globs of them."),
    ] = None,
) -> None:
    """Join the JSON reports of several jobs, and gate on the whole."""
    reports = paths or options.reports
    if not reports:
        fail("no report was named; give the files that --json wrote")
    options = replace(options, reports=reports, traces=[], client_log=None, server_log=None)
    finish(run(options), options)
