import re
import shutil
import subprocess
import tomllib

import pytest
import yaml

from tests.action.runner import ACTION, ROOT

IMAGE = "ghcr.io/org/mcp-trace-action@sha256:" + "ab" * 32


@pytest.mark.skipif(
    not shutil.which("git") or not shutil.which("bash"), reason="needs git and bash"
)
def test_the_major_tag_pulls_the_image_and_main_still_builds_it(tmp_path):
    def run(*command, check=True):
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=check)

    def runs(ref):
        return yaml.safe_load(run("git", "show", f"{ref}:action.yml").stdout)["runs"]

    shutil.copy(ROOT / "action.yml", tmp_path)
    run("git", "init", "--initial-branch=main")
    run("git", "add", ".")
    run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "First")
    run("git", "tag", "v1.2.3")
    script = str(ROOT / "scripts/tag-release")
    assert (
        run("bash", script, "v1.2.3", "ghcr.io/org/mcp-trace-action:v1", check=False).returncode
        == 1
    )
    run("bash", script, "v1.2.3", IMAGE)
    assert runs("v1") == {"using": "docker", "image": f"docker://{IMAGE}"}
    assert (
        runs("main")
        == runs("v1.2.3")
        == ACTION["runs"]
        == {"using": "docker", "image": "Dockerfile"}
    )


def test_the_container_pins_every_dependency():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    pinned = re.findall(r"^([\w-]+)==", (ROOT / "requirements.txt").read_text("utf-8"), re.M)
    assert {re.match(r"[\w-]+", name)[0] for name in project["dependencies"]} <= set(pinned)
