"""Says which of the declared extensions the catalog has no clauses for."""

from functools import cache
from typing import Final

from mcp_trace import catalog
from mcp_trace.secrets import excerpt
from mcp_trace.session.subjects import Session

_MOST_NAMED: Final = 20


class UnjudgedExtensions:
    def __init__(self) -> None:
        self._found: set[tuple[str, str]] = set()

    def add(self, session: Session) -> None:
        for name in session.extensions - _judged_in(session.revision):
            is_judged_elsewhere = any(rule.extension == name for rule in catalog.rules())
            self._found.add((name, f" on {session.revision}" if is_judged_elsewhere else ""))

    def notes(self) -> list[str]:
        notes = [
            f"The extension {excerpt(name, 100)} was declared, but is not judged{where}."
            for name, where in sorted(self._found)[:_MOST_NAMED]
        ]
        if more := len(self._found) - len(notes):
            notes.append(f"Further extensions that were declared, but are not judged: {more}.")
        return notes


@cache
def _judged_in(revision: str) -> frozenset[str | None]:
    return frozenset(clause.rule.extension for clause in catalog.clauses(revision))
