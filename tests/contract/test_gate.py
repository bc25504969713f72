"""Changes go through the same gate, options and reports as every other finding."""

import json
import shlex
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

import mcp_trace
from mcp_trace.action.step import run_step
from mcp_trace.render import annotations, render
from tests.contract.support import TEXT, classes, compared, listing, saved, serving, tool

OLD = [tool("search", "query", query=TEXT), tool("export"), tool("pin", description="Pins a note.")]
NEW = [
    tool("search", "query", "limit", query=TEXT, limit={"type": "integer"}),
    tool("pin", description="Pins one note."),
    tool("archive"),
]
SOURCE = """from mcp.server import MCPServer

server = MCPServer("notes")


@server.tool()
def search(
    query: str,
    limit: int,
): ...
"""


def command(*words):
    words = [sys.executable, "-m", "mcp_trace", *words]
    return subprocess.run(words, capture_output=True, text=True, check=False)


@pytest.fixture
def report(folder):
    Path("server.py").write_text(SOURCE)
    return compared(folder, serving(*OLD), serving(*NEW), source_root=".")


@pytest.mark.parametrize(
    ("level", "failing"),
    [
        ("breaking", {"search", "export"}),
        ("risky", {"search", "export", "pin"}),
        ("any", {"search", "export", "pin", "archive"}),
    ],
)
def test_the_changes_that_fail_are_findings(folder, level, failing):
    report = compared(folder, serving(*OLD), serving(*NEW), fail_on_change=level)
    assert {finding.subject.name for finding in report.findings} == failing
    assert (report.exit_code, len(report.changes)) == (1, 4)


def test_findings_land_on_the_argument_and_on_the_contract(report):
    places = {finding.clauses[0]: finding.place for finding in report.findings}
    assert (places["API-502"].path, places["API-502"].line) == ("server.py", 9)
    assert places["API-501"].path == "contract.json"
    assert '"export"' in Path("contract.json").read_text().splitlines()[places["API-501"].line - 1]


def test_every_report_shows_them(report):
    witness = '{"query": "example"}'
    assert json.loads(render(report, "json"))["changes"][1]["witness"] == json.loads(witness)
    assert witness in render(report, "text") and witness in annotations.render(report)
    results = json.loads(render(report, "sarif"))["runs"][0]["results"]
    assert sorted(result["ruleId"][:7] for result in results) == ["API-501", "API-502"]
    cases = ElementTree.fromstring(render(report, "junit")).iterfind(".//testcase[failure]")
    assert [case.get("name") for case in cases] == ["API-501@2025-11-25", "API-502@2025-11-25"]
    summary = render(report, "markdown")
    assert "2 breaking, 1 risky, 1 safe changes" in summary
    assert "Pins <del>a</del> <ins>one</ins> note." in summary


def test_a_witness_is_not_masked(folder):
    uuid = TEXT | {"format": "uuid"}
    before, after = tool("a", "id", id=uuid), tool("a", "id", "n", id=uuid, n=TEXT)
    report = compared(folder, serving(before), serving(after), write_baseline="b.json")
    (change,), (finding,) = report.changes, report.findings
    assert finding.message == change["message"]
    assert change["witness"] == {"id": "00000000-0000-4000-8000-000000000000"}


def test_a_description_stays_text_in_the_summary(folder):
    hostile = tool("a", description="x </del><script> | [a](b) @me\n::error::y")
    summary = render(compared(folder, serving(tool("a")), serving(hostile)), "markdown")
    (row,) = (line for line in summary.splitlines() if "<script>" in line)
    assert "`</del><script>` `\\|` `[a](b)` `@me` `::error::y`" in row


def test_they_can_be_ignored_and_accepted(report):
    def judged(**options):
        return mcp_trace.validate("after", **options)

    assert judged(contract="contract.json", ignore="API-501").exit_code == 1
    assert judged(contract="contract.json", ignore="API").exit_code == 0
    judged(contract="contract.json", write_baseline="baseline.json")
    assert judged(contract="contract.json", baseline="baseline.json").exit_code == 0
    assert judged(baseline="baseline.json").unused_baseline == []


@pytest.mark.parametrize("base", ["contract.json", "before", "before/*.jsonl", "before/0.jsonl"])
def test_a_trace_serves_as_the_contract(report, base):
    assert mcp_trace.validate("after", contract=base).changes == report.changes


def test_merge_joins_what_the_jobs_saw(folder):
    mcp_trace.validate(saved(folder / "before", serving(*OLD)), json_file="old.json")
    mcp_trace.merge("old.json", write_contract="contract.json")
    mcp_trace.validate("before", write_contract="direct.json")
    assert Path("contract.json").read_text() == Path("direct.json").read_text()

    partial = saved(folder / "one", listing(serving(), OLD[0], then="2"))
    mcp_trace.validate(partial, json_file="jobs/1.json")
    whole = saved(folder / "two", serving(*OLD[:2]))
    mcp_trace.validate(whole, contract="contract.json", json_file="jobs/2.json")
    for options in ({"contract": "contract.json"}, {"contract": "old.json"}, {}):
        merged = mcp_trace.merge("jobs", **options)
        assert classes(merged) == {"tool pin": "breaking"}
        assert [finding.count for finding in merged.findings] == [1]


def test_the_action_takes_the_inputs(report, folder):
    inputs = {"TRACES": "after", "CONTRACT": "contract.json", "FAIL-ON-CHANGE": "risky"}
    environment = {f"INPUT_{name}": value for name, value in inputs.items()}
    assert run_step(environment | {"GITHUB_STEP_SUMMARY": "summary.md"}) == 1
    summary = Path("summary.md").read_text("utf-8")
    assert "API-508" in summary and "validate after --write-contract contract.json" in summary


def test_the_printed_command_accepts_the_changes_under_a_config_file(report):
    Path("mcp-trace.toml").write_text('contract = "contract.json"\n')
    failed = command("validate", "after")
    assert failed.returncode == 1
    accept = failed.stdout.partition("To accept: mcp-trace ")[2].partition("\n")[0]
    assert command(*shlex.split(accept)).returncode == 0
    assert mcp_trace.validate("after", contract="contract.json").changes == []


def test_a_config_file_that_rewrites_the_contract_is_named(report):
    Path("mcp-trace.toml").write_text(
        'contract = "contract.json"\nwrite-contract = "contract.json"'
    )
    assert 'write-contract = "contract.json"' in command("validate", "after").stdout


def test_explain_knows_the_area():
    assert "--write-contract" in command("explain", "API-502").stdout


@pytest.mark.slow
def test_the_probe_writes_and_compares(folder):
    original = Path(__file__).parents[2] / "examples/notes-server/server.py"
    server = ["--", sys.executable, "server.py"]
    Path("server.py").write_text(original.read_text())
    for name in ("contract.json", "again.json"):
        assert command("probe", "--write-contract", name, *server).returncode == 0
    assert Path("contract.json").read_text() == Path("again.json").read_text()
    contract = json.loads(Path("contract.json").read_text())
    name = contract["servers"][0]["lists"]["tools"]["items"][0]["name"]
    Path("server.py").write_text(original.read_text().replace(f"def {name}(", "def other("))
    done = command("probe", "--contract", "contract.json", *server)
    assert (
        done.returncode == 1 and f"`{name}`: it is gone, probably renamed to `other`" in done.stdout
    )


def test_a_removed_tool_is_not_said_to_be_missing_from_the_source(report):
    assert report.notes == []


def test_a_run_that_is_compared_with_itself_says_so(report):
    assert report.notes == []
    itself = mcp_trace.validate("after", contract="after", source_root=".")
    assert (itself.exit_code, itself.changes) == (0, [])
    assert "compared with itself" in itself.notes[-1]


@pytest.mark.slow
def test_a_probe_is_not_compared_with_the_trace_that_it_has_just_written(folder):
    server = Path(__file__).parents[2] / "examples/notes-server/server.py"
    rest = ["--contract", "probe.jsonl", "--revision", "2025-11-25", "--", sys.executable, server]
    assert "compared with itself" in command("probe", "-o", "probe.jsonl", *rest).stdout
    assert command("probe", *rest).returncode == 0


def test_fail_on_change_needs_a_contract(report):
    mcp_trace.validate("after", contract="contract.json", json="job.json")
    assert "set contract too" in mcp_trace.merge("job.json", fail_on_change="any").reason
    Path("mcp-trace.toml").write_text('fail-on-change = "risky"')
    assert command("validate", "after").returncode == 0


@pytest.mark.parametrize("base", ["contract.json", "before"])
def test_the_printed_command_keeps_the_options_that_it_needs(folder, base):
    after = serving(*NEW, capabilities={"tools": {}, "prompts": {}})
    compared(folder, serving(*OLD), after.request("prompts/list").error(-32603))
    options = {"contract": base, "fail_on_change": "risky", "allow_partial": True}
    accept = mcp_trace.validate("after", **options).contract.accept
    assert command(*shlex.split(accept)[1:]).returncode == 0
    options |= {"baseline": "mcp-trace-baseline.json"} if base == "before" else {}
    assert mcp_trace.validate("after", **options).verdict == "pass"
