"""Runs the Action's step in this process, with the variables that a runner would set."""

import io
import os
import subprocess
import sys
import tempfile
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from types import SimpleNamespace

import yaml

from mcp_trace.action.step import run_step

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
            **{f"INPUT_{name.upper()}": value for name, value in given.items()},
            "GITHUB_ACTIONS": "true",
            "GITHUB_WORKSPACE": str(workspace),
            "GITHUB_OUTPUT": str(output),
            "GITHUB_STEP_SUMMARY": str(summary),
            **dict(environment),
        }
        stream = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)
        with chdir(workspace), redirect_stdout(stream), redirect_stderr(stream):
            exit_code = run_step(variables)
        log = stream.buffer.getvalue().decode()
        return SimpleNamespace(
            exit_code=exit_code,
            log=log,
            commands=[line for line in log.splitlines() if line.lstrip().startswith("::")],
            outputs=dict(line.split("=", 1) for line in output.read_text("utf-8").splitlines()),
            summary=summary.read_text("utf-8"),
        )


def run_setup(temp, project=ROOT, **variables):
    """Runs the script of the setup action, with `temp` as the runner's temporary folder."""
    [step] = yaml.safe_load((ROOT / "setup/action.yml").read_text("utf-8"))["runs"]["steps"]
    runner = {
        "WANTED_PYTHON": sys.executable,
        "RUNNER_OS": "Linux",
        "RUNNER_TEMP": str(temp),
        "GITHUB_ACTION_PATH": str(project / "setup"),
        "GITHUB_PATH": str(temp / "path"),
        "GITHUB_OUTPUT": str(temp / "output"),
    }
    command = ["bash", "-eo", "pipefail", "-c", step["run"]]
    environment = os.environ | runner | variables
    return subprocess.run(command, cwd=temp, env=environment, capture_output=True, text=True)
