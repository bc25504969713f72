"""Which checks are in force where, and under which clauses."""

from functools import cache
from typing import Final, NamedTuple

from mcp_trace import catalog
from mcp_trace.catalog import Clause
from mcp_trace.checks import registry
from mcp_trace.checks.registry import RECEIVER, SENDER, Check
from mcp_trace.session.context import Context, Topic
from mcp_trace.session.memos import writers
from mcp_trace.session.subjects import CLIENT, PEER, SERVER, Party

_ANY_OTHER: Final = object()


class Duty(NamedTuple):
    """A check, the party that it judges, and the clauses that make it binding."""

    check: Check
    party: Party
    clauses: tuple[Clause, ...]


class Steps(NamedTuple):
    duties: list[Duty]
    recorders: list[Check]


class Plan:
    def __init__(self, context: Context, advice_for: frozenset[str]) -> None:
        checks, recorders = registry.load(), writers()
        cited: dict[tuple[str, Party], list[Clause]] = {}
        for clause in catalog.clauses(context.revision):
            if clause.transport not in (None, context.transport):
                continue
            if clause.is_advice and advice_for.isdisjoint(clause.rule.clients):
                continue
            for party in parties_bound(clause):
                for name in clause.rule.checks:
                    if party != context.exempt and checks[name].needs in context.evidence:
                        cited.setdefault((name, party), []).append(clause)
        self._duties = [
            Duty(checks[name], party, tuple(sorted(clauses, key=lambda c: _rank(c, name))))
            for (name, party), clauses in cited.items()
        ]
        memos = {memo for duty in self._duties for memo in duty.check.memos}
        self._recorders = [r for r in recorders if memos.intersection(r.memos)]
        listeners = [
            listener
            for check in (*(duty.check for duty in self._duties), *self._recorders)
            for listener in check.listeners
        ]
        self._methods = {method for listener in listeners for method in listener.methods}
        self._details = {detail for listener in listeners for detail in listener.details}
        self._steps: dict[Topic, Steps] = {}

    def steps(self, topic: Topic) -> Steps:
        """One object for all the topics that differ only in what no check listens for."""
        kind, sender, method, *details = topic
        heard = sorted(self._details.intersection(details), key=str)
        if method is not None and method not in self._methods:
            method = _ANY_OTHER  # not None, which stands for an unpaired response
        topic = (kind, sender, method, *heard)
        if topic not in self._steps:
            recorders = [recorder for recorder in self._recorders if _hears(recorder, topic)]
            self._steps[topic] = Steps(self._duties_for(topic), recorders)
        return self._steps[topic]

    def _duties_for(self, topic: Topic) -> list[Duty]:
        sender: Party = CLIENT if topic[1] == CLIENT else SERVER
        blamed = {SENDER: sender, RECEIVER: PEER[sender], CLIENT: CLIENT, SERVER: SERVER}
        return [
            duty
            for duty in self._duties
            if blamed[duty.check.blames] == duty.party and _hears(duty.check, topic)
        ]


@cache
def plan_for(context: Context, advice_for: frozenset[str]) -> Plan:
    return Plan(context, advice_for)


def parties_bound(clause: Clause) -> tuple[Party, ...]:
    return (CLIENT, SERVER) if clause.party == "both" else (clause.party,)


def _hears(check: Check, topic: Topic) -> bool:
    return any(listener.hears(topic) for listener in check.listeners)


def _rank(clause: Clause, check: str) -> tuple[int, ...]:
    """The clause that best names a check's fault comes first: the strongest, then the narrowest."""
    checks = clause.rule.checks
    breadth = (len(checks) > 1, checks.index(check), clause.transport is None, len(checks))
    return not clause.is_must, *breadth, clause.party == "both"
