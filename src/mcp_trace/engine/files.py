"""Judges many files, on several cores where that pays."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Final

from mcp_trace.engine.judge import judge
from mcp_trace.report.judgement import Judgement
from mcp_trace.trace.events import Event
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
        return self.judge(
            path, lambda: read_events(path, self.limits, strict=self.strict, on_read=on_read)
        )

    def judge(self, path: str, read: Callable[[], Iterator[Event]]) -> Judgement:
        return judge(path, read, self.revision, self.advice_for)


def judge_files(
    paths: list[str], judge_file: FileJudge, jobs: int, progress: OnProgress | None = None
) -> Iterator[Judgement]:
    """One judgement for each path, in their order. `jobs` of 0 means one for each core."""
    sizes = list(map(size_of, paths))
    total, done = sum(sizes), 0

    def advance(size: int) -> None:
        nonlocal done
        done += size
        if progress:
            progress(done, total)

    work = total + _BYTES_A_FILE_COSTS * len(paths)
    workers = min(jobs or min(_cores(), work // _BYTES_WORTH_A_PROCESS), len(paths))
    # A pipe, standard input among them, can be read only by the process that holds it.
    if workers < 2 or not all(map(os.path.isfile, paths)):
        yield from (judge_file(path, advance) for path in paths)
        return
    from concurrent.futures import ProcessPoolExecutor

    with ProcessPoolExecutor(workers) as pool:
        judgements = pool.map(judge_file, paths, chunksize=max(1, len(paths) // (workers * 16)))
        for size, judgement in zip(sizes, judgements, strict=True):
            advance(size)
            yield judgement


def size_of(path: str) -> int:
    try:
        return os.path.getsize(path)
    except OSError:
        return 0


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
