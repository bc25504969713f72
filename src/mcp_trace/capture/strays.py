"""Ends what a command started in a session of its own, which its process group does not reach."""

import os
import secrets
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import Final, Self

_VARIABLE: Final = "MCP_TRACE_RUN"


class Strays:
    """The processes that inherited `mark`. Leaving `with` kills them. Only Linux shows them."""

    def __init__(self) -> None:
        self.mark = {_VARIABLE: secrets.token_hex(16)}

    def send_signal(self, number: int, except_group: int | None = None) -> None:
        if sys.platform != "linux":
            return
        entry = f"{_VARIABLE}={self.mark[_VARIABLE]}".encode()
        for process in map(int, filter(str.isdigit, os.listdir("/proc"))):
            with suppress(OSError):  # It has ended, or is another user's.
                is_ours = entry in Path(f"/proc/{process}/environ").read_bytes().split(b"\0")
                if is_ours and os.getpgid(process) != except_group:
                    os.kill(process, number)

    def kill(self) -> None:
        if sys.platform == "linux":
            self.send_signal(signal.SIGKILL)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
