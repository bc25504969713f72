"""Real recordings of a sound client and server, made by other tools."""

import pytest

import mcp_trace
from mcp_trace.trace.reader import read_events, read_log_pair
from tests.trace.samples import messages

RECORDINGS = {"mcpsnoop-stdio.jsonl": 35, "mcpsnoop-http.jsonl": 30, "mitmproxy-streamed.har": 30}


@pytest.mark.parametrize(("name", "count"), RECORDINGS.items())
def test_a_recording_is_read_whole_and_passes(shared, name, count):
    path = str(shared / "corpus/foreign" / name)
    assert len(messages(read_events(path))) == count
    assert mcp_trace.validate(path).verdict == "pass"


def test_a_pair_of_logs_is_read_whole_and_passes(shared):
    client, server = map(str, sorted((shared / "corpus/foreign").glob("tee-*")))
    assert len(messages(read_log_pair(client, server))) == 35
    assert mcp_trace.validate([], client_log=client, server_log=server).verdict == "pass"
