"""Reads the events of a file, in whichever format it is."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from mcp_trace.secrets import excerpt
from mcp_trace.trace import errors
from mcp_trace.trace.events import Event
from mcp_trace.trace.formats.log_pair import read_pair
from mcp_trace.trace.formats.table import KNOWN_FILES, TRACE, describe_other_formats
from mcp_trace.trace.formats.unjudgeable import Unreadable
from mcp_trace.trace.limits import DEFAULT_LIMITS, Limits
from mcp_trace.trace.recording import Recording
from mcp_trace.trace.records import log_prefix_error, quote_start
from mcp_trace.trace.source import Source
from mcp_trace.trace.text import gzip_damage, read_chunks


def read_events(
    path: str,
    limits: Limits = DEFAULT_LIMITS,
    *,
    strict: bool = False,
    on_read: Callable[[int], None] | None = None,
) -> Iterator[Event]:
    """Yields a file's events ("-" is standard input) up to its first `TraceError`, then raises.

    With `strict`, only plain JSON Lines in our own format is read.
    """
    source = Source(path, limits, strict, on_read)
    with _reporting_out_of_memory(path), closing(read_chunks(source)) as chunks:
        try:
            yield from read_recording(Recording(chunks, source))
        except errors.TraceError as error:
            raise gzip_damage(source, error.line) or error from None


def read_log_pair(
    client_log: str, server_log: str, limits: Limits = DEFAULT_LIMITS
) -> Iterator[Event]:
    """Yields one trace from two logs: what a client wrote, and what its server wrote."""
    with _reporting_out_of_memory(client_log):
        yield from read_pair(Source(client_log, limits), Source(server_log, limits))


def read_recording(recording: Recording) -> Iterator[Event]:
    """Hands the file to the reader of its format, or raises an error that says what it is."""
    source = recording.source
    kind = next((row for row in KNOWN_FILES if row.matches(recording)), None)
    if kind is None:
        raise _unknown_json(recording) if recording.first_record else _unknown_text(recording)
    if isinstance(kind, Unreadable):
        cause = f"the file is {kind.description}"
        raise errors.NotATrace(source.path, _first_line(recording), cause, kind.fix)
    if kind is not TRACE:
        cause = f"the file is {kind.description}, not a trace"
        source.refuse_if_strict(None, cause, "turn it into one: mcp-trace convert FILE")
    return kind.read(recording)


def _first_line(recording: Recording) -> int:
    """The number of the line on which the file's content starts."""
    if recording.first_record:
        return recording.first_record.line
    head = recording.head
    return head.count(b"\n", 0, len(head) - len(head.lstrip())) + 1


def _unknown_json(recording: Recording) -> errors.TraceError:
    members = recording.first_object
    held = f"the members {excerpt(list(members), 80)}" if members else "no members"
    cause = f"the file is some other JSON, not a trace: it has {held}, and `seq` is missing"
    fix = f"give a trace, {describe_other_formats()}"
    for name, value in members.items():
        if name.isidentifier() and len(name) < 30 and _is_list_of_events(value):
            fix = f"take the events out: jq -c '.{name}[]' FILE"
    return errors.NotATraceEvent(recording.source.path, _first_line(recording), cause, fix)


def _is_list_of_events(value: object) -> bool:
    first = value[0] if isinstance(value, list) and value else None
    return isinstance(first, dict) and ("seq" in first or "jsonrpc" in first)


def _unknown_text(recording: Recording) -> errors.TraceError:
    lines = recording.head.split(b"\n")
    for number, line in enumerate(lines, 1):
        if error := log_prefix_error(line, recording.source, number):
            return error
    number = _first_line(recording)
    start = quote_start(lines[number - 1])
    cause = f"the file is not a trace: it starts with {start}, not with a JSON object"
    fix = f"give a trace, {describe_other_formats()}"
    return errors.NotATrace(recording.source.path, number, cause, fix)


@contextmanager
def _reporting_out_of_memory(path: str) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        cause = "memory ran out while an event was decoded"
        fix = "allow more memory, or lower --max-line-bytes to find the line"
        raise errors.TooLarge(path, None, cause, fix) from None
