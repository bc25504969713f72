"""Works out, from what a report of 1.0.0 holds, the members that it lacks."""

from dataclasses import replace
from typing import Final

from mcp_trace import catalog
from mcp_trace.report.model import LOST_EVENTS, Gap, Party, Report, Service

_LOSSES: Final = (
    "The recording did not keep every event",
    "The recording did not keep the content of every message",
)
_STOPPED: Final = "The probe stopped early, since "
_DEFAULT_LIMITS: Final = ("--max-time (300 s)", "--max-requests (2000)")
_CLAUSES_OF_ANY_RESULT: Final = ("WIRE-503", "BASE-004", "BASE-046", "BASE-048")


def upgraded(report: Report) -> Report:
    """Whether a declared list ever worked cannot be told from such a report."""
    if all(trace.service for trace in report.traces):
        return report
    parties = _judged_parties(report)
    rows = (row for row in report.clauses if row.id in _CLAUSES_OF_ANY_RESULT)
    service = Service(succeeded=["other"] if any("server" in row.by_party for row in rows) else [])
    traces = [
        replace(
            trace,
            parties=parties,
            service=service,
            gaps=[gap for gap in map(_gap_in, trace.notes) if gap],
        )
        for trace in report.traces
    ]
    return replace(report, traces=traces)


def _judged_parties(report: Report) -> list[Party]:
    """No clause that binds only one party applies when `--party` names the other."""
    applying = (row for row in report.clauses if row.outcome not in ("not-applicable", "excluded"))
    bound = {clause.party for row in applying if (clause := catalog.find(row.id, row.revision))}
    every: list[Party] = ["client", "server"]
    return [party for party in every if party in bound] or every


def _gap_in(note: str) -> Gap | None:
    if note.startswith(_LOSSES):
        return LOST_EVENTS
    if not note.startswith(_STOPPED):
        return None
    is_users_limit = "--max-" in note and not any(limit in note for limit in _DEFAULT_LIMITS)
    return Gap(kind="recording", cause=f"t{note[1:-1]}", blocks=not is_users_limit)
