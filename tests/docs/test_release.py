"""Rehearses releases against a local repository that stands in for GitHub."""

import shutil
import subprocess
import sys

import pytest
import yaml

from tests.action.runner import ROOT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="releases run on Linux")

# This is stricter than GitHub, which refuses only a tag whose workflows differ from others.
REFUSE_WORKFLOWS = """#!/bin/sh
[ -n "$IS_MAINTAINER" ] || [ -z "$(git ls-tree "$3" .github/workflows)" ]
"""


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    command = ["env", "IS_MAINTAINER=1", "git", *identity, *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    return done.stdout.strip()


def image(digit):
    return "ghcr.io/org/mcp-trace-action@sha256:" + digit * 64


class Project:
    def __init__(self, folder):
        self.folder, self.origin, self.work = folder, folder / "origin", folder / "work"
        git(folder, "init", "--bare", "--initial-branch=main", "origin")
        hook = self.origin / "hooks/update"
        hook.write_text(REFUSE_WORKFLOWS)
        hook.chmod(0o755)
        git(folder, "clone", "origin", "work")
        shutil.copy(ROOT / "action.yml", self.work)
        shutil.copytree(ROOT / ".github", self.work / ".github")

    def push_version(self, version):
        with (self.work / ".github/workflows/ci.yml").open("a") as workflow:
            workflow.write(f"# A change for {version}\n")
        git(self.work, "add", ".")
        git(self.work, "commit", "--message", version)
        git(self.work, "tag", version)
        git(self.work, "push", "origin", "HEAD:refs/heads/main", version)

    def run_workflow(self, version, reference):
        """The runner starts from a shallow clone of the tag."""
        runner = self.folder / "runner"
        shutil.rmtree(runner, ignore_errors=True)
        git(self.folder, "clone", "--depth=1", "--branch", version, self.origin.as_uri(), "runner")
        command = [ROOT / "scripts/tag-release", version, reference]
        return subprocess.run(command, cwd=runner, capture_output=True).returncode

    def release(self, version, digit):
        self.push_version(version)
        assert self.run_workflow(version, image(digit)) == 0

    def image_at(self, ref):
        return yaml.safe_load(git(self.origin, "show", f"{ref}:action.yml"))["runs"]["image"]


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def test_a_commit_that_users_pinned_outlives_the_next_release(project):
    project.release("v1.9.0", "a")
    pinned = git(project.origin, "rev-parse", "v1")
    project.release("v1.10.0", "b")
    git(project.origin, "gc", "--prune=now")
    assert project.image_at(pinned) == project.image_at("image/v1.9.0") == f"docker://{image('a')}"
    assert project.image_at("v1") == f"docker://{image('b')}"
    assert project.image_at("main") == project.image_at("v1.10.0") == "Dockerfile"


def test_a_fix_to_an_older_version_leaves_the_major_tag(project):
    project.release("v1.1.0", "a")
    project.release("v1.0.1", "b")
    assert project.image_at("v1") == f"docker://{image('a')}"
    assert project.image_at("image/v1.0.1") == f"docker://{image('b')}"


def test_a_workflow_that_runs_again_moves_nothing(project):
    project.release("v1.1.0", "a")
    assert project.run_workflow("v1.1.0", image("b")) == 0
    assert project.image_at("v1") == project.image_at("image/v1.1.0") == f"docker://{image('a')}"


def test_an_image_without_a_digest_is_refused(project):
    project.push_version("v1.1.0")
    assert project.run_workflow("v1.1.0", "ghcr.io/org/mcp-trace-action:v1") == 1
    assert git(project.origin, "tag") == "v1.1.0"
