"""Files that users pass by mistake, and logs that hold too little to judge."""

import re
from collections.abc import Callable
from typing import Final, NamedTuple

from mcp_trace.trace.formats.common import USE_RECORD
from mcp_trace.trace.recording import Recording

Matcher = Callable[[Recording], bool]


class Unreadable(NamedTuple):
    description: str
    """Completes "the file is ..." in the error."""
    matches: Matcher
    fix: str


def _has_members(*choices: str) -> Matcher:
    """Each choice names, between spaces, members that the file's first object has."""
    return lambda recording: any(recording.has_members(*names.split()) for names in choices)


def _starts_with(pattern: bytes) -> Matcher:
    return lambda recording: re.match(pattern, recording.head) is not None


def _has_line(pattern: bytes) -> Matcher:
    """A file of JSON is left out, since a server's own output can look like any log."""
    return lambda recording: (
        not recording.first_record
        and b'"jsonrpc"' not in recording.head
        and re.search(rb"(?m)^" + pattern, recording.head) is not None
    )


_NARROW: Final = "narrow the glob, or write reports to another folder"
_NO_MESSAGES: Final = "which holds no whole messages"
_SPANS: Final = "an export of OpenTelemetry spans, which name methods but hold no whole messages"

UNREADABLE: Final = (
    Unreadable(
        "a JSON report of mcp-trace, not a trace",
        _has_members("format verdict findings", "format verdict traces"),
        _NARROW,
    ),
    Unreadable(
        "a baseline of mcp-trace, not a trace",
        _has_members("format accepted"),
        "narrow the glob, or move it",
    ),
    Unreadable("a SARIF report, not a trace", _has_members("runs"), _NARROW),
    Unreadable(
        "a JUnit report, not a trace", _starts_with(rb"\s*(?:<\?xml[^>]*>\s*)?<testsuite"), _NARROW
    ),
    Unreadable(
        "a markdown report of mcp-trace, not a trace",
        _starts_with(rb"## \S+ MCP conformance: "),
        _NARROW,
    ),
    Unreadable("a Git LFS pointer", _starts_with(rb"version https://git-lfs"), "run git lfs pull"),
    Unreadable(
        f"a log of Claude Code, {_NO_MESSAGES}",
        _has_members(
            *(f"{level} timestamp sessionId" for level in ("debug", "error", "info")),
            "parentUuid sessionId",
        ),
        USE_RECORD,
    ),
    Unreadable(
        f"a debug log of Claude Code, {_NO_MESSAGES}",
        _has_line(rb'[-:.\dTZ ]{0,30}\[(?:DEBUG|ERROR)\] MCP server "'),
        USE_RECORD,
    ),
    Unreadable(
        f"a log of Cursor, {_NO_MESSAGES}",
        _has_line(
            rb"[-\d]{10} [:.\d]{12} \[\w+\] .{0,80}?(?:Handling \w+(?:Client|Offerings|Tool) action"
            rb"|Starting new stdio process with command|Creating \w+ transport)"
        ),
        USE_RECORD,
    ),
    Unreadable(
        _SPANS,
        _has_members(
            *("resourceSpans", "resourceLogs", "resourceMetrics", "traceId name"),
            *("name context attributes", "Name SpanContext"),
        ),
        USE_RECORD,
    ),
    Unreadable(_SPANS, _has_line(rb" {2}traceId: '[0-9a-f]{32}'"), USE_RECORD),
    Unreadable(
        f"an export of the MCP Inspector's Logs screen, {_NO_MESSAGES}",
        _has_members("receivedAt params"),
        f"export its Protocol or Network screen, or {USE_RECORD}",
    ),
    Unreadable(
        "a flow file of mitmproxy, in a format of its own",
        _starts_with(rb"\d{1,10}:\d{1,2}:(?:type|websocket|version|response|request|id);"),
        f"save it as HAR with mitmdump -nr FILE --set hardump=FILE.har, or {USE_RECORD}",
    ),
)
