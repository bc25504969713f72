"""The terminal output. The verdict comes last, where a long log ends."""

from collections import Counter
from collections.abc import Iterator
from typing import Final

from mcp_trace.render import probe_entries, readiness, tool_table, wording
from mcp_trace.render.changes import change_lines
from mcp_trace.render.diagnostic import LineBuilder, long_form, short_form
from mcp_trace.render.unobserved import unobserved
from mcp_trace.report.defects import defects
from mcp_trace.report.model import ClauseResult, Comparison, Report

_MAX_LONG_FORMS_PER_CLAUSE: Final = 3
_MAX_LISTED: Final = 20
_VERDICTS: Final = {
    "pass": ("pass", "PASS"),
    "fail": ("error", "FAIL"),
    "incomplete": ("error", "INCOMPLETE"),
}
_STATUS_STYLES: Final = {"fail": "error", "warn": "warning", "pass": "pass", "not observed": ""}


def render(report: Report, color: bool = False) -> str:
    builder = LineBuilder(color)
    unmet, revisions = wording.not_in_reason(report.unmet, report), wording.by_revision(report)
    best_step = unobserved(report).best_step
    paragraphs = [
        *_findings(report, builder),
        [builder.line(("notice", "note: "), note) for note in report.notes],
        change_lines(report, builder),
        _partial_passes(report, builder),
        tool_table.text_lines(report, builder),
        probe_entries.text_lines(report, builder),
        readiness.text_lines(report, builder),
        *(_list(title, entries, builder) for title, entries in _exemptions(report).items()),
        _comparison(report.comparison, builder) if report.comparison else [],
        [builder.line(("notice", "note: "), note) for note in _capped(wording.notes(report))],
        [
            builder.line(("warning", "left out: "), gap)
            for gap in _capped(wording.further_gaps(report))
        ],
        [builder.line(("error", "unmet: "), text) for text in unmet],
        [_counts(revision, rows, builder) for revision, rows in revisions.items()]
        + ([builder.line(("faint", best_step))] if best_step else []),
        _verdict(report, builder),
    ]
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines) + "\n"


def _partial_passes(report: Report, builder: LineBuilder) -> list[str]:
    lines = [
        builder.line(("faint", f"  {', '.join(ids)}: {unseen}"))
        for unseen, ids in wording.partial_passes(report).items()
    ]
    return [builder.line(("faint", "Partial passes:")), *lines] if lines else []


def _findings(report: Report, builder: LineBuilder) -> Iterator[list[str]]:
    shown: Counter[str] = Counter()
    for defect in defects(finding for finding in report.findings if finding.is_open):
        key = defect.finding.key
        shown[key] += 1
        layout = long_form if shown[key] <= _MAX_LONG_FORMS_PER_CLAUSE else short_form
        yield layout(defect, builder)


def _exemptions(report: Report) -> dict[str, list[str]]:
    accepted, ignored = wording.accepted_and_ignored(report)
    ignored_entries = [f"{f.key} {f.party}: {f.message}" for f in ignored]
    if others := {row.key for row in report.clauses if row.ignored} - {f.key for f in ignored}:
        ignored_entries.append(_keys(sorted(others)))
    return {
        "Accepted by the baseline": [
            f"{f.key} {f.subject}: {f.accepted or 'no reason given'}" for f in accepted
        ],
        "Ignored": ignored_entries,
        "Unused baseline entries": [
            f"{e.why}: {e.clause}@{e.revision} {e.subject}. {wording.why_unused(e)}"
            for e in report.unused_baseline
        ],
    }


def _comparison(comparison: Comparison, builder: LineBuilder) -> list[str]:
    new, fixed, lost = comparison.new, comparison.fixed, comparison.no_longer_observed
    counts = f"{len(new):,} new, {len(fixed):,} fixed, {len(lost):,} no longer observed"
    entries = []
    for label, changes in (("new", new), ("fixed", fixed)):
        lines = [f"{label}: {c.clauses[0]}@{c.revision} {c.party}: {c.message}" for c in changes]
        entries += _capped(lines)
    if lost:
        entries.append(f"no longer observed: {_keys(lost)}")
    title = builder.line(("strong", "Since the earlier report: "), counts)
    return [title, *(builder.line("  ", entry) for entry in entries)]


def _list(title: str, entries: list[str], builder: LineBuilder) -> list[str]:
    lines = [builder.line("  ", entry) for entry in _capped(entries)]
    return [builder.line(("strong", f"{title}:")), *lines] if lines else []


def _capped(entries: list[str]) -> list[str]:
    if len(entries) <= _MAX_LISTED:
        return entries
    return [*entries[:_MAX_LISTED], f"and {len(entries) - _MAX_LISTED:,} more, in the JSON report"]


def _keys(keys: list[str]) -> str:
    return ", ".join(_capped(keys))


def _counts(revision: str, rows: list[ClauseResult], builder: LineBuilder) -> str:
    tally = wording.count_by_status(rows)
    parts: list[str | tuple[str, str]] = []
    for status, style in _STATUS_STYLES.items():
        parts += [", ", (style if tally[status] else "", f"{tally[status]} {status}")]
    parts += [f", {tally[status]} {status}" for status in ("accepted", "ignored") if tally[status]]
    rest = ", ".join(f"{tally[s]} {s}" for s in ("not applicable", "excluded") if tally[s])
    return builder.line(("strong", f"{revision}: "), *parts[1:], ("faint", rest and f" ({rest})"))


def _verdict(report: Report, builder: LineBuilder) -> list[str]:
    style, word = _VERDICTS[report.verdict]
    counts = wording.finding_counts(report)
    reason = report.reason
    if run_errors := wording.run_errors(report):
        errors = "error" if len(run_errors) == 1 else f"{len(run_errors):,} errors"
        reason = f"There is no verdict, because of the {errors} just above."
    return [
        *([builder.line(wording.config_sentence(report.config))] if report.config else []),
        *([f"Findings: {counts}."] if counts else []),
        *([wording.coverage_sentence(report)] if report.traces else []),
        *(builder.line(("error", "error: "), found.message) for found in run_errors),
        builder.line((style, f"{word}: "), ("strong", reason)),
    ]
