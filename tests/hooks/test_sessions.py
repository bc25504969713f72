"""Sorting the HTTP exchanges that the hooks noted into sessions."""

import itertools
import json

from mcp_trace.capture.hooks.replay import write_trace
from mcp_trace.capture.hooks.sessions import sessions_in
from mcp_trace.capture.hooks.spool import Channel, Record

_seconds = itertools.count()


def post(method, test="a", *, session=None, issues=None, headers=None, answer=b"{}", **opening):
    time = opening.pop("time", None) or next(_seconds)
    if headers is None:
        headers = {"mcp-protocol-version": "2025-11-25"}
    headers = headers | ({"mcp-session-id": session} if session else {})
    opening = {"view": "http-client", "url": "http://test/mcp", **opening}
    body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": {"protocolVersion": "x"}}
    issued = [("mcp-session-id", issues)] if issues else []
    return Channel(
        "worker",
        Record("open", time, test, verb="POST", headers=list(headers.items()), **opening),
        [
            Record("data", time, test, data=json.dumps(body).encode()),
            Record("response", time + 0.5, test, status=200, headers=issued),
            Record("data", time + 0.5, test, sender="server", data=answer),
            Record("end", time + 0.5, test, sender="server"),
        ],
    )


def sorted_into(*exchanges):
    return [[exchanges.index(one) for one in session] for session in sessions_in(list(exchanges))]


def test_interleaved_sessions_are_told_apart_by_their_ids():
    opened = post("initialize", issues="A"), post("initialize", issues="B")
    used = post("tools/list", "b", session="A"), post("tools/list", "b", session="B")
    assert sorted_into(*opened, *used) == [[0, 2], [1, 3]]


def test_a_fallback_to_initialize_is_one_session():
    fallback = post("server/discover"), post("initialize", issues="A")
    assert sorted_into(*fallback, post("tools/list", session="A")) == [[0, 1, 2]]


def test_stateless_requests_of_two_tests_may_reach_two_servers():
    assert sorted_into(post("tools/list"), post("tools/call"), post("tools/list", "b")) == [
        [0, 1],
        [2],
    ]


def test_a_client_that_tests_share_keeps_its_session():
    assert sorted_into(post("tools/list", client=1), post("tools/call", "b", client=1)) == [[0, 1]]


def test_only_the_same_request_at_the_same_time_is_a_duplicate():
    asked = post("tools/list", time=-9)
    served, later = (post("tools/list", time=time, view="http-server") for time in (-8.9, -7))
    assert sorted_into(asked, served, later) == [[0, 2]]


def test_other_json_rpc_and_traffic_with_no_revision_are_left_out():
    assert sorted_into(post("eth_call", url="http://node/"), post("tools/list", headers={})) == []


def test_a_token_is_masked_where_the_server_quotes_it(tmp_path):
    token = "0123456789abcdefghij"
    headers, answer = {"authorization": f"Bearer {token}"}, f'"bad {token}"'.encode()
    write_trace([post("ping", headers=headers, answer=answer)], tmp_path / "trace.jsonl")
    written = (tmp_path / "trace.jsonl").read_text()
    assert token not in written
    assert '"payload":"bad [masked]"' in written
