"""`--require-tool`: a finding for each required tool that was not shown to work."""

import fnmatch
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Final

from mcp_trace.errors import nearest
from mcp_trace.report.identity import fingerprint
from mcp_trace.report.judgement import Judgement
from mcp_trace.report.model import Finding, Occurrence, Subject, Tool
from mcp_trace.report.tools import known_tools

CLAUSE: Final = "GATE-501"
_CHECK: Final = "required_tool_succeeded"


def with_required_tools(judgement: Judgement, required: Sequence[str]) -> Judgement:
    """Replaces any such findings of merged reports: a tool may have succeeded in another job."""
    kept = [finding for finding in judgement.findings if finding.check != _CHECK]
    # The job that made a stored report may have had a checkout, and this one none.
    sources = {f.subject: f.source for f in judgement.findings if f.check == _CHECK and f.source}
    found = [replace(f, source=sources.get(f.subject)) for f in _findings(judgement, required)]
    errors = sum(finding.severity == "error" for finding in kept)
    return replace(judgement, findings=[*kept[:errors], *found, *kept[errors:]])


def _findings(judgement: Judgement, required: Sequence[str]) -> Iterator[Finding]:
    judged = [trace for trace in judgement.traces if trace.revisions]
    if not (required and judged):
        return
    revision = max(revision for trace in judged for revision in trace.revisions)
    tools = {tool.name: tool for tool in known_tools(judgement.tools)}
    selected: dict[str, Tool] = {}
    for pattern in dict.fromkeys(_patterns(required, tools)):
        names = [pattern] if pattern in tools else _matching(pattern, tools)
        selected |= {name: tools[name] for name in names}
        if not names:
            start = Occurrence(trace=judged[0].path, line=1, seq=0)
            seen = next((tool.seen for tool in tools.values() if not tool.failed), start)
            yield _finding(pattern, _why_absent(pattern, tools, judgement), revision, seen)
    for name, tool in sorted(selected.items()):
        if cause := _why_unproven(tool):
            yield _finding(name, f'Tool "{name}" is required, but {cause}', revision, tool.seen)


def _patterns(required: Sequence[str], tools: dict[str, Tool]) -> Iterator[str]:
    """Commas and spaces separate names, unless a tool has them in its own."""
    for entry in (entry.strip() for entry in required):
        yield from [entry] if entry in tools else re.findall(r"[^\s,]+", entry)


def _matching(pattern: str, tools: dict[str, Tool]) -> list[str]:
    return [name for name in tools if fnmatch.fnmatchcase(name, pattern)]


def _why_absent(pattern: str, tools: dict[str, Tool], judgement: Judgement) -> str:
    is_pattern = any(character in pattern for character in "*?[")
    what = f'A tool that matches "{pattern}"' if is_pattern else f'Tool "{pattern}"'
    if not any(tool.listed for tool in tools.values()):
        return f"{what} is required, but the traces hold no call of it and list no tools."
    if not any(t.service and "tools/list" in t.service.listed_to_end for t in judgement.traces):
        return f"{what} is required, but the traces hold no call of it and only part of the list."
    hint = "" if is_pattern else nearest(pattern, tools)
    return f"{what} is required, but the server does not list it{hint or '.'}"


def _why_unproven(tool: Tool) -> str | None:
    if tool.succeeded:
        failing = [f'"{server}"' for server, worked in tool.servers.items() if not worked]
        # A success on a server that gave no name may have been on any of them.
        if failing and any(tool.servers.values()):
            return f"on server {', '.join(failing[:3])} it only failed."
        return None
    if not tool.calls:
        return "it was never called."
    calls = "its only call" if tool.calls == 1 else f"its {tool.calls:,} calls"
    if not tool.failed:
        return f"{calls} did not finish."
    ended = f"{calls} failed" if tool.failed == tool.calls else f"none of {calls} succeeded"
    return f'{ended}: "{tool.commonest_error}"'


def _finding(name: str, message: str, revision: str, seen: Occurrence) -> Finding:
    subject = Subject(kind="tool", name=name)
    return Finding(
        clauses=[CLAUSE],
        revision=revision,
        severity="error",
        party="server",
        message=message,
        fingerprint=fingerprint(_CHECK, revision, "server", False, subject),
        count=1,
        occurrences=[seen],
        check=_CHECK,
        subject=subject,
    )
