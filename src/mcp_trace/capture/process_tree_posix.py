"""A process and its descendants on Linux and macOS: a process group."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

assert sys.platform != "win32"

# Its input ends when we do, even by SIGKILL, which leaves us no chance to clean up.
_WATCHDOG = 'read -r line; kill -s KILL -- "-$0"'


class ProcessTree:
    def __init__(self, leader: int) -> None:
        self._leader = leader
        self._killed = False
        self._watchdog: subprocess.Popen[bytes] | None = None
        with suppress(OSError):  # an image with no shell loses only this last resort
            self._watchdog = subprocess.Popen(
                ["/bin/sh", "-c", _WATCHDOG, str(leader)],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )

    def send_signal(self, number: int) -> None:
        # Once the group is gone, its number may be given to a stranger.
        if not self._killed:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._leader, number)

    def kill(self) -> None:
        self.send_signal(signal.SIGKILL)
        self._killed = True
        if watchdog := self._watchdog:
            self._watchdog = None
            with watchdog:
                watchdog.kill()
