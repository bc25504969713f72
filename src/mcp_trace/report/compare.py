"""What changed between two reports."""

from mcp_trace.report.model import Change, Comparison, Finding, Party, Report


def compare(before: Report, now: Report, parties: tuple[Party, ...]) -> Comparison:
    """A finding that is gone counts as fixed only if its clause was examined again."""
    rows = {row.key: row for row in now.clauses}
    then = {finding.fingerprint for finding in before.findings}
    still = {finding.fingerprint for finding in now.findings}

    def examined_again(key: str, party: Party) -> bool:
        return key in rows and party in rows[key].by_party

    return Comparison(
        new=[_change(finding) for finding in now.findings if finding.fingerprint not in then],
        fixed=[
            _change(finding)
            for finding in before.findings
            if finding.fingerprint not in still and examined_again(finding.key, finding.party)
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
