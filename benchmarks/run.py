"""Times `mcp-trace validate`, whole process, on traces that it makes, and prints the tables.

usage: python benchmarks/run.py [TRACE...]      Named traces are timed in place of our own.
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

YARDSTICK = "import json, sys\nfor line in open(sys.argv[1], encoding='utf-8'): json.loads(line)"
HARD_SHAPES = {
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
            seconds = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode not in (0, 1):
                sys.exit(f"{' '.join(command)} exited with {process.returncode}")
            unit = 2**20 if sys.platform == "darwin" else 2**10
            costs.append(Cost(seconds, usage.ru_maxrss // unit))
    return [min(costs) for costs in runs]


def python(code: str, *arguments: Path) -> list[str]:
    return [sys.executable, "-c", code, *map(str, arguments)]


def validate(trace: Path, folder: Path, *options: str) -> list[str]:
    reports = [f"--{kind}={folder / kind}" for kind in ("json", "sarif", "junit", "summary")]
    return [sys.executable, "-m", "mcp_trace", "validate", str(trace), *reports, *options]


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    print("|" + "---|" * len(cells))


def against_the_yardstick(traces: dict[str, Path], folder: Path) -> None:
    header("Trace", "`json.loads` alone", "mcp-trace", "Ratio", "Peak memory")
    for name, trace in traces.items():
        base, ours = measure([python(YARDSTICK, trace), validate(trace, folder)], rounds=9)
        ratio = ours.seconds / base.seconds
        row(
            name,
            f"{base.seconds:.2f} s",
            f"{ours.seconds:.2f} s",
            f"{ratio:.1f}",
            f"{ours.mebibytes} MiB",
        )


def start_up(folder: Path) -> None:
    trace = workloads.write("stdio", 30, folder / "small.jsonl")
    many = folder / "many"
    many.mkdir()
    for number in range(1000):
        shutil.copy(trace, many / f"{number}.jsonl")
    runs = {
        "`import typer, pydantic`": python("import typer, pydantic"),
        "30 events": validate(trace, folder),
        "1,000 such files, `--jobs 1`": validate(many, folder, "--jobs=1"),
        "1,000 such files, all cores": validate(many, folder),
    }
    costs = measure(list(runs.values()), rounds=7)
    header("Start-up", "Time", "Ratio")
    for name, cost in zip(runs, costs, strict=True):
        row(name, f"{cost.seconds:.2f} s", f"{cost.seconds / costs[0].seconds:.1f}")


def growth(folder: Path) -> None:
    header("Shape", "Size", "Time", "At ten times the size", "Growth", "Peak memory then")
    for shape, size in HARD_SHAPES.items():
        traces = [workloads.write(shape, n, folder / f"{n}.jsonl") for n in (size, 10 * size)]
        small, large = measure([validate(trace, folder) for trace in traces], rounds=2)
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
            against_the_yardstick({path: Path(path) for path in sys.argv[1:]}, folder)
            return
        traces = {
            f"100,000 events, {shape}": workloads.write(shape, 100_000, folder / f"{shape}.jsonl")
            for shape in ("stdio", "http")
        }
        against_the_yardstick(traces, folder)
        start_up(folder)
        growth(folder)


if __name__ == "__main__":
    main()
