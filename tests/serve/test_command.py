"""What the command does with its arguments, and with clients that go wrong."""

import json
import shlex
import signal
import subprocess
import sys
import time
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from mcp_trace.capture.child import Child
from mcp_trace.capture.serve.scenarios import SCENARIOS
from tests.capture.support import eventually, is_running
from tests.serve.probing import NEW, OLD, broken, client, invoke, probe

ORDINARY = ("--scenario", "tools_call")
SOUND = shlex.join(client())
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs sh and signals")


def shell(script):
    """A client written in sh, whose `$0` is the server's address."""
    return ["sh", "-c", script]


def test_the_list_shows_every_scenario():
    shown = invoke("probe-client", "--list").stdout
    assert all(each.name in shown and each.about in shown for each in SCENARIOS.values())


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--scenario", "pong"], "there is no scenario 'pong'"),
        (["--scenario", "ping", "--revision", NEW], f"does not run over http on {NEW}"),
        (["--scenario", "sse-retry", "--transport", "stdio"], "does not run over stdio"),
        (["--revision", "2024-11-05"], "try --transport stdio"),
        (["--transport", "ws"], "takes http or stdio"),
        (["--party", "server"], "the client alone"),
        (["--timeout", "0"], "above 0"),
        (["-o", __file__], "names a folder"),
    ],
)
def test_a_wrong_call_names_its_cause(flags, cause):
    done = invoke("probe-client", *flags, "--", *client())
    assert done.exit_code == 2
    assert cause in done.stderr


def test_a_missing_program_is_named():
    assert "cannot run no-such-client" in probe(["no-such-client"])["reason"]


def test_a_sound_client_passes_although_the_server_is_not_judged(tmp_path):
    report = probe(client(), *ORDINARY, "-o", tmp_path)
    assert (report["verdict"], report["gaps"]) == ("pass", [])
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        f"{revision}-http-tools_call.jsonl" for revision in (OLD, NEW)
    ]


@posix_only
def test_the_client_is_called_as_the_official_suite_calls_it(tmp_path, monkeypatch):
    monkeypatch.setenv("MCP_CONFORMANCE_CONTEXT", "stale")
    monkeypatch.chdir(tmp_path)
    told = "$MCP_CONFORMANCE_PROTOCOL_VERSION $0 ${MCP_CONFORMANCE_CONTEXT-absent}"
    scenarios = ["--scenario", "pagination", "--scenario", "changed-tool-headers"]
    probe(shell(f'echo "{told}" > $MCP_CONFORMANCE_SCENARIO'), *scenarios, "--revision", NEW)
    revision, url, context = Path("tools_call").read_text().split()
    assert (revision, urlsplit(url).hostname, context) == (NEW, "127.0.0.1", "absent")
    context = json.loads(Path("http-custom-headers").read_text().split(" ", 2)[2])
    assert (context["name"], len(context["toolCalls"])) == ("http-custom-headers", 1)


@posix_only
@pytest.mark.parametrize("transport", ["http", "stdio"])
@pytest.mark.parametrize(
    ("script", "timeout", "cause"),
    [
        ("echo oops; exit 0", 30, "exited with status 0 and never connected"),
        ("echo oops; sleep 60", 0.5, "did not connect within 0.5 s"),
        (f'{SOUND} "$0"; echo oops; exit 3', 30, "exited with status 3"),
        (f'{SOUND} "$0"; echo oops; kill -KILL $$', 30, "crashed with signal 9"),
        pytest.param(
            f'{SOUND} "$0"; echo oops; sleep 60', 5, "did not exit within", marks=pytest.mark.slow
        ),
    ],
    ids=["leaves", "idles", "fails", "crashes", "hangs"],
)
def test_a_broken_client_never_passes(script, timeout, cause, transport, tmp_path):
    flags = ["--transport", transport, "--timeout", timeout, "--allow-partial", "-o", tmp_path]
    report = probe(shell(script), *flags)
    assert report["verdict"] == "incomplete"
    assert cause in report["reason"]
    assert "| oops" in report["stderr"]
    assert len(report["traces"]) == 2, "the other scenarios are not tried"
    later = invoke("validate", "--no-config", "--party", "client", tmp_path)
    assert later.exit_code == 2
    assert cause in later.stdout


@posix_only
def test_giving_up_is_allowed_but_crashing_is_not():
    flags = ["--scenario", "unknown-version"]
    assert probe(client(), *flags)["verdict"] == "pass"
    assert "crashed" in probe(shell(f'{SOUND} "$0"; kill -KILL $$'), *flags)["reason"]


@posix_only
def test_a_client_that_lacks_a_name_is_run_under_the_ordinary_one():
    picky = f'test $MCP_CONFORMANCE_SCENARIO = tools_call && {shlex.join(client("misfit"))} "$0"'
    report = probe(shell(picky), "--scenario", "elicitation-sep1034-client-defaults")
    assert (broken(report), report["gaps"]) == ({"ELIC-049"}, [])


def test_a_named_scenario_that_provokes_nothing_is_no_pass():
    report = probe(client(f"speaks-{OLD}"), "--scenario", "unknown-result-type")
    assert report["verdict"] == "incomplete"
    assert f"made no request of {NEW}" in report["reason"]


@pytest.mark.parametrize("transport", ["http", "stdio"])
@pytest.mark.parametrize(("spoken", "other"), [(OLD, NEW), ("2025-06-18", NEW), (NEW, OLD)])
def test_a_client_of_one_era_is_judged_on_that(spoken, other, transport):
    flags = [*ORDINARY, "--transport", transport]
    report = probe(client(f"speaks-{spoken}"), *flags)
    assert (report["verdict"], broken(report)) == ("pass", set())
    assert f"does not speak {other}" in report["reason"]


def test_a_named_revision_must_be_spoken():
    assert probe(client(f"speaks-{OLD}"), "--revision", NEW)["verdict"] == "incomplete"


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_no_child_of_the_client_is_left(tmp_path):
    pids = tmp_path / "pids"
    start = f"sleep 60 & echo $! >> {pids}; setsid sleep 60 & echo $! >> {pids}"
    assert probe(shell(f'{start}; {SOUND} "$0"'), *ORDINARY)["verdict"] == "pass"
    assert len(pids.read_text().split()) == 4
    eventually(lambda: not any(is_running(int(pid)) for pid in pids.read_text().split()))


def started(*arguments):
    command = [sys.executable, "-m", "mcp_trace", "probe-client", "--no-config", *arguments]
    return Child(command, stderr=subprocess.DEVNULL)


def stopped(child):
    """The exit code and the report."""
    child.process.send_signal(signal.SIGINT)
    report = child.process.stdout.read().decode()
    return child.wait().code, report


@posix_only
@pytest.mark.slow
@pytest.mark.parametrize("transport", ["http", "stdio"])
def test_without_a_command_it_serves_both_eras_until_stopped(transport):
    with started("--transport", transport) as child:
        address = child.process.stdout.readline().decode().strip()
        for revision in (OLD, NEW):
            told = {"MCP_CONFORMANCE_PROTOCOL_VERSION": revision, "MCP_TRACE_SCENARIO": ""}
            subprocess.run([*client(), address], env=told, check=True)
        code, report = stopped(child)
    assert code == 0
    assert f"{OLD}: 0 fail" in report
    assert f"{NEW}: 0 fail" in report


@posix_only
@pytest.mark.slow
def test_a_foreign_host_is_refused_and_is_no_client():
    with started() as child:
        connection = HTTPConnection(urlsplit(child.process.stdout.readline().decode()).netloc)
        connection.request("POST", "/mcp", "{}", {"Host": "rebound.invalid"})
        assert connection.getresponse().status == 403
        code, report = stopped(child)
    assert code == 2
    assert "no client connected" in report


@posix_only
@pytest.mark.slow
def test_an_interrupted_run_is_no_pass(tmp_path):
    done = tmp_path / "done"
    with started("--", *shell(f'{SOUND} "$0"; touch {done}; sleep 60')) as child:
        while not done.exists():
            assert child.process.poll() is None
            time.sleep(0.05)
        code, report = stopped(child)
    assert code == 2
    assert "interrupted" in report


def test_a_given_secret_that_the_client_repeats_is_not_shown(monkeypatch):
    monkeypatch.setenv("NOTES_API_KEY", "barley-and-rye")
    script = "import os, sys; print('refused', sys.argv[2], 'and', os.environ['NOTES_API_KEY'])"
    command = [sys.executable, "-S", "-c", script, "--password", "open-sesame"]
    assert "refused REDACTED and REDACTED" in probe(command, *ORDINARY, "--revision", OLD)["stderr"]
