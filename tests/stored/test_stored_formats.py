"""What users stored with a release opens, whole, in every later one. Never edit the samples."""

import json
import shutil
from pathlib import Path

import jsonschema
import msgspec
import pytest
import tomli

import mcp_trace
from mcp_trace.capture.bridge.client_file import read_client_file
from mcp_trace.report.stored import read_report
from mcp_trace.trace.reader import read_events
from tests.action.runner import ROOT
from tests.sample_runs import json_report


@pytest.fixture(autouse=True)
def samples(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).with_name("1"), tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def load(name):
    return json.loads(Path(name).read_text("utf-8"))


def trace_lines():
    return [json.loads(line) for line in Path("trace.jsonl").read_text("utf-8").splitlines()]


def holds(whole, part):
    """Later releases may add members, and must keep those that were stored."""
    if isinstance(part, dict):
        return all(name in whole and holds(whole[name], value) for name, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


def test_every_member_of_a_trace_is_read():
    assert holds(json.loads(msgspec.json.encode(list(read_events("trace.jsonl")))), trace_lines())


def test_every_member_of_a_report_is_read():
    assert holds(msgspec.to_builtins(read_report("report.json")), load("report.json"))


def test_a_report_merges_and_its_fingerprints_still_name_the_same_findings():
    stored = {finding["fingerprint"] for finding in load("report.json")["findings"]}
    assert {finding.fingerprint for finding in mcp_trace.merge("report.json").findings} == stored
    assert stored <= {finding.fingerprint for finding in mcp_trace.validate("trace.jsonl").findings}


def test_the_config_runs_and_its_baseline_still_accepts_the_same_findings():
    report = json_report("validate")
    reasons = {finding["accepted"] for finding in report["findings"]}
    assert {entry["reason"] for entry in load("baseline.json")["accepted"]} <= reasons
    assert (report["errors"], report["unused_baseline"], report["fail_on"]) == ([], [], "warning")
    assert all(Path("out", name).exists() for name in ("a.sarif", "a.xml", "a.md", "a.json"))


def test_the_table_in_a_pyproject_runs():
    Path("mcp-trace.toml").unlink()
    Path("pyproject.toml.sample").rename("pyproject.toml")
    assert json_report("validate") == load("out/b.json")
    assert load("out/b.json")["traces"][0]["revisions"] == ["2025-11-25"]


def test_the_bridges_client_file_is_read():
    client = read_client_file(Path("bridge/client.toml"))
    assert (str(client.url), client.key) == ("https://mcp.example.com/mcp", "sample-key")
    assert len(client.tls.get_ca_certs()) == 1


def test_the_published_schemas_take_the_samples_and_refuse_each_others():
    samples = {
        "trace-event": trace_lines(),
        "report": [load("report.json")],
        "baseline": [load("baseline.json")],
        "config": [tomli.loads(Path("mcp-trace.toml").read_text("utf-8"))],
    }
    for name in samples:
        validator = jsonschema.Draft202012Validator(load(ROOT / f"docs/schemas/{name}.json"))
        for kind, documents in samples.items():
            assert {validator.is_valid(document) for document in documents} == {kind == name}
