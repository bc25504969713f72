"""Nothing turns the gate green unseen: not a config file, a renumbered rule or a failed write."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import mcp_trace
from tests.action.runner import run_action
from tests.gate.test_baseline_subjects import PLACE
from tests.sample_runs import json_report, run_cli
from tests.traces import Trace, judge

pytestmark = pytest.mark.usefixtures("project")


@pytest.mark.parametrize(
    "setting",
    ['write-baseline = "b.json"', 'fail-on = "never"', 'ignore = ["TRAN"]', 'party = "client"'],
)
def test_a_loosening_is_named_with_its_file_and_can_be_shut_out(project, setting):
    Path("pyproject.toml").write_text(f"[tool.mcp-trace]\n{setting}\njobs = 1\n")
    assert run_cli("validate", "traces/error.jsonl", "--no-config").exit_code == 1
    assert run_action(project, traces="traces/error.jsonl", use_config="false").exit_code == 1
    step = run_action(project, traces="traces/error.jsonl", format="junit")
    as_sarif = run_cli("validate", "traces/error.jsonl", "--format", "sarif")
    assert (step.exit_code, as_sarif.exit_code) == (0, 0)
    as_text = run_cli("validate", "traces/error.jsonl").stdout
    for shown in (step.log, step.summary, as_sarif.stderr, as_text):
        assert "pyproject.toml" in shown
        assert setting in shown
        assert "jobs = 1" not in shown


@pytest.mark.parametrize("setting", ['write-contract = "c.json"', 'fail-on-change = "breaking"'])
def test_a_looser_contract_is_named_too(setting):
    Path("mcp-trace.toml").write_text(setting)
    assert json_report("validate", "traces/sound.jsonl")["config"]["loosenings"] == [setting]


def test_a_setting_that_a_flag_overrides_is_no_loosening():
    Path("mcp-trace.toml").write_text('fail-on = "never"\njobs = 1')
    report = json_report("validate", "traces", "--fail-on", "error")
    assert report["config"] == {"path": "mcp-trace.toml", "loosenings": []}


def test_without_config_even_a_broken_file_is_not_read(project):
    Path("mcp-trace.toml").write_text("[")
    assert json_report("validate", "traces/sound.jsonl", "--no-config")["config"] is None
    assert run_action(project, traces="traces/sound.jsonl", use_config="false").exit_code == 0
    assert run_cli("validate", "traces", "--no-config", "--config", "a.toml").exit_code == 2


def calling(revision, city):
    tool = {"name": "t", "inputSchema": {"type": "object"}, "outputSchema": PLACE}
    value = {"city": city}
    result = {"content": [{"type": "text", "text": json.dumps(value)}], "structuredContent": value}
    trace = Trace(revision).open().call("tools/list", result={"tools": [tool]})
    return trace.call("tools/call", {"name": "t"}, result)


@pytest.mark.parametrize("revision", ["2025-06-18", "2025-11-25", "2026-07-28"])
@pytest.mark.parametrize("clause", ["TOOL-011", "tool-040"])
def test_a_bare_id_means_its_rule_under_any_id(revision, clause):
    assert judge(calling(revision, "Oslo"), require=[clause]).verdict == "pass"
    assert "was broken" in judge(calling(revision, 1), require=[clause]).unmet[0]
    assert "not observed" in judge(Trace(revision).open(), require=[clause]).unmet[0]
    assert judge(calling(revision, 1), ignore=[clause]).verdict == "pass"


def test_an_id_with_a_revision_means_that_revision():
    assert judge(calling("2026-07-28", "Oslo"), require=["TOOL-011@2025-11-25"]).verdict == "fail"


@pytest.mark.parametrize("unwritable", ["json", "sarif", "summary"])
def test_when_one_report_cannot_be_written_the_others_do_not_pass(unwritable):
    files = {"json": "r.json", "sarif": "r.sarif", "junit": "r.xml", "summary": "r.md"}
    os.mkdir(files[unwritable])
    with pytest.raises(OSError, match="cannot write"):
        mcp_trace.validate("traces/sound.jsonl", **files)
    for path in map(Path, files.values()):
        assert path.is_dir() or "cannot write" in path.read_text()
        assert path.is_dir() or "gate passed" not in path.read_text()


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_failed_stream_is_told_in_the_files():
    done = run_cli("validate", "traces/sound.jsonl", "--json", "r.json", "--sarif", "/dev/full")
    assert done.exit_code == json.loads(Path("r.json").read_text())["exit_code"] == 2


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_failed_standard_output_is_told_in_the_files():
    command = [sys.executable, "-m", "mcp_trace", "validate", "traces/sound.jsonl", "--json=r.json"]
    with open("/dev/full", "w") as full:
        done = subprocess.run(command, stdout=full, check=False)
    assert done.returncode == json.loads(Path("r.json").read_text())["exit_code"] == 2
