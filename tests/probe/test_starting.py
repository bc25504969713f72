"""`probe --url URL -- COMMAND` starts the server, and stops it."""

import signal
import socket
import sys

import pytest

from tests.action.runner import ROOT
from tests.capture.support import eventually, is_running
from tests.probe.probing import NEWEST, free_port, probe, scripted, spawn
from tests.probe.scripted_http import serving

# The process that listens is a child of the command.
PARENT = "import subprocess, sys; subprocess.run([sys.executable, '-c', *sys.argv[1:]])"
SERVER = f"""
import sys, time
sys.path.insert(0, {str(ROOT)!r})
from tests.probe.scripted_http import serving
with serving(port=int(sys.argv[1])):
    time.sleep(120)
"""


def is_open(port):
    with socket.socket() as connection:
        return connection.connect_ex(("127.0.0.1", port)) == 0


def test_the_server_is_started_awaited_and_stopped_with_its_children(tmp_path):
    port = free_port()
    command = ("--", sys.executable, "-c", PARENT, SERVER, str(port))
    probed = probe(tmp_path, *NEWEST, "--url", f"http://127.0.0.1:{port}/mcp", *command)
    assert (probed.exit_code, probed.report["findings"]) == (0, [])
    eventually(lambda: not is_open(port))


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_server_in_a_session_of_its_own_is_asked_to_stop(tmp_path):
    port, stopped = free_port(), tmp_path / "stopped"
    on_stop = f"lambda *_: sys.exit(open({str(stopped)!r}, 'w').close())"
    server = f"import signal, sys; signal.signal(signal.SIGTERM, {on_stop})\n{SERVER}"
    command = ("--", "setsid", "--fork", sys.executable, "-c", server, str(port))
    probed = probe(tmp_path, *NEWEST, "--url", f"http://127.0.0.1:{port}/mcp", *command)
    assert (probed.exit_code, stopped.exists(), is_open(port)) == (0, True, False)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("is_http", [True, False])
def test_a_daemon_that_ignores_sigterm_ends_with_the_probe(tmp_path, is_http):
    pid, port = tmp_path / "pid", free_port()
    script = f'(trap "" TERM; exec setsid sleep 300) > /dev/null 2>&1 & echo $! > {pid}; exec "$@"'
    url = ("--url", f"http://127.0.0.1:{port}/mcp") if is_http else ()
    server = (sys.executable, "-c", SERVER, str(port)) if is_http else scripted()[1:]
    assert probe(tmp_path, *NEWEST, *url, "--", "sh", "-c", script, "sh", *server).exit_code == 0
    eventually(lambda: not is_running(int(pid.read_text())))


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_daemon_ends_with_a_probe_that_is_terminated(tmp_path):
    pid = tmp_path / "pid"
    script = f"setsid sh -c 'echo $$ > {pid}; exec sleep 300' & sleep 300"
    with spawn("--no-config", "--", "sh", "-c", script) as probing:
        eventually(lambda: pid.exists() and pid.read_text())
        probing.terminate()
    assert probing.returncode == -signal.SIGTERM
    eventually(lambda: not is_running(int(pid.read_text())))


def test_a_port_that_hangs_up_at_first_is_awaited(tmp_path):
    forwarder = """
import socket, sys
with socket.create_server(("127.0.0.1", int(sys.argv[1]))) as listener:
    for _ in range(3):
        listener.accept()[0].close()
"""
    port = free_port()
    command = ("--", sys.executable, "-c", forwarder + SERVER, str(port))
    probed = probe(tmp_path, *NEWEST, "--url", f"http://127.0.0.1:{port}/mcp", *command)
    assert (probed.exit_code, probed.report["findings"]) == (0, [])


def test_a_command_that_fails_shows_its_output(tmp_path):
    command = ("--", sys.executable, "-c", "raise SystemExit('No module named weather')")
    probed = probe(tmp_path, "--url", f"http://127.0.0.1:{free_port()}/mcp", *command)
    assert probed.exit_code == 2
    assert "the command exited with status 1 before" in probed.stderr
    assert "  | No module named weather" in probed.stderr


@pytest.mark.slow
def test_a_command_that_never_listens_is_given_up(tmp_path):
    command = ("--", sys.executable, "-c", "input()")
    url = f"http://127.0.0.1:{free_port()}/mcp"
    probed = probe(tmp_path, "--timeout", "0.3", "--url", url, *command)
    assert (probed.exit_code, "nothing listened" in probed.stderr) == (2, True)


def test_a_server_left_over_on_the_port_is_not_judged_in_its_place(tmp_path):
    with serving() as site:
        probed = probe(tmp_path, "--url", site.url, "--", sys.executable, "-c", "input()")
    assert (probed.exit_code, site.seen) == (2, [])
    assert "another program already listens" in probed.stderr
