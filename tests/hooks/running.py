"""Runs `mcp-trace run`, and reads what it wrote."""

import json
import os
import subprocess
import sys


def run_suite(folder, *command, output="my traces", **variables):
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    return subprocess.run(
        [sys.executable, "-m", "mcp_trace", "run", "-o", output, "--", *map(str, command)],
        cwd=folder,
        env=env | variables,
        capture_output=True,
        text=True,
        timeout=300,
    )


def traces_in(folder):
    paths = sorted((folder / "my traces").glob("*.jsonl"))
    return [[json.loads(line) for line in path.read_bytes().splitlines()] for path in paths]
