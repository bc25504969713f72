"""The clauses, as data: loads the TOML files under `rules/`."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import msgspec
import tomli  # It is compiled, and so faster than tomllib. Every run reads the catalog.

from mcp_trace.catalog.model import SPECIFICATION, Clause, Rule
from mcp_trace.protocol.revisions import REVISIONS, TRAITS

__all__ = ["REVISIONS", "Clause", "Rule", "clauses", "every_clause", "find", "rules"]


@cache
def rules() -> tuple[Rule, ...]:
    found: list[Rule] = []
    for path in sorted(Path(__file__).with_name("rules").glob("*.toml")):
        try:
            found += msgspec.convert(tomli.loads(path.read_text("utf-8"))["rule"], list[Rule])
        except (msgspec.ValidationError, tomli.TOMLDecodeError) as error:
            raise ValueError(f"{path}: {error}") from error
    return tuple(found)


@cache
def clauses(revision: str) -> tuple[Clause, ...]:
    """The clauses of one revision, portability advice included, in order of ID."""
    return tuple(sorted(_cited_in(revision), key=lambda clause: clause.id))


def every_clause() -> list[Clause]:
    return [clause for revision in REVISIONS for clause in clauses(revision)]


def find(clause_id: str, revision: str) -> Clause | None:
    return _by_id(revision).get(clause_id)


@cache
def _by_id(revision: str) -> dict[str, Clause]:
    return {clause.id: clause for clause in clauses(revision)}


def _cited_in(revision: str) -> Iterator[Clause]:
    rules_of = TRAITS[revision].rules_of if revision in TRAITS else None
    for rule in rules():
        for citation in rule.cited:
            if rules_of in citation.revisions:
                section = citation.section
                yield Clause(
                    id=citation.id,
                    revision=revision,
                    level=citation.level or rule.level,
                    party=citation.party or rule.party,
                    transport=citation.transport or rule.transport,
                    url=section if "://" in section else f"{SPECIFICATION}/{revision}/{section}",
                    rule=rule,
                )
