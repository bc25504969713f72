"""A message with very many faults costs a bounded number of findings, and never passes for it."""

from pathlib import Path

import pytest

import mcp_trace
from mcp_trace.engine import route, tally
from tests.traces import Trace

MOST = 5
OBJECT = {"type": "object"}


@pytest.fixture(autouse=True)
def small_bound(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(route, "_MOST_FAULTS", MOST)


def validate(tools, **options):
    Trace().open().call("tools/list", result={"tools": tools}).write(Path("t.jsonl"))
    return mcp_trace.validate("t.jsonl", **options)


def badly_named(count):
    return [{"name": f"look up {n}", "inputSchema": OBJECT} for n in range(count)]


def test_up_to_the_bound_each_tool_has_its_finding():
    assert [f.subject.kind for f in validate(badly_named(MOST)).findings] == ["tool"] * MOST


def test_things_that_share_a_finding_are_all_counted(monkeypatch):
    monkeypatch.setattr(tally, "_MOST_THINGS", 2)
    counts = [(f.subject.kind, f.count) for f in validate(badly_named(MOST)).findings]
    assert counts == [("tool", 1), ("tool", 1), ("others", MOST - 2)]


def test_past_the_bound_one_finding_says_that_the_check_stopped():
    report = validate(badly_named(100))
    (last,) = (f for f in report.findings if f.subject.kind == "others")
    assert len(report.findings) == MOST + 1
    assert "After 5 faults in one message, this check read no further." in last.message
    assert len(report.tools) == 100


def test_another_check_still_reads_the_whole_message():
    report = validate([*badly_named(100), {"name": "last"}])
    assert "last" in [f.subject.name for f in report.findings]


def test_no_baseline_accepts_what_was_not_read():
    schema = OBJECT | {"properties": {"a": 1, "b": 1}}
    tools = [{"name": f"t{n}", "inputSchema": schema} for n in range(100)]
    validate(tools, write_baseline="b.json")
    assert validate(tools, baseline="b.json").verdict == "fail"


def test_a_check_that_stops_says_so_even_if_its_other_findings_were_replaced():
    tools = [{"name": f"t{n}"} for n in range(MOST)]
    tools += [{"name": "u", "inputSchema": OBJECT, "description": 1}] * 2
    last = [f.check for f in validate(tools).findings if f.subject.kind == "others"]
    assert last == ["result_has_its_shape"]
