"""Files that are spread over several processes give the report of one process."""

import concurrent.futures
import json
import os

import pytest

from tests.sample_runs import run_cli, session

POOL = concurrent.futures.ProcessPoolExecutor


def no_semaphores(workers):
    raise OSError("Function not implemented")


def dying_workers(workers):
    return POOL(workers, initializer=os._exit, initargs=(1,))


@pytest.mark.parametrize("pool", [POOL, no_semaphores, dying_workers])
def test_two_jobs_give_the_report_of_one_even_if_the_pool_fails(tmp_path, monkeypatch, pool):
    session("bad name").write(tmp_path / "one.jsonl")
    session("other name").write(tmp_path / "other.jsonl")
    started = []

    def start(workers):
        started.append(workers)
        return pool(workers)

    monkeypatch.setattr(concurrent.futures, "ProcessPoolExecutor", start)
    one, two = (run_cli("validate", tmp_path, "--format=json", "--jobs", n).stdout for n in (1, 2))
    assert started == [2]
    assert one == two
    assert len(json.loads(two)["traces"]) == 2
