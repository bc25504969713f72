"""A second stateless revision needs a row of traits, and no change to the probe."""

import asyncio
import json
from dataclasses import replace

import pytest

from mcp_trace.capture.probe.runner import run_probe
from mcp_trace.capture.probe.settings import Settings
from mcp_trace.protocol.revisions import TRAITS
from mcp_trace.trace.writer import TraceWriter
from tests.probe.probing import scripted
from tests.probe.scripted import MODERN, VERSION_KEY

FUTURE = "2099-01-01"


def probe_with_future_revision(trace, monkeypatch, quirk):
    """The revisions that were accepted, and the messages in the trace."""
    monkeypatch.setitem(TRAITS, FUTURE, replace(TRAITS[MODERN], date=FUTURE))
    with TraceWriter(str(trace)) as writer:
        outcome = asyncio.run(run_probe(Settings(command=scripted(quirk)[1:]), writer))
    events = map(json.loads, trace.read_text().splitlines())
    return outcome.revisions, [event["payload"] for event in events if "payload" in event]


@pytest.mark.parametrize("spoken", [[FUTURE], [MODERN], [FUTURE, MODERN]], ids="+".join)
def test_each_stateless_revision_that_the_server_speaks_is_probed(tmp_path, monkeypatch, spoken):
    quirk = f"modern={','.join(spoken)}"
    accepted, messages = probe_with_future_revision(tmp_path / "t.jsonl", monkeypatch, quirk)
    calls = [message["params"] for message in messages if message.get("method") == "tools/call"]
    assert accepted == spoken
    assert {call["_meta"][VERSION_KEY] for call in calls} == set(spoken)


def test_a_server_with_a_handshake_is_asked_to_discover_only_once(tmp_path, monkeypatch):
    quirk = "only=2025-11-25"
    accepted, messages = probe_with_future_revision(tmp_path / "t.jsonl", monkeypatch, quirk)
    assert accepted == ["2025-11-25"]
    assert [message.get("method") for message in messages].count("server/discover") == 1
