"""The page's grid of clauses by revision, and what to record to fill it."""

from typing import Final

from mcp_trace.render import wording
from mcp_trace.render.html.findings import anchor, choice, shown_defects
from mcp_trace.render.html.markup import Content, Html, prose, section, table, tag
from mcp_trace.render.unobserved import unobserved, what_would_decide
from mcp_trace.report.model import ClauseResult, Report

_MARKS: Final = {
    "fail": "✕",
    "warn": "!",
    "accepted": "≈",
    "ignored": "∅",
    "partial pass": "◐",
    "pass": "✓",
    "not observed": "○",
    "not applicable": "·",
    "excluded": "/",
}
"""In the order of the grid's rows."""
_UNJUDGED: Final = {"not observed", "not applicable", "excluded"}

_Line = dict[str, ClauseResult]
"""One rule's result under each revision that has it."""


def render(report: Report) -> Html | None:
    if not report.clauses:
        return None
    revisions = list(wording.by_revision(report))
    present = sorted(set(map(_status, report.clauses)), key=list(_MARKS).index)
    cards = {
        f"{clause}@{finding.revision}": anchor(defect.finding)
        for defect in reversed(shown_defects(report))
        for finding in (defect.finding, *defect.older)
        for clause in finding.clauses
    }
    legend = (tag(f"span.{_class(s)}", tag("i", _MARKS[s]), s) for s in present)
    filters = tag(
        "div.filters.needs-script",
        tag("input", type="search", name="text", placeholder="Search", aria_label="Search clauses"),
        choice("outcome", "All outcomes", ["judged", *present]),
        tag("output.faint"),
        data_for="#clauses .grid tbody tr",
    )
    rows = (_row(line, revisions, cards) for line in _lines(report.clauses))
    grid = table(["Rule", *revisions], rows, "grid")
    return section(
        "clauses", "Clauses", _next_steps(report), filters, tag("p.legend", legend), grid
    )


def _status(row: ClauseResult) -> str:
    status = wording.status(row)
    return "partial pass" if status == "pass" and row.partial else status


def _class(status: str) -> str:
    return status.replace(" ", "-")


def _lines(rows: list[ClauseResult]) -> list[_Line]:
    """A rule keeps its line where its ID changes between revisions. The worst come first."""
    by_id: dict[str, _Line] = {}
    for row in rows:
        by_id.setdefault(row.id, {})[row.revision] = row
    lines: list[_Line] = []
    by_rule: dict[str, list[_Line]] = {}
    for line in sorted(by_id.values(), key=min):
        first, last = line[min(line)], line[max(line)]
        twins = by_rule.get(wording.guidance(first.id, first.revision).summary or first.id, [])
        if earlier := next((twin for twin in twins if twin.keys().isdisjoint(line)), None):
            earlier.update(line)
        else:
            lines.append(line)
            rule = wording.guidance(last.id, last.revision).summary or last.id
            by_rule.setdefault(rule, []).append(line)
    order = list(_MARKS)
    return sorted(
        lines,
        key=lambda line: min((order.index(_status(row)), row.id) for row in line.values()),
    )


def _row(line: _Line, revisions: list[str], cards: dict[str, str]) -> Html:
    newest = line[max(line)]
    guidance = wording.guidance(newest.id, newest.revision)
    statuses = set(map(_status, line.values()))
    rule = tag(
        "th",
        prose(guidance.summary or newest.id),
        " ",
        tag("span.level", newest.level.removesuffix(" NOT")),
        tag("small", prose(f"Checked in part: {newest.unseen}")) if newest.unseen else None,
        scope="row",
    )
    cells = (_cell(line[name], cards) if name in line else tag("td") for name in revisions)
    outcomes = [*sorted(statuses), *(["judged"] if statuses - _UNJUDGED else [])]
    return tag("tr", rule, cells, data_outcome=",".join(outcomes))


def _cell(row: ClauseResult, cards: dict[str, str]) -> Html:
    status, guidance = _status(row), wording.guidance(row.id, row.revision)
    detail = guidance.excluded
    if status == "not observed":
        detail = what_would_decide(row)
    elif row.examined:
        detail = f"{row.examined:,} examined, {row.violations:,} broken."
    link = tag(
        "a",
        tag("i", _MARKS[status], role="img", aria_label=status),
        row.id,
        href=f"#{cards[row.key]}" if row.key in cards else guidance.url,
        title=f"{status.capitalize()}. {detail}".rstrip(),
    )
    return tag(f"td.{_class(status)}", link)


def _next_steps(report: Report) -> Content:
    missed = unobserved(report)
    note = tag("p.faint", missed.left_out) if missed.left_out else None
    if not missed.best_step:
        return note
    rows = (
        tag(
            "tr",
            tag("td", prose(traffic or "Not known to this version.")),
            tag("td.number", str(len(found))),
            tag("td.faint", ", ".join(dict.fromkeys(row.id for row in found))),
        )
        for traffic, found in missed.steps
    )
    steps = table(["Record this", "Adds", "To judge"], rows)
    return tag("details.more", tag("summary", prose(missed.best_step)), steps, note)
