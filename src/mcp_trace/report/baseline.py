"""The baseline: findings that a team has looked at and accepts."""

import datetime
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Final

from mcp_trace.report.model import Finding, Party, UnusedEntry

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

    def matches(self, finding: Finding) -> bool:
        return self.clause in finding.clauses and self.check in (None, finding.check)

    def has_expired(self, today: datetime.date) -> bool:
        return self.expires is not None and self.expires < today.isoformat()


class Baseline:
    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.entries = list(entries)
        self._by_subject: dict[tuple[str, str, str], list[Entry]] = {}
        for entry in self.entries:
            key = (entry.revision, entry.party, entry.subject)
            self._by_subject.setdefault(key, []).append(entry)

    def entries_for(self, finding: Finding) -> list[Entry]:
        candidates = self._by_subject.get((finding.revision, finding.party, str(finding.subject)))
        return [entry for entry in candidates or () if entry.matches(finding)]

    def reason_for(self, finding: Finding, today: datetime.date) -> str | None:
        current = (entry for entry in self.entries_for(finding) if not entry.has_expired(today))
        return next((entry.reason.strip() or NO_REASON for entry in current), None)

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
            fresh = [_entry_for(finding)] if is_breach and not finding.ignored else []
            entries += self.entries_for(finding)[:1] or fresh
        return Baseline(sorted(set(entries), key=_reading_order))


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
