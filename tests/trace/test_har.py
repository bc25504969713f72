import base64
import json

import pytest

from mcp_trace.protocol.sse import SseParser
from mcp_trace.trace import errors
from mcp_trace.trace.events import Sse
from tests.trace.samples import (
    CALL,
    CALLED,
    HELLO,
    PROGRESS,
    READY,
    SESSION,
    WELCOME,
    C,
    S,
    entry,
    har,
    har_entries,
    lacks,
    messages,
    stream,
)

OPENING = har_entries()[:2]


def test_events_point_at_their_own_lines(read):
    text = har(*OPENING)
    events = read(text)[:4]
    starts = [text.splitlines()[event.line - 1].split(":")[0].strip() for event in events]
    assert starts == ['"request"', '"text"', '"response"', '"text"']
    assert {event.exchange for event in events} == {1}
    assert (events[0].method, events[0].target, events[2].status) == ("POST", "/mcp", 200)


def test_order_is_trusted_until_exchanges_overlap(read):
    assert lacks(read(har(*OPENING))) == {}
    events = read(har(*har_entries()))
    assert [(event.exchange, event.lacks) for event in events if event.lacks] == [(3, ["order"])]


def test_a_stream_keeps_its_fields(read):
    (progress,) = [event for event in read(har(*har_entries())) if event.payload == PROGRESS]
    assert (progress.sse, progress.sse_before) == (Sse(event="message"), [Sse(id="1")])


def test_causes_outrank_rough_timings(read):
    entries = har_entries()
    entries[0]["timings"]["wait"] = entries[3]["timings"]["wait"] = 500
    assert messages(read(har(*entries))) == SESSION


def test_the_older_transport_answers_on_its_stream(read):
    body = "event: endpoint\ndata: /in?s=1\n\n" + stream(WELCOME, PROGRESS, CALLED)
    sent = enumerate([HELLO, READY, CALL], 1)
    posts = [entry(10 * n, message, url="http://h/in?s=1") for n, message in sent]
    del posts[0]["response"]["headers"][1]
    events = read(har(*posts, entry(0, None, body, url="http://h/sse", lasts=50)))
    assert messages(events) == [(S, "/in?s=1"), *SESSION[:5], (S, CALLED)]


@pytest.mark.parametrize(
    ("creator", "error", "closers"),
    [
        ("mitmproxy", None, [S]),
        ("WebInspector", "net::ERR_ABORTED", [C]),
        ("WebInspector", None, []),
    ],
)
def test_a_close_appears_only_where_the_file_shows_it(read, creator, error, closers):
    events = read(har(entry(0, CALL, stream(PROGRESS), error=error), creator=creator))
    assert [event.direction for event in events if event.kind == "lifecycle"] == closers


@pytest.mark.parametrize(
    ("answer", "content"),
    [
        (CALLED, {"size": 40}),
        (CALLED, {}),
        (CALLED, {"size": 40, "text": '{"jso'}),
        ("", {"text": ""}),
    ],
)
def test_a_body_that_was_not_kept_is_a_lack(read, answer, content):
    events = read(har(entry(0, CALL, answer, content=content), creator="mitmproxy"))
    assert [event.kind for event in events] == ["http", "message", "http"]
    assert events[2].lacks == ["events"]


def test_base64_bodies_and_junk(read):
    packed = {"encoding": "base64", "text": base64.b64encode(json.dumps(CALLED).encode()).decode()}
    assert read(har(entry(0, CALL, {}, content=packed)))[-1].payload == CALLED
    assert read(har(entry(0, CALL, {}, content={"text": "<html>"})))[-1].raw


def test_other_traffic_is_left_aside(read, refusal):
    others = [
        entry(3, {"jsonrpc": "2.0", "id": 1, "method": "eth_call"}, {}, url="http://h/rpc"),
        entry(4, None, verb="OPTIONS"),
        entry(5, None, {}, headers={"Accept": "text/html"}),
        entry(6, {"code": "c"}, {}, url="http://h/token", headers={"MCP-Protocol-Version": "x"}),
        entry(7, None, {}, url="http://h/.well-known/appspecific/devtools.json"),
    ]
    assert {event.exchange for event in read(har(*others, *OPENING))} == {1, 2}
    assert "none of this HAR file's 5 entries" in str(refusal(har(*others))[0])


def test_discovery_documents(read):
    path = "/.well-known/oauth-protected-resource"
    asked, answered = read(
        har(entry(-9, None, {"resource": "r"}, url=f"http://h{path}?a=b"), *OPENING)
    )[:2]
    assert (asked.path, answered.document) == (path, {"resource": "r"})
    assert asked.exchange == answered.exchange


def test_a_damaged_file_gives_the_entries_before_the_damage(refusal):
    error, events = refusal(har(*har_entries())[:-200])
    assert (type(error), events[0].lacks) == (errors.CutShort, ["events"])
    error, _ = refusal(har(*OPENING, entry(0) | {"startedDateTime": "noon"}))
    assert "startedDateTime" in str(error)


def test_stream_syntax():
    body = b"\xef\xbb\xbfdata:a\r\ndata:  b\r\n\r\n: note\n\nretry: x\nretry: 5\rid\r\rdata: lost\n"
    assert [(event.fields, event.data) for event in SseParser().feed(body)] == [
        (Sse(), b"a\n b"),
        (Sse(id="", retry=5), b""),
    ]


def test_a_query_keeps_its_names_alone(read):
    text = har(*OPENING).replace('/mcp"', '/mcp?access_token=s3cret&a=b"')
    assert read(text)[0].target == "/mcp?access_token=[masked]&a=[masked]"
