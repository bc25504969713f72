"""Decides whether a judgement passes, and says why in one sentence."""

import datetime
from dataclasses import dataclass, field, replace

from mcp_trace.report.baseline import Baseline, Entry
from mcp_trace.report.contracts import is_about_contract
from mcp_trace.report.defects import count_defects, plural
from mcp_trace.report.gaps import find_gaps, what_was_left_out, why_partial
from mcp_trace.report.judgement import NOTHING_EXAMINED, Judgement
from mcp_trace.report.model import (
    COULD_NOT_JUDGE,
    GATE_FAILED,
    PASSED,
    ClauseResult,
    FailOn,
    Finding,
    Gap,
    Party,
    Report,
    Trace,
    Verdict,
)
from mcp_trace.report.requirements import unmet_clauses, unmet_revisions
from mcp_trace.report.rows import clause_rows, coverage
from mcp_trace.report.selectors import is_ignored
from mcp_trace.report.tools import tools_sentence


def _today() -> datetime.date:
    return datetime.datetime.now(datetime.UTC).date()


@dataclass(frozen=True)
class Gate:
    parties: tuple[Party, ...] = ("client", "server")
    fail_on: FailOn = "error"
    fail_on_portability: bool = False
    allow_partial: bool = False
    ignore: list[str] = field(default_factory=list)
    require: list[str] = field(default_factory=list)
    require_revision: list[str] = field(default_factory=list)
    baseline: Baseline = field(default_factory=Baseline)
    today: datetime.date = field(default_factory=_today)

    def apply(self, judgement: Judgement) -> Report:
        findings = [self._with_exemptions(f) for f in judgement.findings if f.party in self.parties]
        rows = clause_rows(judgement, findings, self.parties, self.ignore)
        unmet = [
            *unmet_revisions(self.require_revision, judgement.traces),
            *unmet_clauses(self.require, rows),
        ]
        errors, gaps = self._errors_and_gaps(judgement, rows)
        faults = [*errors, *(trace.error for trace in judgement.traces if trace.error)]
        blocking = list(filter(self._blocks, findings))
        exit_code = max(
            GATE_FAILED if (blocking or unmet) and self.fail_on != "never" else PASSED,
            COULD_NOT_JUDGE if errors else PASSED,
            *(trace.exit_code for trace in judgement.traces),
        )
        unproven = [gap for gap in gaps if gap.blocks]
        verdict: Verdict
        if faults:
            verdict, reason = "incomplete", _why_incomplete(faults)
        elif exit_code:
            verdict, reason = "fail", _why_failed(blocking, unmet) + what_was_left_out(gaps)
        elif unproven and not self.allow_partial:
            verdict, reason, exit_code = "incomplete", why_partial(unproven), COULD_NOT_JUDGE
        else:
            verdict = "pass"
            reason = self._why_passed(findings, rows, unmet) + what_was_left_out(gaps)
        if not faults and "server" in self.parties:
            reason += tools_sentence(judgement.tools, has_passed=verdict == "pass")
        unused = self.baseline.unused(findings, lambda e: self.in_scope(e, judgement), self.today)
        return Report(
            verdict=verdict,
            exit_code=exit_code,
            reason=reason,
            fail_on=self.fail_on,
            traces=list(map(self._with_parties, judgement.traces)),
            clauses=rows,
            findings=findings,
            errors=errors,
            unmet=unmet,
            tools=judgement.tools,
            unused_baseline=[e for e in unused if not (faults or unproven) or e.why == "expired"],
            gaps=gaps,
            notes=judgement.notes,
            changes=judgement.changes,
            contract=judgement.contract,
            servers=judgement.servers,
        )

    def in_scope(self, entry: Entry, judgement: Judgement) -> bool:
        """Whether this run judged the entry's revision and party, and so could have matched it."""
        is_met = any(entry.revision in trace.revisions for trace in judgement.traces)
        is_in_force = judgement.contract is not None or not is_about_contract(entry.clause)
        if entry.clause.startswith("FWD-"):  # Only both sides of a gateway can show these.
            is_in_force = judgement.examined[entry.clause, entry.revision, "server"] > 0
        return is_met and is_in_force and entry.party in self.parties

    def _errors_and_gaps(
        self, judgement: Judgement, rows: list[ClauseResult]
    ) -> tuple[list[str], list[Gap]]:
        """A run that could not judge has no gaps, and one that examined nothing has an error."""
        if judgement.errors or any(trace.error for trace in judgement.traces):
            return list(judgement.errors), []
        gaps = find_gaps(judgement, self.parties)
        # A server that refuses all it is asked leaves nothing to examine, and that is the cause.
        was_asked = any(trace.sessions for trace in judgement.traces)
        has_cause = was_asked and any(gap.kind == "server" for gap in gaps)
        if has_cause or any(row.examined for row in rows):
            return [], gaps
        return [self._nothing_examined(judgement)], []

    def _with_parties(self, trace: Trace) -> Trace:
        return replace(trace, parties=[party for party in trace.parties if party in self.parties])

    def _with_exemptions(self, finding: Finding) -> Finding:
        ignored = is_ignored(self.ignore, finding)
        accepted = self.baseline.reason_for(finding, self.today)
        is_same = (ignored, accepted) == (finding.ignored, finding.accepted)
        return finding if is_same else replace(finding, ignored=ignored, accepted=accepted)

    def _blocks(self, finding: Finding) -> bool:
        if not finding.is_open:
            return False
        if finding.is_advice:
            return self.fail_on_portability
        return finding.severity in ("error", self.fail_on)

    def _nothing_examined(self, judgement: Judgement) -> str:
        if not any(trace.events for trace in judgement.traces):
            paths = ", ".join(trace.path for trace in judgement.traces[:3])
            return f"{NOTHING_EXAMINED}: no events were found in {paths or 'any trace'}"
        whose = f" by the {self.parties[0]}" if len(self.parties) == 1 else ""
        return f"{NOTHING_EXAMINED}: the traces hold no MCP traffic{whose} that can be judged"

    def _why_passed(
        self, findings: list[Finding], rows: list[ClauseResult], unmet: list[str]
    ) -> str:
        counted = [finding for finding in findings if finding.severity != "notice"]
        blocking = list(filter(self._blocks, findings))
        if blocking or unmet:
            cause = f"fail-on is never, despite {_listed(blocking, unmet)}"
        else:
            excused = any(not finding.is_open for finding in counted)
            kinds = "errors or warnings" if self.fail_on == "warning" else "errors"
            cause = f"there are no {kinds}{' beyond those accepted or ignored' if excused else ''}"
        observed, applicable = coverage(rows)
        return (
            f"The gate passed because {cause}; "
            f"{observed} of {applicable} applicable clauses were observed."
        )


def _why_failed(blocking: list[Finding], unmet: list[str]) -> str:
    if not blocking and len(unmet) == 1:
        return f"The gate failed: {unmet[0]}"
    return f"The gate failed on {_listed(blocking, unmet)}."


def _why_incomplete(faults: list[str]) -> str:
    more = f" (and {len(faults) - 1} more)" if len(faults) > 1 else ""
    return f"The run is incomplete: {faults[0].rstrip('.')}{more}."


def _listed(blocking: list[Finding], unmet: list[str]) -> str:
    counts = [count_defects(blocking)] if blocking else []
    counts += [plural(len(unmet), "unmet requirement")] if unmet else []
    return " and ".join(counts)
