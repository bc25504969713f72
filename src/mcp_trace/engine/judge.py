"""Judges one trace, in one pass."""

from collections.abc import Callable, Iterable

from mcp_trace.contract.collect import collect_servers
from mcp_trace.engine.applicability import Applicability
from mcp_trace.engine.dispatch import Dispatcher
from mcp_trace.engine.readiness import Uses
from mcp_trace.engine.recorder_notes import errors_of, gaps_of, notes_of
from mcp_trace.engine.sdk_signs import Wording
from mcp_trace.engine.service import Outcomes
from mcp_trace.engine.tally import Tally
from mcp_trace.engine.tool_calls import ToolCalls
from mcp_trace.engine.unjudged_extensions import UnjudgedExtensions
from mcp_trace.report.judgement import Judgement
from mcp_trace.report.model import COULD_NOT_JUDGE, MALFORMED, PASSED, Trace
from mcp_trace.session.recording import Recording
from mcp_trace.session.sorter import Sorter
from mcp_trace.session.state.early_results import EarlyResults
from mcp_trace.session.state.offers import Offers
from mcp_trace.session.subjects import Session
from mcp_trace.trace.errors import TraceError, UnreadableTrace
from mcp_trace.trace.events import Event

Read = Callable[[], Iterable[Event]]


class Judge:
    def __init__(
        self, path: str, revision: str | None = None, advice_for: frozenset[str] = frozenset()
    ) -> None:
        self._path = path
        self._wants_readiness = Uses.advice in advice_for
        self._tally = Tally(path)
        self._dispatcher = Dispatcher(self._tally, advice_for)
        self._applicability = Applicability()
        self._unjudged = UnjudgedExtensions()
        self._recording = Recording(revision, self._dispatcher.observers_for, self._add_session)

    def judge(self, read: Read) -> Judgement:
        """If the file has a fault, the events before it are still judged."""
        sorter, fault = Sorter(self._recording), None
        try:
            sorter.take(self._tally.secrets.watch(read()))
        except TraceError as error:
            fault = error
        sorter.finish()
        self._dispatcher.count_passes()
        memos = self._recording.memos
        tools = memos[ToolCalls].tools(self._path, memos[EarlyResults].unchecked)
        return Judgement(
            traces=[self._describe(sorter.events, fault)],
            applicable=self._applicability.clauses(),
            tools=tools,
            readiness=memos[Uses].readiness(self._path) if self._wants_readiness else None,
            servers=collect_servers(self._path, memos[Offers], tools),
            examined=self._tally.examined,
            violations=self._tally.violations,
            findings=self._tally.findings(),
            span=(sorter.first_time, sorter.last_time),
            secrets=self._tally.secrets.values,
            likely_secrets=self._tally.secrets.likely,
            errors=[*self._tally.crashes.values(), *errors_of(self._recording)],
        )

    def _add_session(self, session: Session) -> None:
        self._applicability.add(session)
        self._unjudged.add(session)

    def _describe(self, events: int, fault: TraceError | None) -> Trace:
        recording = self._recording
        error, line, exit_code = None, None, PASSED
        if fault is not None:
            error, line = str(fault), fault.line
            exit_code = COULD_NOT_JUDGE if isinstance(fault, UnreadableTrace) else MALFORMED
        elif recording.unjudged:
            line, cause = recording.unjudged
            advice = "name the revision to judge under with --revision"
            error, exit_code = f"{self._path}:{line}: {cause}; {advice}", COULD_NOT_JUDGE
        notes = notes_of(recording) + self._unjudged.notes()
        return Trace(
            path=self._path,
            events=events,
            sessions=recording.sessions,
            revisions=sorted(recording.revisions),
            agreed=sorted(recording.agreed),
            error=error,
            error_line=line,
            exit_code=exit_code,
            notes=notes if events or error else ["The file holds no events."],
            gaps=gaps_of(recording),
            sdk_signs=recording.memos[Wording].signs(),
            service=recording.memos[Outcomes].service(),
        )
