"""Runs a command so that neither it nor anything it starts outlives us."""

import errno
import os
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from typing import IO, Self

from mcp_trace.trace.events import Exit

if sys.platform == "win32":
    from mcp_trace.capture.process_tree_windows import ProcessTree
else:
    from mcp_trace.capture.process_tree_posix import ProcessTree

Stream = int | IO[bytes] | None

_WAKE_SECONDS = 0.1


class CannotStart(Exception):
    """The command did not start. `status` is the exit status that a shell would give."""

    def __init__(self, program: str, error: OSError) -> None:
        is_missing = error.errno == errno.ENOENT
        hint = _hint_for_missing_program(program) if is_missing else ""
        super().__init__(f"cannot run {program}: {error.strerror}{hint}")
        self.status = 127 if is_missing else 126


def _hint_for_missing_program(program: str) -> str:
    if program.startswith(("http://", "https://")):
        return "; give a URL to probe with --url, and to record with --upstream"
    first, space, _ = program.partition(" ")
    if space and shutil.which(first):
        return "; no shell reads the command, so do not quote it as one word"
    if "=" in first and first.partition("=")[0].isidentifier():
        return "; no shell reads the command, so put `env` before its variables"
    return ""


def find_program(program: str) -> str:
    """The path of the program. Unlike `subprocess`, this finds `npx.cmd` on Windows."""
    if found := shutil.which(program):
        return found
    cause = errno.EACCES if os.path.dirname(program) and os.path.exists(program) else errno.ENOENT
    raise CannotStart(program, OSError(cause, os.strerror(cause)))


class Child:
    """A running command. Leaving `with` kills it and everything that it started."""

    def __init__(
        self,
        command: Sequence[str],
        *,
        env: Mapping[str, str] | None = None,
        stdin: Stream = subprocess.PIPE,
        stdout: Stream = subprocess.PIPE,
        stderr: Stream = None,
    ) -> None:
        program = find_program(command[0])
        self._tree = ProcessTree()
        try:
            self.process = subprocess.Popen(
                [program, *command[1:]],
                bufsize=0,
                env=env,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
                preexec_fn=self._tree.before_exec,
            )
        except OSError as error:
            self._tree.kill()
            raise CannotStart(command[0], error) from error
        self._tree.adopt(self.process.pid)
        self._signalled = False

    def send_signal(self, number: int) -> None:
        """Signal the command and what it started, on the client's behalf."""
        self._signalled = True
        self._tree.send_signal(number)

    def wait(self, timeout: float | None = None) -> Exit:
        """Wait for the command's own process. Raises `subprocess.TimeoutExpired`."""
        if timeout is None:
            waiting = self._wait_in_thread()
            # Waking now and then lets Python run our signal handlers.
            while waiting.is_alive():
                waiting.join(_WAKE_SECONDS)
        status = self.process.wait(timeout)
        by = "client" if self._signalled else None
        return Exit(signal=-status, by=by) if status < 0 else Exit(code=status, by=by)

    def _wait_in_thread(self) -> threading.Thread:
        """With a timeout, `Popen.wait` polls, and notices the exit up to 50 ms late."""
        waiting = threading.Thread(target=self.process.wait, daemon=True)
        waiting.start()
        return waiting

    def stop(self, grace: float = 2.0) -> Exit:
        """End it as a client should: close its input, then SIGTERM, then SIGKILL. This blocks."""
        waiting = self._wait_in_thread()
        if self.process.stdin:
            self.process.stdin.close()
            waiting.join(grace)
        if self.process.poll() is None:
            self.send_signal(signal.SIGTERM)
            waiting.join(grace)
        self.kill()
        return self.wait()

    def kill(self) -> None:
        """Kill the command and everything that it started."""
        if self.process.poll() is None:
            self._signalled = True
        self._tree.kill()
        self.process.kill()
        self.process.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
