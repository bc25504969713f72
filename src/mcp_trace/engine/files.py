"""Judges files, on several cores where that pays."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Final

from mcp_trace import catalog
from mcp_trace.checks import registry
from mcp_trace.engine.halves import CAN_FORK, ReadTelling, judge_in_halves
from mcp_trace.engine.judge import Judge, Read
from mcp_trace.report.judgement import Judgement
from mcp_trace.trace.limits import Limits
from mcp_trace.trace.reader import read_events

_BYTES_WORTH_A_PROCESS: Final = 2_000_000
_BYTES_A_FILE_COSTS: Final = 20_000

OnProgress = Callable[[int, int], None]
"""Is told how many bytes have been judged, and of how many."""


@dataclass(frozen=True)
class FileJudge:
    limits: Limits
    strict: bool
    revision: str | None
    advice_for: frozenset[str]

    def __call__(self, path: str, on_read: Callable[[int], None] | None = None) -> Judgement:
        return self.judge(path, partial(self._reader(path), on_read=on_read))

    def judge(self, path: str, read: Read) -> Judgement:
        return self._new_judge(path).judge(read)

    def on_two_cores(
        self, path: str, on_read: Callable[[int], None], while_waiting: Callable[[], object]
    ) -> Judgement:
        new_judge, read = partial(self._new_judge, path), self._reader(path)
        joined = judge_in_halves(new_judge, read, _size_of(path), on_read, while_waiting)
        return joined or self(path)

    def _new_judge(self, path: str) -> Judge:
        return Judge(path, self.revision, self.advice_for)

    def _reader(self, path: str) -> ReadTelling:
        return partial(read_events, path, self.limits, strict=self.strict)


def judge_files(
    paths: list[str],
    judge_file: FileJudge,
    jobs: int,
    progress: OnProgress | None,
    while_waiting: Callable[[], object],
) -> Iterator[Judgement]:
    """One judgement for each path, in their order. `jobs` of 0 means one for each core."""
    sizes = list(map(_size_of, paths))
    total, done = sum(sizes), 0

    def advance(size: int) -> None:
        nonlocal done
        done += size
        if progress:
            progress(done, total)

    worth = (total + _BYTES_A_FILE_COSTS * len(paths)) // _BYTES_WORTH_A_PROCESS
    workers = jobs or min(_cores(), worth)
    # A pipe, standard input among them, can be read only by the process that holds it.
    is_parallel = workers > 1 and all(path != "-" and os.path.isfile(path) for path in paths)
    if is_parallel and paths:
        catalog.rules(), registry.load()  # once, ahead of a fork
    judged = 0
    if is_parallel and len(paths) > 1:
        for judgement in _in_pool(paths, judge_file, workers):
            advance(sizes[judged])
            judged += 1
            yield judgement
    if is_parallel and len(paths) == 0 and CAN_FORK:
        yield judge_file.on_two_cores(paths[0], advance, while_waiting)
    else:
        yield from (judge_file(path, advance) for path in paths[judged:])


def _in_pool(paths: list[str], judge_file: FileJudge, workers: int) -> Iterator[Judgement]:
    """Stops early where a sandbox allows no pool, or a worker is killed."""
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

    with (
        suppress(OSError, NotImplementedError, BrokenExecutor),
        ProcessPoolExecutor(min(workers, len(paths))) as pool,
    ):
        yield from pool.map(judge_file, paths, chunksize=max(1, len(paths) // (workers * 16)))


def _size_of(path: str) -> int:
    try:
        return os.path.getsize(path)
    except OSError:
        return 0


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
