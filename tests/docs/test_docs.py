"""The docs say what the product does."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import typer
import yaml

from mcp_trace import catalog
from mcp_trace.cli.app import COMMANDS, build_app
from mcp_trace.report.baseline_file import read_baseline
from mcp_trace.run.options import parse_options
from scripts.generate_docs import generated
from tests.action.runner import ACTION, ROOT

PAGES = [*ROOT.glob("*.md"), *(p for p in ROOT.glob("docs/**/*.md") if p.parent.name != "clauses")]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def test_generated_pages_are_fresh():
    stale = [
        p.name for p, text in generated().items() if not p.exists() or p.read_text("utf-8") != text
    ]
    assert stale == [], "run `make docs`"


@pytest.mark.slow
@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "console")], ids=lambda p: p.name)
def test_commands_at_a_prompt_succeed_in_order(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    for command in re.findall(r"^\$ (.*)", "".join(blocks(page, "console")), re.M):
        program, *arguments = shlex.split(command)
        done = subprocess.run(
            [shutil.which(program, path=path), *arguments],
            cwd=tmp_path,
            env={**os.environ, "PATH": path},
            capture_output=True,
            check=False,
        )
        assert done.returncode == 0, (command, done.stdout, done.stderr)


def flags_by_command():
    commands = typer.main.get_command(build_app()).commands
    return {
        name: {
            flag for p in command.params for flag in (*p.opts, *p.secondary_opts) if flag[0] == "-"
        }
        for name, command in commands.items()
    }


def test_every_flag_that_a_page_or_example_gives_a_command_exists():
    flags, used = flags_by_command(), 0
    for file in (*PAGES, *ROOT.glob("examples/**/*.yml")):
        calls = re.findall(rf"mcp-trace ({'|'.join(COMMANDS)}) ([^\n`#]*)", file.read_text("utf-8"))
        for command, arguments in calls:
            given = set(re.findall(r"(?<!\S)--?[a-z][a-z-]*", arguments.partition(" -- ")[0]))
            assert given <= flags[command] | {"--help"}, (file.name, command)
            used += len(given)
    assert used > 20


def test_every_flag_is_documented():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    flags = {flag for flags in flags_by_command().values() for flag in flags}
    named = {
        flag
        for flag in flags
        if flag in text or f"`{flag.removeprefix('--').removeprefix('no-')}`" in text
    }
    assert flags - named == set()


@each_page
def test_links_lead_to_files_and_headings(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text("utf-8")):
        path, _, anchor = target.partition("#")
        linked = page.parent / path if path else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


@each_page
def test_clause_ids_exist(page):
    known = {clause.id for clause in catalog.every_clause()}
    areas = "|".join({name.partition("-")[0] for name in known})
    assert set(re.findall(rf"\b(?:{areas})-\d\d\d\b", page.read_text("utf-8"))) <= known


def test_workflow_snippets_use_real_inputs():
    def steps(node):
        if isinstance(node, dict) and node.get("uses") == "org/mcp-trace-action@v1":
            yield node
        for child in (
            node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
        ):
            yield from steps(child)

    found = [
        step
        for page in PAGES
        for text in blocks(page, "yaml")
        for step in steps(yaml.safe_load(text))
    ]
    assert found
    assert all(step["with"].keys() <= ACTION["inputs"].keys() for step in found)


def test_the_sample_config_and_baseline_are_valid(tmp_path):
    page = ROOT / "docs/reference/gate.md"
    assert parse_options(tomllib.loads(blocks(page, "toml")[0])).party == "server"
    (tmp_path / "baseline.json").write_text(blocks(page, "json")[0])
    assert len(read_baseline(str(tmp_path / "baseline.json")).entries) == 1


def test_the_readmes_counts_are_the_catalogs():
    text = " ".join((ROOT / "README.md").read_text("utf-8").split())
    for revision in ("2025-11-25", "2026-07-28"):
        judged = sum(c.judged and c.is_in_specification for c in catalog.clauses(revision))
        assert re.search(rf"\b{judged} (clauses )?of {revision}", text), judged
