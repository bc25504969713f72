"""Reads one file that holds both parties' JSON-RPC messages, with nothing around them."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, pairwise
from typing import Any, Final

import msgspec

from mcp_trace.protocol import strict_json
from mcp_trace.trace import errors
from mcp_trace.trace.events import (
    LACKS_CERTAINTY,
    LACKS_EVENTS,
    LACKS_ORDER,
    LACKS_START,
    STDIO,
    TO_SERVER,
    Direction,
    Event,
)
from mcp_trace.trace.formats.common import (
    Numbering,
    Sent,
    parse_sent,
    refuse_unfinished_end,
    starts_mid_session,
)
from mcp_trace.trace.formats.native import EVENT_MEMBERS
from mcp_trace.trace.formats.senders import Senders
from mcp_trace.trace.recording import Recording
from mcp_trace.trace.source import Source

# How many messages are read ahead, to see whether the file holds both parties' messages in order.
_LOOK_AHEAD: Final = 50
_MAX_DROPPED: Final = 100_000
_USE_TWO_LOGS: Final = "give each party's log by itself, with --client-log and --server-log"

_WithDirection = tuple[Sent, Direction | None]


def matches(recording: Recording) -> bool:
    return _is_message(recording.first_object) or _has_message_lines(recording)


def _is_message(members: dict[str, Any]) -> bool:
    return "jsonrpc" in members and "seq" not in members


def _has_message_lines(recording: Recording) -> bool:
    """Whether a JSON-RPC line comes before any event. A server may print other things first."""
    for line in () if recording.is_array else recording.head.split(b"\n"):
        if line.rstrip() == b"{":  # The values are pretty-printed.
            return False
        if line.startswith(b"{"):
            with suppress(*strict_json.FAILURES):
                members = msgspec.json.decode(line)
                if _is_message(members) or not EVENT_MEMBERS.isdisjoint(members):
                    return _is_message(members)
    return False


def read(recording: Recording) -> Iterator[Event]:
    source = recording.source
    if _has_message_lines(recording):
        sent = (parse_sent(text, source, number) for number, text in recording.lines())
        return _read(refuse_unfinished_end(sent, source), source)
    return _read((Sent(record.line, record.value) for record in recording.records()), source)


def _read(messages: Iterator[Sent], source: Source) -> Iterator[Event]:
    senders, numbering = Senders(), Numbering(source)
    directed = ((sent, senders.direction_of(sent.payload)) for sent in messages)
    # The latest event is held back, so that it can say that messages after it were dropped.
    held: Event | None = None
    dropped = 0
    try:
        for sent, direction in _note_lacks(directed, numbering):
            dropped = 0 if direction else dropped + 1
            if dropped > _MAX_DROPPED:
                cause = f"more than {_MAX_DROPPED} lines in a row show no sender"
                raise errors.NotATrace(source.path, sent.line, cause, _USE_TWO_LOGS)
            if direction is None:
                numbering.declare_lack(LACKS_EVENTS)
            elif senders.missed_a_request:
                numbering.declare_lack(LACKS_CERTAINTY)
            if direction is not None:
                event = numbering.add(sent.event(direction, STDIO))
                if held:
                    yield held
                held = event
    except errors.TraceError:
        if held:
            yield numbering.attach_lacks(held)
        raise
    if held is None:
        cause = "no line of this JSON-RPC log shows which party sent it"
        raise errors.NotATrace(source.path, None, cause, _USE_TWO_LOGS)
    yield numbering.attach_lacks(held)


def _note_lacks(
    directed: Iterator[_WithDirection], numbering: Numbering
) -> Iterator[_WithDirection]:
    """Passes the messages on, after noting what the first of them show the file to lack."""
    first: list[_WithDirection] = []
    failure = None
    try:
        first.extend(islice(directed, _LOOK_AHEAD))
    except errors.TraceError as error:
        failure = error
    known = [(sent, direction) for sent, direction in first if direction]
    turns = sum(before[1] != after[1] for before, after in pairwise(known))
    if turns == 0:
        numbering.declare_lack(LACKS_CERTAINTY)
    elif starts_mid_session(known[0][0].payload):
        numbering.declare_lack(LACKS_START)
    if turns == 1 and sum(direction == TO_SERVER for _, direction in known) > 1:
        # One party's log was appended to the other's.
        numbering.declare_lack(LACKS_ORDER)
    yield from first
    if failure:
        raise failure
    yield from directed
