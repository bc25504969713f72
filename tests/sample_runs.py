"""Small sessions with known faults, and the command line to run on them."""

import json
from functools import cache

import pytest
from typer.testing import CliRunner

from mcp_trace.cli.app import COMMANDS, build_app
from tests.traces import Trace


def session(*tools, junk=None, revision="2025-11-25", first_id=1):
    """A space in a tool's name is a warning (TOOL-006), and junk an error (TRAN-004)."""
    trace = Trace(revision).open()
    listed = [{"name": name, "inputSchema": {"type": "object"}} for name in tools]
    trace.request("tools/list", id=f"list-{first_id}").result({"tools": listed})
    return trace.server(junk, raw=True) if junk else trace


def client_fault():
    """The client sends junk: an error under TRAN-005."""
    return session("fine").client("hello", raw=True)


@cache
def _app(first_argument):
    """Builds only the command that is called, as the entry point does."""
    return build_app((first_argument,) if first_argument in COMMANDS else COMMANDS)


def run_cli(*arguments, **options):
    return CliRunner().invoke(
        _app(arguments[0] if arguments else None),
        list(map(str, arguments)),
        catch_exceptions=False,
        **options,
    )


def json_report(*arguments):
    done = run_cli(*arguments, "--format", "json")
    report = json.loads(done.stdout)
    assert report["exit_code"] == done.exit_code
    return report


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A working directory with a trace of each kind."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "traces").mkdir()
    session("fine").write(tmp_path / "traces/sound.jsonl")
    session("bad name").write(tmp_path / "traces/warning.jsonl")
    session("fine", junk="Listening on port 80").write(tmp_path / "traces/error.jsonl")
    return tmp_path
