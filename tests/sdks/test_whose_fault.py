"""A finding names an SDK on evidence, and on nothing less."""

import json
from dataclasses import replace

import pytest

import mcp_trace
from mcp_trace.checks import registry
from mcp_trace.render import FORMATS, render
from mcp_trace.report.sdks import SdkSigns
from mcp_trace.sdks.knowledge import faults, sdks, signs
from mcp_trace.sdks.lock_files import locked_sdks
from mcp_trace.sdks.recognize import Locked, recognize
from tests.traces import Trace

UV_LOCK = '[[package]]\nname = "mcp"\nversion = "{}"\n'
TITLED = {"properties": {}, "title": "addArguments", "type": "object"}
LEADING = {"experimental": {}, "tools": {"listChanged": False}}


def logging_server(
    capabilities=None, schema=None, version="1.0.0", name="notes", trace=None, **tool
):
    """It logs without having declared logging."""
    t = trace or Trace()
    t.open(server=capabilities or {"tools": {}})
    t.events[-2]["payload"]["result"]["serverInfo"] = {"name": name, "version": version}
    listed = {"name": "add", "inputSchema": schema or {"type": "object"}, **tool}
    t.call("tools/list", result={"tools": [listed]})
    t.request("tools/call", {"name": "add"})
    t.server_notify("notifications/message", {"level": "info", "data": "adding"})
    return t.result({"content": [{"type": "text", "text": "3"}]})


def named(report):
    [finding] = [f for f in report.findings if f.check == "logging_capability_declared"]
    return [(fault.id, fault.version) for fault in finding.sdks]


def judged(trace, folder, files=None, **options):
    for name, text in (files or {}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    options = {"source_root": folder, **options}
    return mcp_trace.validate(trace.write(folder / "t.jsonl"), **options)


def test_the_data_names_only_what_exists():
    assert {check for row in faults().values() for check in row.checks} <= set(registry.load())
    assert {row.sdk for row in faults().values()} == {row.sdk for row in signs().values()}
    assert {row.sdk for row in signs().values()} <= set(sdks())


def test_wording_and_server_info_are_enough(tmp_path):
    report = judged(logging_server(LEADING, TITLED, "1.24.0"), tmp_path)
    assert named(report) == [("python-1-logging", "1.24.0")]


def test_a_version_too_old_for_the_revision_is_the_servers_own(tmp_path):
    trace = logging_server(LEADING, TITLED, "1.4.0")
    assert named(judged(trace, tmp_path)) == [("python-1-logging", None)]
    files = {"uv.lock": UV_LOCK.format("1.30.0")}
    assert named(judged(trace, tmp_path, files)) == [("python-1-logging", "1.30.0")]


def test_the_code_0_does_not_make_it_version_1(tmp_path):
    trace = logging_server(schema=TITLED).request("prompts/get", {"name": "x"}).error(0, "No")
    files = {"uv.lock": UV_LOCK.format("2.4.1")}
    assert named(judged(trace, tmp_path, files)) == [("python-2-logging", "2.4.1")]


def test_a_library_with_the_same_wording_is_not_taken_for_the_sdk():
    seen = SdkSigns(party="server", signs=["typescript-1-error-prefix"])
    sdk, other = (Locked("npm", name, "1.20.0", "yarn.lock") for name in (NPM, "tmcp"))
    assert recognize(seen, [sdk]).sdk == "typescript"
    assert recognize(seen, [sdk, other]) is None


def test_the_version_of_a_low_level_server_is_not_the_sdks(tmp_path):
    trace = logging_server(LEADING, version="1.4.0")
    trace.request("prompts/get", {"name": "x"}).error(0, "Unknown prompt: x")
    assert named(judged(trace, tmp_path)) == [("python-1-logging", None)]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, []),
        ({"uv.lock": UV_LOCK.format("1.30.0")}, [("python-1-logging", "1.30.0")]),
        ({"server/requirements.txt": "mcp[cli]==1.23.1\n"}, [("python-1-logging", "1.23.1")]),
        ({"uv.lock": UV_LOCK.format("1.22.0")}, []),
        ({"uv.lock": UV_LOCK.format("2.4.1")}, []),
        ({"examples/uv.lock": UV_LOCK.format("1.30.0")}, []),
        ({"requirements.txt": "mcp==1.30.0\nfastmcp==2.14.7\n"}, []),
        ({"uv.lock": "\0 not TOML"}, []),
    ],
)
def test_one_hint_needs_a_lock_file_that_agrees(files, expected, tmp_path):
    assert named(judged(logging_server(LEADING), tmp_path, files)) == expected


def test_a_workspaces_lock_file_lies_above_the_source_root(tmp_path):
    files = {".git/HEAD": "", "uv.lock": UV_LOCK.format("1.30.0"), "server/main.py": ""}
    report = judged(logging_server(LEADING), tmp_path, files, source_root=tmp_path / "server")
    assert named(report) == [("python-1-logging", "1.30.0")]


def test_a_lock_file_alone_blames_nobody(tmp_path):
    assert named(judged(logging_server(), tmp_path, {"uv.lock": UV_LOCK.format("1.30.0")})) == []


def test_a_framework_answers_for_the_sdk_under_it(tmp_path):
    trace = logging_server(LEADING, _meta={"_fastmcp": {"tags": []}})
    files = {"requirements.txt": "mcp==1.30.0\nfastmcp==2.14.7\n"}
    assert named(judged(trace, tmp_path, files)) == [("fastmcp-2-logging", "2.14.7")]


def test_one_servers_sdk_is_not_blamed_for_anothers_fault(tmp_path):
    trace = logging_server(name="other", trace=logging_server(LEADING, TITLED))
    assert named(judged(trace, tmp_path)) == []


def test_it_changes_neither_gate_nor_fingerprint(tmp_path):
    trace = logging_server(LEADING)
    plain = judged(trace, tmp_path)
    known = judged(trace, tmp_path, {"uv.lock": UV_LOCK.format("1.30.0")})
    assert named(known) and known.exit_code == 1
    assert replace(known, findings=[replace(f, sdks=[]) for f in known.findings]) == plain


def test_merge_keeps_it_and_can_add_it(tmp_path):
    trace, stored = logging_server(LEADING), tmp_path / "report.json"
    expected = [("python-1-logging", "1.30.0")]
    judged(trace, tmp_path, json=stored)
    (tmp_path / "uv.lock").write_text(UV_LOCK.format("1.30.0"))
    assert named(mcp_trace.merge(stored, source_root=tmp_path)) == expected
    judged(trace, tmp_path, json=stored)
    assert named(mcp_trace.merge(stored)) == expected


@pytest.mark.parametrize("format", [name for name in FORMATS if "badge" not in name])
def test_every_report_says_it(format, tmp_path):
    report = judged(logging_server(LEADING, TITLED, "1.24.0"), tmp_path)
    text = render(report, format)
    assert "The Python SDK" in text
    assert "No version up to 2.4.1 mends it" in text


NPM = "@modelcontextprotocol/sdk"


@pytest.mark.parametrize(
    ("name", "text", "versions"),
    [
        ("poetry.lock", UV_LOCK.format("1.9.4").replace("\n", "\r\n"), ["1.9.4"]),
        ("uv.lock", 'name = "mcp-types"\nversion = "2.4.1"\n  { name = "mcp" },\n', []),
        ("requirements.txt", "MCP == 1.9.4 ; python_version > '3'\n", ["1.9.4"]),
        ("requirements.txt", "mcp==1.9.4 \\\n  --hash=sha256:00\n", ["1.9.4"]),
        ("requirements.txt", "mcp>=1.2\n# mcp==1.9.4\nmy-mcp==1.0.0\nmcp==1.9.*\n", []),
        ("Pipfile.lock", json.dumps({"mcp": {"hashes": [], "version": "==1.9.4"}}), ["1.9.4"]),
        (
            "package-lock.json",
            json.dumps({"": {NPM: "^1.0.0"}, f"node_modules/{NPM}": {"version": "1.32.3"}}),
            ["1.32.3"],
        ),
        ("pnpm-lock.yaml", f"packages:\n  '{NPM}@1.32.3(zod@4.6.7)':\n", ["1.32.3"]),
        ("pnpm-lock.yaml", f"packages:\n  /{NPM}/1.0.1:\n", ["1.0.1"]),
        ("pnpm-lock.yaml", f"packages:\n  /{NPM}/1.0.1_zod@3.1.0:\n", ["1.0.1"]),
        ("deno.lock", json.dumps({"npm": {f"{NPM}@1.0.1_zod@3": {}}}, indent=2), ["1.0.1"]),
        ("yarn.lock", f'"{NPM}@^1.0.0", "{NPM}@^1.2":\n  version "1.32.3"\n', ["1.32.3"]),
        ("yarn.lock", f'"{NPM}@npm:^1.0.0":\r\n  version: 1.32.3\r\n', ["1.32.3"]),
        ("bun.lock", f'"{NPM}": ["{NPM}@1.32.3", "", {{}}],', ["1.32.3"]),
    ],
)
def test_lock_files(name, text, versions):
    assert [package.version for package in locked_sdks(name, text)] == versions
