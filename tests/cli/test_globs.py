import glob
import os

import pytest

from mcp_trace.run.paths import TRACE_SUFFIXES, expand


@pytest.fixture(autouse=True)
def tree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a.jsonl", "t/b.jsonl", "t/[é] x/c.jsonl", "t/u/v/d.jsonl", "t/.no/e.jsonl"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()


@pytest.mark.parametrize(
    "pattern", ["**", "**/*.jsonl", "t/**", "./t/**/c.*", "*/**/v/**/*", "**/**/d*", "CWD/**/b*"]
)
def test_two_stars_match_what_the_standard_library_matches(pattern):
    pattern = pattern.replace("CWD", os.getcwd())
    files = filter(os.path.isfile, glob.glob(pattern, recursive=True))
    found, errors = expand([pattern], TRACE_SUFFIXES)
    assert (set(map(os.path.normpath, found)), errors) == (set(map(os.path.normpath, files)), [])


def test_links_that_loop_end_the_search_and_leave_names_short():
    os.symlink(".", "t/a")
    os.symlink(".", "t/aa")
    assert expand(["t/**/b.jsonl"], TRACE_SUFFIXES) == (["t/b.jsonl"], [])


def test_two_stars_find_the_files_directly_in_a_linked_folder():
    os.mkdir("other")
    os.symlink("../t", "other/link")
    assert expand(["other/**/*.jsonl"], TRACE_SUFFIXES) == (["other/link/b.jsonl"], [])
