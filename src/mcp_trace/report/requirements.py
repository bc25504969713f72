"""`--require` and `--require-revision`: what a run must have shown."""

from collections.abc import Iterator, Sequence

from mcp_trace.report.model import ClauseResult, Trace
from mcp_trace.report.selectors import is_exact, selects


def unmet_revisions(required: Sequence[str], traces: list[Trace]) -> Iterator[str]:
    agreed = {revision for trace in traces for revision in trace.agreed}
    for revision in dict.fromkeys(required):
        if revision not in agreed:
            yield f"Revision {revision} is required, but no session was agreed on it."


def unmet_clauses(selectors: Sequence[str], rows: list[ClauseResult]) -> Iterator[str]:
    """A required clause must be observed in some revision, and have no unaccepted breach in any."""
    for selector in dict.fromkeys(selectors):
        by_id: dict[str, list[ClauseResult]] = {}
        for row in rows:
            cannot_apply = row.outcome in ("excluded", "not-applicable")
            if selects(selector, row.id, row.revision) and not cannot_apply:
                by_id.setdefault(row.id, []).append(row)
        if not by_id:
            yield f"{selector} is required, but was not observed: it applies to no session here."
        for clause_id, results in by_id.items():
            name = selector if is_exact(selector, clause_id) else clause_id
            broken = [row for row in results if row.violations and not row.accepted]
            if broken:
                yield f"{name} is required, but was broken on {broken[0].revision}."
            elif not any(row.examined for row in results):
                yield f"{name} is required, but was not observed."
