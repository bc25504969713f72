"""Collects, from the files named `cases_*.py`, the traces that break and keep each check.

A case is a function that adds traffic to an empty `Trace`. It runs on every revision whose
catalog cites its check, unless `revisions` narrows that.
"""

import importlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from mcp_trace import catalog
from mcp_trace.protocol.revisions import REVISIONS
from tests.traces import Trace, judge

_CASES = []


@dataclass(frozen=True)
class Case:
    expect: str
    check: str
    build: object
    http: bool
    revisions: tuple
    forced: bool
    also: tuple
    says: str

    def cited_in(self):
        return [revision for revision in self.revisions if citing(self.check, revision)]

    def trace(self, revision):
        trace = Trace(revision, self.http)
        self.build(trace)
        return trace

    def report(self, revision):
        clients = {
            client for clause in citing(self.check, revision) for client in clause.rule.clients
        }
        return judge(self.trace(revision), revision if self.forced else None, clients)


def citing(check, revision):
    return [clause for clause in catalog.clauses(revision) if check in clause.rule.checks]


def _decorator(expect):
    def case(check, *, http=False, revisions=REVISIONS, forced=False, also=(), says=""):
        """`also` names the other checks that the trace breaks; `says` is part of the message."""

        def register(build):
            _CASES.append(
                Case(expect, check, build, http, tuple(revisions), forced, tuple(also), says)
            )
            return build

        return register

    return case


breaks = _decorator("breaks")
"""The check finds a fault, and no other check does."""
keeps = _decorator("keeps")
"""A near miss: the check examines something, and no check finds a fault."""
silent = _decorator("silent")
"""The check has no evidence, and no check finds a fault."""


@cache
def all_cases():
    for path in sorted(Path(__file__).parent.glob("cases_*.py")):
        importlib.import_module(f"tests.clauses.{path.stem}")
    return [(case, revision) for case in _CASES for revision in case.cited_in() or [None]]
