"""Times the whole `mcp-trace validate` process, for docs/measurements/performance.md.

usage: python benchmarks/run.py [TRACE...]

Without arguments it makes its own traces.
"""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import workloads

JSON_LOOP = "import json, sys\nfor line in open(sys.argv[1], encoding='utf-8'): json.loads(line)"
SIZES = {
    "stdio": 100_000,
    "http": 100_000,
    "2026-07-28 over HTTP": 10_000,
    "every message at fault": 100_000,
    "requests never answered": 10_000,
    "sessions": 1_000,
    "tools": 500,
    "messages of 20 MiB": 2,
}


class Cost(NamedTuple):
    seconds: float
    """CPU time, which other work on the machine disturbs less than it does the clock."""
    elapsed: float
    mebibytes: int


def measure(commands: list[list[str]], rounds: int) -> list[Cost]:
    """The best run of each command. They take turns, so that noise falls on all alike."""
    # An installed package has its bytecode, so let the first round write it.
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    runs: list[list[Cost]] = [[] for _ in commands]
    for _ in range(rounds):
        for costs, command in zip(runs, commands, strict=True):
            start = time.perf_counter()
            process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment)
            _, status, usage = os.wait4(process.pid, 0)
            elapsed = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode not in (0, 1):
                sys.exit(f"{' '.join(command)} exited with {process.returncode}")
            unit = 2**20 if sys.platform == "darwin" else 2**10
            seconds = usage.ru_utime + usage.ru_stime
            costs.append(Cost(seconds, elapsed, usage.ru_maxrss // unit))
    return [min(costs) for costs in runs]


def python(code: str, *arguments: Path) -> list[str]:
    return [sys.executable, "-c", code, *map(str, arguments)]


def validate(trace: Path, *options: str) -> list[str]:
    return [sys.executable, "-m", "mcp_trace", "validate", str(trace), *options]


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    print("|" + "---|" * len(cells))


def against_json_loads(traces: dict[str, Path], folder: Path) -> None:
    header("Trace", "`json.loads`", "mcp-trace", "Ratio", "Peak memory", "With four report files")
    reports = [f"--{kind}={folder / kind}" for kind in ("json", "sarif", "junit", "summary")]
    for name, trace in traces.items():
        commands = [python(JSON_LOOP, trace), validate(trace), validate(trace, *reports)]
        base, ours, with_reports = measure(commands, rounds=7)
        row(
            name,
            f"{base.seconds:.2f} s",
            f"{ours.seconds:.2f} s",
            f"{ours.seconds / base.seconds:.1f}",
            f"{ours.mebibytes} MiB",
            f"{with_reports.seconds:.2f} s",
        )


def start_up(folder: Path) -> None:
    trace = workloads.write("stdio", 30, folder / "small.jsonl")
    many = folder / "many"
    many.mkdir()
    for number in range(1000):
        shutil.copy(trace, many / f"{number}.jsonl")
    runs = {
        "`import typer, pydantic`": python("import typer, pydantic"),
        "30 events": validate(trace),
        "1,000 such files, `--jobs 1`": validate(many, "--jobs=1"),
        "1,000 such files, all cores": validate(many),
    }
    costs = measure(list(runs.values()), rounds=7)
    header("Run", "CPU time", "Elapsed time")
    for name, cost in zip(runs, costs, strict=True):
        row(name, f"{cost.seconds:.2f} s", f"{cost.elapsed:.2f} s")


def growth(folder: Path) -> None:
    header("Shape", "Size", "CPU time", "At ten times the size", "Growth", "Peak memory then")
    for shape, size in SIZES.items():
        traces = [workloads.write(shape, n, folder / f"{n}.jsonl") for n in (size, 10 * size)]
        small, large = measure([validate(trace) for trace in traces], rounds=2)
        times = (f"{small.seconds:.2f} s", f"{large.seconds:.2f} s")
        row(
            shape,
            f"{size:,}",
            *times,
            f"{large.seconds / small.seconds:.1f}",
            f"{large.mebibytes} MiB",
        )
        for trace in traces:
            trace.unlink()


def main() -> None:
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if sys.argv[1:]:
            against_json_loads({path: Path(path) for path in sys.argv[1:]}, folder)
            return
        traces = {
            f"100,000 events, {shape}": workloads.write(shape, 100_000, folder / f"{shape}.jsonl")
            for shape in ("stdio", "http")
        }
        against_json_loads(traces, folder)
        start_up(folder)
        growth(folder)


if __name__ == "__main__":
    main()
