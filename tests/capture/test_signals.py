"""A signal must end each command even if it does not interrupt the main thread's wait."""

import signal
import socket
import subprocess
import sys

import pytest

from mcp_trace.capture.serve import stdio_relay
from tests.capture.support import eventually, python, refusing_port

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")]

# An idle thread takes the signal, as any thread may. The main thread is not interrupted.
BLOCKING_SIGTERM = """
import runpy, signal, sys, threading
threading.Thread(target=threading.Event().wait, daemon=True).start()
signal.signal(signal.SIGTERM, signal.SIG_DFL)
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
runpy.run_module(sys.argv.pop(1), run_name="__main__")
"""
# A child inherits the blocked signal.
SILENT = python(
    "import signal; signal.pthread_sigmask(signal.SIG_SETMASK, []); signal.pause()",
)


def handles_sigterm_and_sleeps(process):
    with open(f"/proc/{process.pid}/status") as lines:
        status = dict(line.split()[:2] for line in lines if line.startswith(("SigCgt", "State")))
    return int(status["SigCgt:"], 16) >> (signal.SIGTERM - 1) & 1 and status["State:"] == "S"


def status_after_sigterm(folder, module, *arguments):
    command = [sys.executable, "-c", BLOCKING_SIGTERM, module, *map(str, arguments)]
    with subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE) as process:
        try:
            eventually(lambda: handles_sigterm_and_sleeps(process))
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(1)
            process.terminate()
            return process.wait(30)
        finally:
            process.kill()


@pytest.mark.parametrize(
    "arguments",
    [
        ("record", "-o", "trace.jsonl"),
        ("run", "-o", "traces"),
        ("probe", "--no-config", "--revision", "2025-11-25", "--timeout", 300),
    ],
    ids=lambda arguments: arguments[0],
)
def test_a_command_that_waits_for_its_child_ends(tmp_path, arguments):
    assert status_after_sigterm(tmp_path, "mcp_trace", *arguments, "--", *SILENT) == -signal.SIGTERM


@pytest.mark.parametrize(("client", "status"), [((), 0), (("--", *SILENT), -signal.SIGTERM)])
def test_the_proxy_ends(tmp_path, trace, client, status):
    with refusing_port() as port:
        record = ("record", "-o", trace, "--upstream", f"http://127.0.0.1:{port}/mcp")
        assert status_after_sigterm(tmp_path, "mcp_trace", *record, *client) == status


def test_the_bridge_ends(tmp_path, client_file):
    with refusing_port() as port:
        file = client_file(f"https://127.0.0.1:{port}/mcp")
        assert status_after_sigterm(tmp_path, "mcp_trace", "bridge", file) == 0


def test_the_scripted_server_ends(tmp_path):
    assert status_after_sigterm(tmp_path, "mcp_trace", "probe-client", "--no-config") == 2


def test_the_relay_to_the_scripted_server_ends(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        status = status_after_sigterm(tmp_path, stdio_relay.__name__, server.getsockname()[1])
    assert status == 128 + signal.SIGTERM


def test_the_relay_reports_a_signal_although_its_output_ends_meanwhile():
    with socket.create_server(("127.0.0.1", 0)) as server:
        command = [sys.executable, stdio_relay.__file__, str(server.getsockname()[1])]
        with subprocess.Popen(command, stdin=subprocess.PIPE) as relay, server.accept()[0] as peer:
            eventually(lambda: handles_sigterm_and_sleeps(relay))
            relay.terminate()
            peer.shutdown(socket.SHUT_WR)
            assert peer.recv(100) == b"signal %d\n" % signal.SIGTERM
