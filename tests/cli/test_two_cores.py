"""A trace that is judged in two halves gives the report of one pass."""

import concurrent.futures
import json
import os
import random
import signal

import pytest

from mcp_trace.engine import halves, tally
from mcp_trace.engine.judge import Judge
from mcp_trace.trace import source
from tests.clauses.cases import all_cases
from tests.sample_runs import run_cli, session
from tests.traces import as_read

needs_fork = pytest.mark.skipif(not halves.CAN_FORK, reason="needs fork")


def in_halves(events, point, revision):
    first, second = Judge("t", revision), Judge("t", revision)

    def head():
        yield from as_read(events)[:point]
        raise InterruptedError

    def whole():
        read = as_read(events)
        yield from read[:point]
        second.dispatcher.skim(False)
        yield from read[point:]

    with pytest.raises(InterruptedError):
        first.follow(head)
    first.dispatcher.count_passes()
    second.dispatcher.skim(True)
    followed = second.follow(whole)
    assert first.tally.continue_with(second.tally)
    return first.tally.added_to(followed)


@pytest.mark.parametrize("shard", range(4))
def test_skimming_keeps_every_memo_that_a_later_check_needs(shard):
    chance = random.Random(shard)
    latest = dict(all_cases())
    for case, revision in list(latest.items())[shard::4]:
        events, forced = case.trace(revision).events, revision if case.forced else None
        whole = Judge("t", forced).judge(lambda: as_read(events))  # noqa: B023
        for point in {len(events) - 1, len(events), chance.randrange(len(events))}:
            assert in_halves(events, point, forced) == whole, (case.build.__name__, point)


def reports(path):
    return [run_cli("validate", path, "--format", "json", "--jobs", n).stdout for n in (1, 2)]


@pytest.fixture
def long_trace(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "CHUNK_BYTES", 512)
    trace = session("bad name")
    for number in range(150):
        trace.call("ping")
        if number % 5 == 0:
            trace.server(f"Line {'x' * (number % 3)}", raw=True)
    trace.write(tmp_path / "long.jsonl")
    return tmp_path / "long.jsonl"


@needs_fork
@pytest.mark.parametrize("line", [20, 300])
@pytest.mark.parametrize(
    ("start", "exit_code"),
    [
        ("{", 1),
        ('{"a": 1, "a": 1,', 1),
        ("{{", 3),
        ('{"a": 1, "a": 2,', 3),
        ('{"a": ' + "[" * 300 + "]" * 300 + ",", 3),
    ],
    ids=["sound", "key repeated", "not JSON", "key with two values", "too deep"],
)
def test_two_processes_give_the_bytes_of_one(long_trace, line, start, exit_code):
    lines = long_trace.read_text().splitlines()
    lines[line] = start + lines[line][1:]
    long_trace.write_text("\n".join(lines))
    one, two = reports(long_trace)
    assert one == two
    assert json.loads(two)["exit_code"] == exit_code


@needs_fork
@pytest.mark.parametrize(
    "mishap",
    [(tally, "_MOST_THINGS", 1), (halves.pickle, "dumps", None)],
    ids=["too many findings to join", "the child dies"],
)
def test_halves_that_cannot_be_joined_are_judged_again_in_one_go(long_trace, monkeypatch, mishap):
    monkeypatch.setattr(*mishap)
    one, two = reports(long_trace)
    assert one == two
    assert json.loads(two)["findings"]


@needs_fork
def test_a_child_that_the_system_reaps_is_no_error(long_trace):
    before = signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    try:
        one, two = reports(long_trace)
    finally:
        signal.signal(signal.SIGCHLD, before)
    assert one == two
    assert json.loads(two)["findings"]


def no_semaphores(workers):
    raise OSError("Function not implemented")


def dying_workers(workers, pool=concurrent.futures.ProcessPoolExecutor):
    return pool(workers, initializer=os._exit, initargs=(1,))


@pytest.mark.parametrize("pool", [no_semaphores, dying_workers])
def test_files_that_no_pool_takes_are_judged_in_turn(long_trace, monkeypatch, pool):
    session("other name").write(long_trace.with_name("other.jsonl"))
    monkeypatch.setattr(concurrent.futures, "ProcessPoolExecutor", pool)
    one, two = reports(long_trace.parent)
    assert one == two
    assert len(json.loads(two)["traces"]) == 2
