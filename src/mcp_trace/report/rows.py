"""Gives an outcome to each clause of each revision that the traces use."""

from collections import Counter
from collections.abc import Iterable, Sequence

from mcp_trace import catalog
from mcp_trace.report.judgement import ClauseKey, Judgement
from mcp_trace.report.model import ClauseResult, Count, Finding, Outcome, Party
from mcp_trace.report.selectors import any_selects


def clause_rows(
    judgement: Judgement, findings: list[Finding], parties: Sequence[Party], ignore: Sequence[str]
) -> list[ClauseResult]:
    breaches: dict[ClauseKey, list[Finding]] = {}
    noticed = {(c, f.revision) for f in findings if f.severity == "notice" for c in f.clauses}
    for finding in findings:
        for clause_id in finding.clauses if finding.severity != "notice" else ():
            breaches.setdefault((clause_id, finding.revision), []).append(finding)
    revisions = sorted({revision for trace in judgement.traces for revision in trace.revisions})
    return [
        _row(clause, judgement, parties, breaches.get((clause.id, revision), []), noticed, ignore)
        for revision in revisions
        for clause in catalog.clauses(revision)
        if clause.is_in_specification
        or (clause.rule.option and judgement.examined[clause.id, revision, "server"])
    ]


def coverage(rows: Iterable[ClauseResult]) -> tuple[int, int]:
    """How many clauses were observed, and how many apply and could have been."""
    outcomes = Counter(row.outcome for row in rows)
    observed = outcomes["pass"] + outcomes["warn"] + outcomes["fail"]
    return observed, observed + outcomes["not-observed"]


def _row(
    clause: catalog.Clause,
    judgement: Judgement,
    parties: Sequence[Party],
    breaches: list[Finding],
    noticed: set[ClauseKey],
    ignore: Sequence[str],
) -> ClauseResult:
    by_party = {
        party: Count(examined=examined, violations=judgement.violations[key])
        for party in parties
        if (examined := judgement.examined.get(key := (clause.id, clause.revision, party)))
    }
    examined = sum(count.examined for count in by_party.values())
    violations = sum(count.violations for count in by_party.values())
    binds = clause.party == "both" or clause.party in parties
    applies = binds and (clause.id, clause.revision) in judgement.applicable
    counted = [finding for finding in breaches if not finding.ignored]
    outcome = _outcome(clause, applies, examined, violations)
    if outcome == "pass" and (clause.id, clause.revision) in noticed:
        outcome = "not-observed"  # A notice shows what may be a breach, and may be allowed.
    return ClauseResult(
        id=clause.id,
        revision=clause.revision,
        level=clause.level,
        outcome=outcome,
        examined=examined,
        violations=violations,
        by_party=by_party,
        ignored=any_selects(ignore, clause.id, clause.revision) or bool(breaches and not counted),
        accepted=bool(counted) and not any(finding.is_open for finding in counted),
        partial=bool(clause.rule.partial),
        unseen=clause.rule.partial or None,
    )


def _outcome(clause: catalog.Clause, applies: bool, examined: int, violations: int) -> Outcome:
    if violations:
        return "fail" if clause.is_must else "warn"
    if examined:
        return "pass"
    if not clause.judged:
        return "excluded"
    return "not-observed" if applies else "not-applicable"
