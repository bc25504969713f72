"""Every kind of file that we recognise.

To add a format, write its reader in this package and add a row here. Then add a sample to
`SAMPLES` in tests/trace/samples.py, and a section to docs/trace-format.md.
"""

import re
from collections.abc import Callable, Iterator
from typing import Final, NamedTuple

from mcp_trace.trace.events import Event
from mcp_trace.trace.formats import har, jsonrpc_lines, mcpsnoop, native, vscode
from mcp_trace.trace.recording import Recording

Matcher = Callable[[Recording], bool]


class Format(NamedTuple):
    """A kind of recording that can be judged."""

    name: str
    """The key of its sample, and the heading of its section in the docs."""
    description: str
    """Completes "the file is ..." in messages and in the help."""
    matches: Matcher
    read: Callable[[Recording], Iterator[Event]]


class Unreadable(NamedTuple):
    """A kind of file that users pass by mistake, or a log that holds too little to judge."""

    description: str
    """Completes "the file is ..." in the error."""
    matches: Matcher
    fix: str


def has_members(*names: str) -> Matcher:
    return lambda recording: recording.first_object.keys() >= set(names)


def starts_with(pattern: bytes) -> Matcher:
    return lambda recording: re.match(pattern, recording.head) is not None


TRACE: Final = Format("Trace", "a trace", native.matches, native.read)
_NARROW: Final = "narrow the glob, or write reports to another folder"

# The first row that matches decides. A format that is one large JSON object, as HAR is, goes
# before the rows that look at `first_object`, which would decode all of it.
KNOWN_FILES: Final[tuple[Format | Unreadable, ...]] = (
    Format("HAR", "a HAR file", starts_with(rb'\s*\{\s*"log"\s*:\s*\{'), har.read),
    Format("mcpsnoop", "an mcpsnoop capture", mcpsnoop.matches, mcpsnoop.read),
    Format("VS Code", "a VS Code log", vscode.matches, vscode.read),
    Format("JSON-RPC lines", "JSON-RPC lines", jsonrpc_lines.matches, jsonrpc_lines.read),
    TRACE,
    Unreadable(
        "a JSON report of mcp-trace, not a trace",
        has_members("format", "verdict", "findings"),
        _NARROW,
    ),
    Unreadable(
        "a baseline of mcp-trace, not a trace",
        has_members("format", "accepted"),
        "narrow the glob, or move it",
    ),
    Unreadable("a SARIF report, not a trace", has_members("runs", "version"), _NARROW),
    Unreadable(
        "a JUnit report, not a trace", starts_with(rb"\s*(?:<\?xml[^>]*>\s*)?<testsuite"), _NARROW
    ),
    Unreadable(
        "a markdown report of mcp-trace, not a trace",
        starts_with(rb"## \S+ MCP conformance: "),
        _NARROW,
    ),
    Unreadable("a Git LFS pointer", starts_with(rb"version https://git-lfs"), "run git lfs pull"),
)
FORMATS: Final = tuple(row for row in KNOWN_FILES if isinstance(row, Format))


def describe_other_formats() -> str:
    """Lists the formats other than our own, as in "a HAR file, ... or JSON-RPC lines"."""
    *others, last = (row.description for row in FORMATS if row is not TRACE)
    return f"{', '.join(others)} or {last}"
