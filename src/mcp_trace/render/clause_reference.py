"""The catalog, for people to read: listings, and the explanation of one rule."""

import json
import textwrap
from collections.abc import Callable
from itertools import groupby
from typing import Final

from mcp_trace import catalog
from mcp_trace.catalog import Clause, Rule
from mcp_trace.render.safe_markdown import row

_WHO: Final = {"client": "the client", "server": "the server", "both": "both parties"}
_ON_TRANSPORT: Final = {"stdio": ", on stdio", "http": ", over Streamable HTTP", None: ""}


def explanation(rule: Rule, asked: list[Clause]) -> str:
    stated = [clause for clause in catalog.every_clause() if clause.rule is rule]
    head = next(clause for clause in reversed(asked) if clause.rule is rule)
    paragraphs = [
        f"{head.id} ({head.level}; binds {_WHO[head.party]}{_ON_TRANSPORT[head.transport]})",
        rule.summary,
        rule.fix and f"Fix: {rule.fix}",
        rule.partial and f"Checked in part: {rule.partial}",
        rule.exercise and f"Exercised by: {rule.exercise}",
        rule.excluded and _why_excluded(rule.excluded, "Not judged:"),
    ]
    places = (f"  {c.revision}  {c.id:<9} {c.level:<10} {c.url}\n" for c in reversed(stated))
    return "".join(textwrap.fill(p, 100) + "\n\n" for p in paragraphs if p) + "".join(places)


def _as_text(clauses: list[Clause]) -> str:
    lines = (
        f"{c.key:<20} {c.level:<10} {c.party:<6} {_extent(c):<8} "
        f"{c.rule.summary}{c.rule.partial and ' Checked in part: '}{c.rule.partial}\n"
        for c in clauses
    )
    return "".join(lines) + f"\n{len(clauses)} clauses, {sum(c.judged for c in clauses)} judged.\n"


def _extent(clause: Clause) -> str:
    return "partial" if clause.rule.partial else "judged" if clause.judged else "excluded"


def _as_json(clauses: list[Clause]) -> str:
    rows = [
        {
            "id": clause.id,
            "revision": clause.revision,
            "level": clause.level,
            "party": clause.party,
            "summary": clause.rule.summary,
            "url": clause.url,
            "judged": clause.judged,
            "partial": bool(clause.rule.partial),
            "unseen": clause.rule.partial or None,
            "fix": clause.rule.fix or None,
            "excluded": clause.rule.excluded or None,
        }
        for clause in clauses
    ]
    return json.dumps(rows, indent=2) + "\n"


def _as_markdown(clauses: list[Clause]) -> str:
    lines = []
    for revision, of_revision in groupby(clauses, lambda clause: clause.revision):
        listed = list(of_revision)
        judged = sum(clause.judged for clause in listed)
        lines += [f"# Clauses of {revision}", "", f"{judged} of {len(listed)} are judged.", ""]
        for area, of_area in groupby(listed, lambda clause: clause.area):
            titles = row("ID", "Level", "Binds", "Rule", "Fix, or why it is not judged")
            lines += [f"## {area}", "", titles, "|---|---|---|---|---|"]
            lines += [*map(_table_row, of_area), ""]
    return "\n".join(lines)


def _table_row(clause: Clause) -> str:
    rule = clause.rule
    summary = rule.summary + (rule.partial and f" *Checked in part:* {rule.partial}")
    texts = (summary, rule.fix or _why_excluded(rule.excluded, "*Not judged.*"))
    return row(f"[{clause.id}]({clause.url})", clause.level, clause.party, *texts)


LISTINGS: Final[dict[str, Callable[[list[Clause]], str]]] = {
    "text": _as_text,
    "json": _as_json,
    "markdown": _as_markdown,
}


def _why_excluded(reason: str, heading: str) -> str:
    return reason if reason.startswith("Not judged yet") else f"{heading} {reason}"
