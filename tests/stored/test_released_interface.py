"""A program or workflow that was written for 1.0.0 keeps working. Never edit the stored list."""

import json
from pathlib import Path

import pytest

import mcp_trace
from tests.action.runner import ROOT
from tests.clauses.cases_auth_server import goes_on_without_pkce
from tests.clauses.cases_extension_tasks import only_an_earlier_request_declared_it
from tests.sample_runs import json_report, project  # noqa: F401
from tests.stored.interface import interface
from tests.traces import Trace, judge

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


@pytest.mark.parametrize(
    ("build", "revision", "http", "then", "now"),
    [
        (only_an_earlier_request_declared_it, "2026-07-28", False, "BASE-048", "XTASK-501"),
        (goes_on_without_pkce, "2025-11-25", True, "AUTH-066", "AUTH-068"),
        (goes_on_without_pkce, "2026-07-28", True, "AUTH-175", "AUTH-177"),
    ],
)
def test_a_finding_is_still_ignored_under_its_released_heading(build, revision, http, then, now):
    build(trace := Trace(revision, http))
    assert [f.clauses[0] for f in judge(trace).open_findings("error")] == [now]
    assert judge(trace, ignore=[then]).open_findings("error") == []
    also_broken = ["VERS-005", "AUTH-069@2025-11-25", "AUTH-178@2026-07-28"]
    assert judge(trace, ignore=also_broken).open_findings("error") != []
