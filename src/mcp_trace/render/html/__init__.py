"""One page that needs no other file and no network."""

from base64 import b64encode
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Final

from mcp_trace.render import tool_table, wording
from mcp_trace.render.html import clauses, findings, readiness, tables
from mcp_trace.render.html.markup import Html, prose, tag
from mcp_trace.report.defects import defects
from mcp_trace.report.model import Report
from mcp_trace.report.rows import coverage
from mcp_trace.report.tools import known_tools, passed_with_no_working_tool
from mcp_trace.version import VERSION

_VERDICTS: Final = {"pass": "Passed", "fail": "Failed", "incomplete": "Incomplete"}
_MOST_REMARKS: Final = 50
_KEYS: Final = {
    "j": "next finding",
    "k": "previous finding",
    "↑ ↓": "move in a diagram",
    "/": "search",
    "t": "theme",
}


def render(report: Report) -> str:
    style, script = (_asset(name) for name in ("page.css", "page.js"))
    policy = (
        f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
        "base-uri 'none'; form-action 'none'"
    )
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        Html(f'<meta http-equiv="Content-Security-Policy" content="{policy}">'),
        Html('<meta name="viewport" content="width=device-width, initial-scale=1">'),
        Html('<meta name="referrer" content="no-referrer">'),
        tag("title", f"MCP conformance: {_VERDICTS[report.verdict].lower()}"),
        tag("style", style),
    )
    sections = {
        "Findings": findings.render(report),
        "Changes": tables.changes(report),
        "Tools": tables.tools(report),
        "Readiness": readiness.render(report),
        "Clauses": clauses.render(report),
        "Traces": tables.traces(report),
    }
    links = (tag("a", name, href=f"#{name.lower()}") for name, shown in sections.items() if shown)
    theme = tag("button.needs-script", "Theme", id="theme", type="button")
    keys = (tag("span", tag("kbd", key), f" {effect}") for key, effect in _KEYS.items())
    body = tag(
        "body",
        tag("nav", tag("div.bar", tag("b", "mcp-trace"), links, theme)),
        tag("main", _verdict(report), sections.values()),
        tag("footer", tag("span", f"mcp-trace {VERSION}"), tag("span.keys.needs-script", keys)),
        tag("script", script),
    )
    return f"<!doctype html>\n{tag('html', head, body, lang='en')}\n"


def _asset(name: str) -> Html:
    return Html(Path(__file__).with_name(name).read_text("utf-8"))


def _hash(asset: str) -> str:
    return f"'sha256-{b64encode(sha256(asset.encode()).digest()).decode()}'"


def _verdict(report: Report) -> Html:
    remarks = [
        *wording.not_in_reason([found.message for found in wording.run_errors(report)], report),
        *wording.not_in_reason(report.unmet, report),
        *wording.further_gaps(report),
        *([tool_table.NONE_WORKED] if passed_with_no_working_tool(report) else []),
        *([wording.config_sentence(report.config)] if report.config else []),
        *report.notes,
    ]
    listed = [tag("li", prose(remark)) for remark in remarks[:_MOST_REMARKS]]
    return tag(
        f"header.{report.verdict}",
        tag("p.eyebrow", "MCP conformance"),
        tag("h1", _VERDICTS[report.verdict]),
        tag("p.reason", prose(report.reason)),
        tag("ul.remarks", listed) if listed else None,
        tag("div.figures", _figures(report)),
    )


def _figures(report: Report) -> Iterator[Html]:
    for severity in ("error", "warning"):
        count = len(defects(report.open_findings(severity)))
        noun = severity if count == 1 else f"{severity}s"
        yield _figure(f"{count:,}", noun, "findings", severity if count else "none")
    if tools := known_tools(report.tools):
        worked = sum(tool.succeeded > 0 for tool in tools)
        yield _figure(f"{worked:,} of {len(tools):,}", "tools succeeded", "tools")
    if report.clauses:
        observed, applicable = coverage(report.clauses)
        yield _figure(f"{observed:,} of {applicable:,}", "clauses observed", "clauses")


def _figure(number: str, meaning: str, target: str, kind: str = "none") -> Html:
    return tag(f"a.figure.{kind}", tag("b", number), " ", tag("span", meaning), href=f"#{target}")
