from junitparser import Error, Failure, JUnitXml, Skipped

from mcp_trace.render import junit
from tests.render.samples import KEY, MESSAGE, everything, finding, many, report, row, unreadable


def parse(a_report):
    return JUnitXml.fromstring(junit.render(a_report).encode())


def cases(a_report):
    return {case.name: case for suite in parse(a_report) for case in suite}


def results(a_report):
    return {name: [type(r) for r in case.result] for name, case in cases(a_report).items()}


def test_each_outcome_has_its_result():
    assert results(everything()) == {
        "gate": [Failure],
        KEY: [Failure],
        "ZZ-001@2025-11-25": [],
        "ZZ-002@2025-11-25": [Skipped],
        "ZZ-003@2025-11-25": [Skipped],
        "ZZ-004@2025-11-25": [],
        "ZZ-005@2025-11-25": [Skipped],
        "ZZ-006@2025-11-25": [Skipped],
        "ZZ-007@2025-11-25": [Skipped],
        "TRAN-056@2026-07-28": [Skipped],
        "PORT-999@2025-11-25": [Skipped],
    }


def test_suites_and_totals():
    xml = parse(everything())
    names = ["mcp-trace", "MCP 2025-11-25", "MCP 2026-07-28", "Portability advice"]
    assert [suite.name for suite in xml] == names
    assert (xml.tests, xml.failures, xml.errors, xml.skipped) == (11, 2, 0, 7)


def test_a_case_says_why():
    found = cases(everything())
    assert "The SDK does it." in found["ZZ-002@2025-11-25"].result[0].text
    assert found["ZZ-003@2025-11-25"].result[0].message.startswith("Ignored")
    assert "To exercise it: " in found["TRAN-056@2026-07-28"].result[0].message
    assert found["ZZ-004@2025-11-25"].system_out.startswith("Passed: 41 examined.")
    assert "The name has a space." in found["ZZ-001@2025-11-25"].system_out


def test_a_failure_has_what_every_reader_needs():
    [case] = cases(report()).values()
    assert (case.classname, case.time) == ("mcp-trace.2025-11-25.TRAN", 0)
    assert case.result[0].message == MESSAGE
    assert "= fix: " in case.result[0].text
    assert 'file="traces/a.jsonl" line="8"' in junit.render(report())


def test_a_finding_fails_every_clause_that_it_breaks():
    rows, both = [row("fail"), row("fail", "ZZ-1")], finding(clauses=["TRAN-049", "ZZ-1"])
    found = cases(report(clauses=rows, findings=[both]))
    assert [case.result[0].message for case in found.values()] == [MESSAGE, MESSAGE]


def test_many_findings_make_one_failure_without_the_accepted_ones():
    findings = [finding(message="Known.", accepted="Old."), *many(60)]
    [failure] = cases(report(findings=findings))[KEY].result
    assert failure.message == "Fault 0. (and 59 more)"
    assert "Known." not in failure.text
    assert failure.text.endswith("10 more are in the JSON report.")


def test_a_warning_is_a_failure_only_when_it_fails_the_gate():
    warned = {"clauses": [row("warn")], "findings": [finding(severity="warning")]}
    assert results(report("fail", fail_on="warning", **warned)) == {KEY: [Failure]}
    assert results(report("pass", **warned)) == {KEY: []}


def test_each_unreadable_trace_is_an_error_case_with_a_name_of_its_own():
    traces = [unreadable("a-b.jsonl"), unreadable("a_b.jsonl"), unreadable("a-b.jsonl")]
    assert list(results(report("incomplete", traces=traces)).values()) == [[Error]] * 3


def test_a_run_that_did_not_pass_is_never_all_green():
    assert results(report("incomplete")) == {"run": [Error]}
    advice = finding("PORT-999", severity="notice")
    assert results(report(clauses=[row("pass")], findings=[advice]))["gate"] == [Failure]
