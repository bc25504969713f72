"""Judges one trace, in one pass."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache

from mcp_trace import catalog
from mcp_trace.engine.dispatch import Dispatcher
from mcp_trace.engine.tally import Tally
from mcp_trace.report.judgement import ClauseKey, Judgement
from mcp_trace.report.model import COULD_NOT_JUDGE, MALFORMED, PASSED, Trace
from mcp_trace.session.recording import Recording
from mcp_trace.session.sorter import Sorter
from mcp_trace.session.state import Session
from mcp_trace.session.subjects import as_object
from mcp_trace.trace.errors import TraceError, UnreadableTrace
from mcp_trace.trace.events import Event

_Situation = tuple[str, str, frozenset[str]]
"""A revision, a transport and the capabilities that are known to be undeclared."""


def judge(
    path: str,
    read: Callable[[], Iterable[Event]],
    revision: str | None = None,
    advice_for: frozenset[str] = frozenset(),
) -> Judgement:
    """Whatever came before a fault in the file is still judged."""
    tally = Tally(path)
    dispatcher = Dispatcher(tally, advice_for)
    situations: set[_Situation] = set()
    recording = Recording(
        revision, dispatcher.observers_for, lambda session: situations.add(_situation(session))
    )
    sorter = Sorter(recording)
    error, line, exit_code = None, None, PASSED
    try:
        sorter.take(read())
    except TraceError as fault:
        error, line = str(fault), fault.line
        exit_code = COULD_NOT_JUDGE if isinstance(fault, UnreadableTrace) else MALFORMED
    sorter.finish()
    dispatcher.finish()
    if error is None and recording.unjudged:
        line, cause = recording.unjudged
        error = f"{path}:{line}: {cause}; name the revision to judge under with --revision"
        exit_code = COULD_NOT_JUDGE
    trace = Trace(
        path=path,
        events=sorter.events,
        sessions=recording.sessions,
        revisions=sorted(recording.revisions),
        agreed=sorted(recording.agreed),
        error=error,
        error_line=line,
        exit_code=exit_code,
        notes=list(recording.notes) if sorter.events or error else ["The file holds no events."],
    )
    return Judgement(
        traces=[trace],
        examined=tally.examined,
        violations=tally.violations,
        applicable=set().union(*(_applicable(*situation) for situation in situations)),
        findings=tally.findings(),
        errors=list(tally.crashes.values()),
    )


def _situation(session: Session) -> _Situation:
    declared = {"server": session.server_capabilities, "client": session.client_capabilities}
    undeclared = frozenset(name for name in _capabilities() if _is_undeclared(name, declared))
    return session.revision, session.context.transport, undeclared


def _is_undeclared(capability: str, declared: Mapping[str, object]) -> bool:
    party, *steps = capability.split(".")
    value = declared[party]
    if value is None:
        return False
    for step in steps:
        value = as_object(value).get(step)
    return value is None or value is False


@cache
def _capabilities() -> frozenset[str]:
    return frozenset(rule.capability for rule in catalog.rules() if rule.capability)


@cache
def _applicable(revision: str, transport: str, undeclared: frozenset[str]) -> frozenset[ClauseKey]:
    return frozenset(
        (clause.id, revision)
        for clause in catalog.clauses(revision)
        if clause.judged
        and clause.transport in (None, transport)
        and clause.rule.capability not in undeclared
    )
