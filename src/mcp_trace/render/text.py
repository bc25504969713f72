"""The terminal output. The verdict comes last, where a long log ends."""

from collections import Counter
from collections.abc import Iterator
from typing import Final

from mcp_trace.render import digest
from mcp_trace.render.defects import defects, finding_counts
from mcp_trace.render.diagnostic import Pen, in_brief, in_full
from mcp_trace.report.model import ClauseResult, Comparison, Report

_IN_FULL_PER_CLAUSE: Final = 3
_LISTED: Final = 20
_VERDICTS: Final = {
    "pass": ("pass", "PASS"),
    "fail": ("error", "FAIL"),
    "incomplete": ("error", "INCOMPLETE"),
}
_COUNTED: Final = (("fail", "error"), ("warn", "warning"), ("pass", "pass"), ("not observed", ""))


def render(report: Report, color: bool = False) -> str:
    pen = Pen(color)
    paragraphs = [
        *_findings(report, pen),
        *_set_aside(report, pen),
        *(_comparison(report.comparison, pen) if report.comparison else ()),
        [pen.line(("notice", "note: "), note) for note in _capped(digest.notes(report))],
        [pen.line(("error", "unmet: "), text) for text in digest.untold(report.unmet, report)],
        [_counts(revision, rows, pen) for revision, rows in digest.by_revision(report).items()],
        _verdict(report, pen),
    ]
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines) + "\n"


def _findings(report: Report, pen: Pen) -> Iterator[list[str]]:
    shown: Counter[str] = Counter()
    for defect in defects(finding for finding in report.findings if finding.is_open):
        key = defect.finding.key
        shown[key] += 1
        layout = in_full if shown[key] <= _IN_FULL_PER_CLAUSE else in_brief
        yield layout(defect, pen)


def _set_aside(report: Report, pen: Pen) -> Iterator[list[str]]:
    accepted, ignored = digest.set_aside(report)
    yield _list(
        "Accepted by the baseline",
        [f"{f.key} {f.subject}: {f.accepted or 'no reason given'}" for f in accepted],
        pen,
    )
    quiet = {row.key for row in report.clauses if row.ignored} - {f.key for f in ignored}
    entries = [f"{f.key} {f.party}: {f.message}" for f in ignored]
    yield _list("Ignored", entries + ([_keys(sorted(quiet))] if quiet else []), pen)
    yield _list(
        "Unused baseline entries",
        [
            f"{e.why}: {e.clause}@{e.revision} {e.subject}. {digest.why_unused(e)}"
            for e in report.unused_baseline
        ],
        pen,
    )


def _comparison(comparison: Comparison, pen: Pen) -> Iterator[list[str]]:
    new, fixed, lost = comparison.new, comparison.fixed, comparison.no_longer_observed
    counts = f"{len(new):,} new, {len(fixed):,} fixed, {len(lost):,} no longer observed"
    entries = [
        entry
        for label, changes in (("new", new), ("fixed", fixed))
        for entry in _capped(
            [f"{label}: {c.clauses[0]}@{c.revision} {c.party}: {c.message}" for c in changes]
        )
    ]
    if lost:
        entries.append(f"no longer observed: {_keys(lost)}")
    title = pen.line(("strong", "Since the earlier report: "), counts)
    yield [title, *(pen.line("  ", entry) for entry in entries)]


def _list(title: str, entries: list[str], pen: Pen) -> list[str]:
    if not entries:
        return []
    return [pen.line(("strong", f"{title}:")), *(pen.line("  ", e) for e in _capped(entries))]


def _capped(entries: list[str]) -> list[str]:
    more = len(entries) - _LISTED
    return [*entries[:_LISTED], f"and {more:,} more, in the JSON report"] if more > 0 else entries


def _keys(keys: list[str]) -> str:
    return ", ".join(_capped(keys))


def _counts(revision: str, rows: list[ClauseResult], pen: Pen) -> str:
    tally = digest.tally(rows)
    parts: list[str | tuple[str, str]] = []
    for status, style in _COUNTED:
        parts += [", ", (style if tally[status] else "", f"{tally[status]} {status}")]
    parts += [f", {tally[status]} {status}" for status in ("accepted", "ignored") if tally[status]]
    rest = ", ".join(f"{tally[s]} {s}" for s in ("not applicable", "excluded") if tally[s])
    return pen.line(("strong", f"{revision}: "), *parts[1:], ("faint", rest and f" ({rest})"))


def _verdict(report: Report, pen: Pen) -> list[str]:
    style, word = _VERDICTS[report.verdict]
    counts = finding_counts(report)
    reason = report.reason
    if obstacles := digest.obstacles(report):
        errors = "error" if len(obstacles) == 1 else f"{len(obstacles):,} errors"
        reason = f"There is no verdict, because of the {errors} just above."
    return [
        *([f"Findings: {counts}."] if counts else []),
        *([digest.extent(report)] if report.traces else []),
        *(pen.line(("error", "error: "), found.message) for found in obstacles),
        pen.line((style, f"{word}: "), ("strong", reason)),
    ]
