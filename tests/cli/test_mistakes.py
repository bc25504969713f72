"""A slip on the command line loses nothing, and is never taken for a failed gate."""

import gzip
import json
import os
import subprocess
import sys

import pytest

from tests.sample_runs import json_report, run_cli


def command(*arguments, first="", **streams):
    code = f"{first}\nfrom mcp_trace.cli import main; main()"
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}
    return subprocess.run([sys.executable, "-c", code, *arguments], check=False, **streams)


@pytest.mark.parametrize("flag", ["--json", "--sarif", "--junit", "--summary"])
def test_a_report_replaces_a_report_but_no_trace_or_baseline(project, flag):
    trace = (project / "traces/error.jsonl").read_text()
    (project / "wide").write_text(trace, "utf-16")
    (project / "packed").write_bytes(gzip.compress(trace.encode()))
    run_cli("validate", "traces", "--write-baseline", "baseline")
    for path in ("traces/error.jsonl", "wide", "packed", "baseline"):
        before = (project / path).read_bytes()
        done = run_cli("validate", flag, path, "traces/sound.jsonl")
        assert (done.exit_code, (project / path).read_bytes()) == (2, before)
        assert "over a trace or baseline" in done.stderr
    assert [run_cli("validate", "traces", flag, "out").exit_code for _ in range(2)] == [1, 1]


def test_a_dash_is_a_standard_stream(project):
    report = run_cli("validate", "traces", "--json", "-").stdout
    assert json.loads(report)["verdict"] == "fail"
    assert not (project / "-").exists()
    assert run_cli("merge", "-", "--json", "-", input=report).stdout == report
    assert run_cli("validate", "traces", "--json", "-", "--sarif", "-").exit_code == 2


@pytest.mark.parametrize("before", [[], ["validate"], ["explain", "TOOL-006"]])
@pytest.mark.parametrize("start", ["", "--"])
def test_a_usage_error_starts_no_workflow_command(project, before, start):
    done = run_cli(*before, f"{start}x\n::error::a ##[error]b \x1b[2J \u202e")
    assert done.exit_code == 2
    assert not any(text in done.output for text in ("\n::", "##[", "\x1b", "\u202e"))


def test_a_crash_is_exit_2_with_an_inert_traceback(project):
    fault = "import mcp_trace.run.pipeline as r\n"
    fault += "r.combine = lambda _: getattr(r, 'x\\n::error::a ##[b]')"
    done = command("validate", "traces", first=fault)
    assert done.returncode == 2
    assert b"crashed" in done.stderr
    assert b"\n::" not in done.stderr and b"##[" not in done.stderr


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_is_exit_2_and_a_closed_output_no_fault(project):
    with open("/dev/full", "wb") as full:
        done = command("validate", "traces/sound.jsonl", stdout=full)
    assert (done.returncode, done.stderr.count(b"\n")) == (2, 1)
    closed = command("validate", "traces/sound.jsonl", first="import sys; sys.stdout = None")
    assert closed.returncode == 0


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["validate", "traces", "--ignore", "tool-6"], "did you mean TOOL-006?"),
        (["validate", "traces", "--require", "TRAN-049@2026-07-28"], "TRAN-049 is in 2025-03-26"),
        (["validate", "traces", "--party", "sever"], "not 'sever'"),
        (["validate", "traces", "--baseline", "b"], "b: the baseline cannot be read"),
        (["validate", "traces/sound.jsonl, traces/e*"], "give each path on a line"),
        (["merge", "traces/sound.jsonl"], "this is not a report but a trace"),
    ],
)
def test_the_error_says_what_to_do(project, arguments, said):
    done = run_cli(*arguments)
    assert done.exit_code == 2
    assert said in done.stderr


def test_an_empty_revision_forces_none(project):
    assert run_cli("validate", "traces", "--revision", "").exit_code == 1


def test_each_file_of_ours_is_named_when_a_glob_catches_it(project):
    flags = ["--json", "--sarif", "--junit", "--summary", "--write-baseline"]
    run_cli("validate", "traces", *(word for flag in flags for word in (flag, f"out/{flag}")))
    errors = [trace["error"] for trace in json_report("validate", "out/*")["traces"]]
    assert len(errors) == len(flags)
    assert all("narrow the glob" in error for error in errors)


def test_a_merge_never_quietly_takes_in_its_own_earlier_output(project):
    run_cli("validate", "traces/sound.jsonl", "--json", "parts/a.json")
    run_cli("validate", "traces/warning.jsonl", "--json", "all.json")
    assert run_cli("merge", "all.json", "parts", "--json", "all.json").exit_code == 0
    assert run_cli("merge", "parts", "--json", "parts/all.json").exit_code == 0
    again = run_cli("merge", "parts", "--json", "parts/all.json")
    assert again.exit_code == 2
    assert "parts/all.json: an earlier merge's output" in again.stderr


def test_a_merge_without_the_checkout_keeps_the_jobs_sources(project):
    (project / "server.py").write_text('print("Listening on port 80")\n')
    run_cli("validate", "traces/error.jsonl", "--source-root", ".", "--json", "a.json")
    (project / "server.py").unlink()
    (finding,) = json_report("merge", "a.json", "--source-root", ".")["findings"]
    assert finding["source"] == {"path": "server.py", "line": 1}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "1: this is not JSON: the file is empty"),
        ('{"accepted": [', "1: this is not JSON: the file is cut short"),
        ('{"accepted": [\n<<<<<<< HEAD\n', "2: this is not JSON: it holds a merge conflict"),
        ("{\n// ours\n}", "2: this is not JSON: JSON has no comments"),
        ('{"accepted": [],}', "comma"),
    ],
)
def test_a_damaged_baseline_is_explained(project, text, said):
    (project / "b").write_text(text)
    assert said in run_cli("validate", "traces", "--baseline", "b").stderr


def test_a_report_on_a_revision_that_is_unknown_here_is_not_merged_in_silence(project):
    report = run_cli("validate", "traces/sound.jsonl", "--json", "-").stdout
    (project / "a.json").write_text(report)
    (project / "b.json").write_text(report.replace("2025-11-25", "2099-01-01"))
    assert json_report("merge", "a.json", "b.json")["errors"] == [
        "b.json:1: revision 2099-01-01 is unknown; upgrade mcp-trace"
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["absent.jsonl"], b"no file matches"),
        (["absent.jsonl", "lost.jsonl"], b"absent.jsonl"),
        (["traces", "--json", "traces"], b"it names a folder"),
        (["traces/sound.jsonl", "--require-revision", "2024-11-05"], b"2024-11-05"),
    ],
)
def test_a_log_of_both_streams_gives_each_error_once(project, arguments, said):
    done = command("validate", *arguments)
    assert (done.stdout + done.stderr).count(said) == 1
    with open("log", "wb") as log:
        command("validate", *arguments, stdout=log, stderr=log)
    assert (project / "log").read_bytes() == done.stdout


@pytest.mark.parametrize("destination", ["report.txt", os.devnull])
def test_an_error_is_still_shown_when_the_report_is_redirected(project, destination):
    with open(destination, "wb") as report:
        done = command("validate", "absent.jsonl", stdout=report)
    assert done.stderr.splitlines() == [b"mcp-trace: absent.jsonl: no file matches"]


def test_the_summary_gives_a_single_error_once(project):
    summary = run_cli("validate", "absent.jsonl", "--format", "markdown").stdout
    assert summary.count("no file matches") == 1


@pytest.mark.parametrize("name", ["probe", "record", "validate"])
def test_a_servers_own_option_needs_two_dashes_before_the_command(project, name):
    done = run_cli(name, "npx", "-y", "notes")
    assert (done.exit_code, "put -- before" in done.stderr) == (2, name != "validate")


def test_a_gate_on_advice_that_was_not_asked_for_does_not_pass(project):
    asked = ("validate", "traces/sound.jsonl", "--fail-on-portability")
    assert "set portability too" in json_report(*asked)["errors"][0]
    assert run_cli(*asked, "--portability", "claude", "--json", "job.json").exit_code == 0
    assert run_cli("merge", "job.json", "--fail-on-portability").exit_code == 0
