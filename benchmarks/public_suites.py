"""Runs public servers' own tests with and without `mcp-trace run`, and probes the same servers.

    python -m benchmarks.public_suites FOLDER [--only NAME]... [--repeat N] [--keep DIR]

FOLDER holds a checkout of each repository in public_suites.toml, set up as its authors describe.
Needs Linux, root, ip, uv and Node 22.13 or later. The suites are other people's code, so they run
on a network that has only loopback, with none of this shell's environment but PATH.
"""

import argparse
import json
import os
import re
import resource
import shlex
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from benchmarks.real_servers import leave_the_network

SUITES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
MCP_TRACE = [sys.executable, "-m", "mcp_trace"]
SETTINGS = {"FASTMCP_CHECK_FOR_UPDATES": "off", "NO_COLOR": "1", "UV_NO_SYNC": "1"}
HEADING = """\
| Server | Tests | Sessions | CPU time | Added | Tools that succeeded: run, probe | Clauses observed: run, probe |
|---|---|---|---|---|---|---|"""  # noqa: E501


def execute(
    command: list[str], folder: Path, home: Path
) -> tuple[subprocess.CompletedProcess, float]:
    """Also returns the CPU seconds of the command and all its children."""
    env = {"PATH": os.environ["PATH"], "HOME": str(home), **SETTINGS}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(
        command, cwd=folder, env=env, capture_output=True, text=True, errors="replace"
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return done, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def results(done: subprocess.CompletedProcess) -> tuple[int, dict[str, int]]:
    """The exit status, and the counts that pytest, vitest or mocha printed last."""
    counts = re.findall(r"(\d+) (passed|passing|failed|failing|skipped)\b", done.stdout)
    return done.returncode, {outcome: int(count) for count, outcome in counts}


def reach(done: subprocess.CompletedProcess) -> tuple[str, int]:
    """How many tools succeeded, and how many clauses were observed in any revision."""
    report = json.loads(done.stdout)
    tools = report["tools"]
    seen = {row["id"] for row in report["clauses"] if row["outcome"] in ("pass", "warn", "fail")}
    return f"{sum(tool['succeeded'] > 0 for tool in tools)} of {len(tools)}", len(seen)


def measure(name: str, checkouts: Path, work: Path, repeat: int) -> str:
    suite = SUITES[name]
    folder = checkouts / suite["repository"].replace("/", "+") / suite.get("folder", "")
    tests = shlex.split(suite["tests"])
    plain, hooked = [], []
    for number in range(repeat):
        traces = work / f"traces-{number}"
        done, seconds = execute(tests, folder, work)
        plain.append(seconds)
        expected = results(done)
        done, seconds = execute([*MCP_TRACE, "run", "-o", str(traces), "--", *tests], folder, work)
        hooked.append(seconds)
        if results(done) != expected:
            sys.exit(f"{name}: {expected} became {results(done)}\n{done.stdout}{done.stderr}")

    (scratch := work / "scratch").mkdir()
    for file, text in suite.get("files", {}).items():
        (scratch / file).write_text(text)
    server = shlex.split(suite["server"].format(scratch=scratch))
    as_json = ["--party", "server", "--format", "json"]
    by_run = reach(execute([*MCP_TRACE, "validate", *as_json, str(traces)], work, work)[0])
    by_probe = reach(execute([*MCP_TRACE, "probe", *as_json, "--", *server], folder, work)[0])
    without, added = min(plain), min(hooked) - min(plain)
    cells = [
        name,
        ", ".join(f"{count} {outcome}" for outcome, count in expected[1].items()),
        len(list(traces.iterdir())),
        f"{without:.1f} s",
        f"{added:.1f} s ({added / without:.0%})",
        *(f"{run}, {probe}" for run, probe in zip(by_run, by_probe, strict=True)),
    ]
    return f"| {' | '.join(map(str, cells))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", action="append", choices=SUITES)
    parser.add_argument("--repeat", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="A new folder in which to keep the traces.")
    given = parser.parse_args()
    leave_the_network()
    print(HEADING)
    with tempfile.TemporaryDirectory() as temporary:
        for name in given.only or SUITES:
            work = (given.keep or Path(temporary)).resolve() / name
            work.mkdir(parents=True)
            print(measure(name, given.folder.resolve(), work, given.repeat), flush=True)


if __name__ == "__main__":
    main()
