import os
import subprocess
import sys

import pytest

IMPATIENT = "from mcp_trace.cli import main, progress; progress._QUIET_SECONDS = -1; main()"
COMMAND = [sys.executable, "-c", IMPATIENT, "validate", "traces"]


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a pseudo-terminal")
def test_a_long_run_shows_a_bar_on_a_terminal(project):
    screen, terminal = os.openpty()
    environment = {**os.environ, "TERM": "xterm"}
    subprocess.run(
        COMMAND, stdout=subprocess.DEVNULL, stderr=terminal, env=environment, check=False
    )
    os.close(terminal)
    with open(screen, "rb", buffering=0) as shown:
        assert b"Judging" in shown.read(65536)


def test_a_log_gets_no_bar(project):
    done = subprocess.run(COMMAND, capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (1, b"")
