"""The page's advice on moving to the newest revision."""

from mcp_trace.render.html.markup import Html, prose, section, table, tag
from mcp_trace.render.readiness import heading, link, notes, uses
from mcp_trace.report.model import Report
from mcp_trace.report.readiness import Readiness, ReadinessItem


def render(report: Report) -> Html | None:
    if (readiness := report.readiness) is None:
        return None
    rows = [_row(readiness, item) for item in readiness.items]
    return section(
        "readiness",
        heading(readiness),
        tag("p.faint", " ".join(notes(readiness))),
        table(["What changes", "To do", "Where"], rows) if rows else None,
    )


def _row(readiness: Readiness, item: ReadinessItem) -> Html:
    url = link(item)
    return tag(
        "tr",
        tag("td", tag("b", f"{item.kind.capitalize()}: "), prose(item.summary)),
        tag("td", prose(item.advice), " ", tag("a", "Specification", href=url) if url else None),
        tag("td.faint", (tag("div", use) for use in uses(readiness, item))),
    )
