"""How severe a problem is, and which of two problems with one member is reported."""

from collections import defaultdict
from functools import cached_property
from itertools import accumulate

from mcp_trace.checks.verdicts import Problem
from mcp_trace.engine.plan import BoundCheck
from mcp_trace.report.model import Severity

Found = tuple[BoundCheck, Problem]


def severity_of(bound: BoundCheck, problem: Problem) -> Severity:
    strongest = bound.clauses[0]
    if problem.notice or strongest.is_advice:
        return "notice"
    return "error" if strongest.is_must else "warning"


class SpecificProblems:
    """The problems that specific checks found with one subject, of which there may be many."""

    def __init__(self, problems: list[Found]) -> None:
        self._problems = problems

    def displace(self, bound: BoundCheck, general: Problem) -> bool:
        """A specific problem replaces a general one on the same member, unless it is milder."""
        at, within = self._by_pointer
        # A problem with all of `/result` or `/params` names no member, so it replaces none below.
        above = [found for pointer in _pointers_to(general.at)[2:] for found in at.get(pointer, ())]
        return any(
            other.party == bound.party
            and specific.on is general.on
            and severity_of(other, specific) in ("error", severity_of(bound, general))
            for problems in (above, within.get(general.at, ()))
            for other, specific in problems
        )

    @cached_property
    def _by_pointer(self) -> tuple[dict[str, list[Found]], dict[str, list[Found]]]:
        """For each pointer, the problems exactly there, and those there or below."""
        at, within = defaultdict(list), defaultdict(list)
        general = {problem.at for bound, problem in self._problems if bound.check.general}
        for found in self._problems:
            bound, problem = found
            if not bound.check.general:
                at[problem.at].append(found)
                for pointer in general.intersection(_pointers_to(problem.at)):
                    within[pointer].append(found)
        return at, within


def _pointers_to(pointer: str) -> list[str]:
    """For `/a/b`, this gives the empty pointer, `/a` and `/a/b`."""
    return list(accumulate(pointer.split("/"), "{}/{}".format))
