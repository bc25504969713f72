import re

from mcp_trace import catalog
from mcp_trace.render import text
from tests.render.samples import (
    KEY,
    MESSAGE,
    REVISION,
    everything,
    finding,
    many,
    occurrence,
    report,
    row,
    unreadable,
)


def test_a_finding_reads_like_a_compiler_diagnostic():
    clause = catalog.find("TRAN-049", REVISION)
    assert text.render(report()).splitlines() == [
        f"error[{KEY}] client: {MESSAGE}",
        "  --> traces/a.jsonl:8 (seq 7)",
        "   |",
        ' 8 | "method": "PUT"',
        "   |",
        f"   = rule: {clause.rule.summary} (MUST)",
        f"   = fix: {clause.rule.fix}",
        f"   = spec: {clause.url}",
        "",
        "2025-11-25: 1 fail, 0 warn, 0 pass, 0 not observed",
        "",
        "Findings: 1 defect (1 error).",
        "Observed 1 of 1 applicable clause in 1 trace (1 session, 16 events).",
        "FAIL: The reason for this fail.",
    ]


def test_a_pass_is_quiet_and_says_how_much_it_covers():
    rows = [row("pass"), row("not-observed", "ZZ-1")]
    rows += [row("excluded", f"ZZ-{n}") for n in range(2, 400)]
    assert text.render(report("pass", clauses=rows)).splitlines() == [
        "2025-11-25: 0 fail, 0 warn, 1 pass, 1 not observed (398 excluded)",
        "",
        "Observed 1 of 2 applicable clauses in 1 trace (1 session, 16 events).",
        "PASS: The reason for this pass.",
    ]


def test_coverage_is_not_repeated_when_the_reason_gives_it():
    output = text.render(report("pass", reason="Passed; 1 of 1 clauses were observed."))
    assert output.count("1 of 1") == 1


def test_everything_in_a_report_is_shown():
    output = text.render(everything())
    for expected in (
        "seen: 9 times; also at line 12 and 7 more",
        "related: line 2",
        "--> src/server.py:31\n  --> traces/a.jsonl:8",
        "notice[PORT-999@2025-11-25]",
        "Accepted by the baseline:\n  ZZ-002@2025-11-25 tool get weather: The SDK does it.",
        "Ignored:\n  ZZ-003@2025-11-25",
        "stale: ZZ-008",
        "expired: ZZ-009@2025-11-25 tool b. It expired on 2026-01-31",
        "1 new, 1 fixed, 1 no longer observed",
        "note: traces/a.jsonl: No headers were kept.",
        "unmet: ZZ-005 is required",
        "1 accepted, 1 ignored",
    ):
        assert expected in output
    assert "error[ZZ-002" not in output
    assert "error[ZZ-003" not in output


def test_an_unreadable_trace_hides_no_finding():
    output = text.render(report("incomplete", traces=[unreadable()], findings=many(1)))
    assert "error: traces/b.jsonl:4: not a trace event" in output
    assert "Fault 0." in output
    assert output.endswith("INCOMPLETE: There is no verdict, because of the error just above.\n")


def test_a_clause_broken_by_many_things_is_explained_only_at_first():
    output = text.render(report(findings=many(40)))
    assert output.count(f"error[{KEY}]") == 40
    assert output.count("= fix:") == 3


def test_colour_adds_nothing_but_colour():
    coloured = text.render(everything(), color=True)
    assert "\x1b[1;31merror[" in coloured
    assert re.sub(r"\x1b\[[\d;]*m", "", coloured) == text.render(everything())


def test_a_line_that_shows_a_fault_twice_is_listed_once():
    seen = [occurrence(line=line) for line in (8, 8, 8, 12, 12, 20)]
    shown = text.render(report(findings=[finding(count=6, occurrences=seen)]))
    assert "= seen: 6 times; also at line 12, line 20\n" in shown


def test_a_prohibition_is_not_followed_by_its_denial():
    clause = catalog.find("TRAN-004", REVISION)
    assert clause.level == "MUST NOT"
    assert f"{clause.rule.summary} (MUST)\n" in text.render(report(findings=[finding("TRAN-004")]))
