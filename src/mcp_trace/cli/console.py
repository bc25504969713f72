"""Printing, for the commands."""

import os
import sys
from typing import NoReturn

from mcp_trace.render.safe_text import log_line
from mcp_trace.report.model import COULD_NOT_JUDGE


def show(output: str) -> None:
    try:
        sys.stdout.buffer.write(output.encode())  # UTF-8, whatever the locale
        sys.stdout.buffer.flush()
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def complain(message: str) -> None:
    print(log_line(f"mcp-trace: {message}"), file=sys.stderr)


def fail(message: str) -> NoReturn:
    complain(message)
    sys.exit(COULD_NOT_JUDGE)


def wants_color() -> bool:
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return False
    return sys.stdout.isatty() or bool(os.environ.get("FORCE_COLOR"))
