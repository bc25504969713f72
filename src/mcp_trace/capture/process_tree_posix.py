"""A process and its descendants on Linux and macOS: a process group."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

assert sys.platform != "win32"

# This script kills the group when its input closes. That happens even if we die of SIGKILL.
_WATCHDOG = 'read -r leader || exit; read -r line; kill -s KILL -- "-$leader"'


class ProcessTree:
    def __init__(self) -> None:
        self._leader: int | None = None
        self._watchdog: subprocess.Popen[bytes] | None = None
        with suppress(OSError):  # An image may have no shell. It then has no watchdog.
            self._watchdog = subprocess.Popen(
                ["/bin/sh", "-c", _WATCHDOG],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )

    def before_exec(self) -> None:
        """Runs in the new process, and tells the watchdog its ID in case we die first."""
        if self._watchdog and self._watchdog.stdin:
            os.write(self._watchdog.stdin.fileno(), b"%d\n" % os.getpid())

    def adopt(self, leader: int) -> None:
        self._leader = leader

    def send_signal(self, number: int) -> None:
        if self._leader is not None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._leader, number)

    def kill(self) -> None:
        self.send_signal(signal.SIGKILL)
        self._leader = None  # The system may now give this number to another process.
        if watchdog := self._watchdog:
            self._watchdog = None
            with watchdog:
                watchdog.kill()
