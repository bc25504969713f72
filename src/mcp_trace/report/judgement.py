"""What judging found, before any gate is applied. Judgements of several traces add up."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from mcp_trace.report.contracts import (
    ContractChange,
    ContractComparison,
    Server,
    distinct_changes,
    joined,
)
from mcp_trace.report.model import (
    MAX_FORMER_NAMES,
    MAX_OCCURRENCES,
    Finding,
    Gap,
    Occurrence,
    Party,
    Report,
    Tool,
    Trace,
)
from mcp_trace.report.readiness import Readiness, combine_readiness
from mcp_trace.report.sdks import distinct_faults
from mcp_trace.report.tools import combine_tools

ClauseKey = tuple[str, str]
"""A clause ID and a revision."""
CountKey = tuple[str, str, Party]

NOTHING_EXAMINED = "nothing was examined"
"""The start of the only error that the gate itself adds."""

_IMPORTANCE = {"error": 0, "warning": 1, "notice": 2}


@dataclass
class Judgement:
    traces: list[Trace] = field(default_factory=list)
    examined: Counter[CountKey] = field(default_factory=Counter)
    violations: Counter[CountKey] = field(default_factory=Counter)
    applicable: set[ClauseKey] = field(default_factory=set)
    """The clauses whose transport and capability some session had."""
    findings: list[Finding] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    tools: list[Tool] = field(default_factory=list)
    servers: list[Server] = field(default_factory=list)
    changes: list[ContractChange] = field(default_factory=list)
    contract: ContractComparison | None = None
    readiness: Readiness | None = None
    without_readiness: list[str] = field(default_factory=list)
    """The traces of merged reports that hold no such advice."""
    empty_jobs: list[Gap] = field(default_factory=list)
    """One for each merged report in which nothing was examined."""
    span: tuple[str | None, str | None] = (None, None)
    """In the judgement of one trace: the times of its first and last events."""
    secrets: set[str] = field(default_factory=set, repr=False)
    """The secrets that the traces hold. A judgement is not yet masked, but a report is."""
    likely_secrets: set[str] = field(default_factory=set, repr=False)
    """Values that may as well be settings or ordinary words."""
    notes: list[str] = field(default_factory=list)
    readers: dict[str, Callable[[], Iterable[Any]]] = field(default_factory=dict, compare=False)
    """For each trace whose messages a report is to show, a function that reads it again."""


def combine(judgements: Iterable[Judgement]) -> Judgement:
    """The sum is the same in whatever order, and in whatever groups, its parts are added."""
    whole = Judgement()
    by_fingerprint: dict[str, list[Finding]] = {}
    advice = []
    for part in judgements:
        advice.append(part.readiness)
        whole.without_readiness += part.without_readiness
        whole.traces += part.traces
        whole.examined.update(part.examined)
        whole.violations.update(part.violations)
        whole.applicable |= part.applicable
        whole.errors += part.errors
        whole.secrets |= part.secrets
        whole.likely_secrets |= part.likely_secrets
        whole.notes += part.notes
        whole.readers |= part.readers
        whole.tools += part.tools
        whole.servers += part.servers
        whole.changes += part.changes
        whole.contract = whole.contract or part.contract
        whole.empty_jobs += part.empty_jobs
        for finding in part.findings:
            by_fingerprint.setdefault(finding.fingerprint, []).append(finding)
    whole.traces.sort(key=lambda trace: (trace.path, trace.events, trace.revisions))
    whole.readiness = combine_readiness(advice)
    whole.tools = combine_tools(whole.tools)
    whole.servers = joined(whole.servers)
    whole.changes = distinct_changes(whole.changes)
    whole.errors = sorted(set(whole.errors))
    whole.notes = sorted(set(whole.notes))
    whole.empty_jobs.sort(key=lambda gap: gap.cause)
    whole.findings = sorted(map(_merged, by_fingerprint.values()), key=_most_important_first)
    return whole


def from_report(report: Report, path: str = "a report") -> Judgement:
    """Undoes the gate, so that another can be applied to the sum of several reports."""
    errors = [error for error in report.errors if not error.startswith(NOTHING_EXAMINED)]
    judgement = Judgement(traces=list(report.traces), errors=errors, notes=list(report.notes))
    judgement.empty_jobs = [gap for gap in report.gaps if gap.kind == "job"]
    judgement.empty_jobs += [
        Gap(kind="job", cause=f"in the job of {path}, {error}", remedy="mend that job's recording")
        for error in report.errors
        if error not in errors
    ]
    judgement.tools = list(report.tools)
    judgement.servers, judgement.changes = list(report.servers), list(report.changes)
    judgement.contract = report.contract
    judgement.readiness = report.readiness
    judgement.without_readiness = [] if report.readiness else [t.path for t in report.traces]
    for row in report.clauses:
        if row.outcome not in ("not-applicable", "excluded"):
            judgement.applicable.add((row.id, row.revision))
        for party, count in row.by_party.items():
            judgement.examined[row.id, row.revision, party] = count.examined
            judgement.violations[row.id, row.revision, party] = count.violations
    judgement.findings = [replace(f, accepted=None, ignored=False) for f in report.findings]
    return judgement


def _merged(parts: list[Finding]) -> Finding:
    parts.sort(key=lambda part: (min(map(_position, part.occurrences)), part.message))
    occurrences = sorted((o for part in parts for o in part.occurrences), key=_position)
    formerly = dict.fromkeys(name for part in parts for name in part.formerly)
    return replace(
        parts[0],
        clauses=list(dict.fromkeys(c for part in parts for c in part.clauses)),
        severity=min((part.severity for part in parts), key=_IMPORTANCE.__getitem__),
        count=sum(part.count for part in parts),
        occurrences=occurrences[:MAX_OCCURRENCES],
        source=next((part.source for part in parts if part.source), None),
        formerly=list(formerly)[:MAX_FORMER_NAMES],
        sdks=distinct_faults(fault for part in parts for fault in part.sdks),
        stderr=next((part.stderr for part in parts if part.stderr), []),
    )


def _position(occurrence: Occurrence) -> tuple[str, int, int]:
    return occurrence.trace, occurrence.line, occurrence.seq


def _most_important_first(finding: Finding) -> tuple[object, ...]:
    first = finding.occurrences[0]
    return _IMPORTANCE[finding.severity], *_position(first), first.pointer, finding.fingerprint
