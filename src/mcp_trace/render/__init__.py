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
    """Where the Action writes it by default."""
    can_be_compact: bool = False
    """Its `render` takes `compact`."""


FORMATS: Final = {
    "text": Format("text", "text report"),
    "json": Format("json_report", "JSON report", "json_file", "mcp-trace.json"),
    "sarif": Format("sarif", "SARIF report", "sarif_file", "mcp-trace.sarif", True),
    "junit": Format("junit", "JUnit report", "junit_file", "mcp-trace.junit.xml", True),
    "markdown": Format("markdown", "summary", "summary_file"),
    "html": Format("html", "HTML report", "html_file"),
    "codequality": Format("codequality", "GitLab Code Quality report", "codequality_file"),
    "badge": Format("badge", "badge", "badge_file"),
}
"""A row here gives a format its flag, config key, library argument and Action input and output."""


def render(report: "Report", format: str, *, compact: bool = False, path: str = "") -> str:
    """The report in one format, for a file of that path. Only that format's code is imported."""
    module = import_module(f"{__name__}.{FORMATS[format].module}")
    if FORMATS[format].can_be_compact:
        return str(module.render(report, compact))
    if format == "badge" and path.lower().endswith(".svg"):
        return str(module.render_svg(report))
    return str(module.render(report))
