"""Runs the setup action's script as a runner would."""

import os
import re
import shutil
import subprocess
import sys
import tomllib

import pytest

from mcp_trace import __version__
from tests.action.runner import ROOT, run_setup


def pins(path):
    return dict(re.findall(r"^([\w-]+)==(\S+)", (ROOT / path).read_text("utf-8"), re.M))


def test_the_container_pins_every_dependency():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    names = {re.match(r"[\w-]+", name)[0] for name in project["dependencies"]}
    assert names <= pins("requirements.txt").keys()


def test_setup_installs_what_the_container_does():
    differing = pins("requirements.txt").items() - pins("setup/requirements.txt").items()
    assert not differing, "run scripts/lock-setup"


on_linux = pytest.mark.skipif(sys.platform != "linux", reason="stands in for a Linux runner")


@on_linux
@pytest.mark.slow
@pytest.mark.parametrize("does_uv_work", [True, False])
def test_setup_puts_a_working_command_on_the_path(tmp_path, does_uv_work):
    runner_temp = tmp_path / "runner temp"
    runner_temp.mkdir()
    done = run_setup(runner_temp, **({} if does_uv_work else {"UV_OFFLINE": "1"}))
    assert done.returncode == 0, done.stderr
    assert ("so pip does" not in done.stdout) == does_uv_work
    folder = (runner_temp / "path").read_text().strip()
    assert os.listdir(folder) == ["mcp-trace"]
    outputs = (runner_temp / "output").read_text()
    assert outputs == f"path={folder}/mcp-trace\nversion={__version__}\n"
    trace = ROOT / "examples/traces/sound.jsonl"
    assert subprocess.run([f"{folder}/mcp-trace", "validate", trace]).returncode == 0


@on_linux
@pytest.mark.slow
def test_setup_refuses_a_download_with_another_hash(tmp_path):
    project = tmp_path / "project"
    shutil.copytree(ROOT / "setup", project / "setup")
    six = f"six=={pins('requirements.txt')['six']} --hash=sha256:{'0' * 64}\n"
    (project / "setup/requirements.txt").write_text(six)
    done = run_setup(tmp_path, project)
    assert done.returncode != 0
    assert "hash mismatch" in done.stderr.lower()
    assert "do not match the hashes" in done.stderr.lower()
    assert not (tmp_path / "path").exists()
