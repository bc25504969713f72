"""One module per output format. Each reads only the report and the catalog."""

from importlib import import_module
from typing import TYPE_CHECKING, Final, Literal

if TYPE_CHECKING:
    from mcp_trace.report.model import Report

Format = Literal["text", "json", "sarif", "junit", "markdown"]

_MODULES: Final[dict[Format, str]] = {
    "text": "text",
    "json": "json_report",
    "sarif": "sarif",
    "junit": "junit",
    "markdown": "markdown",
}


def render(report: "Report", format: Format) -> str:
    """The report in one format. Only that format's libraries are imported."""
    rendered: str = import_module(f"{__name__}.{_MODULES[format]}").render(report)
    return rendered
