"""Each SDK's client uses the other SDK's server: sampling in mid-call, cancellation and more."""

import json
import subprocess
import sys

import pytest

import mcp_trace
from tests.capture.support import KEY, MCP_TRACE, PATIENCE_SECONDS, events
from tests.servers.launch import HAS_NODE, HERE, node, server_command

pytestmark = pytest.mark.slow

REVISIONS = {"legacy": "2025-11-25", "modern": "2026-07-28"}
both_eras = pytest.mark.parametrize("era", REVISIONS)
# Without Node, the Python SDK meets itself.
pairs = pytest.mark.parametrize(
    ("client", "server"),
    [("python", "typescript" if HAS_NODE else "python"), ("typescript", "python")],
)


def two_at_once(client, era, *target):
    python_client = [sys.executable, HERE / "python_client.py"]
    command = python_client if client == "python" else node("typescript_client.mjs")
    done = subprocess.run([*command, era, *target], capture_output=True, timeout=PATIENCE_SECONDS)
    assert done.returncode == 0, done.stderr.decode()
    seen = {
        "revision": REVISIONS[era],
        "name": "notes",
        "instructions": "Keeps notes.",
        "tools": 11,
        "sums": ["11", "12", "13"],
        "region": " Zürich",
        "sampled": "The model said: WHY?",
        "readme": "Notes live here.",
        "cancelled": True,
    }
    assert json.loads(done.stdout) == [seen, seen]


def traces_with_calls(folder):
    """The TypeScript client starts one more process, only to learn the server's era."""
    return [path for path in folder.iterdir() if b"The model said" in path.read_bytes()]


def findings(path, era):
    report = mcp_trace.validate([str(path)])
    assert report.verdict != "incomplete"
    assert {revision for trace in report.traces for revision in trace.revisions} == {REVISIONS[era]}
    return report.findings


def errors(path, era):
    return [finding.message for finding in findings(path, era) if finding.severity == "error"]


@both_eras
@pairs
def test_record_stdio(client, server, era, tmp_path):
    two_at_once(client, era, *MCP_TRACE, "record", "-o", tmp_path, "--", *server_command(server))

    traces = traces_with_calls(tmp_path)
    assert len(traces) == 2
    for trace in traces:
        assert events(trace)[0]["event"] == "transport-open"
        assert b"sampling/createMessage" in trace.read_bytes()
        assert b"notifications/cancelled" in trace.read_bytes()
    assert errors(tmp_path, era) == []


@both_eras
@pairs
def test_record_http(client, server, era, trace, start, server_url):
    proxy = start("record", "-o", trace, "--upstream", server_url(server))
    two_at_once(client, era, proxy.stdout.readline().decode().strip())
    proxy.terminate()
    proxy.wait()

    assert trace.read_bytes().count(b'"text":"The model said: WHY?"') == 2
    requests = events(trace, kind="http", direction="client-to-server")
    sessions = {request["headers"].get("mcp-session-id") for request in requests} - {None}
    assert len(sessions) == (2 if era == "legacy" else 0)
    assert errors(trace, era) == []


@both_eras
@pairs
def test_bridge(client, server, era, tmp_path, server_url, loopback, server_tls, client_file):
    url = loopback.behind_tls_and_key(server_url(server), server_tls)
    folder = tmp_path / "traces"
    two_at_once(client, era, *MCP_TRACE, "bridge", client_file(url), "--record", f"{folder}/")

    traces = traces_with_calls(folder)
    assert len(traces) == 2
    for trace in traces:
        assert KEY.encode() not in trace.read_bytes()
        verbs = {event.get("method") for event in events(trace, kind="http")} - {None}
        assert verbs == ({"POST", "GET", "DELETE"} if era == "legacy" else {"POST"})
    faults = [found for found in findings(folder, era) if found.severity != "notice"]
    assert [found.message for found in faults if found.party == "client"] == []
    assert errors(folder, era) == []
