"""The checks of one topic, joined into one function."""

from collections.abc import Callable, Iterable
from functools import cache
from types import CodeType
from typing import Any, Final

from mcp_trace.checks.registry import Check, TraceMemo
from mcp_trace.checks.verdicts import OK, Problem, Verdict
from mcp_trace.engine.plan import Duty
from mcp_trace.engine.tally import Tally
from mcp_trace.session.subjects import Subject

Found = list[tuple[Duty, Problem]]

# A loop over the checks would cost as much as the checks themselves, so it is written out.
# A pass, the commonest answer, is not even counted: it is what is left of `seen`.
_BEGIN: Final = """
def run(subject):
    global seen
    seen += 1
    found = None
"""
_CHECK: Final = """
    try:
        answer = check_{n}(subject{memos})
        if answer is None:
            others[{n}] += 1
        elif answer is not True:
            found = route.sort({n}, answer, found)
    except Exception as error:
        route.crashed({n}, subject, error)
"""
_END: Final = """
    if found:
        tally.broken(subject, found)
"""


class Route:
    """Runs the checks on a subject, and after them the functions that fill memos."""

    def __init__(self, duties: list[Duty], recorders: list[Check], tally: Tally) -> None:
        self._duties = duties
        self._tally = tally
        self._steps = [*(duty.check for duty in duties), *recorders]
        self._others = [0] * len(self._steps)
        self._scope: dict[str, Any] = {
            "route": self,
            "tally": tally,
            "others": self._others,
            "seen": 0,
        }
        source = _BEGIN
        for n, step in enumerate(self._steps):
            self._scope[f"check_{n}"] = step.run
            memos = ""
            for m, kind in enumerate(step.memos):
                self._scope[f"memo_{n}_{m}"] = kind
                holder = "trace_memos" if issubclass(kind, TraceMemo) else "memos"
                memos += f", subject.session.{holder}[memo_{n}_{m}]"
            source += _CHECK.format(n=n, memos=memos)
        exec(_compiled(source + _END), self._scope)  # only numbers were put into the source
        self.run: Callable[[Subject], None] = self._scope["run"]

    def sort(
        self, n: int, answer: Problem | Iterable[Verdict], found: Found | None
    ) -> Found | None:
        passes = 0
        for verdict in (answer,) if isinstance(answer, Problem) else answer:
            if verdict is OK:
                passes += 1
            elif verdict is not None:
                found = found or []
                found.append((self._duties[n], verdict))
        self._others[n] += 1 - passes
        return found

    def crashed(self, n: int, subject: Subject, error: Exception) -> None:
        self._others[n] += 1
        self._tally.crashed(self._steps[n].name, subject, error)

    def count_passes(self) -> None:
        for duty, others in zip(self._duties, self._others, strict=False):
            self._tally.count(duty, examined=self._scope["seen"] - others)


@cache
def _compiled(source: str) -> CodeType:
    return compile(source, "<route>", "exec")
