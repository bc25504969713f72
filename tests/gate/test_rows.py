"""The outcome of each clause, where no finding decides it."""

import pytest

from tests.traces import Trace, judge, outcome

SOUND = Trace().open().call("ping")


@pytest.mark.parametrize(
    ("clause", "expected"),
    [("LIFE-001", "pass"), ("TOOL-006", "not-observed"), ("TRAN-025", "not-applicable")],
)
def test_a_judged_clause_passes_only_on_evidence(clause, expected):
    assert outcome(judge(SOUND), clause) == expected


def test_the_rows_are_the_specifications_clauses_and_none_is_ignored_unasked():
    rows = judge(SOUND).clauses
    assert "excluded" in {row.outcome for row in rows}
    assert [row.id for row in rows if row.ignored or row.id.startswith("PORT")] == []


@pytest.mark.parametrize("party", ["client", "server"])
def test_a_clause_on_both_parties_applies_to_either_alone(party):
    assert outcome(judge(SOUND, parties=(party,)), "PROG-009") == "not-observed"


def test_a_clause_with_an_open_finding_is_not_ignored():
    report = judge(Trace().open().server("Ready", raw=True))
    assert [row.ignored for row in report.clauses if row.id == "TRAN-004"] == [False]


def test_the_reason_counts_the_observed_among_the_applicable():
    report = judge(SOUND)
    outcomes = [row.outcome for row in report.clauses]
    observed, missed = outcomes.count("pass"), outcomes.count("not-observed")
    assert f" {observed} of {observed + missed} applicable" in report.reason
