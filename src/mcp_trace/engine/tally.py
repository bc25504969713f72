"""Counts verdicts by clause, and groups problems into findings."""

from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Final

from mcp_trace.checks.verdicts import SESSION, Formerly, Problem, Thing
from mcp_trace.engine.known_secrets import TraceSecrets, message_of, without_session_secrets
from mcp_trace.engine.occurrences import occurrence
from mcp_trace.engine.plan import BoundCheck
from mcp_trace.engine.severity import SpecificProblems, severity_of
from mcp_trace.protocol.variable_text import without_ids
from mcp_trace.report import model
from mcp_trace.report.identity import fingerprint, stable
from mcp_trace.report.judgement import CountKey
from mcp_trace.secrets import MASK, mask, mask_for_fingerprint
from mcp_trace.session.subjects import CLIENT, Call, Party, Response, Subject

_MOST_THINGS: Final = 10_000
"""When one check finds more things at fault, the rest share a finding, which bounds memory."""
THE_REST: Final = Thing(model.THE_REST)
_LONGEST_NAME: Final = 300
_MOST_STDERR_LINES: Final = 20


@dataclass
class _Defect:
    """The problems that one check found with one thing. They become one finding."""

    clauses: list[str]
    severity: model.Severity
    message: str
    stderr: list[str]
    count: int = 0
    formerly: dict[Formerly, None] = field(default_factory=dict)
    occurrences: list[model.Occurrence] = field(default_factory=list)


class Tally:
    def __init__(self, path: str) -> None:
        self._path = path
        self.examined: Counter[CountKey] = Counter()
        self.violations: Counter[CountKey] = Counter()
        self.secrets = TraceSecrets()
        self.crashes: dict[str, str] = {}
        self._defects: dict[tuple[str, str, Party, bool], dict[Thing, _Defect]] = {}

    def count(self, bound: BoundCheck, examined: int, violations: int = 0) -> None:
        if not examined:
            return
        for clause in bound.clauses:
            key = (clause.id, clause.revision, bound.party)
            self.examined[key] += examined
            if violations:
                self.violations[key] += violations

    def add_problems(self, subject: Subject, problems: list[tuple[BoundCheck, Problem]]) -> None:
        specific = SpecificProblems(problems)
        told = set()
        for bound, problem in problems:
            place = problem.on or subject
            if bound.party == CLIENT and (subject.is_deliberate or place.is_deliberate):
                continue
            if bound.party != CLIENT and place.is_scripted:
                continue
            if (
                bound.check.general
                and problem.thing != THE_REST
                and specific.displace(bound, problem)
            ):
                continue
            # One sentence about several members of a message is one sighting.
            sighting = (id(bound), id(place), problem.message, problem.thing)
            if sighting in told:
                continue
            told.add(sighting)
            self.count(bound, examined=1, violations=not problem.notice)
            self._add(bound, problem, subject, place)

    def add_crash(self, check: str, subject: Subject, error: Exception) -> None:
        what = f"crashed ({type(error).__name__}); this is a bug in mcp-trace, so please report it"
        if isinstance(error, MemoryError):
            what = "ran out of memory on this message; allow more"
        where = f"{self._path}:{subject.event.line}"
        self.crashes.setdefault(check, f"{where}: the check {check} {what}")

    def findings(self) -> list[model.Finding]:
        return [
            _finding(check, revision, party, thing, defect)
            for (check, revision, party, _), defects in self._defects.items()
            for thing, defect in defects.items()
        ]

    def _add(self, bound: BoundCheck, problem: Problem, subject: Subject, place: Subject) -> None:
        kind = (bound.check.name, bound.clauses[0].revision, bound.party, problem.notice)
        defects = self._defects.setdefault(kind, {})
        exact = _default_thing(subject) if problem.thing is None else problem.thing
        thing = _stable_thing(without_session_secrets(exact, subject))
        if thing not in defects and len(defects) >= _MOST_THINGS:
            thing = THE_REST
        defect = defects.get(thing)
        if defect is None:
            message = message_of(problem, place)
            defect = defects[thing] = _Defect(
                [], severity_of(bound, problem), message, _stderr(place)
            )
        former = problem.formerly or Formerly(exact)
        is_renamed = problem.formerly or thing not in (exact, THE_REST)
        if is_renamed and len(defect.formerly) < model.MAX_FORMER_NAMES:
            former_thing = without_session_secrets(former.thing, subject)
            defect.formerly[Formerly(former_thing, former.check)] = None
        defect.clauses += [c.id for c in bound.clauses if c.id not in defect.clauses]
        defect.count += 1
        if len(defect.occurrences) < model.MAX_OCCURRENCES:
            self.secrets.note_fault(subject, place)
            defect.occurrences.append(occurrence(self._path, place, problem))


def _default_thing(subject: Subject) -> Thing:
    call = subject.request if isinstance(subject, Response) else subject
    return Thing("method", call.method) if isinstance(call, Call) else SESSION


@lru_cache(maxsize=1024)
def _stable_thing(thing: Thing) -> Thing:
    """IDs go before masking, which hides more or less of the text around one by chance."""
    words = (without_ids(word[: 2 * _LONGEST_NAME], MASK) for word in thing[1:])
    return Thing(thing.kind, *(stable(thing.kind, word) for word in words))


def _stderr(place: Subject) -> list[str]:
    exit = place.event.exit
    lines = exit.stderr_tail[-_MOST_STDERR_LINES:] if exit and exit.stderr_tail else []
    return [line[:_LONGEST_NAME] for line in mask("\n".join(lines)).splitlines()]


def _finding(
    check: str, revision: str, party: Party, thing: Thing, defect: _Defect
) -> model.Finding:
    subject = _subject(thing)
    names = (
        model.FormerName(check=f.check or check, subject=_subject(f.thing)) for f in defect.formerly
    )
    formerly = list(dict.fromkeys(names))
    return model.Finding(
        clauses=defect.clauses,
        revision=revision,
        severity=defect.severity,
        party=party,
        message=defect.message,
        fingerprint=fingerprint(check, revision, party, defect.severity == "notice", subject),
        count=defect.count,
        occurrences=defect.occurrences,
        check=check,
        subject=subject,
        formerly=[] if formerly == [model.FormerName(check=check, subject=subject)] else formerly,
        stderr=defect.stderr,
    )


def _subject(thing: Thing) -> model.Subject:
    kind, name, part = (mask_for_fingerprint(word[:_LONGEST_NAME]) for word in thing)
    return model.Subject(kind=kind, name=name, part=part)
