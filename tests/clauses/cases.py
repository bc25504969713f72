"""Collects, from the files named `cases_*.py`, the traces that show how each check behaves.

A case is a function that adds traffic to an empty `Trace`. The decorators `breaks`, `keeps` and
`silent` register it for a check, and `Case` describes their arguments.
"""

import importlib
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest

from mcp_trace import catalog
from mcp_trace.protocol.revisions import REVISIONS
from tests.traces import Trace

# The reasons why a case needs `--revision`.
NO_REVISION_SHOWN = "Nothing in the recording shows its revision."
UNKNOWN_REVISION = "The only revision that the recording names is not one that we know."
REFUSES_THE_OPENING = "Only the user knows which revision a server that refuses to begin speaks."
OTHER_REVISION = "The traffic itself points to another revision, and is judged under that."

_CASES = []


@dataclass(frozen=True)
class Case:
    expect: str
    build: Callable
    check: str
    http: bool = False
    revisions: Sequence[str] = REVISIONS
    """The case runs on each of these whose catalog cites the check."""
    says: str = ""
    """Part of the finding's message. `{revision}` stands for the revision of the run."""
    also: Sequence[str] | Mapping[str, Sequence[str]] = ()
    """Exactly the other checks that find an error or a warning. A mapping gives, for each check,
    the revisions on which it does."""
    forced: bool | str = False
    """The revision is named, as by `--revision`. With `True` the outcome must be the same when it
    is not named. Otherwise this is the reason why the outcome then differs."""
    known_miss: str = ""
    """Why a forced case fails when the revision is not named, although it should not."""

    @property
    def name(self):
        module = self.build.__module__.rpartition(".")[2]
        return f"{module}.{self.build.__name__}{'-http' if self.http else ''}"

    def cited_in(self):
        return [revision for revision in self.revisions if citing(self.check, revision)]

    def also_in(self, revision):
        if isinstance(self.also, Mapping):
            return {check for check, revisions in self.also.items() if revision in revisions}
        return set(self.also)

    def trace(self, revision):
        trace = Trace(revision, self.http)
        self.build(trace)
        return trace


@cache
def citing(check, revision):
    return [clause for clause in catalog.clauses(revision) if check in clause.rule.checks]


def _decorator(expect):
    def case(check, **options):
        def register(build):
            _CASES.append(Case(expect, build, check, **options))
            return build

        return register

    return case


breaks = _decorator("breaks")
"""The check finds a fault."""
keeps = _decorator("keeps")
"""A near miss: the check examines something, and finds no fault."""
silent = _decorator("silent")
"""The check's subject comes up, but the evidence is missing or the rule does not bind, so the check
examines nothing. For a check that judges all it hears, this is the nearest other traffic."""


@cache
def load_cases():
    for path in sorted(Path(__file__).parent.glob("cases_*.py")):
        importlib.import_module(f"tests.clauses.{path.stem}")
    return _CASES


@cache
def all_cases():
    """Each case with each revision that it runs on."""
    return [(case, revision) for case in load_cases() for revision in case.cited_in()]


@cache
def sampled_cases():
    """A twentieth of `all_cases`. Each is drawn by its name, so a new case displaces no other."""
    return [
        (case, revision)
        for case, revision in all_cases()
        if random.Random(f"{case.name}@{revision}").random() < 0.05
    ]


sweep = pytest.mark.parametrize(
    "cases",
    [
        pytest.param(sampled_cases, id="sample"),
        pytest.param(all_cases, id="all", marks=pytest.mark.slow),
    ],
)
"""Runs a test on a sample of the cases, and on all of them among the slow tests."""
