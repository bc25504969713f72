"""What must hold for any input to each parser, and the inputs that a search starts from."""

import gzip
import io
import json
from collections.abc import Iterable
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from mcp_trace.secrets import excerpt
from mcp_trace.trace.conversion import to_line
from mcp_trace.trace.errors import TraceError
from mcp_trace.trace.events import Event
from mcp_trace.trace.limits import Limits
from mcp_trace.trace.reader import read_log_pair, read_recording
from mcp_trace.trace.recording import Recording
from mcp_trace.trace.source import Source
from mcp_trace.trace.text import decode_chunks
from tests.trace import samples

LIMITS = Limits(max_line_bytes=4000, max_events=40, max_depth=12)
BETWEEN_LOGS = b"\n====\n"


def read_bytes(data: bytes, limits: Limits = LIMITS, strict: bool = False) -> Iterable[Event]:
    source = Source("input", limits, strict)
    chunks = decode_chunks(io.BufferedReader(io.BytesIO(data)), source)
    yield from read_recording(Recording(chunks, source))


def check_events(reading: Iterable[Event]) -> list[Event]:
    """Only a `TraceError` stops a reader, and what it yields can be written and read again."""
    events: list[Event] = []
    try:
        events.extend(reading)
    except TraceError as error:
        assert str(error).isprintable() or "\n" not in str(error)
        str(error).encode()
    assert len(events) <= LIMITS.max_events
    assert all(before.seq < after.seq for before, after in pairwise(events))
    assert all(event.line >= 1 for event in events)
    again = read_bytes(b"".join(map(to_line, events)), Limits(), strict=True)
    assert [repr(event.payload) for event in again] == [repr(event.payload) for event in events]
    for event in events[-1:]:
        assert len(excerpt(event.payload, 80).encode().decode()) <= 80
    return events


def any_format(data: bytes) -> None:
    check_events(read_bytes(data))
    # What the strict reader yields is what the standard library finds on that line.
    with suppress(TraceError):
        for event in read_bytes(data, strict=True):
            written = json.loads(data.splitlines()[event.line - 1])
            assert event.seq == written["seq"]
            assert event.kind != "message" or repr(event.payload) == repr(written["payload"])


def log_pair(data: bytes) -> None:
    with TemporaryDirectory() as folder:
        client, server = Path(folder, "client"), Path(folder, "server")
        for path, text in zip((client, server), data.partition(BETWEEN_LOGS)[::2], strict=True):
            path.write_bytes(text)
        events = check_events(read_log_pair(str(client), str(server), LIMITS))
    for path in (client, server):
        lines = [event.line for event in events if event.origin == str(path)]
        assert lines == sorted(set(lines))


def har(data: bytes) -> None:
    opened = set()
    for event in check_events(read_bytes(data)):
        if event.kind == "http" and event.direction == samples.C:
            opened.add(event.exchange)
        assert event.exchange in opened or not data.startswith(b'{"log": {')


def _trace_seeds() -> list[bytes]:
    http = {"kind": "http", "method": "POST", "headers": {"a": ["b"]}, "exchange": 1}
    close = {"kind": "lifecycle", "event": "transport-close", "exit": {"code": 0}}
    odd = samples.event(7, payload=["\ud800", 10**30, 1e300], sse={"id": "1"}, raw=None)
    events = [*samples.EVENTS[2:4], samples.event(5, **http), samples.event(6, **close), odd]
    text = "".join(json.dumps(event) + "\n" for event in events)
    pretty = "\n".join(json.dumps(event, indent=1) for event in events)
    forms = (text, pretty, json.dumps(events), "\ufeff" + text, "12:00 INFO " + text)
    return [*map(str.encode, forms), text.encode("utf-16"), gzip.compress(text.encode(), mtime=0)]


def _format_seeds() -> list[bytes]:
    junk = samples.vscode_line('Failed to parse message: "hello\\n"', "warning")
    unusual = (
        samples.lines(samples.mcpsnoop(samples.SESSION[2:5], transport="http", status=400)),
        samples.lines([samples.frame(1, "s2c", text="hi"), samples.frame(3, "meta", session="b")]),
        samples.vscode(samples.SESSION[2:5]) + junk + samples.vscode([], local=False),
    )
    return [text.encode() for text in (*samples.SAMPLES.values(), *unusual)] + _trace_seeds()


def _log_pair_seeds() -> list[bytes]:
    return [BETWEEN_LOGS.join(samples.log_of(party).encode() for party in (samples.C, samples.S))]


def _har_seeds() -> list[bytes]:
    packed = {"encoding": "base64", "text": "e30=", "size": 2}
    others = [
        samples.entry(12, None, samples.stream(samples.PROGRESS), error="net::ERR_ABORTED"),
        samples.entry(1, None, {"issuer": "x"}, url="https://a/.well-known/openid-configuration"),
        samples.entry(14, samples.CALL, {}, content=packed),
    ]
    entries = samples.har_entries()
    groups = (entries[:2], entries[2:], others)
    return [
        samples.har(*group, creator=creator, indent=None).encode()
        for group in groups
        for creator in ("mitmproxy", "Firefox")
    ]


TARGETS = {
    "formats": (any_format, _format_seeds),
    "log-pair": (log_pair, _log_pair_seeds),
    "har": (har, _har_seeds),
}
