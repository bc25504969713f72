"""A second stateless revision needs no change to how sessions are followed."""

from dataclasses import replace

import msgspec
import pytest

from mcp_trace.protocol.revisions import REVISIONS, STATELESS_REVISIONS, TRAITS
from mcp_trace.session.recording import Recording
from mcp_trace.session.sorter import Sorter
from mcp_trace.session.subjects import Response
from mcp_trace.trace.events import Event
from tests.traces import LATEST_STATELESS, META, Trace

FUTURE = "2099-01-01"
both_transports = pytest.mark.parametrize("http", [False, True], ids=["stdio", "http"])


@pytest.fixture(autouse=True)
def future_revision(monkeypatch):
    monkeypatch.setitem(TRAITS, FUTURE, replace(TRAITS[LATEST_STATELESS], date=FUTURE))
    stateless = (*STATELESS_REVISIONS, FUTURE)
    monkeypatch.setattr("tests.traces.STATELESS_REVISIONS", stateless)
    for module in ("endpoint", "revision_clues", "stdio", "http.flows"):
        monkeypatch.setattr(f"mcp_trace.session.{module}.STATELESS_REVISIONS", stateless)
    for module in ("endpoint", "revision_clues"):
        monkeypatch.setattr(f"mcp_trace.session.{module}.REVISIONS", (*REVISIONS, FUTURE))


class Observer(list):
    """Stands in for the checks: it collects every subject, whatever its topic."""

    def __getitem__(self, topic):
        return self.append


def answers(trace, forced=None):
    """The revision of each response, and the method of the request that it was paired with."""
    seen = Observer()
    sorter = Sorter(Recording(forced, lambda context: seen, lambda session: None))
    sorter.take(msgspec.convert(event, Event) for event in trace.events)
    sorter.finish()
    responses = sorted((s for s in seen if isinstance(s, Response)), key=lambda s: s.seq)
    return [(r.session.revision, r.request and r.request.method) for r in responses]


@both_transports
def test_each_stateless_revision_gets_its_own_session(http):
    trace = Trace(FUTURE, http).call("tools/list")
    trace.revision = LATEST_STATELESS
    trace.call("prompts/list")
    trace.revision = FUTURE
    assert answers(trace.call("resources/list")) == [
        (FUTURE, "tools/list"),
        (LATEST_STATELESS, "prompts/list"),
        (FUTURE, "resources/list"),
    ]


def test_an_answer_on_stdio_goes_to_the_revision_that_asked():
    trace = Trace(FUTURE).request("tools/list", id=1)
    trace.revision = LATEST_STATELESS
    trace.request("prompts/list", id=2).result({}, id=1).result({}, id=2)
    assert answers(trace) == [(FUTURE, "tools/list"), (LATEST_STATELESS, "prompts/list")]


@both_transports
def test_a_refused_version_is_judged_under_one_that_the_server_supports(http):
    trace = Trace("1900-01-01", http)
    trace.request("tools/list", {"_meta": {f"{META}protocolVersion": trace.revision}})
    refusal = {"code": -32022, "message": "Unsupported", "data": {"supported": [FUTURE]}}
    trace.server({"jsonrpc": "2.0", "id": trace.last_id, "error": refusal})
    assert answers(trace) == [(FUTURE, "tools/list")]


@both_transports
def test_a_forced_revision_takes_all_stateless_traffic(http):
    trace = Trace(LATEST_STATELESS, http).call("tools/list")
    assert answers(trace, forced=FUTURE) == [(FUTURE, "tools/list")]
