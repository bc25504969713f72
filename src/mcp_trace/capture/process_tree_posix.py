"""A process and its descendants on Linux and macOS: a process group."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

assert sys.platform != "win32"

# Its input ends when we do, even by SIGKILL, which leaves us no chance to clean up.
_WATCHDOG = 'read -r leader || exit; read -r line; kill -s KILL -- "-$leader"'


class ProcessTree:
    def __init__(self) -> None:
        self._leader: int | None = None
        self._watchdog: subprocess.Popen[bytes] | None = None
        with suppress(OSError):  # an image with no shell loses only this last resort
            self._watchdog = subprocess.Popen(
                ["/bin/sh", "-c", _WATCHDOG],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )

    def before_exec(self) -> None:
        """Runs in the new process, which names itself: we may be dead before we could."""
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
        self._leader = None  # the group's number may now be given to a stranger
        if watchdog := self._watchdog:
            self._watchdog = None
            with watchdog:
                watchdog.kill()
