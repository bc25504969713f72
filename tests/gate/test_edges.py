"""The gate where two of its rules meet, or where one ends."""

import datetime
from dataclasses import replace

import pytest

from mcp_trace.engine.judge import Judge
from mcp_trace.report.baseline import NO_REASON, Baseline, Entry
from mcp_trace.report.compare import compare
from mcp_trace.report.gate import Gate
from mcp_trace.report.judgement import Judgement, combine, from_report
from mcp_trace.report.model import Location
from mcp_trace.report.selectors import selected
from tests.sample_runs import session
from tests.traces import Trace, as_read, judge, outcome

ERROR = session(junk="Ready")
BOTH = ("client", "server")
ENTRY = Entry(
    clause="TRAN-004",
    revision="2025-11-25",
    party="server",
    subject="stdout Ready",
    reason="Known.",
)


def judged(trace, path="trace.jsonl"):
    return Judge(path, None, frozenset()).judge(lambda: as_read(trace))


def row(report, clause_id):
    return next(row for row in report.clauses if row.id == clause_id)


def with_a_notice():
    schema = {"$schema": "http://json-schema.org/draft-07/schema#", "type": "object"}
    return (
        Trace().open().call("tools/list", result={"tools": [{"name": "a", "inputSchema": schema}]})
    )


def baseline_of(report, old=()):
    return Baseline(old).rewritten(report.findings, lambda entry: True).entries


@pytest.mark.parametrize(
    ("errors", "reason"),
    [(["a is gone."], "a is gone."), (["a is gone.", "b is gone."], "a is gone (and 1 more).")],
)
def test_an_incomplete_run_names_its_first_cause_and_counts_the_rest(errors, reason):
    assert Gate().apply(Judgement(errors=errors)).reason == f"The run is incomplete: {reason}"


def test_at_most_three_empty_traces_are_named():
    (error,) = Gate().apply(combine(judged([], path) for path in "abcd")).errors
    assert error.endswith("no events were found in a, b, c")


@pytest.mark.parametrize(("parties", "whose"), [(BOTH, ""), (("server",), " by the server")])
def test_events_that_show_no_clause_are_no_pass(parties, whose):
    report = Gate(parties=parties).apply(Judgement(traces=judged(ERROR).traces))
    assert report.exit_code == 2
    assert report.reason.endswith(f"no MCP traffic{whose} that can be judged.")


def test_an_unmet_requirement_is_never_left_out_of_the_reason():
    both = judge(ERROR, require=["TOOL-011"])
    assert both.reason == "The gate failed on 1 defect (1 error) and 1 unmet requirement."
    waived = judge(session(), require=["TOOL-011"], fail_on="never")
    assert "fail-on is never, despite 1 unmet requirement;" in waived.reason


def test_a_requirement_is_named_with_its_revision():
    (unmet,) = judge(session(), require=["TOOL-011@2025-11-25"]).unmet
    assert unmet == "TOOL-011@2025-11-25 is required, but was not observed."


def test_an_ignored_notice_excuses_nothing():
    (notice,) = judge(with_a_notice()).findings
    report = judge(with_a_notice(), ignore=notice.clauses[:1])
    assert report.reason.startswith("The gate passed because there are no errors;")


def test_an_accepted_notice_does_not_mark_its_clause_as_broken_and_accepted():
    (notice,) = judge(with_a_notice()).findings
    entry = replace(ENTRY, clause=notice.clauses[0], subject=str(notice.subject))
    report = judge(with_a_notice(), baseline=Baseline([entry]))
    assert report.findings[0].accepted == "Known."
    assert not row(report, entry.clause).accepted


def test_a_clause_is_ignored_by_name_or_with_all_its_findings():
    def ignored(report):
        return {row.id for row in report.clauses if row.ignored}

    assert ignored(judge(ERROR)) == set()
    assert ignored(judge(ERROR, ignore=["LIFE-001"])) == {"LIFE-001"}
    anonymous = session().server({"id": "x", "method": "ping"})
    (finding,) = judge(anonymous).findings
    assert len(finding.clauses) > 1
    assert ignored(judge(anonymous, ignore=finding.clauses[:1])) == set(finding.clauses)


def test_a_clause_on_both_parties_applies_to_either():
    assert outcome(judge(session(), parties=("server",)), "PROG-009") == "not-observed"


def test_an_incomplete_run_tells_of_expired_entries_but_calls_none_stale():
    entries = [replace(ENTRY, expires="2027-03-01"), replace(ENTRY, subject="stdout Other")]
    gate = Gate(baseline=Baseline(entries), today=datetime.date(2027, 3, 2))
    report = gate.apply(combine([judged(ERROR), Judgement(errors=["b is gone."])]))
    assert [entry.why for entry in report.unused_baseline] == ["expired"]


def test_an_entry_with_a_blank_reason_still_gives_one():
    report = judge(ERROR, baseline=Baseline([replace(ENTRY, reason=" ")]))
    assert (report.exit_code, report.findings[0].accepted) == (0, NO_REASON)


def test_a_baseline_takes_only_what_could_fail_a_gate():
    assert baseline_of(judge(with_a_notice())) == []
    assert baseline_of(judge(ERROR, ignore=["TRAN-004"])) == []
    (advice,) = baseline_of(judge(session("notes.find"), portability=["copilot-cli"]))
    assert advice.clause.startswith("PORT-")


def test_rewriting_keeps_one_entry_for_a_finding():
    assert baseline_of(judge(ERROR), [ENTRY, replace(ENTRY, reason="Again.")]) == [ENTRY]


def test_a_sum_keeps_the_source_line_that_only_a_later_part_found():
    first, second = judged(ERROR, "a"), judged(ERROR, "b")
    source = Location(path="server.py", line=3)
    second.findings = [replace(second.findings[0], source=source)]
    (finding,) = combine([first, second]).findings
    assert (finding.count, finding.source) == (2, source)


def test_a_sum_puts_the_occurrences_of_a_lone_finding_in_order():
    part = from_report(judge(session(junk="Ready").server("Ready", raw=True)))
    part.findings[0].occurrences.reverse()
    assert [o.line for o in combine([part]).findings[0].occurrences] == [6, 7]


def test_a_finding_in_both_reports_is_neither_new_nor_fixed():
    changed = compare(judge(ERROR), judge(ERROR), BOTH)
    assert (changed.new, changed.fixed, changed.no_longer_observed) == ([], [], [])


def test_a_finding_is_not_fixed_by_leaving_its_revision_out():
    changed = compare(judge(ERROR), judge(session(revision="2025-06-18")), BOTH)
    assert changed.fixed == []
    assert "TRAN-004@2025-11-25" in changed.no_longer_observed


def test_a_selector_names_only_its_clauses():
    assert [clause.key for clause in selected("tool-006@2025-11-25")] == ["TOOL-006@2025-11-25"]


@pytest.mark.parametrize(
    ("selector", "hint"),
    [
        ("TOOL-006@2024-11-05", "; TOOL-006 is in 2025-11-25$"),
        ("TOOL-6@2025-11-25", r"did you mean TOOL-006@2025-11-25\?"),
        ("tool6", r"did you mean TOOL-006\?"),
        ("TOOLS", r"did you mean TOOL-\*\?"),
    ],
)
def test_a_selector_that_names_nothing_gets_a_hint(selector, hint):
    with pytest.raises(ValueError, match=hint):
        selected(selector)
