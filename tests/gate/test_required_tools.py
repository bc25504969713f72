"""`--require-tool` fails the gate unless each tool that it names has succeeded."""

from xml.etree import ElementTree

import pytest

from mcp_trace import merge, validate
from mcp_trace.render import junit
from tests.action.runner import run_action
from tests.gate.test_tool_table import ADD, DONE, failure, serving
from tests.sample_runs import run_cli
from tests.traces import Trace


@pytest.fixture
def trace(tmp_path):
    t = serving("add", "add_all", "find notes", "idle").call("tools/call", ADD, DONE)
    t.call("tools/call", {"name": "add_all"}, failure("Boom"))
    t.call("tools/call", {"name": "find notes"}, DONE)
    t.request("tools/call", {"name": "add_typo"}).error(-32602)
    return t.write(tmp_path / "trace.jsonl")


def unmet(report):
    return {f.subject.name: f.message for f in report.findings if f.clauses == ["GATE-501"]}


@pytest.mark.parametrize("required", ["add", "find notes", "ad?, find*", ["add", "add"]])
def test_tools_that_succeeded_pass(trace, required):
    assert validate(trace, require_tool=required).exit_code == 0


@pytest.mark.parametrize(
    ("required", "subject", "says"),
    [
        ("add*", "add_all", 'its only call failed: "Boom"'),
        ("idle", "idle", "it was never called"),
        ("idel", "idel", "does not list it; did you mean idle?"),
        ("drop_*", "drop_*", 'A tool that matches "drop_*" is required'),
    ],
)
def test_any_other_is_a_finding(trace, required, subject, says):
    report = validate(trace, require_tool=required)
    assert (report.exit_code, list(unmet(report))) == (1, [subject])
    assert says in unmet(report)[subject]
    failures = ElementTree.fromstring(junit.render(report)).findall(".//failure")
    assert [says in found.get("message") for found in failures] == [True]


def test_the_finding_is_on_the_tools_line_and_keeps_it_through_a_merge(trace, tmp_path):
    (tmp_path / "server.py").write_text("\n@server.tool()\ndef add_all():\n    pass\n")
    stored = tmp_path / "report.json"
    direct = validate(trace, require_tool="add_all", source_root=tmp_path, json_file=stored)
    merged = merge(stored, require_tool="add_all")
    assert direct.findings[0].source.path == "server.py"
    assert merged.findings == direct.findings


def test_a_success_in_another_job_meets_it(trace, tmp_path):
    other = serving("add_all").call("tools/call", {"name": "add_all"}, DONE)
    validate(trace, require_tool="add_all", json_file=tmp_path / "a.json")
    validate(other.write(tmp_path / "other.jsonl"), json_file=tmp_path / "b.json")
    assert merge(tmp_path / "*.json", require_tool="add_all").exit_code == 0


def test_another_servers_tool_of_that_name_does_not_meet_it(trace, tmp_path):
    other = serving().call("tools/call", ADD, failure("Boom"))
    other.events[1]["payload"]["result"]["serverInfo"] = {"name": "other", "version": "1"}
    report = validate([trace, other.write(tmp_path / "other.jsonl")], require_tool="add")
    assert 'on server "other" it only failed' in unmet(report)["add"]


def test_a_tool_that_now_works_is_fixed(trace, tmp_path):
    validate(trace, require_tool="idle", json_file=tmp_path / "before.json")
    mended = serving("idle").call("tools/call", {"name": "idle"}, DONE).write(tmp_path / "b.jsonl")
    report = validate(mended, require_tool="idle", compare=tmp_path / "before.json")
    assert ["GATE-501"] in [change.clauses for change in report.comparison.fixed]


def test_the_flag_the_config_file_and_the_action_agree(trace, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert (
        run_cli("validate", trace, "--require-tool", "add", "--require-tool", "idle").exit_code == 1
    )
    assert run_action(tmp_path, traces="trace.jsonl", require_tool="add\nidle").exit_code == 1
    assert run_cli("validate", trace).exit_code == 0
    (tmp_path / "mcp-trace.toml").write_text('require-tool = ["idle"]')
    assert run_cli("validate", trace).exit_code == 1


def test_a_name_that_reports_mask_can_be_required(tmp_path):
    name = "sk-proj-Zq8xT2vLk9Rw4Hn7Bc3Yd6Mf1Gs5Jp0AeUi"
    trace = serving(name).call("tools/call", {"name": name}, DONE).write(tmp_path / "t.jsonl")
    report = validate(trace, require_tool=name)
    assert report.exit_code == 0
    assert name not in repr(report)


def test_it_cannot_pass_unjudged(trace):
    assert validate(trace, require_tool="idle", party="client").exit_code == 2


def test_a_tool_on_a_page_that_was_not_read_is_not_said_to_be_unlisted(tmp_path):
    page = {"tools": [{"name": "a", "inputSchema": {"type": "object"}}], "nextCursor": "2"}
    path = Trace().open().call("tools/list", None, page).write(tmp_path / "trace.jsonl")
    assert "only part of the list" in unmet(validate(path, require_tool="b"))["b"]
