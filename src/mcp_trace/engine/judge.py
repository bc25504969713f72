"""Judges one trace, in one pass."""

import gc
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from mcp_trace.engine.applicability import Applicability
from mcp_trace.engine.dispatch import Dispatcher
from mcp_trace.engine.tally import Tally
from mcp_trace.report.judgement import Judgement
from mcp_trace.report.model import COULD_NOT_JUDGE, MALFORMED, PASSED, Trace
from mcp_trace.session.recording import Recording
from mcp_trace.session.sorter import Sorter
from mcp_trace.trace.errors import TraceError, UnreadableTrace
from mcp_trace.trace.events import Event

Read = Callable[[], Iterable[Event]]


class Judge:
    def __init__(
        self, path: str, revision: str | None = None, advice_for: frozenset[str] = frozenset()
    ) -> None:
        self._path = path
        self.tally = Tally(path)
        self.dispatcher = Dispatcher(self.tally, advice_for)
        self._applicability = Applicability()
        self._recording = Recording(
            revision, self.dispatcher.observers_for, self._applicability.add
        )

    def judge(self, read: Read) -> Judgement:
        return self.tally.added_to(self.follow(read))

    def follow(self, read: Read) -> Judgement:
        """Reads to the end, or to a fault in the file. Verdicts go to the tally, not the result."""
        recording, sorter = self._recording, Sorter(self._recording)
        error, line, exit_code = None, None, PASSED
        with _rare_collections():
            try:
                sorter.take(read())
            except TraceError as fault:
                error, line = str(fault), fault.line
                exit_code = COULD_NOT_JUDGE if isinstance(fault, UnreadableTrace) else MALFORMED
            sorter.finish()
        self.dispatcher.count_passes()
        if error is None and recording.unjudged:
            line, cause = recording.unjudged
            error = (
                f"{self._path}:{line}: {cause}; name the revision to judge under with --revision"
            )
            exit_code = COULD_NOT_JUDGE
        trace = Trace(
            path=self._path,
            events=sorter.events,
            sessions=recording.sessions,
            revisions=sorted(recording.revisions),
            agreed=sorted(recording.agreed),
            error=error,
            error_line=line,
            exit_code=exit_code,
            notes=list(recording.notes)
            if sorter.events or error
            else ["The file holds no events."],
        )
        return Judgement(traces=[trace], applicable=self._applicability.clauses())


@contextmanager
def _rare_collections() -> Iterator[None]:
    """Exchanges are cycles that die young. Full collections would only walk the loaded modules."""
    before = gc.get_threshold()
    gc.set_threshold(3000, 10, 20)
    try:
        yield
    finally:
        gc.set_threshold(*before)
