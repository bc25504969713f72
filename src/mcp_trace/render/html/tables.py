"""The page's contract changes, tools and traces."""

import json
from typing import Final

from mcp_trace.render import tool_table, wording
from mcp_trace.render.changes import change_counts, shown_changes, word_diff
from mcp_trace.render.html.markup import Content, Html, left_out, prose, section, table, tag
from mcp_trace.report.contracts import ContractChange
from mcp_trace.report.model import Report, Tool, Trace

_MOST_ROWS: Final = 1000
_MOST_UNFOLDED: Final = 10
_CHIPS: Final = {"breaking": "error", "risky": "warning", "safe": "pass"}
_DIFF_TAGS: Final = {"same": "span", "removed": "del", "added": "ins"}


def changes(report: Report) -> Html | None:
    if report.contract is None:
        return None
    found, accept = shown_changes(report), report.contract.accept
    safe = [change for change in found if change["class"] == "safe"]
    folded = safe if len(safe) > _MOST_UNFOLDED else []
    how = ["To accept them, run ", tag("code", accept)] if accept else "This run accepted them."
    return section(
        "changes",
        "Changes to the contract",
        tag("p", "Since ", tag("code", report.contract.path), f": {change_counts(found)}."),
        _change_table([change for change in found if not folded or change["class"] != "safe"]),
        tag("details.more", tag("summary", change_counts(folded)), _change_table(folded))
        if folded
        else None,
        (tag("p.faint", "Not compared: ", prose(text)) for text in report.contract.not_compared),
        tag("p", how) if found else None,
    )


def _change_table(found: list[ContractChange]) -> Content:
    rows = table(["Class", "Change"], map(_change, found[:_MOST_ROWS]))
    return [rows, left_out(len(found) - _MOST_ROWS)] if found else None


def _change(change: ContractChange) -> Html:
    diff = [(tag(_DIFF_TAGS[mark], words), " ") for mark, words in word_diff(change)]
    witness = json.dumps(change.get("witness"), ensure_ascii=False)
    details = [tag("small", diff)] if diff else []
    if change.get("witness") is not None and witness not in change["message"]:
        details.append(tag("small", "For example: ", tag("code", witness)))
    chip = tag(f"td.{_CHIPS[change['class']]}", tag("span.chip", change["class"]))
    return tag("tr", chip, tag("td.wide", prose(change["message"]), details))


def tools(report: Report) -> Html | None:
    found = tool_table.worst_first(report)
    titles = ["Tool", "Calls", "Succeeded", "Failed", "Commonest error"]
    rows = table(titles, map(_tool, found[:_MOST_ROWS]), "counts")
    return section("tools", "Tools", rows, left_out(len(found) - _MOST_ROWS)) if found else None


def _tool(tool: Tool) -> Html:
    kind, mark = (
        ("pass", "✓") if tool.succeeded else ("fail", "✕") if tool.failed else ("none", "○")
    )
    counts = (tag("td.number", f"{n:,}") for n in (tool.calls, tool.succeeded, tool.failed))
    name = tag(f"td.{kind}", tag("i", mark, aria_hidden="true"), tag("code", tool.name))
    remarks = tool_table.remarks(tool)
    error = tag("td.wide", tool.commonest_error, tag("small", remarks) if remarks else None)
    return tag("tr", name, counts, error)


def traces(report: Report) -> Html | None:
    if not report.traces:
        return None
    titles = ["File", "Events", "Sessions", "Revisions"]
    rows = table(titles, map(_trace, report.traces[:_MOST_ROWS]))
    notes = (tag("p.faint", prose(note)) for note in wording.notes(report)[:_MOST_ROWS])
    return section("traces", "Traces", rows, left_out(len(report.traces) - _MOST_ROWS), notes)


def _trace(trace: Trace) -> Html:
    name = tag("td", tag("code", trace.path), trace.error and tag("small", trace.error))
    counts = (tag("td", f"{count:,}") for count in (trace.events, trace.sessions))
    return tag("tr", name, counts, tag("td", ", ".join(trace.revisions)))
