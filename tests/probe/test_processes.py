"""Processes are started ahead of need, unless the server cannot run twice."""

import itertools
import sys

import pytest

from tests.probe.probing import probe, scripted
from tests.probe.scripted import MODERN, REVISIONS

pytestmark = pytest.mark.usefixtures("no_pause_for_notifications")


def logged(tmp_path, *options):
    log = tmp_path / "log"
    probed = probe(tmp_path, *options, *scripted(f"log={log}"))
    return probed, log.read_text().splitlines()


def test_no_process_is_started_in_vain_and_no_calls_overlap(tmp_path):
    probed, log = logged(tmp_path)
    callers = [caller for caller, _ in itertools.groupby(line for line in log if line != "start")]
    assert log.count("start") == sum(e.get("event") == "transport-open" for e in probed.events)
    assert len(callers) == len(set(callers)) == len(REVISIONS)


@pytest.mark.parametrize(("options", "most"), [((), 3), (("--one-process",), 1)])
def test_processes_run_side_by_side_unless_that_is_turned_off(tmp_path, monkeypatch, options, most):
    from mcp_trace.capture.probe.transports import processes

    children, alive = [], []

    def start(*arguments, start=processes.Child, **keywords):
        children.append(start(*arguments, **keywords))
        alive.append(sum(child.process.returncode is None for child in children))
        return children[-1]

    monkeypatch.setattr(processes, "Child", start)
    assert probe(tmp_path, *options, *scripted()).exit_code == 0
    assert (alive[:2], max(alive)) == ([1, 1], most)
    assert all(child.process.returncode == 0 for child in children)


def test_the_rules_load_while_the_first_process_starts(tmp_path, monkeypatch):
    from mcp_trace.capture.probe.transports import processes

    order = []

    def start(*arguments, start=processes.Child, **keywords):
        order.append("start")
        return start(*arguments, **keywords)

    monkeypatch.setattr(processes, "Child", start)
    monkeypatch.setattr("mcp_trace.cli.probe.load_rules", lambda: order.append("load"))
    assert probe(tmp_path, *scripted()).exit_code == 0
    assert (order[:3], order.count("load")) == (["start", "load", "start"], 1)


@pytest.mark.slow
@pytest.mark.parametrize("quirk", ["lock-exits", "lock-waits", "lock-prints", "lock-fails"])
def test_a_server_that_cannot_run_twice_is_judged_as_if_it_ran_alone(tmp_path, quirk):
    server = scripted(f"{quirk}={tmp_path / 'lock'}", "start-in=0.1")
    alone = probe(tmp_path, "--one-process", *server)
    probed = probe(tmp_path, "--force", *server)
    assert (probed.exit_code, probed.stderr, probed.notes) == (0, "", alone.notes)
    for part in ("clauses", "findings", "tools"):
        assert probed.report[part] == alone.report[part]
    assert not (tmp_path / "lock").exists()


def test_a_crash_in_a_later_session_is_still_reported(tmp_path):
    probed = probe(tmp_path, *scripted("both", "die-at=ping"))
    assert (probed.exit_code, probed.stderr.count("At ping on 2025-11-25")) == (1, 1)
    assert [date for date in probed.revisions if date < MODERN] == sorted(REVISIONS)


# Like the Python SDK, it writes its messages past the buffer that holds what `print` wrote.
PRINTING_SERVER = """
import json, os, sys
for line in sys.stdin:
    asked = json.loads(line)
    answer = {"error": {"code": -32601, "message": "Unknown"}}
    if asked.get("method") == "initialize":
        revision = min(max(asked["params"]["protocolVersion"], "2025-06-18"), "2025-11-25")
        info = {"name": "printer", "version": "1"}
        answer = {"result": {"protocolVersion": revision, "capabilities": {}, "serverInfo": info}}
    elif asked.get("method") == "ping":
        print("got a ping")
        answer = {"result": {}}
    if "id" in asked:
        os.write(1, json.dumps({"jsonrpc": "2.0", "id": asked["id"], **answer}).encode() + b"\\n")
os._exit(0)
"""


@pytest.mark.parametrize(
    ("flags", "is_seen"), [((), True), (("--env", "PYTHONUNBUFFERED="), False)]
)
def test_a_print_that_python_would_hold_back_is_seen(tmp_path, flags, is_seen):
    probed = probe(tmp_path, *flags, "--", sys.executable, "-S", "-c", PRINTING_SERVER)
    assert any("got a ping" in finding["message"] for finding in probed.errors) == is_seen
