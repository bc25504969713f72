"""How the commands that judge begin and end."""

import sys
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NoReturn

from mcp_trace.cli.console import complain, fail, is_put_away, show, wants_color
from mcp_trace.cli.progress import progress_bar
from mcp_trace.errors import UsageError
from mcp_trace.render import render, text
from mcp_trace.report.model import Report
from mcp_trace.run.config import resolve_options
from mcp_trace.run.options import Options
from mcp_trace.run.outputs import write_reports
from mcp_trace.run.pipeline import run, with_errors


def flag_options(given: Mapping[str, Any], config: str | None) -> Options:
    try:
        return resolve_options(given, config, lambda key: f"--{key}")
    except UsageError as error:
        fail(str(error))


def judge_traces(paths: list[str], options: Options) -> NoReturn:
    if paths:
        options = replace(options, traces=paths, reports=[])
    with progress_bar() as progress:
        report = run(options, progress=progress)
    finish(report, options)


def finish(report: Report, options: Options) -> NoReturn:
    """Writes the report's files, prints it, and exits with its code."""
    report = with_errors(report, write_reports(report, options.files))
    if options.format == "text":
        show(text.render(report, color=wants_color()))
    else:
        show(render(report, options.format))
    if options.format != "text" or is_put_away():  # else they have just been shown
        for error in (*report.errors, *(trace.error for trace in report.traces if trace.error)):
            complain(error)
    sys.exit(report.exit_code)
