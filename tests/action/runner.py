"""Runs the Action's entry point with the variables that a runner would set."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import yaml

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text("utf-8"))
HOST_WORKSPACE = "/home/runner/work/notes/notes"


def run_action(workspace, environment=(), **inputs):
    given = {name: spec.get("default", "") for name, spec in ACTION["inputs"].items()}
    given |= {"host-workspace": f"@{HOST_WORKSPACE}", "host-temp": "@/home/runner/work/_temp"}
    given |= {name.replace("_", "-"): value for name, value in inputs.items()}
    assert given.keys() == ACTION["inputs"].keys()
    with tempfile.TemporaryDirectory() as folder:
        output, summary = Path(folder, "output"), Path(folder, "summary")
        output.touch(), summary.touch()
        variables = {
            **{name: value for name, value in os.environ.items() if not name.startswith("GITHUB_")},
            **{f"INPUT_{name.upper()}": value for name, value in given.items()},
            "GITHUB_ACTIONS": "true",
            "GITHUB_WORKSPACE": str(workspace),
            "GITHUB_OUTPUT": str(output),
            "GITHUB_STEP_SUMMARY": str(summary),
            **dict(environment),
        }
        command = [sys.executable, "-I", "-m", "mcp_trace.action"]
        done = subprocess.run(
            command, cwd=workspace, env=variables, capture_output=True, check=False
        )
        log = (done.stdout + done.stderr).decode()
        return SimpleNamespace(
            exit_code=done.returncode,
            log=log,
            commands=[line for line in log.splitlines() if line.lstrip().startswith("::")],
            outputs=dict(line.split("=", 1) for line in output.read_text("utf-8").splitlines()),
            summary=summary.read_text("utf-8"),
        )
