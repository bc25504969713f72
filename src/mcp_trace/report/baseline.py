"""The baseline: findings that a team has looked at and accepts."""

import datetime
import json
import re
from collections.abc import Callable, Iterable
from typing import Final, Literal

from pydantic import ConfigDict, ValidationError, field_validator

from mcp_trace import catalog
from mcp_trace.errors import UsageError, nearest
from mcp_trace.report.model import Finding, Model, Party, UnusedEntry
from mcp_trace.user_files import first_fault, line_of, parse_json, read_text

NO_REASON: Final = "Present when the baseline was written."


class Entry(Model):
    model_config = ConfigDict(extra="forbid")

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

    @field_validator("expires")
    @classmethod
    def _is_date(cls, text: str | None) -> str | None:
        try:
            return datetime.date.fromisoformat(text.strip()).isoformat() if text else None
        except ValueError:
            raise ValueError("should be a date, written YYYY-MM-DD") from None

    def names(self, finding: Finding) -> bool:
        return self.clause in finding.clauses and self.check in (None, finding.check)

    def has_expired(self, today: datetime.date) -> bool:
        return self.expires is not None and self.expires < today.isoformat()


class BaselineFile(Model):
    model_config = ConfigDict(extra="forbid")

    format: Literal[1]
    accepted: list[Entry]


class Baseline:
    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.entries = list(entries)
        self._by_subject: dict[tuple[str, str, str], list[Entry]] = {}
        for entry in self.entries:
            key = (entry.revision, entry.party, entry.subject)
            self._by_subject.setdefault(key, []).append(entry)

    def entries_for(self, finding: Finding) -> list[Entry]:
        candidates = self._by_subject.get((finding.revision, finding.party, str(finding.subject)))
        return [entry for entry in candidates or () if entry.names(finding)]

    def reason_for(self, finding: Finding, today: datetime.date) -> str | None:
        live = (entry for entry in self.entries_for(finding) if not entry.has_expired(today))
        return next((entry.reason.strip() or NO_REASON for entry in live), None)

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
        """Accepts these findings. Entries that still match, or that this run could not, stay."""
        entries = [entry for entry in self.entries if not in_scope(entry)]
        for finding in findings:
            is_breach = finding.severity != "notice" or finding.is_advice
            fresh = [_entry_for(finding)] if is_breach and not finding.ignored else []
            entries += self.entries_for(finding)[:1] or fresh
        return Baseline(sorted(set(entries), key=_reading_order))

    def to_json(self) -> str:
        document = BaselineFile(format=1, accepted=self.entries).model_dump()
        text = json.dumps(document, indent=2, ensure_ascii=False)
        return text.encode(errors="backslashreplace").decode() + "\n"


def read_baseline(path: str) -> Baseline:
    text = read_text(path)
    document = parse_json(path, text)
    if not isinstance(document, dict) or "accepted" not in document:
        raise UsageError(f"{path}:1: this is not a baseline; write one with --write-baseline")
    if isinstance(document.get("format"), int) and document["format"] > 1:
        raise UsageError(f"{path}:1: this baseline's format is newer; upgrade mcp-trace to read it")
    try:
        entries = BaselineFile.model_validate(document).accepted
    except ValidationError as error:
        where, fault = first_fault(error)
        name = str(where[-1])
        line = _line_in_entry(text, where[1] if len(where) > 1 else None, f'"{name}"')
        hint = nearest(name, Entry.model_fields) if fault == "is unknown" else ""
        raise UsageError(f"{path}:{line}: {'/'.join(map(str, where))} {fault}{hint}") from None
    for index, entry in enumerate(entries):
        if catalog.find(entry.clause, entry.revision) is None:
            key = f"{entry.clause}@{entry.revision}"
            known = (clause.key for clause in catalog.every_clause())
            line = _line_in_entry(text, index, '"clause"')
            raise UsageError(f"{path}:{line}: {key} names no clause{nearest(key, known)}")
    return Baseline(entries)


def _line_in_entry(text: str, index: int | str | None, word: str) -> int:
    braces = [m.start() for m in re.finditer(r'"(?:[^"\\]|\\.)*"|\{', text) if m[0] == "{"]
    if not isinstance(index, int) or index + 1 >= len(braces):
        return line_of(text, word)
    start, end = [*braces, len(text)][index + 1 : index + 3]
    return line_of(text[:end], word, start)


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
