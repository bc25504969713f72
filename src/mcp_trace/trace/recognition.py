"""Tells a file's format by its content, and hands it to that format's reader.

The readers of other tools' formats are imported when a file needs one.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, Final

import msgspec

from mcp_trace.protocol import strict_json
from mcp_trace.trace import errors
from mcp_trace.trace.document import Cursor, Record
from mcp_trace.trace.events import Event
from mcp_trace.trace.lines import Block, numbered_lines, read_blocks
from mcp_trace.trace.native import NativeReader, decode_event
from mcp_trace.trace.records import all_records, log_prefix, quote_start
from mcp_trace.trace.source import CHUNK_BYTES, Source, peek, preview

_HAR: Final = rb'\s*\{\s*"log"\s*:\s*\{'
_ARRAY: Final = rb"\s*\[\s*(?:[{\]]|\Z)"
_VS_CODE: Final = (
    rb"(?m)^(?:[^{\n]{0,80}\[(?:editor -> server|server -> editor)\] "
    rb"|[-\d]{10} [:.\d]{12} \[\w+\] (?:Starting server|Connection state:) )"
)
_BLOCKS_TO_TELL_BY: Final = 3
_MOST_LINE_BYTES: Final = 1 << 20
_EVENT_MEMBERS: Final = frozenset({"seq", "direction", "transport", "kind", "payload"})
_FORMATS: Final = "give a trace, a HAR file, an mcpsnoop capture, JSON-RPC lines or a VS Code log"
_NARROW: Final = "narrow the glob, or write reports to another folder"


def read_batches(chunks: Iterator[bytes], source: Source) -> Iterator[Iterable[Event]]:
    head, chunks = peek(chunks, CHUNK_BYTES)
    if re.match(_HAR, head):
        _refuse_if_strict(source, "a HAR file")
        from mcp_trace.trace.formats.har import read_har

        yield read_har(Cursor(chunks, source), source)
    elif re.match(_ARRAY, head):
        fix = "put one event on each line: jq -c '.[]' FILE"
        source.refuse_if_strict(1, "the file is a JSON array", fix)
        yield _read_records(Cursor(chunks, source).records(), source)
    else:
        yield from _read_lines(read_blocks(chunks, source), source)


def _read_lines(blocks: Iterator[Block], source: Source) -> Iterator[Iterable[Event]]:
    for block in blocks:
        if block.lines[0].strip() == b"":
            source.refuse_if_strict(block.first, "the line is blank", "delete it")
        if block.text.strip():
            break
    else:
        return
    blocks = chain([block], blocks)
    number, line = next(numbered_lines([block]))
    if _is_event(line):
        yield from NativeReader(source).read_blocks(blocks)
        return
    is_object = line.lstrip().startswith(b"{")
    first, blocks = preview(blocks, _BLOCKS_TO_TELL_BY)
    lines = [line[:_MOST_LINE_BYTES] for block in first for line in block.lines]
    block = Block(block.first, lines, b"\n".join(lines), _MOST_LINE_BYTES)
    if not is_object and re.search(_VS_CODE, block.text):
        _refuse_if_strict(source, "a VS Code log")
        from mcp_trace.trace.formats.vscode import read_vscode

        yield read_vscode(numbered_lines(blocks), source)
    elif _are_messages(block.lines):
        _refuse_if_strict(source, "bare JSON-RPC")
        from mcp_trace.trace.formats.bare import read_bare_lines

        yield read_bare_lines(numbered_lines(blocks), source)
    elif is_object or any(map(_is_event, block.lines)):
        yield _read_records(all_records(blocks, source), source)
    else:
        raise _explain_text(block, number, source)


def _read_records(records: Iterator[Record], source: Source) -> Iterator[Event]:
    first = next(records, None)
    if first is None:
        return
    records = chain([first], records)
    members = first.value if isinstance(first.value, dict) else {}
    if {"session_id", "direction"} <= members.keys() and "kind" not in members:
        _refuse_if_strict(source, "an mcpsnoop capture")
        from mcp_trace.trace.formats.mcpsnoop import read_mcpsnoop

        yield from read_mcpsnoop(records, source)
    elif _is_message(members):
        _refuse_if_strict(source, "bare JSON-RPC")
        from mcp_trace.trace.formats.bare import read_bare_records

        yield from read_bare_records(records, source)
    elif members.keys() & _EVENT_MEMBERS and "mcpServers" not in members:
        yield from NativeReader(source).read_records(records)
    else:
        raise _explain_json(first, members, source)


def _refuse_if_strict(source: Source, what: str) -> None:
    fix = "turn it into one: mcp-trace convert FILE"
    source.refuse_if_strict(None, f"the file is {what}, not a trace", fix)


def _is_event(line: bytes) -> bool:
    try:
        decode_event(line)
    except strict_json.FAILURES:
        return False
    return True


def _is_message(value: object) -> bool:
    return isinstance(value, dict) and "jsonrpc" in value and "seq" not in value


def _are_messages(lines: list[bytes]) -> bool:
    """Whether a JSON-RPC line comes before any event. A server may print other things first."""
    for line in lines:
        # An indented line is a part of a pretty-printed value.
        if not line.startswith(b"{"):
            continue
        try:
            value = msgspec.json.decode(line)
        except strict_json.FAILURES:
            if line.rstrip() == b"{":
                return False
            continue
        if _is_message(value) or value.keys() & _EVENT_MEMBERS:
            return _is_message(value)
    return False


def _explain_json(first: Record, members: dict[str, Any], source: Source) -> errors.TraceError:
    if {"format", "verdict", "findings"} <= members.keys():
        cause = "the file is a JSON report of mcp-trace, not a trace"
        return errors.NotATrace(source.path, first.line, cause, _NARROW)
    if {"format", "accepted"} <= members.keys():
        cause = "the file is a baseline of mcp-trace, not a trace"
        return errors.NotATrace(source.path, first.line, cause, "narrow the glob, or move it")
    if {"runs", "version"} <= members.keys():
        cause = "the file is a SARIF report, not a trace"
        return errors.NotATrace(source.path, first.line, cause, _NARROW)
    from mcp_trace.secrets import excerpt

    held = f"the members {excerpt(list(members), 80)}" if members else "no members"
    cause = f"the file is some other JSON, not a trace: it has {held}, and `seq` is missing"
    fix = _FORMATS
    for name, value in members.items():
        if name.isidentifier() and len(name) < 30 and _is_list_of_events(value):
            fix = f"take the events out: jq -c '.{name}[]' FILE"
    return errors.NotATraceEvent(source.path, first.line, cause, fix)


def _is_list_of_events(value: object) -> bool:
    first = value[0] if isinstance(value, list) and value else None
    return isinstance(first, dict) and ("seq" in first or "jsonrpc" in first)


def _explain_text(block: Block, number: int, source: Source) -> errors.TraceError:
    if re.match(rb"\s*(?:<\?xml[^>]*>\s*)?<testsuite", block.text):
        return errors.NotATrace(
            source.path, number, "the file is a JUnit report, not a trace", _NARROW
        )
    if re.match(rb"## \S+ MCP conformance: ", block.text):
        cause = "the file is a markdown report of mcp-trace, not a trace"
        return errors.NotATrace(source.path, number, cause, _NARROW)
    if block.text.startswith(b"version https://git-lfs"):
        return errors.NotATrace(
            source.path, number, "the file is a Git LFS pointer", "run git lfs pull"
        )
    for at, line in numbered_lines([block]):
        if prefixed := log_prefix(line, source, at):
            return prefixed
    start = quote_start(block.lines[number - block.first])
    cause = f"the file is not a trace: it starts with {start}, not with a JSON object"
    return errors.NotATrace(source.path, number, cause, _FORMATS)
