"""Groups the findings of one defect under several revisions, so that it is shown once."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

from mcp_trace.render import wording
from mcp_trace.report.model import Finding, Report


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
    for same in wording.grouped(findings, _identity).values():
        newest, *older = sorted(same, key=lambda finding: finding.revision, reverse=True)
        found.append(Defect(newest, older))
    return found


def finding_counts(report: Report) -> str:
    """A phrase such as `2 errors, 1 accepted`, with a note if some findings share a defect."""
    levels = ((len(report.open_findings(severity)), severity) for severity in wording.SEVERITIES)
    counts = [wording.plural(n, severity) for n, severity in levels if n]
    findings = [finding for finding in report.findings if finding.is_open]
    if (distinct := len(defects(findings))) < len(findings):
        counts[-1] += f" ({distinct:,} distinct; the rest recur under other revisions)"
    excused = zip(wording.accepted_and_ignored(report), ("accepted", "ignored"), strict=True)
    return ", ".join(counts + [f"{len(found):,} {word}" for found, word in excused if found])


def _identity(finding: Finding) -> Hashable:
    if not finding.check:
        return id(finding)
    # Findings stay separate if their revisions ask for different fixes.
    fix = wording.guidance_for(finding).fix
    return finding.check, finding.party, finding.subject, finding.severity, fix
