"""GitLab's Code Quality report: one entry for each defect."""

import os
from typing import Any, Final

from mcp_trace.render import wording
from mcp_trace.render.safe_text import log_json, short_line
from mcp_trace.report.defects import Defect, defects
from mcp_trace.report.model import Report

_SEVERITIES: Final = {"error": "major", "warning": "minor", "notice": "info"}


def render(report: Report) -> str:
    return log_json([*_run_entries(report), *map(_defect_entry, defects(wording.alerts(report)))])


def _defect_entry(defect: Defect) -> dict[str, Any]:
    finding = defect.finding
    test, fix = finding.occurrences[0].test, wording.guidance_for(finding).fix
    sentences = (
        f"{finding.key} {finding.party}: {finding.message}",
        f"Seen in test {test}." if test else "",
        defect.older_keys and f"Likewise {defect.older_keys}.",
        fix and f"Fix: {fix}",
        *(fault.sentence for fault in finding.sdks),
    )
    description, place = " ".join(filter(None, sentences)), finding.place
    severity = _SEVERITIES[finding.severity]
    return _entry(finding.key, description, finding.fingerprint, severity, place.path, place.line)


def _run_entries(report: Report) -> list[dict[str, Any]]:
    """An empty file would tell the merge request that every earlier defect was fixed."""
    named = [("could-not-judge", fault) for fault in wording.why_not_judged(report)]
    named += [("requirement-not-met", wording.RunError(sentence)) for sentence in report.unmet]
    first_trace = next((trace.path for trace in report.traces), ".")
    return [
        _entry(name, e.message, e.fingerprint, "blocker", e.path or first_trace, e.line or 1)
        for name, e in named
    ]


def _entry(
    name: str, description: str, fingerprint: str, severity: str, path: str, line: int
) -> dict[str, Any]:
    relative = path.removeprefix(os.path.join(os.getcwd(), "")).replace(os.sep, "/")
    return {
        "description": short_line(description, 1500),
        "check_name": short_line(name, 255),
        "fingerprint": fingerprint,
        "severity": severity,
        "location": {"path": relative.removeprefix("./"), "lines": {"begin": max(line, 1)}},
    }
