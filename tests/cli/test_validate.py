import json
import subprocess
import sys

import pytest

import mcp_trace
from mcp_trace.checks import registry
from mcp_trace.engine.plan import plan_for
from tests.sample_runs import json_report, run_cli, session


def paths_in(report):
    return [trace["path"] for trace in report["traces"]]


@pytest.mark.parametrize(
    ("arguments", "exit_code"),
    [
        ("traces/sound.jsonl", 0),
        ("traces/warning.jsonl", 0),
        ("traces/warning.jsonl --fail-on warning", 1),
        ("traces", 1),
        ("traces --fail-on never", 0),
        ("traces --party client", 0),
        ("traces missing.jsonl --fail-on never", 2),
        ("traces --max-events 5 --fail-on never", 3),
        ("traces missing.jsonl --max-line-bytes 10", 3),
        ("traces --revision 2020-01-01", 2),
        ("traces --party nobody", 2),
        ("", 2),
    ],
)
def test_exit_codes(project, arguments, exit_code):
    assert run_cli("validate", *arguments.split()).exit_code == exit_code


def test_folders_globs_and_exclusions_name_each_file_once(project):
    (project / "traces/notes.txt").write_text("not a trace")
    report = json_report("validate", "./traces/s*.jsonl", "traces", "!**/error.*")
    assert paths_in(report) == ["traces/sound.jsonl", "traces/warning.jsonl"]


def test_a_name_that_looks_like_a_glob_is_still_a_name(project):
    session().write(project / "run [1] é.jsonl")
    assert paths_in(json_report("validate", "run [1] é.jsonl")) == ["run [1] é.jsonl"]


def test_one_bad_file_hides_neither_findings_nor_reports(project):
    (project / "traces/bad.jsonl").write_text('{"seq": 0}\n')
    files = "--sarif a.sarif --junit a.xml --summary a.md --json a.json"
    done = run_cli("validate", "traces", *files.split())
    assert done.exit_code == 3
    assert "traces/bad.jsonl:1: " in done.stderr
    for name in files.split()[1::2]:
        assert "TRAN-004" in (project / name).read_text("utf-8")
    assert json.loads((project / "a.json").read_text())["verdict"] == "incomplete"


def test_an_unwritable_path_loses_no_other_output(project):
    done = run_cli("validate", "traces/sound.jsonl", "--sarif", "traces", "--json", "a.json")
    assert (done.exit_code, (project / "a.json").exists()) == (2, True)
    assert "traces: cannot write the SARIF report" in done.stderr


@pytest.mark.parametrize(
    ("error", "says"), [(KeyError, "crashed"), (MemoryError, "ran out of memory")]
)
def test_a_check_that_crashes_is_never_a_pass(project, monkeypatch, error, says):
    def crash(*subject):
        raise error

    checks = registry.load()
    name = mcp_trace.validate("traces/warning.jsonl").findings[0].check
    monkeypatch.setitem(checks, name, checks[name]._replace(run=crash))
    plan_for.cache_clear()
    report = json_report("validate", "traces")
    plan_for.cache_clear()
    assert (report["exit_code"], report["findings"][0]["clauses"][0]) == (2, "TRAN-004")
    assert f"traces/error.jsonl:5: the check {name} {says}" in report["errors"][0]


def test_many_cores_give_the_same_bytes_as_one(project):
    one, two = (run_cli("validate", "traces", "--format", "json", "--jobs", n) for n in (1, 2))
    assert one.stdout == two.stdout


def test_standard_input_without_the_network_libraries(project):
    command = [sys.executable, "-X", "importtime", "-m", "mcp_trace", "validate", "-"]
    text = (project / "traces/error.jsonl").read_text()
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    assert (done.returncode, "TRAN-004@2025-11-25" in done.stdout) == (1, True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert imported & {"aiohttp", "ssl", "rich", "mcp_trace.locate", "mcp_trace.run.pipeline"} == {
        "mcp_trace.run.pipeline"
    }


def test_the_library_returns_the_typed_report(project):
    report = mcp_trace.validate([project / "traces/warning.jsonl"], fail_on="warning")
    assert isinstance(report, mcp_trace.Report)
    assert (report.verdict, report.findings[0].subject.name) == ("fail", "bad name")
    with pytest.raises(mcp_trace.UsageError, match="did you mean fail-on"):
        mcp_trace.validate("traces", fail_one="never")
