"""`--require` and `--require-revision`: what a run must have shown."""

from collections.abc import Iterator, Sequence

from mcp_trace.report.model import ClauseResult, Trace
from mcp_trace.report.selectors import is_one_id, selects


def unmet_revisions(required: Sequence[str], traces: list[Trace]) -> Iterator[str]:
    agreed = {revision for trace in traces for revision in trace.agreed}
    for revision in dict.fromkeys(required):
        if revision not in agreed:
            yield f"Revision {revision} is required, but no session was agreed on it."


def unmet_clauses(selectors: Sequence[str], rows: list[ClauseResult]) -> Iterator[str]:
    """A required clause must be observed in some revision, and have no unaccepted breach in any."""
    for selector in dict.fromkeys(selectors):
        # One ID stands for its rule, under whatever ID. A pattern requires each of its clauses.
        by_name: dict[str, list[ClauseResult]] = {}
        for row in rows:
            cannot_apply = row.outcome in ("excluded", "not-applicable")
            if selects(selector, row.id, row.revision) and not cannot_apply:
                by_name.setdefault(selector if is_one_id(selector) else row.id, []).append(row)
        if not by_name:
            yield f"{selector} is required, but was not observed: it applies to no session here."
        for name, results in by_name.items():
            broken = [row for row in results if row.violations and not row.accepted]
            if broken:
                as_id = "" if name.upper().startswith(broken[0].id) else f", as {broken[0].id}"
                yield f"{name} is required, but was broken on {broken[0].revision}{as_id}."
            elif all(row.outcome == "not-observed" for row in results):
                is_noticed = any(row.examined for row in results)
                why = "a notice leaves it in doubt" if is_noticed else "was not observed"
                yield f"{name} is required, but {why}."
