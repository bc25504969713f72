import gzip
import json
from itertools import chain, repeat
from unittest.mock import patch

import pytest

from mcp_trace.protocol import strict_json
from mcp_trace.trace import errors
from mcp_trace.trace.limits import Limits
from mcp_trace.trace.reader import read_recording
from mcp_trace.trace.recording import Recording
from mcp_trace.trace.source import Source
from tests.trace.samples import EVENTS, event, lines
from tests.trace.test_saved_forms import FORMATS


def nested(depth):
    return "[" * depth + "]" * depth


@pytest.mark.parametrize("end", ["\n", "\r\n", ""])
def test_the_line_limit_is_inclusive(read, refusal, end):
    longest = json.dumps(event(1, payload="x" * 100_000))
    text = lines([event(0)]) + longest + end
    assert len(read(text, max_line_bytes=len(longest))) == 2
    error, events = refusal(text, max_line_bytes=len(longest) - 1)
    assert (type(error), error.line, len(events)) == (errors.LineTooLong, 2, 1)
    assert "--max-line-bytes" in str(error)


@pytest.mark.parametrize("format", FORMATS)
def test_each_limit_holds_for_each_format(read, refusal, format):
    text = gzip.compress(FORMATS[format].encode())
    count = len(read(text))
    assert len(read(text, max_events=count)) == count
    error, events = refusal(text, max_events=count - 1)
    assert type(error) is errors.TooManyEvents
    assert "--max-events" in str(error)
    assert 0 < len(events) < count
    assert type(refusal(text, max_line_bytes=100)[0]) is errors.LineTooLong
    assert type(refusal(text, max_depth=2)[0]) is errors.TooDeep


def test_in_an_array_the_line_limit_is_for_each_event(read):
    assert len(read(json.dumps(EVENTS), max_line_bytes=400)) == len(EVENTS)


def test_small_values_after_a_large_one_are_not_scanned_again(read):
    events = [event(0, payload="x" * 2_200_000), *map(event, range(1, 15_000))]
    with patch.object(strict_json, "depths", wraps=strict_json.depths) as scans:
        assert len(read(json.dumps(events))) == len(events)
    assert scans.call_count < 5


@pytest.mark.parametrize("wrap", ["{}", "[{}]"])
def test_the_depth_limit_is_inclusive_and_counts_the_event(read, refusal, wrap):
    line = wrap.format(json.dumps(event(0, payload="@")))
    assert len(read(line.replace('"@"', nested(199)))) == 1
    for depth in (200, 100_000):
        error, _ = refusal(line.replace('"@"', nested(depth)))
        assert "more than 200 levels deep; raise --max-depth" in str(error)
    error, _ = refusal(line.replace('"@"', nested(100_000)), max_depth=10**6)
    assert "no flag lifts this" in str(error)


def test_brackets_in_strings_are_not_nesting(read):
    payload = ['\\"' + "[" * 300_000, "\\", "{" * 300, [[]] * 300]
    assert read(lines([event(0, payload=payload)]))[0].payload == payload


@pytest.mark.parametrize(
    ("start", "filler"),
    [
        (b'{"jsonrpc": "2.0", "method": "initialize"}\n', b"x"),
        (b"", b" "),
        (b'{"seq": 0, "payload": "', b"x"),
        (b'{\n"payload": [', b"[],\n"),
        (b'[{"payload": "', b"x"),
        (b"[", b"\n"),
        (b'{"log": {"entries": [{"a": [', b"1,"),
    ],
)
def test_endless_input_is_refused_at_the_limit(start, filler):
    source = Source("endless", Limits(max_line_bytes=2 << 20))
    chunks = chain([start + filler], repeat(filler * 10_000, 1000))
    with pytest.raises(errors.LineTooLong):
        list(read_recording(Recording(chunks, source)))
    assert sum(1 for _ in chunks) > 600


def test_a_large_first_event_is_read(read):
    payload = "x" * (9 << 20)
    assert [got.payload for got in read(lines([event(0, payload=payload)]))] == [payload]


def test_endless_blank_lines_are_refused():
    source = Source("endless", Limits(max_events=1))
    with pytest.raises(errors.TooManyEvents, match="lines"):
        list(read_recording(Recording(repeat(b"\n" * 100_000), source)))
