"""The job summary's tables of clauses."""

import re
from typing import Final

from mcp_trace.render import wording
from mcp_trace.render.markdown_page import Page
from mcp_trace.render.safe_markdown import prose, row
from mcp_trace.render.unobserved import Step, Unobserved, unobserved
from mcp_trace.report.grouping import grouped
from mcp_trace.report.model import ClauseResult, Report
from mcp_trace.report.rows import coverage

_MAX_REVISIONS: Final = 8
_MAX_ROWS: Final = 1000
_TABLE_BYTES: Final = 120_000
_ICONS: Final = {"fail": "❌", "warn": "⚠️", "accepted": "☑️", "ignored": "🔕", "pass": "✅"}
_UNJUDGED: Final = {
    "not applicable": "They concern another transport, an undeclared capability or the other party",
    "excluded": "No trace can show them, or not judged yet; `mcp-trace explain ID` says why",
}

Revisions = dict[str, list[ClauseResult]]


def _add_counts(page: Page, revisions: Revisions) -> None:
    tallies = {revision: wording.count_by_status(rows) for revision, rows in revisions.items()}
    excused = [s for s in ("accepted", "ignored") if any(tally[s] for tally in tallies.values())]
    statuses = ["fail", "warn", *excused, "pass", "not observed"]

    def counts(revision: str) -> str:
        observed, applicable = coverage(revisions[revision])
        numbers = (str(tallies[revision][status]) for status in statuses)
        return row(prose(revision, 40), *numbers, f"{observed} of {applicable}")

    titles = row("Clauses of", *map(str.capitalize, statuses), "Coverage")
    head = f"{titles}\n|:--|{'--:|' * (len(statuses) + 1)}\n"
    page.add_entries(list(revisions), counts, limit=_MAX_REVISIONS, head=head)


def add_tables(page: Page, report: Report) -> None:
    revisions = wording.by_revision(report)
    if not revisions:
        return
    page.add("### Clauses")
    _add_counts(page, revisions)
    _add_not_observed(page, unobserved(report))
    for revision, rows in list(revisions.items())[:_MAX_REVISIONS]:
        name = revision if re.fullmatch(r"[0-9-]{10}", revision) else "Another revision"
        by_status = grouped(rows, wording.status)
        _add_observed(page, name, by_status)
        _add_unjudged(page, name, by_status)
    page.left_out(sum(map(len, list(revisions.values())[_MAX_REVISIONS:])))


def _add_observed(page: Page, name: str, by_status: Revisions) -> None:
    shown = [result for status in _ICONS for result in by_status.get(status, [])]
    if not shown:
        return
    counts = ", ".join(f"{len(by_status[s])} {s}" for s in _ICONS if s in by_status)
    page.open_details(f"<b>{name}</b>: {counts}")
    # The padding keeps the column wide enough that no ID breaks at its hyphen.
    titles = row("Clause" + "&nbsp;" * 9, "Outcome", "Examined", "Broken", "Level", "Rule")
    head = f"{titles}\n|:--|:--|--:|--:|:--|:--|\n"
    page.add_entries(shown, _observed_row, limit=_MAX_ROWS, max_bytes=_TABLE_BYTES, head=head)
    page.close_details()


def _observed_row(result: ClauseResult) -> str:
    status, guidance = wording.status(result), wording.guidance(result.id, result.revision)
    unseen = result.unseen
    return row(
        _link(result, guidance),
        f"{_ICONS[status]}&nbsp;{status}" + ("&nbsp;(partial)" if result.partial else ""),
        f"{result.examined:,}",
        f"{result.violations:,}" if result.violations else "",
        prose(result.level, 40).replace(" NOT", "&nbsp;NOT"),
        prose(guidance.summary) + (f" *Checked in part:* {prose(unseen)}" if unseen else ""),
    )


def _add_not_observed(page: Page, missed: Unobserved) -> None:
    if not missed.steps:
        page.add(missed.left_out and f"No step would observe more. {missed.left_out}")
        return
    page.add(prose(missed.best_step))
    count = sum(len(step.rows) for step in missed.steps)
    page.open_details(f"{count} not observed, and the traffic that would exercise them")
    head = "| Record this | Adds | To judge |\n|:--|--:|:--|\n"
    page.add_entries(missed.steps, _step_row, limit=_MAX_ROWS, max_bytes=_TABLE_BYTES, head=head)
    page.add(missed.left_out)
    page.close_details()


def _step_row(step: Step) -> str:
    newest = {result.id: result for result in step.rows}.values()
    links = ", ".join(_link(r, wording.guidance(r.id, r.revision)) for r in newest)
    return row(prose(step.traffic) or "Not known to this version.", str(len(step.rows)), links)


def _add_unjudged(page: Page, name: str, by_status: Revisions) -> None:
    present = [status for status in _UNJUDGED if status in by_status]
    if not present:
        return
    page.open_details(f"<b>{name}</b>: " + ", ".join(f"{len(by_status[s])} {s}" for s in present))
    for status in present:
        page.add_entries(
            by_status[status],
            lambda result: prose(result.id, 40),
            limit=_MAX_ROWS,
            head=f"**{status.capitalize()}.** {_UNJUDGED[status]}: ",
            separator=", ",
        )
    page.close_details()


def _link(result: ClauseResult, guidance: wording.Guidance) -> str:
    return f"[{result.id}]({guidance.url})" if guidance.url else prose(result.id, 40)
