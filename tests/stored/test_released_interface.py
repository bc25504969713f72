"""A program or workflow that was written for 1.0.0 keeps working. Never edit the stored list."""

import json
from pathlib import Path

import pytest

import mcp_trace
from tests.action.runner import ROOT
from tests.sample_runs import json_report, project  # noqa: F401
from tests.stored.interface import interface

RELEASED = json.loads((Path(__file__).with_name("1") / "interface.json").read_text("utf-8"))
KEYWORDS = RELEASED.pop("keywords")
"""Each keyword argument of the library, with a value that means its default."""


@pytest.fixture(scope="module")
def today():
    return interface(ROOT)


@pytest.mark.parametrize("part", RELEASED)
def test_everything_released_is_still_offered(today, part):
    assert set(RELEASED[part]) - set(today[part]) == set()


@pytest.mark.usefixtures("project")
@pytest.mark.parametrize("other_spelling", ["{}_file", "{}"])
def test_the_library_and_the_config_take_every_released_keyword(other_spelling):
    """A report's file has two names, such as `json` and `json_file`. Each run leaves one out."""
    left_out = {other_spelling.format(name) for name in ("json", "sarif", "junit", "summary")}
    options = {name: value for name, value in KEYWORDS.items() if name not in left_out}
    mcp_trace.validate("traces/sound.jsonl", json="a.json")
    assert mcp_trace.validate("traces/sound.jsonl", **options).verdict == "pass"
    assert mcp_trace.merge(**options | {"reports": "a.json"}).verdict == "pass"
    lines = (f"{name} = {json.dumps(value)}\n" for name, value in options.items())
    Path("mcp-trace.toml").write_text("".join(lines))
    assert json_report("validate", "traces/sound.jsonl")["verdict"] == "pass"
