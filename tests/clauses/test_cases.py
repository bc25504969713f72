"""Runs every case, and holds the cases against the catalog."""

from collections import Counter

import pytest

from mcp_trace import catalog
from mcp_trace.checks import registry
from mcp_trace.engine.tally import Tally
from mcp_trace.protocol.revisions import REVISIONS
from tests.clauses.cases import all_cases


def name_of(case, revision):
    module = case.build.__module__.rpartition(".")[2]
    return (
        f"{module}-{case.build.__name__}-{case.check}-{'http' if case.http else 'stdio'}-{revision}"
    )


def run_counting_passes(case, revision):
    """The report, and the clauses under which the case's own check examined something."""
    examined, count = Counter(), Tally.count

    def spy(tally, duty, *args, **kwargs):
        before = sum(tally.examined.values())
        count(tally, duty, *args, **kwargs)
        if duty.check.name == case.check and sum(tally.examined.values()) > before:
            examined.update(clause.key for clause in duty.clauses)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Tally, "count", spy)
        return case.report(revision), set(examined)


@pytest.mark.parametrize(("case", "revision"), all_cases(), ids=[name_of(*c) for c in all_cases()])
def test_case(case, revision):
    assert revision, f"no clause of {case.revisions} cites {case.check}"
    report, examined = run_counting_passes(case, revision)
    assert not [error for error in report.errors if "crashed" in error]
    assert revision in report.traces[0].revisions, report.reason
    own = [finding for finding in report.findings if finding.check == case.check]
    others = {
        finding.check: finding.message
        for finding in report.findings
        if finding.severity != "notice" and finding.check not in (case.check, *case.also)
    }
    assert others == {}
    assert bool(own) == (case.expect == "breaks"), [finding.message for finding in own]
    assert bool(examined) == (case.expect != "silent")
    assert not own or any(
        case.says.replace("{revision}", revision) in finding.message for finding in own
    )


@pytest.mark.parametrize("revision", REVISIONS)
def test_every_judged_clause_has_a_trace_that_breaks_it_and_one_that_keeps_it(revision):
    shown = {"breaks": set(), "keeps": set(), "silent": set()}
    for case, cited in all_cases():
        if cited == revision:
            report, examined = run_counting_passes(case, revision)
            if case.expect == "breaks":
                own = [finding for finding in report.findings if finding.check == case.check]
                examined = {f"{clause}@{f.revision}" for f in own for clause in f.clauses}
            shown[case.expect] |= {(key, case.check) for key in examined}
    owed = {(c.key, check) for c in catalog.clauses(revision) for check in c.rule.checks}
    assert sorted(owed - shown["breaks"]) == []
    assert sorted(owed - shown["keeps"]) == []


def test_the_catalog_cites_every_check_and_no_other():
    assert {check for rule in catalog.rules() for check in rule.checks} == set(registry.load())
