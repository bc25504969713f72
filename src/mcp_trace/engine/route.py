"""Runs the checks that listen to one topic."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Final

from mcp_trace.checks.registry import Check
from mcp_trace.checks.verdicts import OK, Problem, Thing, Verdict
from mcp_trace.engine.plan import BoundCheck, Listening
from mcp_trace.engine.tally import THE_REST, Tally
from mcp_trace.session.memos import Memo, MemoWriter, TraceMemo
from mcp_trace.session.subjects import Session, Subject

_MOST_FAULTS: Final = 100_000
"""A check stops at this many things at fault in one message, since all are held until its end."""


@dataclass(slots=True)
class _Step:
    function: Check | MemoWriter
    run: Callable[..., Any]
    bound: BoundCheck | None = None
    """None for a function that fills a memo, which gives no verdict."""
    memos: tuple[Memo, ...] = ()
    """The arguments that follow the subject, taken from the latest session."""
    passes: int = 0


class Route:
    """Shows a subject to the checks, and then to the functions that fill memos."""

    def __init__(self, listening: Listening, tally: Tally) -> None:
        self._tally = tally
        self._steps = [_Step(bound.check, bound.check.run, bound) for bound in listening.checks]
        self._steps += [_Step(writer, writer.run) for writer in listening.writers]
        self._steps_with_memos = [step for step in self._steps if step.function.memos]
        self._session_memos: object = None

    def run(self, subject: Subject) -> None:
        if subject.session.memos is not self._session_memos:
            self._use_memos_of(subject.session)
        problems: list[tuple[BoundCheck, Problem]] = []
        for step in self._steps:
            run, memos = step.run, step.memos
            try:
                # Python runs a call with `*` more slowly, and few checks take several memos.
                if not memos:
                    answer = run(subject)
                elif len(memos) == 1:
                    answer = run(subject, memos[0])
                else:
                    answer = run(subject, *memos)
                if answer is None:
                    continue
                if answer is OK:
                    step.passes += 1
                else:
                    _record_verdicts(step, answer, problems)
            except Exception as error:
                self._tally.add_crash(step.function.name, subject, error)
        if problems:
            self._tally.add_problems(subject, problems)

    def count_passes(self) -> None:
        """Hands the passes to the tally. It is called once, at the end of the trace."""
        for step in self._steps:
            if step.bound:
                self._tally.count(step.bound, examined=step.passes)

    def _use_memos_of(self, session: Session) -> None:
        self._session_memos = session.memos
        for step in self._steps_with_memos:
            step.memos = tuple(
                session.trace_memos[kind] if issubclass(kind, TraceMemo) else session.memos[kind]
                for kind in step.function.memos
            )


def _record_verdicts(
    step: _Step, answer: Problem | Iterable[Verdict], problems: list[tuple[BoundCheck, Problem]]
) -> None:
    """Counts the passes in an answer, and adds its problems to the list."""
    at_fault: set[Thing | None] = set()
    for verdict in (answer,) if isinstance(answer, Problem) else answer:
        if verdict is OK:
            step.passes += 1
        elif verdict is not None and step.bound:
            if not verdict.notice:
                at_fault.add(verdict.thing)
            if len(at_fault) > _MOST_FAULTS:
                problems.append((step.bound, _as_the_last(verdict)))
                break
            problems.append((step.bound, verdict))


def _as_the_last(problem: Problem) -> Problem:
    """It stands for all that the check did not read, so no baseline is written for it."""
    why = f"After {_MOST_FAULTS:,} faults in one message, this check read no further."
    return Problem(f"{problem.message} {why}", problem.at, THE_REST, problem.on)
