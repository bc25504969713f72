"""What changed between two reports."""

from mcp_trace.report.identity import fingerprints
from mcp_trace.report.model import Change, Comparison, Finding, Party, Report
from mcp_trace.report.required_tools import CLAUSE as REQUIRED_TOOL


def compare(before: Report, now: Report, parties: tuple[Party, ...]) -> Comparison:
    """A finding that is gone counts as fixed only if its clause was examined again."""
    rows = {row.key: row for row in now.clauses}
    then = {known for finding in before.findings for known in fingerprints(finding)}
    still = {known for finding in now.findings for known in fingerprints(finding)}

    def examined_again(key: str, party: Party) -> bool:
        return key in rows and party in rows[key].by_party

    working = {tool.name for tool in now.tools if tool.succeeded}

    def is_disproved(finding: Finding) -> bool:
        if REQUIRED_TOOL in finding.clauses:
            return finding.subject.name in working
        return examined_again(finding.key, finding.party)

    return Comparison(
        new=[_change(f) for f in now.findings if then.isdisjoint(fingerprints(f))],
        fixed=[
            _change(finding)
            for finding in before.findings
            if still.isdisjoint(fingerprints(finding)) and is_disproved(finding)
        ],
        no_longer_observed=[
            row.key
            for row in before.clauses
            if (asked := [party for party in parties if party in row.by_party])
            and not any(examined_again(row.key, party) for party in asked)
        ],
    )


def _change(finding: Finding) -> Change:
    return Change(**{name: getattr(finding, name) for name in Change.__annotations__})
