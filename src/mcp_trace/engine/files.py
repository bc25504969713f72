"""Judges files, and spreads them over the cores when there is enough work."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Final

from mcp_trace import catalog
from mcp_trace.checks import registry
from mcp_trace.engine.judge import Judge, Read
from mcp_trace.report.judgement import Judgement
from mcp_trace.trace.events import Event
from mcp_trace.trace.limits import Limits
from mcp_trace.trace.reader import read_events

_BYTES_WORTH_A_PROCESS: Final = 2_000_000
_BYTES_A_FILE_COSTS: Final = 20_000
"""Starting on a file takes about as long as judging this many bytes."""
_MOST_KEPT_EVENTS: Final = 200_000

OnProgress = Callable[[int, int], None]
"""It is called with the bytes judged so far and the total."""


@dataclass(frozen=True)
class FileJudge:
    limits: Limits
    strict: bool
    revision: str | None
    advice_for: frozenset[str]
    is_read_again: bool = False
    """A report is to show the messages, so each judgement gets a way to read its trace again."""

    def __call__(self, path: str, on_read: Callable[[int], None] | None = None) -> Judgement:
        read = partial(read_events, path, self.limits, strict=self.strict)
        again = read if path != "-" and os.path.isfile(path) else None
        return self.judge(path, partial(read, on_read=on_read), again)

    def judge(self, path: str, read: Read, again: Read | None = None) -> Judgement:
        """Without `again`, as for a pipe, the events that a report may show are kept in memory."""
        kept: list[Event] = []
        if self.is_read_again and again is None:
            read = partial(_keeping, read, kept)
        judgement = Judge(path, self.revision, self.advice_for).judge(read)
        if self.is_read_again:
            judgement.readers[path] = again or partial(iter, kept)
        return judgement


def _keeping(read: Read, kept: list[Event]) -> Iterator[Event]:
    for event in read():
        if len(kept) < _MOST_KEPT_EVENTS:
            kept.append(event)
        yield event


def judge_files(
    paths: list[str], judge_file: FileJudge, jobs: int, progress: OnProgress | None
) -> Iterator[Judgement]:
    """Yields one judgement for each path, in their order. `jobs` of 0 means one for each core."""
    sizes = list(map(_size_of, paths))
    total, done = sum(sizes), 0

    def advance(size: int) -> None:
        nonlocal done
        done += size
        if progress:
            progress(done, total)

    worth = (total + _BYTES_A_FILE_COSTS * len(paths)) // _BYTES_WORTH_A_PROCESS
    workers = min(jobs or min(_cores(), worth), len(paths))
    judged = 0
    # A pipe, standard input among them, can be read only by the process that holds it.
    if workers > 1 and all(path != "-" and os.path.isfile(path) for path in paths):
        for judgement in _in_pool(paths, judge_file, workers):
            advance(sizes[judged])
            judged += 1
            yield judgement
    for path in paths[judged:]:
        yield judge_file(path, advance)


def load_rules() -> None:
    """Loads now what the first judgement would otherwise wait for."""
    catalog.rules()
    registry.load()


def _in_pool(paths: list[str], judge_file: FileJudge, workers: int) -> Iterator[Judgement]:
    """Stops early if a sandbox allows no pool, or if a worker is killed."""
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

    load_rules()  # Forked workers inherit them, and so need not load them again.
    with (
        suppress(OSError, NotImplementedError, BrokenExecutor),
        ProcessPoolExecutor(workers, initializer=_end_with_parent) as pool,
    ):
        yield from pool.map(judge_file, paths, chunksize=max(1, len(paths) // (workers * 16)))


def _end_with_parent() -> None:
    """Makes this worker exit when the main process does, even if a signal killed that one."""
    from multiprocessing import parent_process

    def wait() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


def _size_of(path: str) -> int:
    try:
        return os.path.getsize(path)
    except OSError:
        return 0


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
