import pytest

from tests.sample_runs import json_report, run_cli


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("mcp-trace.toml", 'traces = ["traces/w*"]\nfail-on = "warning"\n'),
        ("mcp-trace.toml", '[tool.mcp-trace]\ntraces = "traces/w*"\nfail_on = "warning"\n'),
        (
            "pyproject.toml",
            '[project]\n[tool.mcp-trace]\ntraces = "traces/w*"\nfail-on = "warning"\n',
        ),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_file_sets_options_and_a_flag_wins(project, name, text, encoding):
    (project / name).write_text(text, encoding, newline="\r\n")
    assert run_cli("validate").exit_code == 1
    assert run_cli("validate", "--fail-on", "error").exit_code == 0
    assert run_cli("validate", "traces/sound.jsonl").exit_code == 0


def test_a_revision_needs_no_quotes(project):
    (project / "mcp-trace.toml").write_text("revision = 2025-06-18\n")
    assert json_report("validate", "traces")["traces"][0]["revisions"] == ["2025-06-18"]


def test_paths_count_from_the_files_folder(project):
    (project / "traces/ci.toml").write_text(
        'traces = ["*.jsonl", "!error.jsonl"]\njson-file = "../a.json"'
    )
    assert run_cli("validate", "--config", "traces/ci.toml").exit_code == 0
    assert (project / "a.json").exists()


def test_a_broken_pyproject_with_nothing_of_ours_is_not_our_concern(project):
    (project / "pyproject.toml").write_text("[project")
    assert run_cli("validate", "traces/sound.jsonl").exit_code == 0


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ('failon = "never"', "2: failon: there is no such option; did you mean fail-on?"),
        ('ignore = ["TOOL-06"]', "2: ignore: TOOL-06 names no clause; did you mean TOOL-0"),
        ('require = ["TRAN-022"]', "2: require: TRAN-022 can never pass"),
        ('portability = ["cursr"]', "did you mean cursor?"),
        ('max-events = "many"', "2: max-events: should be a valid integer"),
        ("max-depth = 801", "2: max-depth: should be at most 800"),
        ("jobs = -1", "2: jobs: should be at least 0"),
        ("ignore = [4]", "2: ignore: should be a string or a list of strings"),
        ('annotations = "no"', "2: annotations: should be a valid boolean"),
        ('fail-on = "always"', "2: fail-on: should be 'error', 'warning' or 'never'"),
        ("fail-on = never", "2: this is not TOML"),
    ],
)
def test_a_mistake_is_named_by_file_and_line(project, text, error):
    (project / "mcp-trace.toml").write_text(f'party = "server"\n{text}\n')
    done = run_cli("validate", "traces")
    assert done.exit_code == 2
    assert done.stderr.startswith("mcp-trace: mcp-trace.toml:2: ")
    assert error in done.stderr


def test_what_to_judge_comes_from_the_flags_or_from_the_file(project):
    for side in ("client", "server"):
        (project / side).write_text("")
    pair = 'client-log = "client"\nserver-log = "server"\n'
    (project / "mcp-trace.toml").write_text(f'traces = "traces/s*"\n{pair}')
    flags = ["--client-log", "client", "--server-log", "server"]
    counts = [len(json_report("validate", *words)["traces"]) for words in ([], flags)]
    assert counts == [2, 1]
