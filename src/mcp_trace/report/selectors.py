"""Clause IDs and patterns, as `--ignore` and `--require` take them."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from mcp_trace import catalog
from mcp_trace.errors import nearest


def selects(selector: str, clause_id: str, revision: str) -> bool:
    """A selector is an ID, an area or a pattern (`TRAN-04*`), with an optional `@revision`."""
    ids, _, revisions = selector.upper().partition("@")
    is_named = fnmatchcase(clause_id, ids) or clause_id.startswith(f"{ids}-")
    return is_named and fnmatchcase(revision, revisions or "*")


def any_selects(selectors: Iterable[str], clause_id: str, revision: str) -> bool:
    return any(selects(selector, clause_id, revision) for selector in selectors)


def is_exact(selector: str, clause_id: str) -> bool:
    return selector.upper().partition("@")[0] == clause_id


def selected(selector: str) -> list[catalog.Clause]:
    """The clauses that a selector names. It is an error to name none."""
    every = catalog.every_clause()
    found = [clause for clause in every if selects(selector, clause.id, clause.revision)]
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
