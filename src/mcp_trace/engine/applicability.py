"""Which clauses could have been observed, going by each session's transport and capabilities."""

from collections.abc import Mapping
from functools import cache

from mcp_trace import catalog
from mcp_trace.report.judgement import ClauseKey
from mcp_trace.session.state import Session
from mcp_trace.session.subjects import as_object


class Applicability:
    def __init__(self) -> None:
        self._situations: set[tuple[str, str, frozenset[str]]] = set()

    def add(self, session: Session) -> None:
        declared = {"server": session.server_capabilities, "client": session.client_capabilities}
        undeclared = frozenset(name for name in _capabilities() if _is_undeclared(name, declared))
        self._situations.add((session.revision, session.context.transport, undeclared))

    def clauses(self) -> set[ClauseKey]:
        return set().union(*(_applicable(*situation) for situation in self._situations))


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
