"""Where a finding with no source goes. Real git writes the repositories."""

import os
import shutil
import subprocess

import pytest

from mcp_trace.locate import place_findings
from mcp_trace.report.model import Location
from tests.locate.support import finding, source_of, write

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")

TRACE = "traces/é b.jsonl"
WORKFLOW = Location(path="ci.yml", line=1)


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    environment = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
    environment["GIT_CONFIG_GLOBAL"] = os.devnull
    command = ["git", *identity, *arguments]
    subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)


def commit(root, *options):
    write(root, {TRACE: "", "traces/a.jsonl": "", "ci.yml": "", "a" * 200: ""})
    git(root, "init", *options)
    git(root, "add", ".")
    git(root, "commit", "-m", "Start")
    write(root, {"new.jsonl": ""})


@pytest.fixture
def root(tmp_path, monkeypatch):
    commit(tmp_path / "repo")
    monkeypatch.chdir(tmp_path / "repo")
    return tmp_path / "repo"


def anchor_of(root, trace, anchor="ci.yml"):
    return place_findings([finding(trace=str(trace))], root, anchor)[0].anchor


@pytest.mark.parametrize(
    "command",
    [
        ["status"],
        ["update-index", "--index-version", "4"],
        ["update-index", "--skip-worktree", "ci.yml"],
        ["update-index", "--split-index"],
    ],
)
def test_only_a_committed_trace_keeps_its_line(root, command, monkeypatch):
    git(root, *command)
    monkeypatch.setenv("PATH", "")
    assert anchor_of(root, TRACE) is None
    assert anchor_of(root, "new.jsonl") == WORKFLOW
    assert anchor_of(root, "-") == WORKFLOW


def test_a_committed_trace_is_named_from_the_root(root, monkeypatch):
    expected = Location(path=TRACE, line=7)
    assert anchor_of(root, root / TRACE) == expected
    assert anchor_of(root, f"./{TRACE}", None) == expected
    monkeypatch.chdir(root / "traces")
    assert anchor_of(root, "é b.jsonl") == expected


def test_a_root_inside_the_repository(root):
    assert anchor_of(root / "traces", TRACE, None) == Location(path="é b.jsonl", line=7)


def test_worktree(root):
    git(root, "worktree", "add", "../other")
    other = root.parent / "other"
    assert anchor_of(other, other / TRACE) == Location(path=TRACE, line=7)


def test_submodule(root):
    commit(root.parent / "library")
    git(root, "-c", "protocol.file.allow=always", "submodule", "add", "../library", "sub")
    assert anchor_of(root / "sub", f"sub/{TRACE}") == Location(path=TRACE, line=7)
    assert anchor_of(root, f"sub/{TRACE}") == WORKFLOW


def test_sha256(tmp_path):
    commit(tmp_path, "--object-format=sha256")
    assert anchor_of(tmp_path, tmp_path / TRACE) == Location(path=TRACE, line=7)


def test_a_damaged_index_commits_nothing(root):
    index = root / ".git/index"
    index.write_bytes(index.read_bytes()[:100])
    assert anchor_of(root, TRACE) == WORKFLOW


@pytest.mark.parametrize(
    ("anchor", "expected"),
    [
        ("ci.yml:12", Location(path="ci.yml", line=12)),
        ("./ci.yml:0", WORKFLOW),
        ("missing.yml", None),
        ("traces", None),
        ("../outside.yml", None),
        ("a\0b", None),
        (None, None),
    ],
)
def test_the_anchor_names_a_file_in_the_root(root, anchor, expected):
    write(root.parent, {"outside.yml": ""})
    assert anchor_of(root, "new.jsonl", anchor) == expected


def test_a_source_needs_no_anchor_and_the_finding_is_copied(root):
    place = write(root, {"a.ts": 's.tool("sky", {}, f) // HERE'})
    original = finding("tool", "sky")
    (placed,) = place_findings([original], root, "ci.yml")
    assert (placed.source, placed.anchor, original.source) == (place, None, None)


def test_a_tracked_file_is_never_ignored(root):
    place = write(root, {"lib/a.ts": 's.tool("sky", {}, f) // HERE', ".gitignore": "lib/"})
    write(root, {"lib/a.js": 's.tool("sky", {}, f)'})
    git(root, "add", "--force", "lib/a.ts")
    assert source_of(root, finding("tool", "sky")) == place
