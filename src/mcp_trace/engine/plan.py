"""Works out which checks are in force in a context, and under which clauses."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Final, NamedTuple

from mcp_trace import catalog
from mcp_trace.catalog import Clause
from mcp_trace.checks import registry
from mcp_trace.checks.registry import RECEIVER, SENDER, Check
from mcp_trace.session import memos
from mcp_trace.session.context import Context, Evidence, Topic
from mcp_trace.session.memos import Memo, MemoWriter, ReportMemo
from mcp_trace.session.subjects import CLIENT, PEER, SERVER, Party

_OTHER_METHOD: Final = object()
"""Stands for any method that no listener names. None is taken: it marks an unpaired response."""


class BoundCheck(NamedTuple):
    """A check, the party that it judges, and the clauses that make it binding."""

    check: Check
    party: Party
    clauses: tuple[Clause, ...]


@dataclass(eq=False)
class Listening:
    """The functions that listen to one topic, in the order in which they run."""

    checks: list[BoundCheck]
    writers: list[MemoWriter]


class Plan:
    def __init__(self, context: Context, advice_for: frozenset[str]) -> None:
        clauses = [
            clause
            for clause in catalog.clauses(context.revision)
            if clause.transport in (None, context.transport)
            and (not clause.is_advice or advice_for.intersection(clause.rule.clients))
        ]
        in_force = [c for c in clauses if c.rule.extension in (None, *context.extensions)]
        self._checks = list(_bind(in_force, context))
        needed = {memo for bound in self._checks for memo in bound.check.memos}
        needed |= {w.memos[0] for w in memos.writers() if _is_reported(w.memos[0], advice_for)}
        self._writers = _writers_of(needed)
        listeners = [listener for bound in self._checks for listener in bound.check.listeners]
        listeners += [listener for writer in self._writers for listener in writer.listeners]
        self._methods = {method for listener in listeners for method in listener.methods}
        self._details = {detail for listener in listeners for detail in listener.details}
        self._listening: dict[Topic, Listening] = {}

    def listening_to(self, topic: Topic) -> Listening:
        """Topics that differ only in what no function listens for share one result."""
        kind, sender, method, *details = topic
        if method is not None and method not in self._methods:
            method = _OTHER_METHOD
        topic = (kind, sender, method, *sorted(self._details.intersection(details), key=str))
        if topic not in self._listening:
            writers = [writer for writer in self._writers if _hears(writer, topic)]
            self._listening[topic] = Listening(self._checks_for(topic), writers)
        return self._listening[topic]

    def _checks_for(self, topic: Topic) -> list[BoundCheck]:
        sender: Party = CLIENT if topic[1] == CLIENT else SERVER
        blamed = {SENDER: sender, RECEIVER: PEER[sender], CLIENT: CLIENT, SERVER: SERVER}
        return [
            bound
            for bound in self._checks
            if blamed[bound.check.blames] == bound.party and _hears(bound.check, topic)
        ]


@cache
def plan_for(context: Context, advice_for: frozenset[str]) -> Plan:
    return Plan(context, advice_for)


def parties_bound(clause: Clause) -> tuple[Party, ...]:
    return (CLIENT, SERVER) if clause.party == "both" else (clause.party,)


def _bind(clauses: Iterable[Clause], context: Context) -> Iterator[BoundCheck]:
    """Yields each check that the clauses cite and the evidence allows, once for each party."""
    checks = registry.load()
    citing: dict[tuple[str, Party], list[Clause]] = {}
    for clause in clauses:
        if clause.transport is not None and Evidence.WIRE not in context.evidence:
            continue
        for party in parties_bound(clause):
            for name in clause.rule.checks:
                if party != context.exempt and checks[name].needs in context.evidence:
                    citing.setdefault((name, party), []).append(clause)
    for (name, party), found in citing.items():
        yield BoundCheck(checks[name], party, tuple(sorted(found, key=lambda c: _rank(c, name))))


def _is_reported(memo: type[Memo], advice_for: frozenset[str]) -> bool:
    return issubclass(memo, ReportMemo) and memo.advice in (None, *advice_for)


def _writers_of(needed: set[type[Memo]]) -> list[MemoWriter]:
    """The functions that fill these memos, or any memo that one of those functions reads."""
    writers = [writer for writer in memos.writers() if writer.memos[0] in needed]
    taken = {memo for writer in writers for memo in writer.memos}
    return writers if taken <= needed else _writers_of(needed | taken)


def _hears(function: Check | MemoWriter, topic: Topic) -> bool:
    return any(listener.hears(topic) for listener in function.listeners)


def _rank(clause: Clause, check: str) -> tuple[int, ...]:
    """The clause that best names a check's fault comes first: the strongest, then the narrowest."""
    checks = clause.rule.checks
    breadth = (len(checks) > 1, checks.index(check), clause.transport is None, len(checks))
    return not clause.is_must, *breadth, clause.party == "both"
