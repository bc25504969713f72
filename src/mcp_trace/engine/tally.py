"""Counts verdicts by clause, and groups problems into findings."""

import hashlib
import json
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Final

from mcp_trace.checks.verdicts import SESSION, Problem, Thing
from mcp_trace.engine.occurrences import known_secrets, occurrence, without_known, without_secrets
from mcp_trace.engine.plan import Duty
from mcp_trace.report import model
from mcp_trace.report.judgement import CountKey, Judgement
from mcp_trace.session.subjects import CLIENT, Call, Party, Response, Subject

_MOST_THINGS: Final = 10_000
"""Past this many things at fault under one check, the rest share a finding, to bound memory."""
_THE_REST: Final = Thing("others")
_LONGEST_NAME: Final = 300


@dataclass
class _Defect:
    clauses: list[str]
    severity: model.Severity
    message: str
    count: int = 0
    occurrences: list[model.Occurrence] = field(default_factory=list)


class Tally:
    def __init__(self, path: str) -> None:
        self._path = path
        self.examined: Counter[CountKey] = Counter()
        self.violations: Counter[CountKey] = Counter()
        self.crashes: dict[str, str] = {}
        self._defects: dict[tuple[str, str, Party, bool], dict[Thing, _Defect]] = {}

    def count(self, duty: Duty, examined: int, violations: int = 0) -> None:
        if not examined:
            return
        for clause in duty.clauses:
            key = (clause.id, clause.revision, duty.party)
            self.examined[key] += examined
            if violations:
                self.violations[key] += violations

    def broken(self, subject: Subject, problems: list[tuple[Duty, Problem]]) -> None:
        specific = [(duty, problem) for duty, problem in problems if not duty.check.general]
        for duty, problem in problems:
            place = problem.on or subject
            if duty.party == CLIENT and (subject.is_deliberate or place.is_deliberate):
                continue
            if duty.check.general and any(_displaces(*s, duty, problem) for s in specific):
                continue
            self.count(duty, examined=1, violations=not problem.notice)
            self._add(duty, problem, subject, place)

    def crashed(self, check: str, subject: Subject, error: Exception) -> None:
        self.crashes.setdefault(
            check,
            f"{self._path}:{subject.event.line}: the check {check} crashed "
            f"({type(error).__name__}); this is a bug in mcp-trace, so please report it",
        )

    def added_to(self, judgement: Judgement) -> Judgement:
        findings = [
            _finding(check, revision, party, thing, defect)
            for (check, revision, party, _), defects in self._defects.items()
            for thing, defect in defects.items()
        ]
        return replace(
            judgement,
            examined=self.examined,
            violations=self.violations,
            findings=findings,
            errors=list(self.crashes.values()),
        )

    def continue_with(self, later: "Tally") -> bool:
        """Adds the tally of the rest of the trace. False if one pass would have had less room."""
        self.examined.update(later.examined)
        self.violations.update(later.violations)
        self.crashes = later.crashes | self.crashes
        for kind, more in later._defects.items():
            defects = self._defects.setdefault(kind, {})
            for thing, rest in more.items():
                defect = defects.setdefault(thing, _Defect([], rest.severity, rest.message))
                defect.clauses += [
                    clause for clause in rest.clauses if clause not in defect.clauses
                ]
                defect.count += rest.count
                defect.occurrences = (defect.occurrences + rest.occurrences)[
                    : model.MAX_OCCURRENCES
                ]
        return all(len(defects) <= _MOST_THINGS for defects in self._defects.values())

    def _add(self, duty: Duty, problem: Problem, subject: Subject, place: Subject) -> None:
        kind = (duty.check.name, duty.clauses[0].revision, duty.party, problem.notice)
        defects = self._defects.setdefault(kind, {})
        thing = _default_thing(subject) if problem.thing is None else problem.thing
        if secrets := known_secrets(subject):
            thing = Thing(thing.kind, *(without_known(word, secrets) for word in thing[1:]))
        if thing not in defects and len(defects) >= _MOST_THINGS:
            thing = _THE_REST
        defect = defects.get(thing)
        if defect is None:
            message = without_secrets(problem.message, subject)
            defect = defects[thing] = _Defect([], _severity(duty, problem), message)
        defect.clauses += [c.id for c in duty.clauses if c.id not in defect.clauses]
        defect.count += 1
        if len(defect.occurrences) < model.MAX_OCCURRENCES:
            defect.occurrences.append(occurrence(self._path, place, problem))


class NoTally(Tally):
    """Takes the verdicts that another process reports."""

    def __init__(self) -> None:
        super().__init__("")

    def broken(self, subject: Subject, problems: list[tuple[Duty, Problem]]) -> None:
        pass


def _severity(duty: Duty, problem: Problem) -> model.Severity:
    strongest = duty.clauses[0]
    if problem.notice or strongest.is_advice:
        return "notice"
    return "error" if strongest.is_must else "warning"


def _default_thing(subject: Subject) -> Thing:
    call = subject.request if isinstance(subject, Response) else subject
    return Thing("method", call.method) if isinstance(call, Call) else SESSION


def _displaces(duty: Duty, specific: Problem, general_duty: Duty, general: Problem) -> bool:
    """Both name the same member, and giving way would not soften the verdict."""
    if duty.party != general_duty.party or specific.on is not general.on:
        return False
    if _severity(duty, specific) not in ("error", _severity(general_duty, general)):
        return False
    ours, theirs = f"{general.at}/", f"{specific.at}/"
    # `/result` or `/params` as a whole is no member in particular.
    return theirs.startswith(ours) or (ours.startswith(theirs) and specific.at.count("/") > 1)


def _finding(
    check: str, revision: str, party: Party, thing: Thing, defect: _Defect
) -> model.Finding:
    kind, name, part = (without_secrets(word[:_LONGEST_NAME]) for word in thing)
    identity = json.dumps([check, revision, party, defect.severity == "notice", kind, name, part])
    return model.Finding(
        clauses=defect.clauses,
        revision=revision,
        severity=defect.severity,
        party=party,
        message=defect.message,
        fingerprint=hashlib.sha256(identity.encode()).hexdigest()[:32],
        count=defect.count,
        occurrences=defect.occurrences,
        check=check,
        subject=model.Subject(kind=kind, name=name, part=part),
    )
