"""JUnit XML: a suite per revision and a case per clause."""

import re
from collections import Counter
from typing import Any, Final
from xml.etree import ElementTree

from junit_xml import TestCase, TestSuite

from mcp_trace.render import tool_table, wording
from mcp_trace.render.diagnostic import LineBuilder, long_form, short_form
from mcp_trace.render.safe_text import short_line
from mcp_trace.report.defects import Defect
from mcp_trace.report.grouping import grouped
from mcp_trace.report.model import ClauseResult, Finding, Report, Tool
from mcp_trace.report.required_tools import CLAUSE
from mcp_trace.report.tools import passed_with_no_working_tool

_MAX_LONG_FORMS: Final = 3
_MAX_LISTED: Final = 50
_NOT_ALPHANUMERIC: Final = re.compile(r"[^0-9A-Za-z]")
_TOOLS: Final = "mcp-trace.tools"
_TOTALS: Final = ("tests", "failures", "errors", "skipped")


def render(report: Report, compact: bool = False) -> str:
    findings: dict[str, list[Finding]] = {}
    for finding in report.findings:
        for clause in finding.clauses:
            findings.setdefault(f"{clause}@{finding.revision}", []).append(finding)
    strict = report.fail_on == "warning"
    suites = {
        f"MCP {revision}": [
            _clause(row, findings.get(row.key, []), strict)
            for row in rows
            if row.examined or row.key in findings or not compact
        ]
        for revision, rows in wording.by_revision(report).items()
    }
    advice = grouped((f for f in report.findings if f.is_advice), lambda f: f.key)
    suites["Portability advice"] = [_advice(key, found) for key, found in advice.items()]
    suites["Tools"] = _tool_cases(report, compact)
    a_clause_failed = any(case.is_failure() for cases in suites.values() for case in cases)
    notes = "\n".join(short_line(note, 2000) for note in wording.notes(report))
    return _document({"mcp-trace": _run_cases(report, a_clause_failed), **suites}, notes)


def _clause(row: ClauseResult, findings: list[Finding], warnings_fail: bool) -> Any:
    guidance = wording.guidance(row.id, row.revision)
    summary = short_line(guidance.summary)
    case = TestCase(
        short_line(row.key),
        classname=short_line(f"mcp-trace.{row.revision}.{row.id.partition('-')[0]}"),
        assertions=row.examined,
    )
    still_open = [finding for finding in findings if finding.is_open]
    if row.ignored:
        _skip(case, "Ignored by the configuration.", _details(findings) or summary)
    elif row.accepted:
        reasons = "; ".join(dict.fromkeys(f.accepted for f in findings if f.accepted))
        _skip(case, f"Accepted by the baseline: {reasons or 'no reason given'}", _details(findings))
    elif row.outcome == "fail" or (row.outcome == "warn" and warnings_fail):
        message = _headline(still_open) or f"Broken {wording.plural(row.violations, 'time')}."
        case.add_failure_info(message, _details(still_open) or message, short_line(row.level))
        _set_location(case, still_open)
    elif row.outcome == "warn":
        case.stdout = _details(still_open) or "Warning: the clause was broken."
        _set_location(case, still_open)
    elif row.outcome == "pass":
        passed = f"Passed: {row.examined:,} examined. {summary}".rstrip()
        passed += f"\nThe pass is partial. {short_line(row.unseen)}" if row.unseen else ""
        case.stdout = "\n\n".join(filter(None, (passed, _details(still_open))))
    elif row.outcome == "not-observed" and row.examined:
        _skip(case, "Not observed. A notice leaves it in doubt.", _details(findings))
    elif row.outcome == "not-observed":
        hint = guidance.exercise and f"To exercise it: {guidance.exercise}"
        _skip(case, f"Not observed. {hint}", summary)
    elif row.outcome == "excluded":
        _skip(case, f"Excluded. {guidance.excluded}", summary)
    else:
        _skip(case, "Not applicable to these traces.", summary)
    return case


def _advice(key: str, findings: list[Finding]) -> Any:
    case = TestCase(short_line(key), classname="mcp-trace.advice.PORT")
    still_open = [finding for finding in findings if finding.is_open]
    if still_open:
        _skip(case, f"Advice: {_headline(still_open)}", _details(still_open))
    elif findings[0].ignored:
        _skip(case, "Ignored by the configuration.", _details(findings))
    else:
        _skip(case, "Accepted by the baseline.", _details(findings))
    _set_location(case, findings)
    return case


def _tool_cases(report: Report, compact: bool) -> list[Any]:
    """A case for each tool. Only a tool that is required can fail, as in the gate."""
    unmet = {f.subject.name: f for f in report.findings if CLAUSE in f.clauses and f.is_open}
    tools = [tool for tool in tool_table.worst_first(report) if tool.calls or not compact]
    others = [tool for tool in tools if tool.name not in unmet]
    room = tool_table.MOST_IN_FILES
    cases = [*map(_unmet_tool, list(unmet.values())[:room]), *map(_tool, others[:room])]
    if more := len(unmet) + len(others) - len(cases):
        cases.append(TestCase("other tools", classname=_TOOLS))
        _skip(cases[-1], f"{more:,} more are in the JSON report.", "")
    if passed_with_no_working_tool(report):
        cases.append(TestCase("any tool", classname=_TOOLS))
        _skip(cases[-1], tool_table.NONE_WORKED, short_line(report.reason))
    return cases


def _tool(tool: Tool) -> Any:
    case = TestCase(short_line(tool.name) or "unnamed", classname=_TOOLS, assertions=tool.calls)
    if tool.succeeded:
        case.stdout = short_line(tool_table.sentence(tool))
    else:
        _skip(case, f"Not shown to work: {tool_table.sentence(tool)}", "")
    return case


def _unmet_tool(finding: Finding) -> Any:
    case = TestCase(short_line(finding.subject.name) or "unnamed", classname=_TOOLS)
    case.add_failure_info(_headline([finding]), _details([finding]), CLAUSE)
    _set_location(case, [finding])
    return case


def _run_cases(report: Report, a_clause_failed: bool) -> list[Any]:
    """Cases for what went wrong outside the clauses, so that a failed run has a failed case."""
    cases = []
    for found in wording.run_errors(report):
        path, message = short_line(found.path or ""), short_line(found.message, 2000)
        case = TestCase(path or "run", classname="mcp-trace.run.input", file=path, line=found.line)
        case.add_error_info(message or "Could not judge.", message, "could-not-judge")
        cases.append(case)
    sentences = report.unmet
    if report.verdict == "incomplete" and not cases:
        cases.append(TestCase("run", classname="mcp-trace.run.input"))
        reason = short_line(report.reason) or "Could not judge."
        cases[0].add_error_info(reason, reason, "could-not-judge")
    elif report.verdict == "fail" and not (sentences or a_clause_failed):
        sentences = [report.reason]
    elif report.verdict == "pass" and report.gaps:
        cases.append(TestCase("left out", classname="mcp-trace.run.input"))
        _skip(cases[-1], report.reason, "\n".join(map(short_line, wording.further_gaps(report))))
    for sentence in sentences:
        message = short_line(sentence, 2000) or "The gate failed."
        cases.append(TestCase("gate", classname="mcp-trace.run.gate"))
        cases[-1].add_failure_info(message, message, "gate")
    return cases


def _skip(case: Any, why: str, details: str) -> None:
    # Some readers show only the message, others only the body.
    message = short_line(why).rstrip()
    case.add_skipped_info(message, f"{message}\n{details}".rstrip())


def _set_location(case: Any, findings: list[Finding]) -> None:
    if findings:
        case.file, case.line = short_line(findings[0].place.path), findings[0].place.line


def _headline(findings: list[Finding]) -> str:
    more = f" (and {len(findings) - 1:,} more)" if len(findings) > 1 else ""
    return short_line(findings[0].message) + more if findings else ""


def _details(findings: list[Finding]) -> str:
    builder = LineBuilder()
    listed = [Defect(finding, []) for finding in findings[:_MAX_LISTED]]
    paragraphs = [long_form(defect, builder) for defect in listed[:_MAX_LONG_FORMS]]
    paragraphs += [short_form(defect, builder) for defect in listed[_MAX_LONG_FORMS:]]
    if len(findings) > _MAX_LISTED:
        paragraphs.append([f"{len(findings) - _MAX_LISTED:,} more are in the JSON report."])
    return "\n\n".join("\n".join(lines) for lines in paragraphs)


def _document(suites: dict[str, list[Any]], notes: str) -> str:
    """junit-xml builds the suites. Its own root counts no skips, and its indenting is slow."""
    root = ElementTree.Element("testsuites", name="mcp-trace")
    for name, cases in suites.items():
        if cases:
            _number_repeats(cases)
            output = None if len(root) else notes  # The first suite carries the notes.
            root.append(TestSuite(short_line(name), cases, stdout=output).build_xml_doc())
    for total in _TOTALS:
        root.set(total, str(sum(int(suite.attrib[total]) for suite in root)))
    for element in (root, *root.iter("testcase")):
        element.set("time", "0")
    ElementTree.indent(root)
    xml = ElementTree.tostring(root, encoding="unicode")
    return f'<?xml version="1.0" encoding="utf-8"?>\n{xml}\n'


def _number_repeats(cases: list[Any]) -> None:
    """GitLab drops a case whose name repeats, and some versions compare only letters and digits."""
    taken: set[str] = set()
    repeats: Counter[str] = Counter()
    for case in cases:
        name = case.name
        while (simplified := _NOT_ALPHANUMERIC.sub("-", case.name)) in taken:
            repeats[name] += 1
            case.name = f"{name} ({repeats[name] + 1})"
        taken.add(simplified)
