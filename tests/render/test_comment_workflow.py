"""Runs the script of the example workflow against a stand-in for `gh`."""

import json
import os
import shutil
import subprocess

import pytest
import yaml
from markdown_it import MarkdownIt

from mcp_trace.render import render
from tests.render.samples import MESSAGE, ROOT, finding, report

pytestmark = pytest.mark.skipif(os.name != "posix" or not shutil.which("jq"), reason="needs jq")

GH = """#!/bin/sh
case "$*" in
  *--silent*) printf '%s %s\\n%s' "$4" "$5" "${7#body=}" > written ;;
  *pulls*) echo '[{"number": 7, "head": {"sha": "abc"}}]' ;;
  *) cat comments ;;
esac
"""
OURS = {"id": 2, "user": {"login": "github-actions[bot]"}, "body": "<!-- mcp-trace -->\nOld."}
IMITATION = OURS | {"id": 1, "user": {"login": "someone"}}


def comment(folder, text, pages=([],), sha="abc"):
    """The request that writes the comment, and its body."""
    workflow = yaml.safe_load((ROOT / "examples/workflows/comment.yml").read_text("utf-8"))
    (folder / "gh").write_text(GH)
    (folder / "gh").chmod(0o755)
    (folder / "comments").write_text("".join(map(json.dumps, pages)))
    if text is not None:
        (folder / "report").write_text(text)
    variables = {"PATH": f"{folder}:{os.environ['PATH']}", "GITHUB_REPOSITORY": "o/r", "SHA": sha}
    variables |= {"HEAD": "fork:x", "REPORT": "report", "CONCLUSION": "failure", "RUN_URL": "run"}
    script = workflow["jobs"]["comment"]["steps"][-1]["run"]
    subprocess.run(["bash", "-eo", "pipefail", "-c", script], cwd=folder, env=variables, check=True)
    written = folder / "written"
    return written.read_text().split("\n", 1) if written.exists() else None


def test_the_first_run_writes_a_comment_and_leaves_an_imitation_alone(tmp_path):
    request, body = comment(tmp_path, render(report(), "json"), [[IMITATION]])
    assert request == "POST repos/o/r/issues/7/comments"
    assert f"    error: {MESSAGE}\n" in body


def test_a_later_run_updates_it_on_whichever_page_it_is(tmp_path):
    request, _ = comment(tmp_path, render(report(), "json"), [[IMITATION], [OURS]])
    assert request == "PATCH repos/o/r/issues/comments/2"


def test_the_run_of_an_older_commit_writes_nothing(tmp_path):
    assert comment(tmp_path, render(report(), "json"), sha="older") is None


@pytest.mark.parametrize("text", [None, "", "[]", '{"findings": [], "reason": 1}'])
def test_a_run_without_a_report_says_so(tmp_path, text):
    assert "The run made no report." in comment(tmp_path, text)[1]


def test_text_from_the_report_stays_in_its_code_block(tmp_path):
    text = "\n\n@octocat\r\r[octocat](x)\n```\n# octocat"
    _, body = comment(
        tmp_path, render(report(reason=text, findings=[finding(message=text)]), "json")
    )
    assert [t.type for t in MarkdownIt().parse(body) if "octocat" in t.content] == ["code_block"]
