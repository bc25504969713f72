"""The `[probe]` table, and the entries that a report offers for it."""

import json
from pathlib import Path

import jsonschema
import pytest
import tomli

import mcp_trace
from mcp_trace.report.model import Tool
from mcp_trace.run.config import read_probe_options
from mcp_trace.run.probe_entries import probe_entries
from mcp_trace.run.probe_options import ProbeOptions, with_flags
from tests.action.runner import ROOT
from tests.probe.probing import NEWEST, invoke, probe, scripted

pytestmark = pytest.mark.usefixtures("no_pause_for_notifications")

COMMAND = f"command = {json.dumps(scripted()[1:])}\n"
STORED = ROOT / "tests/stored/1.1/probe.toml"


@pytest.fixture(autouse=True)
def empty_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("file", "table"), [("mcp-trace.toml", "probe"), ("pyproject.toml", "tool.mcp-trace.probe")]
)
def test_a_pasted_entry_adds_its_tool_to_a_bare_probe(tmp_path, file, table):
    Path(file).write_text(config := f"[{table}]\n{COMMAND}")
    entry = f'[[{table}.calls]]\ntool = "erase"\narguments = {{}}\n'
    assert entry in invoke(*NEWEST, "--summary", "summary.md").stdout
    assert entry in Path("summary.md").read_text("utf-8")
    Path(file).write_text(config + entry)
    probed = probe(tmp_path, *NEWEST)
    assert probed.sent("tools/call")[0]["name"] == "erase"
    assert probed.called() == {"erase", "look", "environment"}
    assert probed.report["probe_entries"] == []


@pytest.mark.parametrize(
    "arguments", [{"a b": [1.5, True, {"c": 'é"\n\x7f\U0001f331'}]}, {"a": None}, {}]
)
def test_an_entry_reads_back_as_it_was_meant(arguments):
    tool = Tool(name='a"\nb', calls=1, succeeded=0, failed=1, seen=None)
    (entry,) = probe_entries([tool], {tool.name: arguments}, "probe")
    Path("mcp-trace.toml").write_text(entry, "utf-8")
    (call,) = read_probe_options("mcp-trace.toml").calls
    assert (call.tool, call.arguments, entry.count("\n")) == (tool.name, arguments, 2)


def test_the_report_names_what_the_config_leaves_out(tmp_path):
    Path("mcp-trace.toml").write_text(f'[probe]\n{COMMAND}skip = "look"')
    probed = probe(tmp_path, *NEWEST, "--skip", "erase")
    assert (probed.called(), probed.report["probe_entries"]) == ({"environment"}, [])
    assert probed.report["config"]["loosenings"] == ['probe.skip = ["look", "erase"]']


def test_only_an_explicit_probe_runs_the_command():
    Path("mcp-trace.toml").write_text(f"[probe]\ncommand = {json.dumps(scripted('log=ran')[1:])}")
    assert mcp_trace.validate(ROOT / "examples/traces/sound.jsonl").verdict == "pass"
    assert "name one server" in invoke("--no-config").stderr
    assert not Path("ran").exists()


def test_a_server_on_the_command_line_gets_nothing_of_the_configs_server():
    stored = ProbeOptions(url="http://a.invalid", command=["a"], header=["K: 1"], env=["E=1"])
    other = with_flags(stored, ProbeOptions(url="http://b.invalid"))
    assert (other.command, other.header, other.env) == ([], [], [])
    assert with_flags(stored, ProbeOptions(url="http://a.invalid")).header == ["K: 1"]
    assert with_flags(stored, ProbeOptions(command=["b"])).url is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("probe = 1", "mcp-trace.toml:1: probe should be a table"),
        ("[probe]\ntimeot = 1", "mcp-trace.toml:2: timeot: the probe has no such option"),
        ('[probe]\nfail-on = "never"', "go above the [probe] table"),
        ('[probe]\n\ncommand = "python a.py"', "mcp-trace.toml:3: command: should be a list"),
        ("[probe]\n[[probe.calls]]\narguments = {}", ":2: calls: entry 1: tool is missing"),
        ('[[probe.calls]]\ntool = "a"\narguments = "{"', "arguments should be a table"),
    ],
)
def test_a_wrong_table_is_told_its_line_and_cause(text, message):
    Path("mcp-trace.toml").write_text(text)
    done = invoke()
    assert (done.exit_code, message in done.stderr) == (2, True), done.stderr


def test_the_stored_table_is_read_whole_and_fits_the_schema():
    stored, table = read_probe_options(str(STORED)), tomli.loads(STORED.read_text("utf-8"))
    assert stored.model_fields_set == {key.replace("-", "_") for key in table["probe"]}
    assert Path(stored.root) == STORED.with_name("fixtures")
    assert [call.arguments for call in stored.calls] == [
        {"text": "Buy milk.", "tags": ["home"], "due": "2026-01-31"},
        {"tag": None},
        None,
    ]
    jsonschema.validate(table, json.loads((ROOT / "docs/schemas/config.json").read_text("utf-8")))


def test_an_entry_repeats_no_secret_default():
    properties = {
        "password": {"type": "integer", "default": 83920174},
        "api_key": {"type": "array", "default": ["barley-and-rye"]},
        "flags": {"type": "array", "default": ["--token", "open-sesame"]},
        "limit": {"type": "integer", "default": 100000},
    }
    script = (
        f"import sys; sys.path.append({str(Path(__file__).parent)!r}); from scripted import *\n"
        f"PAGES['2']['tools'].append(tool('sign', False, **{properties})); main()"
    )
    report = json.loads(invoke(*NEWEST, "--format", "json", *scripted()[:3], "-c", script).stdout)
    Path("mcp-trace.toml").write_text("\n".join(report["probe_entries"]))
    calls = {call.tool: call.arguments for call in read_probe_options("mcp-trace.toml").calls}
    assert calls["sign"] == {
        "password": "[masked]",
        "api_key": ["[masked]"],
        "flags": ["--token", "[masked]"],
        "limit": 100000,
    }
