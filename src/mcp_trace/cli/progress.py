"""A progress bar for long runs, on a terminal only."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Final

from mcp_trace.engine.files import OnProgress

_QUIET_SECONDS: Final = 1.0


@contextmanager
def progress_bar() -> Iterator[OnProgress | None]:
    if not sys.stderr.isatty():
        yield None
        return
    due = time.monotonic() + _QUIET_SECONDS
    with ExitStack() as stack:

        @cache
        def bar() -> OnProgress:
            from rich.console import Console
            from rich.progress import Progress

            shown = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
            task = shown.add_task("Judging")
            return lambda done, total: shown.update(task, completed=done, total=total or None)

        yield lambda done, total: bar()(done, total) if time.monotonic() > due else None
