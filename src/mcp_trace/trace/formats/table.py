"""Every kind of file that we recognise.

To add a format, write its reader in this package and add a row here. Then add a writer to
`WRITERS` in tests/trace/samples.py, and a section to docs/reference/other-formats.md.
"""

from collections.abc import Callable, Iterator
from typing import Final, NamedTuple

from mcp_trace.trace.events import Event
from mcp_trace.trace.formats import (
    claude_desktop,
    har,
    inspector,
    inspector_network,
    jsonrpc_lines,
    mcpsnoop,
    native,
    vcr,
    vscode,
)
from mcp_trace.trace.formats.unjudgeable import UNREADABLE, Matcher, Unreadable
from mcp_trace.trace.recording import Recording


class Format(NamedTuple):
    """A kind of recording that can be judged."""

    name: str
    """The key of its sample, and the heading of its section in the docs."""
    description: str
    """Completes "the file is ..." in messages and in the help."""
    matches: Matcher
    read: Callable[[Recording], Iterator[Event]]


TRACE: Final = Format("Trace", "a trace", native.matches, native.read)

# The first row that matches decides. Our own format is last, since it also takes damaged files.
KNOWN_FILES: Final[tuple[Format | Unreadable, ...]] = (
    Format("HAR", "a HAR file", har.matches, har.read),
    Format("VCR", "a VCR cassette", vcr.matches, vcr.read),
    Format("mcpsnoop", "an mcpsnoop capture", mcpsnoop.matches, mcpsnoop.read),
    Format(
        "Inspector: Protocol", "an Inspector protocol export", inspector.matches, inspector.read
    ),
    Format(
        "Inspector: Network",
        "an Inspector network export",
        inspector_network.matches,
        inspector_network.read,
    ),
    Format("Claude Desktop", "a Claude Desktop log", claude_desktop.matches, claude_desktop.read),
    Format("VS Code", "a VS Code log", vscode.matches, vscode.read),
    Format("JSON-RPC lines", "JSON-RPC lines", jsonrpc_lines.matches, jsonrpc_lines.read),
    *UNREADABLE,
    TRACE,
)
FORMATS: Final = tuple(row for row in KNOWN_FILES if isinstance(row, Format))


def describe_other_formats() -> str:
    """Lists the formats other than our own, as in "a HAR file, ... or JSON-RPC lines"."""
    *others, last = (row.description for row in FORMATS if row is not TRACE)
    return f"{', '.join(others)} or {last}"
