from pathlib import Path

import pytest

import mcp_trace
from tests.sample_runs import client_fault, run_cli, session
from tests.traces import Trace

OUTPUTS = {"json": "r.json", "sarif": "r.sarif", "junit": "r.xml", "summary": "r.md"}


def outputs_of(function, paths, **options):
    function(paths, **OUTPUTS, **options)
    return {name: Path(path).read_bytes() for name, path in OUTPUTS.items()}


@pytest.mark.parametrize(
    "options",
    [{}, {"party": "server"}, {"party": "client"}, {"ignore": "TRAN-004", "require": "TOOL-011"}],
)
def test_a_merge_gives_the_bytes_of_one_run_over_all_the_traces(project, options):
    client_fault().write(project / "traces/client.jsonl")
    Trace("2026-07-28", http=True).open().write(project / "traces/modern.jsonl")
    noisy = session("bad name", "fine")
    for port in range(30):
        noisy.server(f"Listening on port {port}", raw=True)
    noisy.write(project / "traces/noisy.jsonl")
    (project / "traces/broken.jsonl").write_text("{")
    (project / "traces/empty.jsonl").write_text("")
    parts = []
    for trace in sorted((project / "traces").iterdir(), reverse=True):
        parts.append(f"part-{len(parts)}.json")
        mcp_trace.validate(f"traces/{trace.name}", json=parts[-1], fail_on="never", ignore="TOOL")
    whole = outputs_of(mcp_trace.validate, "traces", **options)
    assert outputs_of(mcp_trace.merge, parts, **options) == whole


def test_a_job_that_could_not_judge_fails_the_merge(project):
    mcp_trace.validate("traces/sound.jsonl", json="a.json")
    mcp_trace.validate("nothing/*.jsonl", json="b.json")
    assert run_cli("merge", "a.json").exit_code == 0
    assert run_cli("merge", "a.json", "b.json").exit_code == 2


def test_a_file_that_is_no_report_hides_nothing(project):
    mcp_trace.validate("traces/error.jsonl", json="a.json")
    (project / "b.json").write_text('{"name": "package"}')
    report = mcp_trace.merge(["a.json", "b.json"])
    assert (report.exit_code, len(report.findings)) == (2, 1)
    assert report.errors == ["b.json:1: this is not a report; write one with --json"]


def test_a_comparison_tells_fixed_from_no_longer_observed(project):
    mcp_trace.validate("traces/warning.jsonl", json="before.json")
    changed = mcp_trace.validate("traces/error.jsonl", compare="before.json").comparison
    assert [c.clauses[0] for c in changed.new] == ["TRAN-004"]
    assert [c.clauses[0] for c in changed.fixed] == ["TOOL-006"]
    assert changed.no_longer_observed == []

    Trace().open().write(project / "short.jsonl")
    unseen = mcp_trace.validate("short.jsonl", compare="before.json").comparison
    assert (unseen.new, unseen.fixed) == ([], [])
    assert "TOOL-006@2025-11-25" in unseen.no_longer_observed
    assert "LIFE-001@2025-11-25" not in unseen.no_longer_observed
