"""What the members that `run` adds to a trace do to its reports."""

import json

import pytest

import mcp_trace
from mcp_trace.render import annotations, render

TEST = "tests/test_notes.py::test_search"
INFO = {"name": "notes", "version": "1"}
AGREED = {"protocolVersion": "2025-11-25", "capabilities": {}}


def judged(tmp_path, *more, lacks=None):
    messages = [
        ("client", {"id": 1, "method": "initialize", "params": {**AGREED, "clientInfo": INFO}}),
        ("server", {"id": 1, "result": {**AGREED, "serverInfo": INFO}}),
        ("client", {"method": "notifications/initialized"}),
        *more,
    ]
    events = [
        {
            "seq": seq,
            "direction": "client-to-server" if sender == "client" else "server-to-client",
            "transport": "stdio",
            "kind": "message",
            "payload": {"jsonrpc": "2.0", **message},
            "test": TEST if seq > 2 else "tests/test_notes.py::test_first",
            "lacks": None if seq else lacks,
        }
        for seq, (sender, message) in enumerate(messages)
    ]
    path = tmp_path / "trace.jsonl"
    path.write_text("".join(json.dumps(event) + "\n" for event in events))
    return mcp_trace.validate([str(path)])


@pytest.mark.parametrize("name", ["text", "json", "sarif", "junit", "markdown", "annotations"])
def test_a_finding_names_its_test(tmp_path, name):
    report = judged(tmp_path, ("server", {"id": 7, "result": {}}))
    assert [finding.occurrences[0].test for finding in report.findings] == [TEST]
    text = annotations.render(report) if name == "annotations" else render(report, name)
    assert TEST in text.replace("\\", "")


@pytest.mark.parametrize(("lacks", "outcome"), [(None, "pass"), (["transport"], "not-observed")])
def test_clauses_of_the_transport_need_one(tmp_path, lacks, outcome):
    report = judged(tmp_path, lacks=lacks)
    outcomes = {clause.id: clause.outcome for clause in report.clauses}
    assert [outcomes[f"TRAN-00{number}"] for number in (3, 4, 5)] == [outcome] * 3
    assert outcomes["LIFE-001"] == "pass"
