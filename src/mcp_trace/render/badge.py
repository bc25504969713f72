"""A badge for a README: a shields.io endpoint, or an image. It holds no text from a trace."""

from typing import Final

from mcp_trace.render import wording
from mcp_trace.render.safe_text import log_json
from mcp_trace.report.defects import defects
from mcp_trace.report.model import Report
from mcp_trace.report.tools import passed_with_no_working_tool

_LABEL: Final = "MCP conformance"
_COLORS: Final = {"green": "#2e7d32", "yellow": "#946800", "red": "#c62828", "grey": "#6b7280"}
_CHARACTER_WIDTH: Final = 6.5
_PADDING: Final = 6


def render(report: Report) -> str:
    message, color = _status(report)
    return log_json({"schemaVersion": 1, "label": _LABEL, "message": message, "color": color})


def render_svg(report: Report) -> str:
    message, color = _status(report)
    left, right = _width(_LABEL), _width(message)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{left + right}" height="20" role="img">'
        f"<title>{_LABEL}: {message}</title>"
        f'<clipPath id="round"><rect width="{left + right}" height="20" rx="3"/></clipPath>'
        '<g clip-path="url(#round)" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11">'
        f"{_half(_LABEL, 0, '#555')}{_half(message, left, _COLORS[color])}</g></svg>\n"
    )


def _status(report: Report) -> tuple[str, str]:
    if report.verdict == "incomplete":
        return "incomplete", "grey"
    errors = report.open_findings("error")
    count = len(defects(errors + report.open_findings("warning")))
    found = f", {wording.plural(count, 'defect')}" if count else ""
    # Under `--fail-on never` the gate passes, but a reader of the badge asks about the server.
    if report.verdict == "fail" or errors or report.unmet:
        return f"failing{found}", "red"
    if report.gaps or passed_with_no_working_tool(report):
        return f"passing in part{found}", "yellow"
    return f"passing{found}", "yellow" if count else "green"


def _width(text: str) -> int:
    return round(len(text) * _CHARACTER_WIDTH) + 2 * _PADDING


def _half(text: str, start: int, color: str) -> str:
    width = _width(text)
    return (
        f'<rect x="{start}" width="{width}" height="20" fill="{color}"/>'
        f'<text x="{start + _PADDING}" y="14" fill="#fff" textLength="{width - 2 * _PADDING}" '
        f'lengthAdjust="spacingAndGlyphs">{text}</text>'
    )
