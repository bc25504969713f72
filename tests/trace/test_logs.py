"""Bare JSON-RPC lines, pairs of logs, mcpsnoop captures and VS Code's output."""

import json

import pytest

from mcp_trace.trace import errors
from mcp_trace.trace.reader import read_log_pair
from tests.trace.samples import (
    CALL,
    HELLO,
    READY,
    SESSION,
    WELCOME,
    C,
    S,
    frame,
    lacks,
    lines,
    log_of,
    mcpsnoop,
    messages,
    notification,
    request,
    result,
    vscode,
    vscode_line,
)

START = SESSION[:3]


def bare(session):
    return lines(payload for _, payload in session)


@pytest.fixture
def pair(save):
    return lambda client, server: read_log_pair(save(client, "in.log"), save(server, "out.log"))


@pytest.mark.parametrize(
    "rest",
    [
        [(C, request(2, "tools/list")), (S, result(2)), (C, request(3, "ping")), (S, result(3))],
        [(C, CALL), (C, notification("notifications/cancelled", requestId=1))],
        [(C, request(1, "tools/list")), (S, result("1", tools=[]))],
        [(C, [request(1, "tools/list"), READY]), (S, [result(1)])],
        [
            (C, CALL),
            (S, result(1, task={"taskId": "t"})),
            (C, request("a", "tasks/get", taskId="t")),
        ],
    ],
)
def test_bare_lines_get_their_senders(read, rest):
    events = read(bare(START + rest))
    assert (messages(events), lacks(events)) == (START + rest, {})


@pytest.mark.parametrize(
    "unclear",
    [
        bare([(S, request(1, "ping")), (C, result(1))]),
        bare([(S, {"jsonrpc": "2.0", "id": None, "error": {"code": -32700, "message": "x"}})]),
        "Listening on stdio\n",
    ],
)
def test_a_line_that_either_party_could_have_written_is_dropped(read, unclear):
    events = read(bare(START) + unclear)
    assert (messages(events), lacks(events)) == (START, {"events": 3})


def test_bare_lines_may_follow_other_output(read):
    assert messages(read('Starting\n{"level": 30}\n' + bare(SESSION))) == SESSION


def test_bare_lines_declare_a_missing_side_start_or_order(read):
    assert lacks(read(log_of(C)))["certainty"] == 1
    assert lacks(read(log_of(S)))["certainty"] == 1
    assert lacks(read(bare(SESSION[3:])))["start"] == 1
    assert lacks(read(log_of(C) + log_of(S)))["order"] == 1


def test_bare_lines_that_show_no_sender_are_refused(refusal):
    assert "--client-log" in str(refusal(bare([(C, request(1, "ping"))]))[0])


def test_an_endless_run_of_other_lines_is_refused(refusal, monkeypatch):
    monkeypatch.setattr("mcp_trace.trace.formats.jsonrpc_lines._MAX_DROPPED", 5)
    error, events = refusal(bare(START) + "x\n" * 9)
    assert (error.line, messages(events)) == (9, START)


def test_a_pair_is_interleaved_by_cause(pair):
    events = list(pair(log_of(C), log_of(S)))
    assert (messages(events), lacks(events)) == (SESSION, {"order": 1})
    assert [(event.origin[-7:], event.line) for event in events[1:2]] == [("out.log", 1)]


def test_a_pair_with_answers_out_of_turn_and_a_stray_one(pair):
    session = [
        *START,
        *[(C, request(1, "ping")), (C, request(2, "ping")), (S, result(2)), (S, result(99))],
        *[(S, result(1)), (C, request(1, "ping")), (S, result(1))],
    ]
    assert messages(pair(log_of(C, session), log_of(S, session))) == session


def test_junk_in_a_partys_log_is_that_partys_message(pair):
    events = pair(log_of(C), b'hello \xff\n{"a": NaN}\n' + log_of(S).encode())
    junk = [(event.direction, event.payload) for event in events if event.raw]
    assert junk == [(S, "hello \\xff"), (S, '{"a": NaN}')]


def test_a_log_cut_short_is_not_the_senders_fault(pair):
    events = []
    with pytest.raises(errors.CutShort, match=r"out\.log:4"):
        events.extend(pair(log_of(C), log_of(S)[:-9]))
    assert messages(events) == SESSION[:-1]


def test_swapped_logs_are_refused(pair):
    with pytest.raises(errors.NotATrace, match="swap"):
        list(pair(log_of(S), log_of(C)))


def test_mcpsnoop_keeps_only_traffic(read):
    frames = [frame(1, "meta", raw={}), frame(2, "stderr", text="up"), frame(3, "s2c", text="hi")]
    (only,) = read(lines(frames))
    assert (only.payload, only.raw, only.line, only.lacks) == ("hi", True, 3, None)


def test_mcpsnoop_over_http_invents_no_requests(read):
    accepted = frame(9, "s2c", "http", status=202)
    refused = frame(10, "s2c", "http", status=401, raw={"error": "invalid_token"})
    events = read(lines([*mcpsnoop(transport="http"), accepted, refused]))
    assert (messages(events), lacks(events)) == (SESSION, {"headers": 1})
    assert [(event.status, event.headers) for event in events if event.kind == "http"] == [
        (401, None)
    ]


def test_mcpsnoop_gaps_and_further_sessions(read, refusal):
    frames = mcpsnoop()
    assert lacks(read(lines(frames[:2] + frames[3:]))) == {"events": 3}
    other = frame(1, "c2s", session="two", raw=HELLO)
    assert read(lines([*frames, other]))[-2].event == "transport-open"
    assert "interleaved" in str(refusal(lines([frames[0], other, frames[1]]))[0])


def test_vscode_shows_what_the_server_printed(read):
    junk = vscode_line('Failed to parse message: "Ready!\\n"', "warning")
    quoted = vscode_line(f"[server stderr] [server -> editor] {json.dumps(WELCOME)}", "warning")
    events = read(vscode(START) + junk + quoted)
    assert messages(events) == [*START, (S, "Ready!")]
    assert [event.line for event in events] == [5, 6, 7, 8]


def test_vscode_restarts_and_remote_servers(read):
    events = read(vscode(START) + vscode(START, local=False))
    assert [event.transport for event in events] == ["stdio"] * 3 + ["streamable-http"] * 4
    assert (events[3].event, list(lacks(events))) == ("transport-open", ["headers"])


def test_vscode_logs_that_lack_messages(read, refusal):
    assert lacks(read(vscode(SESSION[3:]))) == {"start": 5}
    assert "Debug" in str(refusal(vscode([]))[0])
    assert type(refusal(vscode()[:-9])[0]) is errors.CutShort
