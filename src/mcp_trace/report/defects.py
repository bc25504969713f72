"""Groups the findings of one defect under several revisions, so that it is told once."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

from mcp_trace import catalog
from mcp_trace.report.grouping import grouped
from mcp_trace.report.model import Finding


class Defect(NamedTuple):
    finding: Finding
    """The finding under the newest revision."""
    older: list[Finding]

    @property
    def older_keys(self) -> str:
        return ", ".join(finding.key for finding in self.older)


def defects(findings: Iterable[Finding]) -> list[Defect]:
    """The defects, in order of first appearance."""
    found = []
    for same in grouped(findings, _identity).values():
        newest, *older = sorted(same, key=lambda finding: finding.revision, reverse=True)
        found.append(Defect(newest, older))
    return found


def count_defects(findings: list[Finding]) -> str:
    """A phrase such as `3 defects, on 2 revisions (2 errors, 1 warning)`."""
    distinct = [defect.finding for defect in defects(findings)]
    revisions = len({finding.revision for finding in findings})
    counts = {
        "error": sum(finding.severity == "error" for finding in distinct),
        "warning": sum(finding.severity == "warning" for finding in distinct),
        "portability notice": sum(finding.severity == "notice" for finding in distinct),
    }
    kinds = ", ".join(plural(count, noun) for noun, count in counts.items() if count)
    spread = f", on {revisions} revisions" if revisions > 1 else ""
    return f"{plural(len(distinct), 'defect')}{spread} ({kinds})"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def _identity(finding: Finding) -> Hashable:
    if not finding.check:
        return id(finding)
    # Findings stay separate if their revisions ask for different fixes.
    clause = catalog.find(finding.clauses[0], finding.revision)
    fix = clause.rule.fix if clause else ""
    return finding.check, finding.party, finding.subject, finding.severity, fix
