"""Printing, for the commands."""

import os
import stat
import sys
from typing import NoReturn

from mcp_trace.errors import crash_message, crash_traceback
from mcp_trace.render.safe_text import log_line
from mcp_trace.report.model import COULD_NOT_JUDGE
from mcp_trace.secrets import mask


def show(output: str) -> None:
    if sys.stdout is None:  # The caller closed it, and wants only the exit code.
        return
    try:
        sys.stdout.buffer.write(output.encode())  # UTF-8, whatever the locale
        sys.stdout.buffer.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):  # A reader such as `head` may close it.
            fail(f"cannot write to standard output: {error.strerror}")


def complain(message: str) -> None:
    print(log_line(f"mcp-trace: {mask(message, by_shape=False)}"), file=sys.stderr)


def fail(message: str, status: int = COULD_NOT_JUDGE) -> NoReturn:
    complain(message)
    sys.exit(status)


def crash() -> NoReturn:
    """Prints the traceback escaped, and exits with 2: Python's own 1 would mean a failed gate."""
    lines = mask(crash_traceback(), by_shape=False).splitlines()
    print(*map(log_line, lines), sep="\n", file=sys.stderr)
    fail(crash_message())


def is_terminal() -> bool:
    return sys.stdout is not None and sys.stdout.isatty()


def is_output_redirected() -> bool:
    """Whether standard output goes to a file or is discarded, apart from standard error."""
    try:
        output, errors = os.fstat(sys.stdout.fileno()), os.fstat(sys.stderr.fileno())
    except (AttributeError, OSError, ValueError):  # closed, or not a real stream
        return True
    is_stored = stat.S_ISREG(output.st_mode) or (stat.S_ISCHR(output.st_mode) and not is_terminal())
    return is_stored and not os.path.samestat(output, errors)


def wants_color() -> bool:
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return False
    return is_terminal() or bool(os.environ.get("FORCE_COLOR"))
