"""The docs say what the product does."""

import re

import pytest
import typer
import yaml

from mcp_trace import catalog
from mcp_trace.cli.app import COMMANDS, build_app
from mcp_trace.version import VERSION
from scripts.generate_docs import generated
from tests.action.runner import ACTION, ROOT
from tests.docs.pages import PAGES, blocks, name_of

each_page = pytest.mark.parametrize("page", PAGES, ids=name_of)


def test_generated_pages_are_fresh():
    stale = [
        p.name for p, text in generated().items() if not p.exists() or p.read_text("utf-8") != text
    ]
    assert stale == [], "run `make docs`"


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
        if re.search(rf"{flag}(?![\w-])", text)
        or f"`{flag.removeprefix('--').removeprefix('no-')}`" in text
        or (flag.startswith("--no-") and flag.replace("--no-", "--") in flags)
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
        for block in blocks(page, "yaml")
        for step in steps(yaml.safe_load(block.text))
    ]
    assert found
    assert all(step["with"].keys() <= ACTION["inputs"].keys() for step in found)


def test_every_page_is_linked_from_an_index():
    indexes = [page for page in PAGES if page.name == "README.md"]
    linked = {
        (index.parent / path).resolve()
        for index in indexes
        for path in re.findall(r"\]\(([^)#]+)", index.read_text("utf-8"))
    }
    assert [name_of(p) for p in PAGES if p.parent != ROOT and p.resolve() not in linked] == []


def test_the_changelog_starts_with_this_version():
    assert re.findall(r"^## (.*)", (ROOT / "CHANGELOG.md").read_text("utf-8"), re.M)[0] == VERSION
