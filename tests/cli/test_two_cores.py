"""Files that are spread over several processes give the report of one process."""

import concurrent.futures
import gzip
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.sample_runs import run_cli, session

POOL = concurrent.futures.ProcessPoolExecutor


def no_semaphores(workers, **options):
    raise OSError("Function not implemented")


def dying_workers(workers, **options):
    return POOL(workers, initializer=os._exit, initargs=(1,))


@pytest.mark.parametrize("pool", [POOL, no_semaphores, dying_workers])
def test_two_jobs_give_the_report_of_one_even_if_the_pool_fails(tmp_path, monkeypatch, pool):
    session("bad name").write(tmp_path / "one.jsonl")
    session("other name").write(tmp_path / "other.jsonl")
    started = []

    def start(workers, **options):
        started.append(workers)
        return pool(workers, **options)

    monkeypatch.setattr(concurrent.futures, "ProcessPoolExecutor", start)
    one, two = (run_cli("validate", tmp_path, "--format=json", "--jobs", n).stdout for n in (1, 2))
    assert started == [2]
    assert one == two
    assert len(json.loads(two)["traces"]) == 2


@pytest.mark.skipif(sys.platform != "linux", reason="it finds the workers in /proc")
def test_workers_end_when_the_main_process_is_terminated(tmp_path):
    for name in ("one", "two"):  # Each takes a worker minutes.
        line = b'{"jsonrpc": "2.0", "method": "notifications/initialized"}\n'
        (tmp_path / f"{name}.gz").write_bytes(gzip.compress(line * 10_000) * 900)
    command = [sys.executable, "-m", "mcp_trace", "validate", tmp_path, "--jobs=2"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
        while len(children.read_text().split()) < 2:
            assert process.poll() is None
            time.sleep(0.01)
        process.terminate()
        # The workers share this pipe, so it ends only once they have.
        assert process.communicate(timeout=60) == (b"", None)
