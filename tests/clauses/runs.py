"""Judges a case on one revision, and compares the outcome with what the case expects."""

from dataclasses import dataclass
from unittest.mock import patch

from mcp_trace.engine.tally import Tally
from mcp_trace.report.judgement import Judgement
from tests.clauses.cases import Case, citing
from tests.traces import judgement_of


@dataclass(frozen=True)
class Run:
    case: Case
    revision: str
    judgement: Judgement
    examined: set[str]
    """The IDs of the clauses under which the case's own check examined something."""

    @property
    def findings(self):
        """Those of the case's own check."""
        return [f for f in self.judgement.findings if f.check == self.case.check]

    def mismatches(self):
        return [f"{self.case.name} on {self.revision}: {text}" for text in self._mismatches()]

    def _mismatches(self):
        case, (trace,) = self.case, self.judgement.traces
        yield from self.judgement.errors
        if self.revision not in trace.revisions:
            yield f"judged under {trace.revisions} ({trace.error})"

        messages = [finding.message for finding in self.findings]
        says = case.says.replace("{revision}", self.revision)
        outcome = "breaks" if messages else "keeps" if self.examined else "silent"
        if outcome != case.expect:
            yield f"the outcome is `{outcome}`, not `{case.expect}` {messages}"
        elif messages and not any(says in message for message in messages):
            yield f"{says!r} is not in {messages}"

        others = {
            finding.check: finding.message
            for finding in self.judgement.findings
            if finding.severity != "notice" and finding.check != case.check
        }
        if set(others) != case.also_in(self.revision):
            yield f"`also` is {sorted(case.also_in(self.revision))}, but these fire: {others}"


def run_case(case, revision, *, forced):
    # A report counts by clause, and several checks can share one. So we watch the counting.
    examined, count = set(), Tally.count

    def count_and_note(tally, bound_check, *args, **kwargs):
        if bound_check.check.name != case.check:
            return count(tally, bound_check, *args, **kwargs)
        before = tally.examined.total()
        count(tally, bound_check, *args, **kwargs)
        if tally.examined.total() > before:
            examined.update(c.id for c in bound_check.clauses if c.revision == revision)
        return None

    clients = {client for clause in citing(case.check, revision) for client in clause.rule.clients}
    with patch.object(Tally, "count", count_and_note):
        judgement = judgement_of(case.trace(revision), revision if forced else None, clients)
    return Run(case, revision, judgement, examined)
