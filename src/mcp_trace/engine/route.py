"""The checks of one topic, joined into one function."""

from collections.abc import Callable, Iterable
from functools import cache
from types import CodeType
from typing import Any, Final

from mcp_trace.checks.registry import Check
from mcp_trace.checks.verdicts import OK, Problem, Verdict
from mcp_trace.engine.plan import Duty
from mcp_trace.engine.tally import Tally
from mcp_trace.session.memos import TraceMemo
from mcp_trace.session.subjects import Session, Subject

Found = list[tuple[Duty, Problem]]

# A loop over the checks would cost as much as the checks themselves, so it is written out.
# A check nearly always answers as it did last time, so only other answers are counted.
_BEGIN: Final = """
def run(subject):
    global seen
    seen += 1
    found = None
"""
_BIND: Final = """
    if subject.session.memos is not memos:
        route.bind(subject.session)
"""
_CHECK: Final = """
    try:
        if (answer := {call}) is not usual_{n}:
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
        self._usual = [f"usual_{n}" for n in range(len(self._steps))]
        self._corrections = [0] * len(self._steps)
        """Each step's passes, less those that it would have if it had always answered as usual."""
        kinds = dict.fromkeys(kind for step in self._steps for kind in step.memos)
        names = {kind: f"memo_{n}" for n, kind in enumerate(kinds)}
        self._memos = [(name, kind, issubclass(kind, TraceMemo)) for kind, name in names.items()]
        self._scope: dict[str, Any] = {"route": self, "tally": tally, "seen": 0, "memos": None}
        self._scope |= dict.fromkeys([*self._usual, *names.values()])
        source = _BEGIN + (_BIND if names else "")
        for n, step in enumerate(self._steps):
            self._scope[f"check_{n}"] = step.run
            call = f"check_{n}({', '.join(['subject', *map(names.__getitem__, step.memos)])})"
            source += _CHECK.format(n=n, call=call)
        exec(_compiled(source + _END), self._scope)  # only numbers were put into the source
        self.run: Callable[[Subject], None] = self._scope["run"]

    def bind(self, session: Session) -> None:
        scope = self._scope
        memos = scope["memos"] = session.memos
        for name, kind, is_shared in self._memos:
            scope[name] = (session.trace_memos if is_shared else memos)[kind]

    def sort(
        self, n: int, answer: Verdict | Iterable[Verdict], found: Found | None
    ) -> Found | None:
        scope, usual = self._scope, self._usual[n]
        if answer is OK or answer is None:
            scope[usual] = answer
            earlier = scope["seen"] - 1
            self._corrections[n] += earlier if answer is None else -earlier
            return found
        passes = 0
        for verdict in (answer,) if isinstance(answer, Problem) else answer:
            if verdict is OK:
                passes += 1
            elif verdict is not None:
                found = found or []
                found.append((self._duties[n], verdict))
        self._corrections[n] += passes - (scope[usual] is OK)
        return found

    def crashed(self, n: int, subject: Subject, error: Exception) -> None:
        self._corrections[n] -= self._scope[self._usual[n]] is OK
        self._tally.crashed(self._steps[n].name, subject, error)

    def count_passes(self) -> None:
        for duty, usual, passes in zip(self._duties, self._usual, self._corrections, strict=False):
            if self._scope[usual] is OK:
                passes += self._scope["seen"]
            self._tally.count(duty, examined=passes)


@cache
def _compiled(source: str) -> CodeType:
    return compile(source, "<route>", "exec")
