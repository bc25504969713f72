"""The table of tools: how it adds up over traces, and what the verdict says of it."""

from collections import Counter
from collections.abc import Iterable

from mcp_trace.report.defects import plural
from mcp_trace.report.grouping import grouped
from mcp_trace.report.model import Report, Tool


def combine_tools(tools: Iterable[Tool]) -> list[Tool]:
    """One row for each name, in order of name."""
    by_name = grouped(tools, lambda tool: tool.name)
    return [_sum(by_name[name]) for name in sorted(by_name)]


def known_tools(tools: list[Tool]) -> list[Tool]:
    """Where there is a list, a name that is not on it and never worked is no tool."""
    has_list = any(tool.listed for tool in tools)
    return [tool for tool in tools if tool.listed or tool.succeeded or not has_list]


def passed_with_no_working_tool(report: Report) -> bool:
    judged_server = any("server" in trace.parties for trace in report.traces)
    return report.verdict == "pass" and judged_server and _none_succeeded(report.tools)


def how_many_succeeded(tools: list[Tool]) -> str:
    known = known_tools(tools)
    succeeded = sum(tool.succeeded > 0 for tool in known)
    return f"{succeeded:,} of {plural(len(known), 'tool')} succeeded"


def tools_sentence(tools: list[Tool], has_passed: bool) -> str:
    """A sentence to follow the verdict's own, with a space before it."""
    if _none_succeeded(tools):
        why = "no call succeeded" if any(tool.calls for tool in tools) else "none was called"
        alert = " NO TOOL WAS SHOWN TO WORK:" if has_passed else ""
        return f"{alert} {how_many_succeeded(tools)} ({why})."
    return f" {how_many_succeeded(tools)}." if tools else ""


def _none_succeeded(tools: list[Tool]) -> bool:
    return bool(tools) and not any(tool.succeeded for tool in tools)


def _sum(parts: list[Tool]) -> Tool:
    if len(parts) == 1 and not parts[0].calls:
        return parts[0]
    errors: Counter[str] = Counter()
    servers: dict[str, bool] = {}
    for part in parts:
        errors.update(part.errors)
        for server, worked in part.servers.items():
            servers[server] = worked or servers.get(server, False)
    ranked = dict(sorted(errors.items(), key=lambda item: (-item[1], item[0])))
    first = min(parts, key=lambda p: (not p.failed, p.seen.trace, p.seen.line, p.seen.seq))
    return Tool(
        name=first.name,
        listed=any(part.listed for part in parts),
        has_output_schema=any(part.has_output_schema for part in parts),
        calls=sum(part.calls for part in parts),
        succeeded=sum(part.succeeded for part in parts),
        failed=sum(part.failed for part in parts),
        unchecked=sum(part.unchecked for part in parts),
        commonest_error=next(iter(ranked), None),
        errors=ranked,
        servers=dict(sorted(servers.items())),
        seen=first.seen,
    )
