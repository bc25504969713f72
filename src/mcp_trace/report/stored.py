"""Reads a JSON report that an earlier run wrote."""

import re

from pydantic import TypeAdapter, ValidationError

from mcp_trace.errors import UsageError
from mcp_trace.protocol.revisions import REVISIONS
from mcp_trace.report.model import Report
from mcp_trace.report.user_files import first_fault, parse_json, read_text


def read_report(path: str) -> Report:
    text = read_text(path, "report")
    if re.match(r'\s*\{[^\n]{0,200}"direction"', text):
        raise UsageError(f"{path}:1: this is not a report but a trace; validate it with --json")
    document = parse_json(path, text)
    if not isinstance(document, dict) or not {"format", "findings"} <= document.keys():
        raise UsageError(f"{path}:1: this is not a report; write one with --json")
    if document["format"] != 1:
        raise UsageError(f"{path}:1: this report's format is not 1; upgrade mcp-trace to read it")
    try:
        report = TypeAdapter(Report).validate_python(document)
    except ValidationError as error:
        where, fault = first_fault(error)
        raise UsageError(f"{path}:1: the report's {'/'.join(map(str, where))} {fault}") from None
    if not all(finding.clauses and finding.occurrences for finding in report.findings):
        raise UsageError(f"{path}:1: a finding of this report has no clause or no occurrence")
    if unknown := {name for trace in report.traces for name in trace.revisions} - {*REVISIONS}:
        raise UsageError(f"{path}:1: revision {min(unknown)} is unknown; upgrade mcp-trace")
    return report
