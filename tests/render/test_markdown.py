import re

import pytest

from mcp_trace import catalog
from mcp_trace.render import markdown
from mcp_trace.render.safe_markdown import prose
from mcp_trace.report.model import Comparison, Trace
from tests.render.samples import (
    MESSAGE,
    change,
    everything,
    finding,
    many,
    occurrence,
    report,
    row,
    unreadable,
)


def unfolded(summary):
    return re.sub(r"(?s)<details>.*?</details>", "", summary)


def test_the_verdict_comes_first_then_findings_then_folded_clauses():
    summary = markdown.render(report())
    assert summary.startswith("## ❌ MCP conformance: failed\n\nThe reason for this fail.\n")
    assert summary.index(MESSAGE) < summary.index("<details>") < summary.index("| Outcome |")


def test_everything_in_a_report_is_shown():
    summary = markdown.render(everything())
    for expected in (
        "Observed 5 of 7 applicable clauses",
        "| 2025-11-25 | 1 | 1 | 1 | 1 | 1 | 1 | 5 of 6 |",
        "- ZZ-005 is required and was not observed.",
        f"**New:** {MESSAGE}",
        "`src/server.py:31`",
        "### Portability advice",
        "Another dialect.",
        "A mended fault.",
        "**No longer observed:** `ZZ-005@2025-11-25`",
        "Reason: The SDK does it.",
        "### Ignored",
        "**Stale:** `ZZ-008@2025-11-25`",
        "It expired on 2026-01-31",
        "No headers were kept.",
    ):
        assert expected in unfolded(summary)
    assert "✅&nbsp;pass&nbsp;(partial) | 41 |" in summary
    assert prose(catalog.find("TRAN-056", "2026-07-28").rule.exercise) in summary


def test_a_run_that_could_not_judge_says_why():
    summary = markdown.render(report("incomplete", traces=[unreadable()], errors=["It crashed."]))
    assert "incomplete" in summary.splitlines()[0]
    assert "- It crashed.\n- `traces/b.jsonl:4`: not a trace event" in unfolded(summary)


def test_hundreds_of_unjudged_clauses_take_no_room_until_unfolded():
    outcomes = ("excluded", "not-applicable", "not-observed")
    rows = [row("pass")] + [row(outcomes[n % 3], f"ZZ-{n}") for n in range(840)]
    summary = markdown.render(report("pass", clauses=rows))
    assert len(unfolded(summary)) < 500
    assert len(re.findall(r"ZZ-\d+", summary)) == 840
    assert "left out" not in summary


def test_one_clause_does_not_crowd_out_the_others():
    summary = markdown.render(report(findings=[*many(5000), finding("ZZ-1", message="Rare.")]))
    assert "4,975 more left out" in summary
    assert "Rare." in summary
    assert summary.count("**Fix:**") == 1


def test_the_largest_report_stays_under_a_mebibyte_and_says_what_it_left_out():
    long = "😀@ " * 400
    findings = [
        finding(f"{area}-{n}", message=long, occurrences=[occurrence(excerpt=long)], **members)
        for n in range(120)
        for area, members in (
            ("ZZ", {}),
            ("ZZ", {"severity": "warning"}),
            ("ZZ", {"severity": "notice"}),
            ("PORT", {"severity": "notice"}),
            ("ZZ", {"accepted": long}),
            ("ZZ", {"ignored": True}),
        )
    ]
    summary = markdown.render(
        report(
            reason=long,
            findings=findings,
            errors=[long] * 60,
            unmet=[long] * 60,
            traces=[Trace(path=long, notes=[f"{n}{long}"]) for n in range(300)],
            comparison=Comparison(new=[change(long)] * 60, fixed=[change(long)] * 60),
            clauses=[
                row("pass", long, revision=f"{2000 + n % 10}-01-01", level=long)
                for n in range(5000)
            ],
        )
    )
    assert 800_000 < len(summary.encode()) < 1024 * 1024
    assert "more left out of this summary" in summary
    assert summary.count("<details>") == summary.count("</details>")


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        (
            "The tools/call result isn't valid (see 2).",
            "The tools/call result isn't valid (see 2).",
        ),
        ('The tool "get weather" has _meta.', 'The tool `"get weather"` has `_meta`.'),
        ("Send `a b` to @team, see #12.", "Send `a b` to `@team`, see `#12`."),
        ("See www.example.com or GH-1.", "See `www.example.com` or `GH-1`."),
        ('Got {"a": [1, 2]}, not "b \\" c".', 'Got `{"a": [1, 2]}`, not `"b \\" c"`.'),
        ("Use `id`'s type and `a`/`b`.", "Use `id`'s type and `a`/`b`."),
        ("Call print().", "Call `print()`."),
        ("1. a`b", "1\\. `` a`b ``"),
    ],
)
def test_prose_fences_only_what_could_act(sentence, expected):
    assert prose(sentence) == expected
