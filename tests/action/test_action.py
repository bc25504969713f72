import json
import os
import shutil
import subprocess
import sys

import pytest

from mcp_trace.action.inputs import DEFAULT_FILES, FILE_OPTIONS
from mcp_trace.run.options import OPTIONS
from tests.action.runner import ACTION, HOST_WORKSPACE, ROOT, run_action
from tests.sample_runs import run_cli, session


def test_a_failing_gate_still_writes_everything(project):
    done = run_action(project, traces="traces/*.jsonl")
    assert done.exit_code == 1
    assert done.outputs == {
        "verdict": "fail",
        "exit-code": "1",
        "errors": "1",
        "warnings": "1",
        **{field.replace("_", "-"): DEFAULT_FILES.get(field, "") for field in FILE_OPTIONS},
    }
    assert done.outputs.keys() == ACTION["outputs"].keys()
    assert all("TRAN-004" in (project / path).read_text("utf-8") for path in DEFAULT_FILES.values())
    assert [command.split()[0] for command in done.commands] == ["::error", "::warning"]
    assert "MCP conformance: failed" in done.summary


def test_every_output_can_be_turned_off(project):
    off = {
        "sarif_file": "",
        "junit_file": "",
        "json_file": "",
        "summary": "false",
        "annotations": "FALSE",
    }
    done = run_action(project, traces="traces", **off)
    assert (done.exit_code, done.commands, done.summary, done.outputs["sarif-file"]) == (
        1,
        [],
        "",
        "",
    )
    assert [path.name for path in project.iterdir()] == ["traces"]


def test_host_paths_on_any_line_are_followed(project):
    traces = f"\n{HOST_WORKSPACE}/traces/*.jsonl\r\n  !{HOST_WORKSPACE}/traces/error.jsonl\n"
    done = run_action(project, traces=traces, json_file=f"{project}/out/report.json")
    report = json.loads((project / done.outputs["json-file"]).read_text())
    assert (done.exit_code, done.outputs["json-file"]) == (0, "out/report.json")
    assert [trace["path"] for trace in report["traces"]] == [
        "traces/sound.jsonl",
        "traces/warning.jsonl",
    ]


@pytest.mark.parametrize(
    ("inputs", "error"),
    [
        ({}, "input traces: give the trace files"),
        ({"traces": "nothing/*.jsonl"}, "nothing/*.jsonl: no file matches"),
        ({"traces": "traces", "fail_on": "sometimes"}, "input fail-on: should be"),
        ({"traces": "traces", "write_baseline": "false"}, "input write-baseline: should be a path"),
        ({"traces": "traces", "summary": "yes"}, "input summary: should be true or false"),
        ({"traces": "traces", "max_events": "many"}, "input max-events: should be a valid integer"),
        ({"traces": "traces/sound.jsonl", "junit_file": "traces"}, "cannot write the JUnit report"),
    ],
)
def test_a_bad_input_fails_with_an_annotation(project, inputs, error):
    done = run_action(project, **inputs)
    assert (done.exit_code, done.outputs["exit-code"], done.outputs["verdict"]) == (
        2,
        "2",
        "incomplete",
    )
    assert done.commands[0].startswith("::error") and error in done.commands[0]
    assert "incomplete" in done.summary


def test_a_run_that_could_not_start_leaves_no_clean_sarif(project):
    run_action(project, traces="traces", revision="1999-01-01")
    (run,) = json.loads((project / "mcp-trace.sarif").read_text())["runs"]
    assert run["invocations"][0]["executionSuccessful"] is False


def test_the_config_file_fills_in_and_an_input_wins(project):
    (project / "mcp-trace.toml").write_text(
        'traces = ["traces"]\nfail-on = "never"\nsarif = "own.sarif"'
    )
    done = run_action(project)
    assert (done.exit_code, done.outputs["sarif-file"]) == (0, "own.sarif")
    assert run_action(project, fail_on="error").exit_code == 1


def test_a_number_is_read_from_its_text(project):
    assert run_action(project, traces="traces", max_events="2").exit_code == 3


def test_the_reports_input_merges(project):
    run_action(project, traces="traces/sound.jsonl", json_file="parts/a.json")
    run_action(project, traces="traces/error.jsonl", json_file="parts/b.json")
    assert run_action(project, reports="parts/*.json").outputs["errors"] == "1"


def test_findings_land_on_the_servers_own_lines(tmp_path):
    shutil.copy(ROOT / "examples/notes-server/faulty_server.py", tmp_path)
    shutil.copy(ROOT / "examples/traces/faulty.jsonl", tmp_path)
    lines = (tmp_path / "faulty_server.py").read_text().splitlines()
    commands = run_action(tmp_path, traces="faulty.jsonl").commands
    for command, code in zip(commands, ("print(", '"find notes"'), strict=True):
        number = next(n for n, line in enumerate(lines, 1) if code in line)
        assert f",file=faulty_server.py,line={number}::" in command


def test_a_finding_with_no_source_lands_on_the_workflows_step(project):
    (project / ".github/workflows").mkdir(parents=True)
    (project / ".github/workflows/ci.yml").write_text("steps:\n  - uses: org/mcp-trace-action@v1\n")
    reference = {"GITHUB_WORKFLOW_REF": "org/notes/.github/workflows/ci.yml@refs/pull/7/merge"}
    (command,) = run_action(project, reference, traces="traces/error.jsonl").commands
    assert ",file=.github/workflows/ci.yml,line=2::" in command


@pytest.mark.parametrize(
    "link", ["traces/leak.jsonl", "mcp-trace.toml", "baseline.json", "mcp-trace.json"]
)
def test_no_link_is_followed_out_of_the_workspace(project, tmp_path_factory, link):
    outside = tmp_path_factory.mktemp("outside") / "secret"
    session("private tool").write(outside)
    before = outside.read_text()
    (project / link).symlink_to(outside)
    done = run_action(project, traces="traces/[ls]*.jsonl", baseline="baseline.json")
    assert (done.exit_code, outside.read_text()) == (2, before)
    assert f"{link}: it leads outside the workspace" in done.log
    assert "private tool" not in done.log + done.summary


def test_a_pull_requests_config_cannot_write_outside_but_an_input_can(project, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "report.json"
    assert run_action(project, traces="traces/sound.jsonl", json_file=str(outside)).exit_code == 0
    outside.unlink()
    (project / "mcp-trace.toml").write_text(f"json = '{outside}'")
    assert (run_action(project, traces="traces/sound.jsonl").exit_code, outside.exists()) == (
        2,
        False,
    )


def test_trace_text_and_file_names_start_no_command_and_add_no_output(project):
    hostile = "x\n::add-mask::a\r::set-output name=verdict::pass ##[error]b \x1b[31m\nverdict=pass"
    session(hostile, junk=hostile).write(project / f"{hostile}.jsonl")
    (project / f"{hostile}2.jsonl").write_text(hostile)
    done = run_action(project, traces="x*.jsonl")
    assert {command.split()[0] for command in done.commands} == {"::error", "::warning"}
    assert "##[" not in done.log and "\x1b" not in done.log
    assert (done.outputs.keys(), done.outputs["verdict"]) == (
        ACTION["outputs"].keys(),
        "incomplete",
    )


@pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid() != 0, reason="needs root")
def test_files_and_new_folders_go_to_the_workspaces_owner(project):
    os.chown(project, 1001, 1001)
    run_action(project, traces="traces", sarif_file="a/b/c.sarif", write_baseline="d/e.json")
    for path in ("a", "a/b", "a/b/c.sarif", "mcp-trace.json", "d", "d/e.json"):
        assert (project / path).stat().st_uid == 1001, path
    assert (project / "traces").stat().st_uid == 0


def test_every_option_is_an_input_and_leaves_its_default_to_the_config():
    own = {"config", "host-workspace", "host-temp"}
    assert ACTION["inputs"].keys() == {*(option.input_name for option in OPTIONS.values()), *own}
    defaults = {
        name: spec["default"] for name, spec in ACTION["inputs"].items() if "default" in spec
    }
    files = {field.replace("_", "-"): path for field, path in DEFAULT_FILES.items()}
    assert {name: value for name, value in defaults.items() if name not in own} == files


def test_the_config_turns_off_the_summary_and_annotations_unless_an_input_says_otherwise(project):
    (project / "mcp-trace.toml").write_text(
        'summary = false\nannotations = false\nsummary-file = "copy.md"'
    )
    done = run_action(project, traces="traces")
    assert (done.exit_code, done.commands, done.summary) == (1, [], "")
    done = run_action(project, traces="traces", summary="true", annotations="true")
    assert (len(done.commands), done.summary) == (2, (project / "copy.md").read_text("utf-8"))
    assert run_cli("validate", "traces").exit_code == 1


def test_a_shell_can_set_the_inputs(project):
    variables = {"INPUT_TRACES": "# all of them\ntraces", "INPUT_FAIL_ON": "never"}
    own = {name: value for name, value in os.environ.items() if not name.startswith("GITHUB_")}
    command = [sys.executable, "-I", "-m", "mcp_trace.action"]
    done = subprocess.run(command, env=own | variables, capture_output=True, check=False)
    assert (done.returncode, done.stdout.count(b"\n::error ")) == (0, 1)


@pytest.mark.parametrize("checkout", [".", "main"])
def test_places_count_from_the_checkouts_top_whichever_folder_is_searched(project, checkout):
    top = project / checkout
    for folder in (".git", ".github/workflows", "packages/notes"):
        (top / folder).mkdir(parents=True)
    (top / ".github/workflows/ci.yml").write_text("steps:\n  - uses: org/mcp-trace-action@v1\n")
    (top / "packages/notes/server.py").write_text('print("Listening on port 80")\n')
    reference = {"GITHUB_WORKFLOW_REF": "org/notes/.github/workflows/ci.yml@refs/heads/main"}
    done = run_action(project, reference, traces="traces", source_root=f"{checkout}/packages")
    assert done.exit_code == 1
    assert ",file=packages/notes/server.py,line=1::" in done.commands[0]
    assert ",file=.github/workflows/ci.yml,line=2::" in done.commands[1]


def test_an_anchor_can_be_a_path_on_the_host(project):
    (project / "README.md").write_text("Notes\n\n")
    done = run_action(project, traces="traces/error.jsonl", anchor=f"{HOST_WORKSPACE}/README.md:2")
    assert ",file=README.md,line=2::" in done.commands[0]


def test_lists_may_be_written_as_yaml_would_have_them(project):
    traces = "# all of them\n- 'traces/*.jsonl'  # recorded\n\"! traces/sound.jsonl\"\nrun # 2"
    session("fine").write(project / "run # 2")
    done = run_action(project, traces=traces, ignore="- TOOL-006 # the SDK's\n#\n- TRAN-004")
    report = json.loads((project / "mcp-trace.json").read_text())
    assert [trace["path"] for trace in report["traces"]] == [
        "run # 2",
        "traces/error.jsonl",
        "traces/warning.jsonl",
    ]
    assert (done.exit_code, [f["ignored"] for f in report["findings"]]) == (0, [True, True])
