import pytest

from mcp_trace.render import annotations, markdown, text
from mcp_trace.report.defects import defects
from mcp_trace.report.model import Subject
from tests.render.samples import KEY, MESSAGE, finding, report


def under(revision, clause="TRAN-049", **changes):
    return finding(clause, revision=revision, fingerprint=revision, **{"check": "a"} | changes)


@pytest.mark.parametrize("output", [text, markdown, annotations])
def test_a_defect_under_three_revisions_is_read_once_under_the_newest(output):
    findings = [under("2025-03-26"), under("2025-11-25"), under("2025-06-18")]
    shown = output.render(report(findings=findings))
    assert shown.count(MESSAGE) == 1
    places = [shown.index(key) for key in (KEY, "TRAN-049@2025-06-18", "TRAN-049@2025-03-26")]
    assert places == sorted(places)


def test_the_counts_say_why_fewer_are_shown():
    shown = text.render(report(findings=[under("2025-06-18"), under("2025-11-25")]))
    assert "Findings: 1 defect, on 2 revisions (1 error)." in shown


def test_accepted_findings_are_counted_apart_from_the_distinct_ones():
    findings = [under("2025-06-18"), under("2025-11-25"), under("2025-03-26", accepted="Known.")]
    assert "on 2 revisions (1 error), 1 accepted." in text.render(report(findings=findings))


@pytest.mark.parametrize(
    "difference",
    [
        {"check": "b"},
        {"party": "server"},
        {"severity": "warning"},
        {"subject": Subject(kind="tool", name="add")},
        {"clause": "BASE-001"},
    ],
)
def test_other_defects_stay_apart(difference):
    assert len(defects([under("2025-11-25"), under("2025-06-18", **difference)])) == 2


def test_an_accepted_twin_does_not_hide_an_open_finding():
    findings = [under("2025-11-25", accepted="Known."), under("2025-06-18")]
    assert "error[TRAN-049@2025-06-18]" in text.render(report(findings=findings))
