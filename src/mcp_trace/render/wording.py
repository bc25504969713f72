"""Counts and phrases that several formats share. Nothing here is escaped yet."""

from collections import Counter
from collections.abc import Iterable
from hashlib import sha256
from typing import Final, NamedTuple

from mcp_trace import catalog
from mcp_trace.report.contracts import is_about_contract
from mcp_trace.report.defects import count_defects, defects
from mcp_trace.report.defects import plural as plural
from mcp_trace.report.grouping import grouped
from mcp_trace.report.model import ClauseResult, Config, Finding, Report, UnusedEntry
from mcp_trace.report.rows import coverage

_MOST_OTHER_PLACES: Final = 3


class Guidance(NamedTuple):
    """What the catalog says of a clause. It is empty if only another release knows the clause."""

    level: str = ""
    summary: str = ""
    fix: str = ""
    exercise: str = ""
    excluded: str = ""
    url: str = ""


class RunError(NamedTuple):
    """Something that kept the run from judging."""

    message: str
    path: str | None = None
    line: int | None = None

    @property
    def fingerprint(self) -> str:
        return sha256(ascii(self.path or self.message).encode()).hexdigest()[:16]


def guidance(clause_id: str, revision: str) -> Guidance:
    clause = catalog.find(clause_id, revision)
    if clause is None:
        return Guidance()
    rule = clause.rule
    return Guidance(clause.level, rule.summary, rule.fix, rule.exercise, rule.excluded, clause.url)


def guidance_for(finding: Finding) -> Guidance:
    return guidance(finding.clauses[0], finding.revision)


def run_errors(report: Report) -> list[RunError]:
    found = [RunError(error) for error in report.errors]
    return found + [RunError(t.error, t.path, t.error_line) for t in report.traces if t.error]


def why_not_judged(report: Report) -> list[RunError]:
    """The run's errors or, if it is incomplete without any, its reason."""
    errors = run_errors(report)
    return [RunError(report.reason)] if report.verdict == "incomplete" and not errors else errors


def must_be_logged(report: Report) -> list[str]:
    """What a reader of the log needs, even when the report goes elsewhere."""
    lines = [found.message for found in why_not_judged(report)]
    if report.config and report.config.loosenings:
        lines.append(config_sentence(report.config))
    return lines


def config_sentence(config: Config) -> str:
    loosenings = f", which loosens the gate: {'; '.join(config.loosenings)}"
    return f"Options were read from {config.path}{loosenings if config.loosenings else ''}."


def further_gaps(report: Report) -> list[str]:
    """A sentence for each gap, or none if the report's reason names them all."""
    if all(gap.cause in report.reason for gap in report.gaps):
        return []
    sentences = ("; ".join(filter(None, (gap.cause, gap.remedy))) for gap in report.gaps)
    return [f"{sentence[:1].upper()}{sentence[1:]}." for sentence in sentences]


def partial_passes(report: Report) -> dict[str, list[str]]:
    """For each part that is not checked, the IDs of the clauses that passed without it."""
    rows = (row for row in report.clauses if row.partial and status(row) == "pass")
    by_part = grouped(rows, lambda row: row.unseen or "")
    return {part: list(dict.fromkeys(row.id for row in found)) for part, found in by_part.items()}


def not_in_reason(sentences: list[str], report: Report) -> list[str]:
    """The sentences, or none if there is just one and the report's reason repeats it."""
    return [] if len(sentences) == 1 and sentences[0].rstrip(".") in report.reason else sentences


def by_revision(report: Report) -> dict[str, list[ClauseResult]]:
    return dict(sorted(grouped(report.clauses, lambda row: row.revision).items()))


def alerts(report: Report) -> list[Finding]:
    """The findings that a code host should show: the open breaches, and the open advice."""
    return [f for f in report.findings if f.is_open and (f.severity != "notice" or f.is_advice)]


def accepted_and_ignored(report: Report) -> tuple[list[Finding], list[Finding]]:
    """The accepted findings and the ignored ones. One that is both counts as ignored."""
    accepted = [f for f in report.findings if f.accepted is not None and not f.ignored]
    return accepted, [f for f in report.findings if f.ignored]


def notes(report: Report) -> list[str]:
    """What the recordings could not show, once for all the files that share a note."""
    noted = [(note, trace.path) for trace in report.traces for note in trace.notes]
    return [
        f"{pairs[0][1]} and {plural(len(pairs) - 1, 'other trace')}: {note}"
        if len(pairs) > 1
        else f"{pairs[0][1]}: {note}"
        for note, pairs in grouped(noted, lambda pair: pair[0]).items()
    ]


def status(row: ClauseResult) -> str:
    """The outcome as people are shown it."""
    if row.ignored:
        return "ignored"
    return "accepted" if row.accepted else row.outcome.replace("-", " ")


def count_by_status(rows: Iterable[ClauseResult]) -> Counter[str]:
    return Counter(map(status, rows))


def coverage_sentence(report: Report) -> str:
    """Says how many clauses were observed, and in how many traces, sessions and events."""
    observed, applicable = coverage(report.clauses)
    events = plural(sum(trace.events for trace in report.traces), "event")
    sessions = plural(sum(trace.sessions for trace in report.traces), "session")
    read = f"{plural(len(report.traces), 'trace')} ({sessions}, {events})"
    if not applicable:
        return f"No clause was observed in {read}."
    if f"{observed} of {applicable} " in report.reason:
        return f"Read {read}."
    return f"Observed {observed} of {plural(applicable, 'applicable clause')} in {read}."


def describe_breach(finding: Finding) -> str:
    if finding.is_advice:
        return f"portability advice for the {finding.party}"
    if finding.severity == "notice":
        return f"notice for the {finding.party}"
    if is_about_contract(finding.clauses[0]):
        return "the server's contract changed"
    if finding.clauses[0].startswith("GATE-"):
        return "a requirement is not met"
    strength = "MUST" if finding.severity == "error" else "SHOULD"
    level = guidance_for(finding).level
    return f"the {finding.party} broke a {level if level.startswith(strength) else strength}"


def trace_line(finding: Finding) -> str:
    first = finding.occurrences[0]
    return f"{first.trace}:{first.line}"


def recurrence(finding: Finding) -> str:
    """A phrase such as `9 times; also at line 12, b.jsonl:4 and 6 more`."""
    if finding.count < 2:
        return ""
    first = finding.occurrences[0]
    lines = grouped(finding.occurrences, lambda seen: (seen.trace, seen.line))
    listed = list(lines)[: _MOST_OTHER_PLACES + 1]
    places = ", ".join(
        f"line {line}" if trace == first.trace else f"{trace}:{line}" for trace, line in listed[1:]
    )
    unlisted = finding.count - sum(len(lines[place]) for place in listed)
    more = f" and {unlisted:,} more" if unlisted > 0 else ""
    return f"{finding.count:,} times" + (f"; also at {places}{more}" if places else "")


def why_unused(entry: UnusedEntry) -> str:
    if entry.why == "stale":
        return "It matches no finding and can be removed."
    since = f" on {entry.expires}" if entry.expires else ""
    return f"It expired{since} and accepts nothing."


def finding_counts(report: Report) -> str:
    """A phrase such as `2 defects (1 error, 1 warning), 1 notice, 1 accepted`."""
    faults = report.open_findings("error") + report.open_findings("warning")
    counts = [count_defects(faults)] if faults else []
    if notices := defects(report.open_findings("notice")):
        counts.append(plural(len(notices), "notice"))
    excused = zip(accepted_and_ignored(report), ("accepted", "ignored"), strict=True)
    return ", ".join(counts + [f"{len(found):,} {word}" for found, word in excused if found])
