"""Works out which clauses apply, from the transport, capabilities and extensions of sessions."""

from functools import cache
from typing import NamedTuple

from mcp_trace import catalog
from mcp_trace.protocol.capabilities import declares
from mcp_trace.report.judgement import ClauseKey
from mcp_trace.session.context import Evidence
from mcp_trace.session.subjects import Session


class _Situation(NamedTuple):
    revision: str
    transport: str
    absent_capabilities: frozenset[str]
    extensions: frozenset[str]


class Applicability:
    def __init__(self) -> None:
        self._situations: set[_Situation] = set()

    def add(self, session: Session) -> None:
        context = session.context
        absent = frozenset(name for name in _capabilities() if _is_absent(name, session))
        self._situations.add(
            _Situation(context.revision, context.transport, absent, context.extensions)
        )

    def clauses(self) -> set[ClauseKey]:
        return set().union(*map(_applicable, self._situations))


def _is_absent(capability: str, session: Session) -> bool:
    """Whether the session is known to lack it. See `Rule.capability` for the names."""
    if capability == "authorization":
        return _needs_no_token(session)
    party, *steps = capability.split(".")
    holders = {"server": [session.server_capabilities], "client": [session.client_capabilities]}
    # A handshake that ends at a 401 leaves only what the client declared.
    was_turned_away = session.was_challenged and session.initialize_result is None
    holders["either"] = holders["client"] + ([] if was_turned_away else holders["server"])
    return all(declares(declared, *steps) is False for declared in holders[party])


def _needs_no_token(session: Session) -> bool:
    """The server never asked for credentials, and the first and last requests carried none."""
    subjects = (session.initialize, session.last)
    has_token = any(s and s.exchange and s.exchange.header("authorization") for s in subjects)
    return not (has_token or session.was_challenged) and session.has(Evidence.HEADERS)


@cache
def _capabilities() -> frozenset[str]:
    return frozenset(rule.capability for rule in catalog.rules() if rule.capability)


@cache
def _applicable(situation: _Situation) -> frozenset[ClauseKey]:
    revision, transport, absent_capabilities, extensions = situation
    return frozenset(
        (clause.id, revision)
        for clause in catalog.clauses(revision)
        if clause.judged
        and (clause.transport in (None, transport) or clause.rule.unobserved_on == transport)
        and clause.rule.capability not in absent_capabilities
        and clause.rule.extension in (None, *extensions)
    )
