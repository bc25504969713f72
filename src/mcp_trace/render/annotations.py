"""Workflow annotations for GitHub Actions."""

from typing import Final

from mcp_trace.render import wording
from mcp_trace.render.safe_text import short_line
from mcp_trace.render.tool_table import NONE_WORKED
from mcp_trace.report.defects import Defect, defects
from mcp_trace.report.model import Report, Severity
from mcp_trace.report.tools import passed_with_no_working_tool

_MAX_PER_LEVEL: Final = 10
_MAX_STDERR_LINES: Final = 8
_MAX_MESSAGE_UTF16_UNITS: Final = 4096
# The runner shows ten errors. Findings get five of them, however many traces are unreadable.
_KEPT_FOR_FINDINGS: Final = 5


def render(report: Report) -> str:
    errors = defects(report.open_findings("error"))
    warnings = defects(report.open_findings("warning"))
    run_lines = [
        command("error", found.message, title="Could not judge", file=found.path, line=found.line)
        for found in wording.run_errors(report)
    ]
    run_lines += [command("error", text, title="Requirement not met") for text in report.unmet]
    if not run_lines and (report.verdict == "incomplete" or (report.exit_code and not errors)):
        run_lines.append(command("error", report.reason, title="MCP conformance"))

    lines = run_lines[: _MAX_PER_LEVEL - min(len(errors), _KEPT_FOR_FINDINGS)]
    lines += map(_annotation, errors[: _MAX_PER_LEVEL - len(lines)])
    hidden = {
        "more error": len(run_lines) + len(errors) - len(lines),
        "more warning": len(warnings) - _MAX_PER_LEVEL,
    }
    lines += map(_annotation, warnings[:_MAX_PER_LEVEL])
    if passed_with_no_working_tool(report):
        lines.append(command("notice", NONE_WORKED, title="MCP conformance"))
    if more := " and ".join(wording.plural(n, noun) for noun, n in hidden.items() if n > 0):
        message = f"Not annotated: {more}. See the job summary or the log."
        lines.append(command("notice", message, title="MCP conformance"))
    return "".join(f"{line}\n" for line in lines)


def command(
    level: Severity, *lines: str, title: str = "", file: str | None = None, line: int | None = None
) -> str:
    """One workflow command, without a newline. Any of the text may be hostile."""
    given = {"title": short_line(title, 200), "file": short_line(file or "", 4096), "line": line}
    properties = ",".join(
        f"{name}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in given.items()
        if value
    )
    message = "\n".join(short_line(text, 1000) for text in lines if text)
    units = message.encode("utf-16-le")[: 2 * _MAX_MESSAGE_UTF16_UNITS]
    message = units.decode("utf-16-le", "ignore")
    return f"::{level}{' ' if properties else ''}{properties}::{_escaped(message)}"


def _annotation(defect: Defect) -> str:
    finding = defect.finding
    guidance, first, place = wording.guidance_for(finding), finding.occurrences[0], finding.place
    times = f" ({finding.count:,} times)" if finding.count > 1 else ""
    return command(
        finding.severity,
        finding.message,
        f"Seen at {wording.trace_line(finding)}{times}",
        f"Test: {first.test}" if first.test else "",
        first.excerpt and f"{first.line} | {first.excerpt}",
        guidance.fix and f"Fix: {guidance.fix}",
        *(f"SDK: {fault.sentence}" for fault in finding.sdks),
        f"Also breaks {', '.join(finding.clauses[1:])}" if finding.clauses[1:] else "",
        f"Likewise {defect.older_keys}" if defect.older else "",
        guidance.url,
        "Its standard error ended with:" if finding.stderr else "",
        *finding.stderr[-_MAX_STDERR_LINES:],
        title=f"{finding.key} - {wording.describe_breach(finding)}",
        file=place.path,
        line=place.line,
    )


def _escaped(text: str) -> str:
    return text.replace("%", "%25").replace("\n", "%0A")
