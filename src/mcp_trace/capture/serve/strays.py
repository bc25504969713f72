"""Ends what a client started in a session of its own, which its process group does not reach."""

import os
import signal
import sys
from contextlib import suppress
from pathlib import Path


def kill_strays(variable: str, value: str) -> None:
    """Kills each process that inherited the variable with this value. Only Linux shows that."""
    if sys.platform != "linux":
        return
    entry = f"{variable}={value}".encode()
    for process in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError):  # It has ended, or is another user's.
            if entry in Path("/proc", process, "environ").read_bytes().split(b"\0"):
                os.kill(int(process), signal.SIGKILL)
