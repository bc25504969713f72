"""Signal handling for the commands that relay between two other programs."""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

from mcp_trace.trace.events import Exit

STOPPING = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
FORWARDED = (*STOPPING, "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGWINCH")


@contextmanager
def handling(names: tuple[str, ...], handler: Callable[[int], object]) -> Iterator[None]:
    """Install the handler, except for signals that this system lacks or our parent ignored."""
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    before = {
        number: signal.signal(number, lambda number, _: handler(number))
        for number in numbers
        if signal.getsignal(number) != signal.SIG_IGN
    }
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous)


def exit_like(ended: Exit) -> NoReturn:
    """End this process as the child ended: with its status, or by its signal."""
    if not isinstance(ended.signal, int):
        sys.exit(ended.code)
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # The child crashed, so dump no core.
    with suppress(OSError):  # The handler of SIGKILL cannot be set.
        signal.signal(ended.signal, signal.SIG_DFL)
    os.kill(os.getpid(), ended.signal)
    sys.exit(128 + ended.signal)
