"""Signal handling for the commands that relay between two other programs.

Python runs a handler only when the main thread wakes. A signal does not wake it if it reaches
another thread, or comes just before the wait begins. So no wait may rely on being interrupted.
"""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, NoReturn

from mcp_trace.trace.events import Exit

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

STOPPING = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
FORWARDED = (*STOPPING, "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGWINCH")


@contextmanager
def handling(names: tuple[str, ...], handler: Callable[[int], object]) -> Iterator[list[int]]:
    """Install the handler, except for signals that this system lacks or our parent ignored.

    It yields the numbers of the signals that it handles.
    """
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    before = {
        number: signal.signal(number, lambda number, _: handler(number))
        for number in numbers
        if signal.getsignal(number) != signal.SIG_IGN
    }
    try:
        yield list(before)
    finally:
        for number, previous in before.items():
            signal.signal(number, previous)


@contextmanager
def handling_in(
    loop: "AbstractEventLoop", names: tuple[str, ...], handler: Callable[[int], object]
) -> Iterator[None]:
    """Like `handling`, but the signal wakes the event loop, which then calls the handler."""
    with (
        handling(names, lambda number: loop.call_soon_threadsafe(handler, number)) as numbers,
        ExitStack() as added,
    ):
        if sys.platform != "win32":  # There every signal wakes the loop.
            for number in numbers:
                loop.add_signal_handler(number, handler, number)
                added.callback(loop.remove_signal_handler, number)
        yield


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
