from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcp_trace.protocol.framing import LineSplitter
from mcp_trace.protocol.sse import SseEvent, SseParser
from mcp_trace.trace.events import Sse

STREAM = (
    b"\xef\xbb\xbfid: 1\r\nretry: 50\r\ndata:\r\n\r\n"
    b": comment\n\n"
    b"event: message\rdata: a\rdata:  b\r\r"
    b"retry: soon\nunknown\ndata:\xc3\xa9\r\n\n"
    b"data: never finished\n"
)


def in_chunks(parser, data, cuts):
    bounds = [0, *sorted(cuts), len(data)]
    return [item for start, end in pairwise(bounds) for item in parser.feed(data[start:end])]


@given(st.lists(st.integers(0, len(STREAM)), max_size=60))
def test_sse_however_it_is_chunked(cuts):
    assert in_chunks(SseParser(), STREAM, cuts) == [
        SseEvent(b"", Sse(id="1", retry=50)),
        SseEvent(b"a\n b", Sse(event="message")),
        SseEvent("é".encode(), Sse()),
    ]


@given(st.text("a\r\n").map(str.encode), st.lists(st.integers(0, 20)))
def test_lines_however_they_are_chunked(data, cuts):
    splitter = LineSplitter()
    assert [*in_chunks(splitter, data, cuts), splitter.rest()] == data.split(b"\n")


@pytest.mark.parametrize(("size", "kept"), [(100, 100), (101, 101), (5000, 101)])
def test_data_is_kept_only_far_enough_to_show_that_it_is_too_long(size, kept):
    stream = b"data: " + b"x" * size + b"\n\ndata: y\n\n"
    long, short = in_chunks(SseParser(100), stream, range(len(stream)))
    assert (len(long.data), short.data) == (kept, b"y")
