"""Clause IDs and patterns, as `--ignore` and `--require` take them."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from functools import cache
from typing import Final

from mcp_trace import catalog
from mcp_trace.errors import nearest
from mcp_trace.report.model import Finding

_FORMER_HEADINGS: Final = {"client_stops_without_pkce": ("AUTH-066", "AUTH-175")}
"""The clauses under which 1.0.0 showed a check's findings, where another now comes first."""


def selects(selector: str, clause_id: str, revision: str) -> bool:
    """A selector is an ID, an area or a pattern (`TRAN-04*`), with an optional `@revision`."""
    return _spells(selector, clause_id, revision) or (clause_id, revision) in _twins(
        selector.upper()
    )


def _spells(selector: str, clause_id: str, revision: str) -> bool:
    ids, _, revisions = selector.upper().partition("@")
    is_named = fnmatchcase(clause_id, ids) or clause_id.startswith(f"{ids}-")
    return is_named and fnmatchcase(revision, revisions or "*")


def any_selects(selectors: Iterable[str], clause_id: str, revision: str) -> bool:
    return any(selects(selector, clause_id, revision) for selector in selectors)


def is_ignored(selectors: Sequence[str], finding: Finding) -> bool:
    """Only the clause in the heading counts, since the others may cover other faults too.

    The heading that an earlier release gave the fault counts as well.
    """
    if not selectors:
        return False
    headings = [finding.clauses[0]]
    headings += [c for c in _FORMER_HEADINGS.get(finding.check, ()) if c in finding.clauses]
    if former_checks := {name.check for name in finding.formerly} - {finding.check}:
        stated = catalog.clauses(finding.revision)
        headings += [c.id for c in stated if former_checks.intersection(c.rule.checks)]
    return any(any_selects(selectors, heading, finding.revision) for heading in headings)


def is_one_id(selector: str) -> bool:
    return re.fullmatch(r"[A-Z]+-\d+(@.*)?", selector.upper()) is not None


@cache
def _twins(clause_id: str) -> set[tuple[str, str]]:
    """The clauses that state the rule of this ID, in the revisions that do not use the ID."""
    every = catalog.every_clause()
    own = [clause for clause in every if clause.id == clause_id]
    ids = {citation.id for clause in own for citation in clause.rule.cited}
    checks = {frozenset(clause.rule.checks) for clause in own if clause.judged}
    twins = set()
    for revision in set(catalog.REVISIONS) - {clause.revision for clause in own}:
        stated = catalog.clauses(revision)
        # A revision that words a rule differently has its own entry, with the same checks.
        same = [c for c in stated if c.id in ids] or [
            c for c in stated if frozenset(c.rule.checks) in checks
        ]
        twins |= {(clause.id, revision) for clause in same}
    return twins


def selected(selector: str) -> list[catalog.Clause]:
    """The clauses that a selector names. It is an error to name none."""
    every = catalog.every_clause()
    found = [clause for clause in every if _spells(selector, clause.id, clause.revision)]
    if not found:
        ids = selector.upper().partition("@")[0]
        if "@" in selector and (others := {c.revision for c in every if c.id == ids}):
            raise ValueError(f"{selector} names no clause; {ids} is in {', '.join(sorted(others))}")
        known = {c.key if "@" in selector else c.id for c in every}
        if not any(character.isdigit() for character in selector):
            known = {f"{clause.area}-*" for clause in every}
        padded = re.sub(r"^([A-Z]+)[-_]?(\d+)", lambda m: f"{m[1]}-{m[2]:0>3}", selector.upper())
        raise ValueError(f"{selector} names no clause{nearest(padded, known)}")
    return found
