"""The baseline: findings that a team has looked at and accepts."""

import datetime
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Final

from mcp_trace import catalog
from mcp_trace.report.contracts import is_about_contract
from mcp_trace.report.grouping import grouped
from mcp_trace.report.identity import stable_subject
from mcp_trace.report.model import THE_REST, Finding, Party, Subject, UnusedEntry

NO_REASON: Final = "Present when the baseline was written."


@dataclass(frozen=True, kw_only=True)
class Entry:
    clause: str
    revision: str
    party: Party
    subject: str
    """What is at fault, as the report's `subject` reads."""
    check: str | None = None
    """Tells apart two faults under one clause. Without it, the entry accepts both."""
    message: str = ""
    """For the reader. It plays no part in matching."""
    reason: str
    expires: str | None = None
    """The last day, in UTC, on which the entry accepts anything."""

    def has_expired(self, today: datetime.date) -> bool:
        return self.expires is not None and self.expires < today.isoformat()


class Baseline:
    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.entries = list(entries)
        self._by_subject = grouped(
            self.entries,
            lambda e: (_scope(e.clause, e.revision), e.party, stable_subject(e.subject)),
        )

    def entries_for(self, finding: Finding) -> list[Entry]:
        """The entries that name the finding, today or as an earlier release did."""
        former = (entry for entries in self._by_former_name(finding) for entry in entries)
        return [*self._naming(finding, finding.check, finding.subject), *former]

    def reason_for(self, finding: Finding, today: datetime.date) -> str | None:
        entry = self._accepting(finding, lambda entry: not entry.has_expired(today))
        return None if entry is None else entry.reason.strip() or NO_REASON

    def _accepting(self, finding: Finding, counts: Callable[[Entry], bool]) -> Entry | None:
        """Where several findings have become one, each of them must have had an entry."""
        own = next(filter(counts, self._naming(finding, finding.check, finding.subject)), None)
        former = [next(filter(counts, entries), None) for entries in self._by_former_name(finding)]
        return own or (former[0] if former and all(former) else None)

    def _by_former_name(self, finding: Finding) -> list[list[Entry]]:
        return [self._naming(finding, name.check, name.subject) for name in finding.formerly]

    def _naming(self, finding: Finding, check: str, subject: Subject) -> list[Entry]:
        if not self.entries:
            return []
        key = (_scope(finding.clauses[0], finding.revision), finding.party, stable_subject(subject))
        return [
            entry
            for entry in self._by_subject.get(key, ())
            if entry.check in (None, check)
            and (entry.clause in finding.clauses or _is_judged_by(entry, check, finding))
        ]

    def unused(
        self, findings: list[Finding], in_scope: Callable[[Entry], bool], today: datetime.date
    ) -> list[UnusedEntry]:
        matched = {entry for finding in findings for entry in self.entries_for(finding)}
        return [
            UnusedEntry(
                clause=entry.clause,
                revision=entry.revision,
                subject=entry.subject,
                why="expired" if entry in matched else "stale",
                expires=entry.expires,
            )
            for entry in filter(in_scope, self.entries)
            if entry not in matched or entry.has_expired(today)
        ]

    def rewritten(self, findings: list[Finding], in_scope: Callable[[Entry], bool]) -> "Baseline":
        """Accepts these findings. Keeps the entries that still match or are out of scope."""
        entries = [entry for entry in self.entries if not in_scope(entry)]
        for finding in findings:
            is_breach = finding.severity != "notice" or finding.is_advice
            if own := self._naming(finding, finding.check, finding.subject):
                entries.append(own[0])
            elif former := self._accepting(finding, lambda entry: True):
                fresh = _entry_for(finding)
                entries.append(replace(fresh, reason=former.reason, expires=former.expires))
            # An entry for the rest would accept every new fault, since it names none.
            elif is_breach and not finding.ignored and finding.subject.kind != THE_REST:
                entries.append(_entry_for(finding))
        return Baseline(sorted(set(entries), key=_reading_order))


def _scope(clause: str, revision: str) -> str:
    """A change of contract is filed under the server's newest revision, but belongs to none."""
    return "" if is_about_contract(clause) else revision


def _is_judged_by(entry: Entry, former_check: str, finding: Finding) -> bool:
    """A fault that has moved to another check may have left the entry's clause too."""
    clause = catalog.find(entry.clause, entry.revision)
    return (
        former_check != finding.check and clause is not None and former_check in clause.rule.checks
    )


def _entry_for(finding: Finding) -> Entry:
    return Entry(
        clause=finding.clauses[0],
        revision=finding.revision,
        party=finding.party,
        subject=str(finding.subject),
        check=finding.check,
        message=finding.message,
        reason=NO_REASON,
    )


def _reading_order(entry: Entry) -> tuple[str, ...]:
    return entry.clause, entry.revision, entry.subject, entry.party, repr(entry)
