"""The last step of every command that judges."""

import sys
from typing import NoReturn

from mcp_trace.cli.console import complain, is_output_redirected, show, wants_color
from mcp_trace.render import render, text
from mcp_trace.report.model import Report
from mcp_trace.run.options import Options
from mcp_trace.run.outputs import write_reports
from mcp_trace.run.pipeline import with_errors


def finish(report: Report, options: Options) -> NoReturn:
    """Writes the report's files, prints it, and exits with its code."""
    report = with_errors(report, write_reports(report, options.files))
    if options.format == "text":
        show(text.render(report, color=wants_color()))
    else:
        show(render(report, options.format))
    if options.format != "text" or is_output_redirected():  # The text report shows them itself.
        for error in (*report.errors, *(trace.error for trace in report.traces if trace.error)):
            complain(error)
    sys.exit(report.exit_code)
