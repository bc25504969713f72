"""A server may close a session's streams before it answers the DELETE that ends the session."""

import pytest

from mcp_trace.protocol.revisions import HANDSHAKE_REVISIONS
from tests.traces import Trace, faults, judge


def closing(revision, events, is_deleted):
    trace = Trace(revision, http=True).open().request("tools/list")
    stream = trace.http_response(200, "text/event-stream").exchange
    if not is_deleted:
        return trace.close(sse_before=events)
    trace.http_request("DELETE").close(exchange=stream, sse_before=events)
    return trace.http_response(200)


@pytest.mark.parametrize("revision", HANDSHAKE_REVISIONS[1:])
@pytest.mark.parametrize("events", [[], [{"id": "1"}]], ids=["unresumable", "resumable"])
def test_a_stream_closed_for_a_delete_owes_nothing(revision, events):
    assert faults(judge(closing(revision, events, is_deleted=False))) != []
    assert faults(judge(closing(revision, events, is_deleted=True))) == []
