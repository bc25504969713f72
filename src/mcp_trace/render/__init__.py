"""One module per output format. Each reads only the report and the catalog."""

from importlib import import_module
from typing import TYPE_CHECKING, Final, NamedTuple

if TYPE_CHECKING:
    from mcp_trace.report.model import Report


class Format(NamedTuple):
    module: str
    """The module of this package whose `render(report)` gives the text."""
    title: str
    """What help and error messages call the output."""
    file_option: str | None = None
    """The option that writes the output to a file."""
    action_file: str | None = None
    """Where the Action writes it by default. The Action then has an output with the path."""


FORMATS: Final = {
    "text": Format("text", "text report"),
    "json": Format("json_report", "JSON report", "json_file", "mcp-trace.json"),
    "sarif": Format("sarif", "SARIF report", "sarif_file", "mcp-trace.sarif"),
    "junit": Format("junit", "JUnit report", "junit_file", "mcp-trace.junit.xml"),
    "markdown": Format("markdown", "summary", "summary_file"),
}
"""A row here gives a format its flag, config key, library argument and Action input."""


def render(report: "Report", format: str) -> str:
    """The report in one format. Only that format's libraries are imported."""
    rendered: str = import_module(f"{__name__}.{FORMATS[format].module}").render(report)
    return rendered
