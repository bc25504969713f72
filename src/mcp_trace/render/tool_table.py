"""The table of tools, in each format that people or their tools read."""

from typing import Any, Final

from mcp_trace.render.diagnostic import LineBuilder
from mcp_trace.render.markdown_page import Page
from mcp_trace.render.safe_markdown import code, row
from mcp_trace.render.safe_text import short_line
from mcp_trace.render.wording import plural
from mcp_trace.report.model import Report, Tool
from mcp_trace.report.tools import how_many_succeeded, known_tools

NONE_WORKED: Final = (
    "No tool succeeded, so this pass does not show that any works. "
    "To fail the gate on that, set require-tool."
)
_TITLES: Final = ("Tool", "Calls", "Succeeded", "Failed")
_MOST_IN_TEXT: Final = 50
_MOST_IN_MARKDOWN: Final = 200
MOST_IN_FILES: Final = 1000
_WIDEST_NAME: Final = 64


def worst_first(report: Report) -> list[Tool]:
    """Tools that never worked come first and uncalled ones last, since a long table is cut."""
    return sorted(
        known_tools(report.tools), key=lambda t: (not t.calls, t.succeeded > 0, not t.failed)
    )


def remarks(tool: Tool) -> str:
    """What the counts do not say. It holds no text from a trace."""
    unfinished = tool.calls - tool.succeeded - tool.failed
    may_have_schema = tool.has_output_schema or not tool.listed
    said = [
        "" if tool.calls else "never called",
        f"{unfinished:,} cancelled or unfinished" if unfinished else "",
        f"{plural(tool.unchecked, 'result')} unchecked: no list gave the output schema"
        if tool.unchecked and may_have_schema
        else "",
    ]
    return "; ".join(filter(None, said))


def sentence(tool: Tool) -> str:
    counts = f"{plural(tool.calls, 'call')}, {tool.succeeded:,} succeeded, {tool.failed:,} failed"
    error = tool.commonest_error and f"commonest error: {tool.commonest_error}"
    return "; ".join(filter(None, (counts, remarks(tool), error)))


def text_lines(report: Report, builder: LineBuilder) -> list[str]:
    tools = worst_first(report)
    if not tools:
        return []
    shown = tools[:_MOST_IN_TEXT]
    rows = [_TITLES, *((short_line(t.name, _WIDEST_NAME), *_counts(t)) for t in shown)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    head, *starts = (
        "  ".join([name.ljust(widths[0]), *map(str.rjust, counts, widths[1:]), ""])
        for name, *counts in rows
    )
    lines = [builder.line(("strong", f"{head}Commonest error"))]
    for start, tool in zip(starts, shown, strict=True):
        error, remark = short_line(tool.commonest_error or "", 160), remarks(tool)
        style = "error" if tool.failed and not tool.succeeded else ""
        aside = remark and f"{' ' * bool(error)}({remark})"
        lines.append(builder.line((style, start), error, ("faint", aside)))
    if more := len(tools) - len(shown):
        lines.append(f"and {more:,} more, in the JSON report")
    return lines


def add_to_page(page: Page, report: Report) -> None:
    if tools := worst_first(report):
        page.add(f"### Tools: {how_many_succeeded(report.tools)}")
        head = f"{row(*_TITLES, 'Commonest error', 'Note')}\n|---|--:|--:|--:|---|---|\n"
        page.add_entries(tools, _markdown_row, limit=_MOST_IN_MARKDOWN, head=head)


def sarif_rows(report: Report) -> list[dict[str, Any]]:
    return [
        {
            "name": tool.name,
            "calls": tool.calls,
            "succeeded": tool.succeeded,
            "failed": tool.failed,
            "commonestError": tool.commonest_error,
            "note": remarks(tool) or None,
        }
        for tool in worst_first(report)[:MOST_IN_FILES]
    ]


def _counts(tool: Tool) -> tuple[str, str, str]:
    return f"{tool.calls:,}", f"{tool.succeeded:,}", f"{tool.failed:,}"


def _markdown_row(tool: Tool) -> str:
    icon = "✅" if tool.succeeded else "❌" if tool.failed else "⚪"
    error = code(tool.commonest_error, 200) if tool.commonest_error else ""
    return row(f"{icon} {code(tool.name, 130)}", *_counts(tool), error, remarks(tool))
