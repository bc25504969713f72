"""SARIF 2.1.0, as GitHub code scanning reads it."""

import os
import re
import zlib
from typing import Any, Final
from urllib.parse import quote

import sarif_om as om

from mcp_trace.render import tool_table, wording
from mcp_trace.render.safe_markdown import prose, unsafe_words_as_code
from mcp_trace.render.safe_text import log_json, short_line
from mcp_trace.report.defects import Defect, defects
from mcp_trace.report.grouping import grouped
from mcp_trace.report.model import Finding, Report
from mcp_trace.report.rows import coverage
from mcp_trace.version import VERSION

_SCHEMA: Final = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_LEVELS: Final = {"error": "error", "warning": "warning", "notice": "note"}
_PROBLEM_SEVERITIES: Final = {"error": "error", "warning": "warning", "note": "recommendation"}
_COULD_NOT_JUDGE: Final = "could-not-judge"
_MAX_RESULTS: Final = 5000
_MAX_GZIPPED: Final = 9_500_000
_MAX_PROBLEMS: Final = 50
_MAX_RELATED: Final = 5
_MARKUP: Final = re.compile(r"[`<@#\[\]*~$]|://|(?i:www\.)")


def render(report: Report, compact: bool = False) -> str:
    # Code scanning ignores `suppressions`, so accepted and ignored findings are left out.
    findings = wording.alerts(report)
    shown = defects(findings) if compact else [Defect(finding, []) for finding in findings]
    run_errors = wording.why_not_judged(report)[:_MAX_PROBLEMS]
    kept = min(len(shown), _MAX_RESULTS - len(run_errors))
    while True:
        run = _run(report, run_errors, shown[:kept], left_out=len(shown) - kept)
        text = log_json(om.SarifLog(schema_uri=_SCHEMA, version="2.1.0", runs=[run]), _members)
        if len(text) < _MAX_GZIPPED or not kept or len(zlib.compress(text.encode())) < _MAX_GZIPPED:
            return text
        kept //= 2


def _members(node: Any) -> dict[str, Any]:
    """The members of a sarif-om object that were set, under their JSON names."""
    members = {}
    for field in node.__attrs_attrs__:
        value = getattr(node, field.name)
        default = field.default.factory() if hasattr(field.default, "factory") else field.default
        # A result without a level would inherit its rule's, so even the default is written.
        if value != default or field.name == "level":
            members[field.metadata["schema_property_name"]] = value
    return members


def _run(
    report: Report, run_errors: list[wording.RunError], shown: list[Defect], left_out: int
) -> Any:
    findings = (defect.finding for defect in shown)
    by_rule = grouped(findings, lambda finding: short_line(finding.key, 255))
    rules = [_clause_rule(key, found[0]) for key, found in by_rule.items()]
    indexes = {key: index for index, key in enumerate(by_rule)}
    # An upload without results closes every alert, whatever `executionSuccessful` says.
    results = [_run_error_result(found, len(rules), report) for found in run_errors]
    results += [_defect_result(defect, indexes) for defect in shown]
    if run_errors:
        summary = "The traces could not be judged in full, so other alerts may be missing."
        fix = "Remove the cause that the message names, and run the job again."
        rules.append(_rule(_COULD_NOT_JUDGE, "error", wording.Guidance(summary=summary, fix=fix)))
    driver = om.ToolComponent(
        name="mcp-trace", version=VERSION, semantic_version=VERSION, rules=rules
    )
    accepted, ignored = wording.accepted_and_ignored(report)
    ignored_keys = {row.key for row in report.clauses if row.ignored} | {f.key for f in ignored}
    observed, applicable = coverage(report.clauses)
    # No `automationDetails`: it would override the `category` that users give to the upload.
    return om.Run(
        tool=om.Tool(driver=driver),
        invocations=[_invocation(report, run_errors, left_out)],
        results=results,
        properties={
            "verdict": report.verdict,
            "clausesObserved": observed,
            "clausesApplicable": applicable,
            "acceptedFindings": len(accepted),
            "ignored": sorted(ignored_keys),
            "tools": tool_table.sarif_rows(report),
            "partial": {
                row.key: row.unseen for row in report.clauses if row.partial and row.examined
            },
        },
    )


def _invocation(report: Report, run_errors: list[wording.RunError], left_out: int) -> Any:
    remarks = [("error", found.message) for found in run_errors]
    remarks += [("warning", sentence) for sentence in report.unmet[:_MAX_PROBLEMS]]
    remarks += [("warning", f"Left out: {gap.cause}.") for gap in report.gaps[:_MAX_PROBLEMS]]
    notes = [*report.notes, *wording.notes(report)]
    remarks += [("note", note) for note in notes[:_MAX_PROBLEMS]]
    if left_out:
        more = wording.plural(left_out, "more finding")
        remarks.append(("warning", f"Left out to keep within code scanning's limits: {more}."))
    notifications = [
        om.Notification(level=level, message=om.Message(text=_message_text(text)))
        for level, text in remarks
    ]
    return om.Invocation(
        execution_successful=not run_errors,
        exit_code=report.exit_code,
        exit_code_description=short_line(report.reason) or None,
        tool_execution_notifications=notifications or None,
    )


def _clause_rule(key: str, finding: Finding) -> Any:
    guidance = wording.guidance_for(finding)
    if not guidance.summary:
        guidance = wording.Guidance(summary=f"Clause {key} of the Model Context Protocol.")
    return _rule(key, _LEVELS[finding.severity], guidance, is_advice=finding.is_advice)


def _rule(key: str, level: str, guidance: wording.Guidance, is_advice: bool = False) -> Any:
    text, markdown = [guidance.summary], [prose(guidance.summary)]
    if guidance.fix:
        text.append(f"Fix: {guidance.fix}")
        markdown.append(f"**Fix:** {prose(guidance.fix)}")
    if guidance.url:
        text.append(guidance.url)
        label = "The report behind this advice" if is_advice else "Read the specification"
        markdown.append(f"[{label}]({guidance.url})")
    description = om.MultiformatMessageString(text=short_line(guidance.summary, 1000))
    return om.ReportingDescriptor(
        id=key,
        short_description=description,
        full_description=description,
        help=om.MultiformatMessageString(text="\n\n".join(text), markdown="\n\n".join(markdown)),
        help_uri=guidance.url or None,
        default_configuration=om.ReportingConfiguration(level=level),
        properties={
            "tags": ["mcp", "portability" if is_advice else "conformance"],
            "precision": "high" if is_advice else "very-high",
            "problem.severity": _PROBLEM_SEVERITIES[level],
        },
    )


def _defect_result(defect: Defect, indexes: dict[str, int]) -> Any:
    finding = defect.finding
    key, first, place = short_line(finding.key, 255), finding.occurrences[0], finding.place
    lines = {(o.trace, o.line): "Seen here." for o in finding.occurrences[:_MAX_RELATED]}
    if first.related_line:
        lines.setdefault((first.trace, first.related_line), "The earlier line that explains it.")
    lines.pop((place.path, place.line), None)
    related = [
        _location(*where, id=number, message=om.Message(text=text))
        for number, (where, text) in enumerate(lines.items(), 1)
    ]
    seen = _message_text(wording.trace_line(finding))
    # Code scanning shows a related location only if the message links to it.
    if (first.trace, first.line) in lines:
        seen = f"[{seen}](1)"
    times = f"{finding.count:,} times, first " if finding.count > 1 else ""
    seen += f", in test {_message_text(first.test)}" if first.test else ""
    others = ", ".join(finding.clauses[1:])
    also = others and f" Also breaks {_message_text(others)}."
    also += f" Likewise {_message_text(defect.older_keys)}." if defect.older else ""
    text = f"{_message_text(finding.message)} Seen from the {finding.party} {times}at {seen}.{also}"
    text += "".join(f" {_message_text(fault.sentence)}" for fault in finding.sdks)
    return om.Result(
        rule_id=key,
        rule_index=indexes[key],
        level=_LEVELS[finding.severity],
        message=om.Message(text=text),
        locations=[_location(place.path, place.line)],
        related_locations=related or None,
        partial_fingerprints=_fingerprints(finding.fingerprint),
        occurrence_count=max(1, finding.count),
        properties={"party": finding.party, "clauses": finding.clauses},
    )


def _run_error_result(found: wording.RunError, rule_index: int, report: Report) -> Any:
    path = found.path or next((trace.path for trace in report.traces), ".")
    return om.Result(
        rule_id=_COULD_NOT_JUDGE,
        rule_index=rule_index,
        level="error",
        message=om.Message(text=_message_text(found.message)),
        locations=[_location(path, found.line or 1)],
        partial_fingerprints=_fingerprints(found.fingerprint),
    )


def _fingerprints(fingerprint: str) -> dict[str, str]:
    """The fingerprint, under the only key that code scanning reads.

    Without it, the upload hashes the line's text. That changes with every recording, and is
    the same for all findings on one anchor, so alerts would reopen or collapse into one.
    """
    return {"primaryLocationLineHash": fingerprint}


def _location(path: str, line: int, **members: Any) -> Any:
    physical = om.PhysicalLocation(
        artifact_location=om.ArtifactLocation(uri=_uri(path)),
        region=om.Region(start_line=max(1, line)),
    )
    return om.Location(physical_location=physical, **members)


def _uri(path: str) -> str:
    """The path as a URI, relative if possible, since another machine may read the report."""
    if os.path.isabs(path):
        path = path.removeprefix(os.path.join(os.getcwd(), ""))
    drive = path[:2] if re.match(r"[A-Za-z]:[\\/]", path) else ""
    if drive or os.sep == "\\":
        path = path.replace("\\", "/")
    try:
        raw = path[len(drive) :].encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        raw = path[len(drive) :].encode("utf-8", "surrogatepass")
    if raw.startswith(b"/"):
        return f"file://{drive and '/'}{drive}/{quote(raw.lstrip(b'/'))}"
    return quote(raw.removeprefix(b"./").lstrip(b"/")) or "."


def _message_text(text: str) -> str:
    """Escapes brackets and braces, which SARIF interprets, and markdown, which GitHub does."""
    line = unsafe_words_as_code(short_line(text, 1000), lambda word: not _MARKUP.search(word))
    line = re.sub(r"[\\\[\]]", r"\\\g<0>", line)
    return line.replace("{", "{{").replace("}", "}}") or "No message."
