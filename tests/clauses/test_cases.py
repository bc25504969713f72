"""Runs the cases of every check, and holds them against the catalog."""

import pytest

from mcp_trace import catalog
from mcp_trace.checks import registry
from mcp_trace.protocol.revisions import REVISIONS
from mcp_trace.report.judgement import combine
from tests.clauses.cases import citing, load_cases
from tests.clauses.renderings import missing_from_outputs
from tests.clauses.runs import run_case

CHECKS = sorted(registry.load())
FORCED = [case for case in load_cases() if case.forced]


@pytest.mark.parametrize("check", CHECKS)
def test_check(check):
    """One test does all that needs the runs of a check, so that each case is judged only once."""
    cases = [case for case in load_cases() if case.check == check]
    assert {case.expect for case in cases} == {"breaks", "keeps", "silent"}

    runs = [[run_case(c, revision, forced=c.forced) for revision in c.cited_in()] for c in cases]
    every_run = [run for runs_of_case in runs for run in runs_of_case]
    fail_on(text for run in every_run for text in run.mismatches())
    fail_on(clauses_without_a_case(check, every_run))
    fail_on(rendering_faults([runs_of_case[-1] for runs_of_case in runs]))


def clauses_without_a_case(check, runs):
    broken = {(clause, f.revision) for run in runs for f in run.findings for clause in f.clauses}
    kept = {(c, run.revision) for run in runs if run.case.expect == "keeps" for c in run.examined}
    for revision in REVISIONS:
        for clause in citing(check, revision):
            if (clause.id, revision) not in broken:
                yield f"no case breaks {clause.key}"
            if (clause.id, revision) not in kept:
                yield f"no case keeps {clause.key}"


def rendering_faults(runs):
    for run in runs:
        if run.findings:
            faults = missing_from_outputs(combine([run.judgement]), run.findings[:1])
            yield from (f"{run.case.name}: {fault}" for fault in faults)
    # The other cases have no finding of their own to look for, so they share one report.
    yield from missing_from_outputs(combine(run.judgement for run in runs if not run.findings), [])


def fail_on(faults):
    if text := "\n".join(faults):
        pytest.fail(text, pytrace=False)


def unforced(case):
    marks = [pytest.mark.xfail(reason=case.known_miss, strict=True)] if case.known_miss else []
    return pytest.param(case, id=f"{case.check}-{case.name}", marks=marks)


@pytest.mark.parametrize("case", [unforced(case) for case in FORCED])
def test_a_forced_case_has_the_same_outcome_unforced_or_says_why_not(case):
    runs = [run_case(case, revision, forced=False) for revision in case.cited_in()]
    assert [error for run in runs for error in run.judgement.errors] == []
    differences = [text for run in runs for text in run.mismatches()]
    if case.forced is True:
        fail_on(differences)
    else:
        assert differences, f"the outcome is the same, so this does not hold: {case.forced}"


def test_every_case_runs_on_some_revision():
    assert [(case.name, case.check) for case in load_cases() if not case.cited_in()] == []


def test_no_case_names_a_check_in_also_for_revisions_that_it_never_runs_on():
    for case in load_cases():
        assert set(case.also) == set().union(*map(case.also_in, case.cited_in())), case.name


def test_the_catalog_cites_every_check_and_no_other():
    assert {check for rule in catalog.rules() for check in rule.checks} == set(CHECKS)
