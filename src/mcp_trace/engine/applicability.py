"""Which clauses could have been observed, going by each session's transport and capabilities."""

from functools import cache

from mcp_trace import catalog
from mcp_trace.checks.capabilities import declares
from mcp_trace.report.judgement import ClauseKey
from mcp_trace.session.context import Evidence
from mcp_trace.session.subjects import Session


class Applicability:
    def __init__(self) -> None:
        self._situations: set[tuple[str, str, frozenset[str]]] = set()

    def add(self, session: Session) -> None:
        undeclared = frozenset(name for name in _capabilities() if _is_absent(name, session))
        self._situations.add((session.revision, session.context.transport, undeclared))

    def clauses(self) -> set[ClauseKey]:
        return set().union(*(_applicable(*situation) for situation in self._situations))


def _is_absent(capability: str, session: Session) -> bool:
    """The session is known to be without it. See `Rule.capability` for the names."""
    if capability == "authorization":
        return _needs_no_token(session)
    party, *steps = capability.split(".")
    holders = {"server": [session.server_capabilities], "client": [session.client_capabilities]}
    holders["either"] = holders["server"] + holders["client"]
    return all(declares(declared, *steps) is False for declared in holders[party])


def _needs_no_token(session: Session) -> bool:
    """The session went its way with no challenge, and no credentials at its start or its end."""
    subjects = (session.initialize, session.last)
    has_token = any(s and s.exchange and s.exchange.header("authorization") for s in subjects)
    return not (has_token or session.was_challenged) and session.has(Evidence.HEADERS)


@cache
def _capabilities() -> frozenset[str]:
    return frozenset(rule.capability for rule in catalog.rules() if rule.capability)


@cache
def _applicable(revision: str, transport: str, undeclared: frozenset[str]) -> frozenset[ClauseKey]:
    return frozenset(
        (clause.id, revision)
        for clause in catalog.clauses(revision)
        if clause.judged
        and (clause.transport in (None, transport) or clause.rule.unobserved_on == transport)
        and clause.rule.capability not in undeclared
    )
