"""Reads our own format.

Valid lines are decoded a block at a time, which is fast. A block with anything unusual in it is
decoded again a value at a time, which accepts more layouts and explains each error.
"""

import gc
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, Final

import msgspec
from msgspec import UNSET

from mcp_trace.protocol import strict_json
from mcp_trace.secrets import excerpt
from mcp_trace.trace import errors
from mcp_trace.trace.cursor import Record
from mcp_trace.trace.events import Event
from mcp_trace.trace.lines import Block, read_blocks
from mcp_trace.trace.recording import Recording
from mcp_trace.trace.records import records_of_lines
from mcp_trace.trace.source import Source

EVENT_MEMBERS: Final = frozenset({"seq", "direction", "transport", "kind", "payload"})

_decode_event: Final = msgspec.json.Decoder(Event).decode
_BYTES_WORTH_COLLECTING: Final = 32 * 2**20
_EXPECTED: Final = {
    "seq": "an unsigned integer",
    "direction": '"client-to-server" or "server-to-client"',
    "transport": '"stdio" or "streamable-http"',
    "kind": '"message", "http" or "lifecycle"',
    "event": '"transport-open", "transport-close" or "transport-abort"',
    "payload": "the JSON that was sent",
    "headers": "an object of strings",
    "sse": "an object with a string `id`, a string `event` and an integer `retry`",
    "sse_before": "a list of objects like `sse`",
    "exit": "an object with an integer `code`, or a `signal`",
    "lacks": "a list of strings",
    "recorder_notes": "a list of objects with a string `text`",
    "oauth": "an object",
    "protects": "a URL",
    "timeout": "a number of seconds",
    **dict.fromkeys(("ts", "method", "path", "target", "test"), "a string"),
    **dict.fromkeys(("status", "exchange"), "an integer"),
    **dict.fromkeys(("raw", "deliberate", "variant"), "true or false"),
}
_MEMBERS: Final = (*_EXPECTED, "document")
_REQUIRED: Final = ("seq", "direction", "transport", "kind")
_REQUIRED_BY_KIND: Final = {"message": "payload", "lifecycle": "event"}


def matches(recording: Recording) -> bool:
    """An empty or damaged file matches too, since this reader can say what is wrong with it."""
    if recording.first_record:
        members = recording.first_object
        return not EVENT_MEMBERS.isdisjoint(members) and "mcpServers" not in members
    head = recording.head
    return recording.starts_with_json or not head.strip() or any(map(_is_event, head.split(b"\n")))


def _is_event(line: bytes) -> bool:
    try:
        _decode_event(line)
    except strict_json.FAILURES:
        return False
    return True


def read(recording: Recording) -> Iterator[Event]:
    reader = _Reader(recording.source)
    if recording.is_array:
        return reader.read_records(recording.records())
    return reader.read_blocks(read_blocks(recording.chunks(), recording.source))


class _Reader:
    """Decodes one file's events, and checks their order and number."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._count = 0
        self._seq = -1
        self._has_other_members = False

    def read_blocks(self, blocks: Iterator[Block]) -> Iterator[Event]:
        uncollected = 0
        for block in blocks:
            # The collector counts objects and not bytes, so a few huge messages never set it off.
            uncollected += block.longest
            if uncollected > _BYTES_WORTH_COLLECTING:
                uncollected = 0
                gc.collect()
            yield from self._read_plain(block) or self.read_records(
                records_of_lines(block, blocks, self._source)
            )

    def _read_plain(self, block: Block) -> list[Event] | None:
        """The block's events if each line is a valid event, or else None."""
        too_many = self._count + len(block.lines) > self._source.limits.max_events
        if too_many or self._is_too_deep(block):
            return None
        try:
            events = list(map(_decode_event, block.lines))
            if not self._kept_every_member(block, events):
                return None
        except strict_json.FAILURES:
            return None
        seq = self._seq
        for line, event in enumerate(events, block.first_number):
            if event.seq <= seq:
                return None
            seq = event.seq
            event.line = line
            event.origin = None
            if event.kind == "message":
                if event.payload is UNSET:
                    return None
            elif event.kind == "lifecycle" and event.event is None:
                return None
        self._seq = seq
        self._count += len(events)
        return events

    def _is_too_deep(self, block: Block) -> bool:
        limit = self._source.limits.max_depth
        # A valid line closes each bracket that it opens, so a short one cannot be too deep.
        shallow = 2 * limit + 1
        return block.longest > shallow and any(
            strict_json.is_too_deep(line, limit) for line in block.lines if len(line) > shallow
        )

    def _kept_every_member(self, block: Block, events: list[Event]) -> bool:
        if not self._has_other_members and strict_json.kept_every_member(block.text, events):
            return True
        # An `Event` also drops unknown and null members, which a plain decoding keeps.
        self._has_other_members = True
        values = list(map(msgspec.json.decode, block.lines))
        return strict_json.kept_every_member(block.text, values)

    def read_records(self, records: Iterable[Record]) -> Iterator[Event]:
        for record in records:
            event = self._to_event(record)
            if event.seq <= self._seq:
                raise self._out_of_order(event)
            if self._count >= self._source.limits.max_events:
                raise self._source.too_many_events(event.line)
            self._seq = event.seq
            self._count += 1
            yield event

    def _to_event(self, record: Record) -> Event:
        value = record.value
        if not isinstance(value, dict):
            cause = f"it is {_show(value)}, not an object"
            raise self._not_an_event(record, cause, "write each event as one JSON object")
        members = {name: value[name] for name in _MEMBERS if name in value}
        if isinstance(members.get("headers"), dict):
            members["headers"] = _flatten_headers(members["headers"])
        for name in chain(_REQUIRED, [_REQUIRED_BY_KIND.get(str(value.get("kind")), "kind")]):
            if name not in members or (members[name] is None and name != "payload"):
                raise self._not_an_event(record, f"`{name}` is missing", f"give {_EXPECTED[name]}")
        try:
            event = msgspec.convert(members, Event)
        except (msgspec.ValidationError, UnicodeError):
            name = next(name for name in members if not _is_valid_member(name, members[name]))
            shown = "of another shape" if name == "headers" else _show(members[name])
            cause = f"`{name}` is {shown}"
            raise self._not_an_event(record, cause, f"give {_EXPECTED[name]}") from None
        event.line = record.line
        return event

    def _not_an_event(self, record: Record, cause: str, fix: str) -> errors.NotATraceEvent:
        cause = f"this is not a trace event: {cause}"
        return errors.NotATraceEvent(self._source.path, record.line, cause, fix)

    def _out_of_order(self, event: Event) -> errors.SeqNotIncreasing:
        cause = f"`seq` is not increasing: {_show(event.seq)} follows {_show(self._seq)}"
        fix = "number the events in the order in which they happened"
        if event.seq <= 1 and event.seq < self._seq:
            cause += ", as if two traces were joined"
            fix = "pass them as separate files"
        return errors.SeqNotIncreasing(self._source.path, event.line, cause, fix)


def _flatten_headers(headers: dict[str, Any]) -> dict[str, Any]:
    """Turns the lists and numbers that Node and Go use as header values into strings."""
    flat = {}
    for name, value in headers.items():
        if isinstance(value, list) and all(isinstance(item, str) for item in value):
            flat[name] = ", ".join(value)
        elif value is not None:
            flat[name] = str(value) if type(value) is int else value
    return flat


def _is_valid_member(name: str, value: object) -> bool:
    valid = {"seq": 0, "direction": "client-to-server", "transport": "stdio", "kind": "http"}
    try:
        msgspec.convert({**valid, name: value}, Event)
    except (msgspec.ValidationError, UnicodeError):
        return False
    return True


def _show(value: object) -> str:
    return excerpt(value, 60)
