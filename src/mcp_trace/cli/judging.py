"""The last step of every command that judges."""

import sys
from typing import NoReturn

from mcp_trace.cli.console import complain, is_output_redirected, show, wants_color
from mcp_trace.render import render, text, wording
from mcp_trace.report.model import Report
from mcp_trace.run.options import Options
from mcp_trace.run.pipeline import publish, with_errors


def finish(report: Report, options: Options) -> NoReturn:
    """Writes the report's files, prints it, and exits with its code."""
    report, _ = publish(report, options)
    try:
        if options.format == "text":
            show(text.render(report, color=wants_color()))
        else:
            show(render(report, options.format, compact=options.compact))
    except SystemExit:  # The output could not be written, so the files must not say "pass".
        publish(with_errors(report, ["cannot write to standard output"]), options)
        raise
    if options.format != "text" or is_output_redirected():  # The text report shows them itself.
        for line in wording.must_be_logged(report):
            complain(line)
    sys.exit(report.exit_code)
