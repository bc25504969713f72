"""Tool results that came before the tool was listed, kept until a list gives its output schema."""

from collections import Counter
from typing import Final, NamedTuple

from mcp_trace.session.listeners import session_end
from mcp_trace.session.memos import ReportMemo, remember
from mcp_trace.session.subjects import SERVER, Response, Session, SessionEnd

_ROOM: Final = 8_000_000
"""About how many bytes of results are kept. Those that do not fit stay unchecked."""
_OVERHEAD: Final = 4000
_MOST_NAMES: Final = 10_000


class EarlyResult(NamedTuple):
    answer: Response
    asked_seq: int
    size: int
    is_counted: bool


class EarlyResults(ReportMemo):
    def __init__(self) -> None:
        self.unchecked: Counter[str] = Counter()
        """How many of each tool's successful results no list has explained."""
        self._kept: dict[Session, dict[str, list[EarlyResult]]] = {}
        self._room = _ROOM

    def keep(self, answer: Response, name: str, asked_seq: int, is_success: bool) -> None:
        is_counted = is_success and (name in self.unchecked or len(self.unchecked) < _MOST_NAMES)
        if is_counted:
            self.unchecked[name] += 1
        if self._room > 0:
            asked = answer.request.params if answer.request else None
            size = _OVERHEAD + len(repr((answer.payload, asked)))
            self._room -= size
            by_name = self._kept.setdefault(answer.session, {})
            by_name.setdefault(name, []).append(EarlyResult(answer, asked_seq, size, is_counted))

    def names(self, session: Session) -> list[str]:
        return list(self._kept.get(session, ()))

    def take(self, session: Session, name: str, since: int) -> list[Response]:
        """Removes a tool's results, and returns those that were asked for after this `seq`."""
        taken = self._kept[session].pop(name)
        self._room += sum(early.size for early in taken)
        current = [early for early in taken if early.asked_seq > since]
        self.unchecked[name] -= sum(early.is_counted for early in current)
        return [early.answer for early in current]

    def forget(self, session: Session) -> None:
        for results in self._kept.pop(session, {}).values():
            self._room += sum(early.size for early in results)


@remember(on=session_end(of=SERVER))
def forget_early_results(end: SessionEnd, early: EarlyResults) -> None:
    early.forget(end.session)
