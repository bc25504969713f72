"""Bad input gets an error that names the line, the cause and the fix."""

import gzip
import json
import pickle

import pytest

from mcp_trace.trace import errors
from mcp_trace.trace.reader import read_events
from tests.trace.samples import EVENTS, event, lines

TWO = lines(EVENTS[:2])


def with_payload(text):
    return TWO + lines([event(2, payload="@")]).replace('"@"', text)


def without(name):
    return {key: value for key, value in event(2).items() if key != name}


@pytest.mark.parametrize(
    ("third", "words"),
    [
        *[(without(name), f"`{name}` is missing") for name in event(0)],
        (event(-1), "`seq` is -1"),
        (event("2"), '`seq` is "2"'),
        (event(True), "`seq` is true"),
        (event(None), "`seq` is missing"),
        (event(2, "sideways"), '`direction` is "sideways"'),
        (event(2, kind=["message"]), "`kind` is"),
        (event(2, kind="lifecycle"), "`event` is missing"),
        (event(2, kind="http", status="200"), '`status` is "200"'),
        (event(2, kind="http", headers=[["a", "b"]]), "`headers` is"),
        (event(2, sse={"retry": "soon"}), "`sse` is"),
        ([event(2)], "not an object"),
    ],
)
def test_a_value_that_is_no_event_names_the_member(refusal, third, words):
    error, events = refusal(TWO + lines([third]))
    assert (type(error), error.line, len(events)) == (errors.NotATraceEvent, 3, 2)
    assert words in str(error)


def test_null_is_an_absent_member_but_a_present_payload(read):
    optional = dict.fromkeys(["ts", "method", "status", "headers", "event", "exchange", "sse"])
    (only,) = read(lines([event(5, payload=None, colour="red", **optional)]))
    assert (only.seq, only.payload, only.headers) == (5, None, None)


def test_headers_may_be_lists_and_numbers_and_keep_their_case(read):
    headers = {"Accept": ["a", "b"], "content-length": 5, "gone": None}
    (only,) = read(lines([event(0, kind="http", method="post", headers=headers)]))
    assert (only.method, only.headers) == ("post", {"Accept": "a, b", "content-length": "5"})


def test_a_trace_cannot_choose_its_own_place(read):
    (only,) = read(lines([event(0) | {"mcp-trace:line": 9, "mcp-trace:origin": "/etc/passwd"}]))
    assert (only.line, only.origin) == (1, None)


def test_seq_errors_give_both_values(refusal):
    error, _ = refusal(lines([event(4), event(9), event(9)]))
    assert (type(error), error.line) == (errors.SeqNotIncreasing, 3)
    assert "9 follows 9" in str(error)
    error, events = refusal(lines(EVENTS * 2))
    assert "0 follows 7, as if two traces were joined; pass them as separate files" in str(error)
    assert len(events) == len(EVENTS)


@pytest.mark.parametrize(
    ("content", "kind", "words"),
    [
        ("web-1 | " + TWO, errors.LogPrefix, '"web-1 | "'),
        ("[12:00] " + TWO, errors.LogPrefix, "sed"),
        ('{"name": "x", "version": "1"}', errors.NotATraceEvent, "other JSON"),
        (json.dumps({"events": EVENTS}, indent=1), errors.NotATraceEvent, "jq -c '.events[]'"),
        ('{\n"format": 1, "verdict": "pass", "findings": []}', errors.NotATrace, "JSON report"),
        ('{"version": "2.1.0", "runs": []}', errors.NotATrace, "SARIF"),
        ('<?xml version="1.0"?>\n<testsuites/>', errors.NotATrace, "JUnit"),
        ('{"format": 1, "accepted": []}', errors.NotATrace, "baseline"),
        ("## ✅ MCP conformance: pass\n", errors.NotATrace, "markdown report"),
        ("version https://git-lfs.github.com/spec/v1\n", errors.NotATrace, "git lfs pull"),
        ("# Notes\n", errors.NotATrace, 'starts with "# Notes"'),
        ("```json\n" + TWO, errors.NotJson, 'starts with "```json"'),
        (b"PK\x03\x04....", errors.NotATrace, "zip"),
        (gzip.compress(b"")[:10] + b"\xff" * 20, errors.BadEncoding, "gzip data is damaged"),
        (TWO.encode("cp1252", "replace"), errors.BadEncoding, "0xE9"),
    ],
    ids=range(15),
)
def test_other_files_are_named_for_what_they_are(refusal, content, kind, words):
    error, events = refusal(content)
    assert (type(error), events) == (kind, [])
    assert words in str(error)


@pytest.mark.parametrize(
    "last",
    [lines([EVENTS[0] | {"seq": 2}]), with_payload(r'[true,null,-1.5e+3,"\u00e9"]')[len(TWO) :]],
)
def test_a_last_line_cut_at_any_byte(refusal, last):
    data = last.strip().encode()
    for size in range(1, len(data)):
        error, events = refusal(TWO.encode() + data[:size])
        assert (type(error), error.line, len(events)) == (errors.CutShort, 3, 2), data[:size]


def test_a_cut_array_or_gzip_gives_what_came_before(refusal):
    for content in (json.dumps(EVENTS)[:-20], gzip.compress(lines(EVENTS).encode(), 0)[:-20]):
        error, events = refusal(content)
        assert (type(error), len(events)) == (errors.CutShort, len(EVENTS) - 1)


@pytest.mark.parametrize("as_array", [False, True])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    ("encoding", "bad", "words"),
    [("utf-8", b"\xff", "0xFF is not valid UTF-8"), ("utf-16-le", b"\x00\xd8", "UTF-16")],
)
def test_events_before_a_bad_byte_are_read(refusal, as_array, pack, encoding, bad, words):
    text = lines([*map(event, range(500)), event(500, payload="@"), event(501)])
    if as_array:
        text = "[" + text.strip().replace("\n", ",\n") + "]"
    error, events = refusal(pack(text.encode(encoding).replace("@".encode(encoding), bad)))
    assert (type(error), error.line, len(events)) == (errors.BadEncoding, 501, 500)
    assert words in str(error)


def test_utf_16_cut_in_the_middle_of_a_character(refusal):
    error, events = refusal(lines(EVENTS[:3]).encode("utf-16")[:-9])
    assert (type(error), error.line, len(events)) == (errors.CutShort, 3, 2)


@pytest.mark.parametrize("broken", ['{"seq": 2,', '{"seq": 2, "kind": "mes', "oops", '{"seq": 2]'])
def test_a_broken_line_in_the_middle_is_not_called_cut_short(refusal, broken):
    error, events = refusal(TWO + broken + "\n" + lines(EVENTS[3:]))
    assert (type(error), error.line, len(events)) == (errors.NotJson, 3, 2)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (str(2**200), 2**200),
        (r'"\ud83d"', "\ud83d"),
        (r'{"\udc00": 1.0}', {"\udc00": 1.0}),
        ('{"a": 1, "a": 1}', {"a": 1}),
        (r'"\u003a"', ":"),
    ],
    ids=range(5),
)
def test_odd_values_are_kept(read, text, value):
    assert repr(read(with_payload(text))[2].payload) == repr(value)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("NaN", errors.NotJson),
        ("[-Infinity]", errors.NotJson),
        ("1e999", errors.TooLarge),
        ("9" * 5000, errors.TooLarge),
        ('{"id": 1, "id": 2}', errors.DuplicateKey),
        ('{"id": 1, "id": true}', errors.DuplicateKey),
        (r'{"id": 1, "\u0069d": "\u003a"}', errors.DuplicateKey),
        ('1, "seq": 3', errors.DuplicateKey),
        ('1, "other": {"a": 1, "a": 2}', errors.DuplicateKey),
    ],
    ids=range(9),
)
def test_values_that_cannot_be_kept_are_refused(refusal, text, kind):
    error, events = refusal(with_payload(text))
    assert (type(error), error.line, len(events)) == (kind, 3, 2)


def test_a_missing_file_and_a_folder_are_unreadable(tmp_path):
    for path in (tmp_path / "none", tmp_path):
        with pytest.raises(errors.UnreadableTrace, match="cannot be read"):
            list(read_events(str(path)))


def test_errors_print_their_place_and_pickle():
    error = pickle.loads(pickle.dumps(errors.CutShort("a.jsonl", 3, "cause", "fix")))
    assert (type(error), str(error)) == (errors.CutShort, "a.jsonl:3: cause; fix")
    assert str(errors.NotATrace("a.jsonl", None, "cause", "fix")) == "a.jsonl: cause; fix"


def test_two_input_requests_under_one_key_are_both_kept(read):
    first, last = '{"method": "roots/list"}', '{"method": "elicitation/create"}'
    payload = read(with_payload(f'{{"k": {first}, "k": {last}}}'))[2].payload
    replaced = {"mcp-trace:replaced": [{"method": "roots/list"}]}
    assert payload == {"k": {"method": "elicitation/create"} | replaced}
