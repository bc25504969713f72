"""The advice on moving to the newest revision."""

from typing import Final

from mcp_trace.catalog.readiness import differences
from mcp_trace.render import wording
from mcp_trace.render.diagnostic import LineBuilder
from mcp_trace.render.markdown_page import Page
from mcp_trace.render.safe_markdown import code, prose
from mcp_trace.report.model import Report
from mcp_trace.report.readiness import Readiness, ReadinessItem

_MAX_USES: Final = 10


def heading(readiness: Readiness) -> str:
    return f"Moving to {readiness.revision}"


def notes(readiness: Readiness) -> list[str]:
    """What the list covers. Nothing here is escaped yet."""
    found = []
    if readiness.items:
        found.append("This is advice, and covers only what the traces exercised.")
    elif readiness.examined:
        found.append("The traces show no use of anything that it removes or changes.")
    elif not readiness.unexamined:
        found.append("No trace shows a server on an older revision, so there is nothing to list.")
    if readiness.speakers and readiness.examined:
        found.append(f"For a server that already speaks {readiness.revision}, basics are left out.")
    if lacking := readiness.unexamined:
        traces = f"{wording.plural(len(lacking), 'trace')}, such as {lacking[0]}"
        found.append(f"There is no advice for {traces}; give --readiness to the job that judges.")
    return found


def uses(readiness: Readiness, item: ReadinessItem) -> list[str]:
    """A line for each place of use. Nothing here is escaped yet."""
    has_many_servers = len({use.server for other in readiness.items for use in other.uses}) > 1
    lines = []
    for use in item.uses[:_MAX_USES]:
        parts = (
            use.source and f"{use.source.path}:{use.source.line}",
            has_many_servers and use.server and f"server {use.server}",
            use.tool and f"with tool {use.tool}",
            use.detail,
            f"seen at {use.seen.path}:{use.seen.line}",
        )
        lines.append(", ".join(part for part in parts if part))
    if (more := len(item.uses) - _MAX_USES) > 0:
        lines.append(f"and {more:,} more, in the JSON report")
    return lines


def text_lines(report: Report, builder: LineBuilder) -> list[str]:
    if (readiness := report.readiness) is None:
        return []
    lines = [builder.line(("strong", f"{heading(readiness)}: "), " ".join(notes(readiness)))]
    for item in readiness.items:
        lines += [
            "",
            builder.line(("notice", f"{item.kind}[{item.id}]"), ("strong", f" {item.summary}")),
            *(builder.line(("frame", "  --> "), use) for use in uses(readiness, item)),
            builder.line(("frame", "   = "), ("strong", "to do: "), item.advice),
            builder.line(("frame", "   = "), ("strong", "spec: "), item.url),
        ]
    return lines


def add_to_page(page: Page, report: Report) -> None:
    if (readiness := report.readiness) is None:
        return

    def entry(item: ReadinessItem) -> str:
        url = link(item)
        lines = (
            f"- **{item.kind.capitalize()}:** {prose(item.summary)}",
            *map(code, uses(readiness, item)),
            f"**To do:** {prose(item.advice)}" + (url and f" [Specification]({url})"),
        )
        return "<br>\n  ".join(lines)

    page.add(f"### {prose(heading(readiness))}", prose(" ".join(notes(readiness))))
    page.add_entries(readiness.items, entry, max_bytes=60_000)


def link(item: ReadinessItem) -> str:
    """The catalog gives the address, since a stored report could hold any."""
    row = differences().get(item.id)
    return row.url if row else ""
