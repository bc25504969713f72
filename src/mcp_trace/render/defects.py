"""Joins the findings that one defect earns under several revisions, so that people read it once."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

from mcp_trace.render import digest
from mcp_trace.report.model import Finding, Report


class Defect(NamedTuple):
    finding: Finding
    """Under the newest revision."""
    older: list[Finding]

    @property
    def older_keys(self) -> str:
        return ", ".join(finding.key for finding in self.older)


def defects(findings: Iterable[Finding]) -> list[Defect]:
    """In order of first appearance."""
    found = []
    for same in digest.grouped(findings, _identity).values():
        newest, *older = sorted(same, key=lambda finding: finding.revision, reverse=True)
        found.append(Defect(newest, older))
    return found


def finding_counts(report: Report) -> str:
    """Such as `2 errors, 1 accepted`, without the zeros. It says why if fewer are shown."""
    levels = ((len(report.open_findings(severity)), severity) for severity in digest.SEVERITIES)
    counts = [digest.plural(n, severity) for n, severity in levels if n]
    findings = [finding for finding in report.findings if finding.is_open]
    if (distinct := len(defects(findings))) < len(findings):
        counts[-1] += f" ({distinct:,} distinct; the rest recur under other revisions)"
    aside = zip(digest.set_aside(report), ("accepted", "ignored"), strict=True)
    return ", ".join(counts + [f"{len(found):,} {word}" for found, word in aside if found])


def _identity(finding: Finding) -> Hashable:
    if not finding.check:
        return id(finding)
    # Revisions that ask for different changes are read apart.
    fix = digest.guidance_for(finding).fix
    return finding.check, finding.party, finding.subject, finding.severity, fix
