"""Compact reports, Code Quality, the badge, and the notes that go with findings."""

import json
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest

import mcp_trace
from mcp_trace.render import render
from mcp_trace.render.unobserved import unobserved
from mcp_trace.report.model import Location
from tests.render.samples import KEY, MESSAGE, everything, finding, occurrence, report, unreadable
from tests.sample_runs import run_cli, session

REVISIONS = ("2025-03-26", "2025-06-18", "2025-11-25")


@pytest.fixture
def thrice(project):
    """One stray print, under three revisions."""
    for revision in REVISIONS:
        session("fine", junk="Hello", revision=revision).write(project / f"{revision}.jsonl")
    return "2025-*.jsonl"


def test_the_verdict_counts_defects(thrice):
    shown = run_cli("validate", thrice).stdout
    assert shown.startswith("error[TRAN-004@2025-11-25]")
    assert "FAIL: The gate failed on 1 defect, on 3 revisions (1 error)." in shown


def test_compact_sarif_has_a_result_for_each_defect(thrice):
    def results(*flags):
        shown = run_cli("validate", thrice, "--sarif", "-", *flags).stdout
        return json.loads(shown)["runs"][0]["results"]

    [result] = results("--compact")
    assert "Likewise TRAN-004" in result["message"]["text"].replace("`", "")
    assert len(results()) == 3
    assert result["partialFingerprints"] == results()[-1]["partialFingerprints"]


def test_compact_junit_has_a_case_for_each_judged_clause(thrice):
    judged = mcp_trace.validate(thrice, compact=True, junit="a.xml")
    mcp_trace.validate(thrice, junit="b.xml")
    compact, whole = (ElementTree.parse(name).getroot() for name in ("a.xml", "b.xml"))
    names = {case.get("name") for case in compact.iter("testcase")}
    assert names == {row.key for row in judged.clauses if row.examined}
    assert (compact.get("skipped"), compact.get("failures")) == ("0", whole.get("failures"))
    assert int(whole.get("tests")) > len(judged.clauses)


def test_code_quality_has_an_entry_for_each_defect(thrice):
    [entry] = json.loads(run_cli("validate", f"./{thrice}", "--codequality", "-").stdout)
    assert (entry["check_name"], entry["severity"]) == ("TRAN-004@2025-11-25", "major")
    assert entry["location"] == {"path": "2025-11-25.jsonl", "lines": {"begin": 6}}


def test_code_quality_leaves_out_what_is_excused_and_names_the_test():
    entries = json.loads(render(everything(), "codequality"))
    assert [entry["severity"] for entry in entries] == ["blocker", "major", "minor", "info"]
    found = finding(source=Location(path="a.py", line=3), occurrences=[occurrence(test="test_a")])
    [entry] = json.loads(render(report(findings=[found]), "codequality"))
    assert entry["description"].startswith(f"{KEY} client: {MESSAGE} Seen in test test_a.")
    assert entry["location"] == {"path": "a.py", "lines": {"begin": 3}}


@pytest.mark.parametrize("traces", [[], [unreadable()]])
def test_code_quality_is_not_empty_for_a_run_that_could_not_judge(traces):
    [entry] = json.loads(render(report("incomplete", traces=traces), "codequality"))
    assert (entry["check_name"], entry["severity"]) == ("could-not-judge", "blocker")


@pytest.mark.parametrize(
    ("given", "message", "color"),
    [
        (report("pass"), "passing", "green"),
        (report("pass", findings=[finding(severity="warning")]), "passing, 1 defect", "yellow"),
        (report("pass", findings=[finding(accepted="Known.")]), "passing", "green"),
        (report("pass", findings=[finding()], fail_on="never"), "failing, 1 defect", "red"),
        (report("pass", gaps=everything().gaps), "passing in part", "yellow"),
        (report("fail"), "failing, 1 defect", "red"),
        (report("incomplete"), "incomplete", "grey"),
    ],
)
def test_the_badge(given, message, color):
    endpoint = {"schemaVersion": 1, "label": "MCP conformance", "message": message, "color": color}
    assert json.loads(render(given, "badge")) == endpoint
    image = ElementTree.fromstring(render(given, "badge", path="badge.SVG"))
    assert list(image.itertext())[-1] == message


def test_no_report_says_that_the_run_passed_when_another_cannot_be_written(project):
    files = ("--html", "a.html", "--badge", "a.svg", "--codequality", "a.json")
    assert run_cli("validate", "traces/sound.jsonl", *files, "--sarif", "traces").exit_code == 2
    assert "<h1>Incomplete</h1>" in Path("a.html").read_text("utf-8")
    assert ">incomplete<" in Path("a.svg").read_text("utf-8")
    assert "could-not-judge" in Path("a.json").read_text("utf-8")


def areas(missed):
    return {row.id.partition("-")[0] for step in missed.steps for row in step.rows}


def test_what_was_not_observed_leaves_out_what_the_server_lacks(project):
    trace = session("fine")
    trace.request("prompts/list", id="p").result({"prompts": []})
    trace.write(project / "a.jsonl")
    judged = mcp_trace.validate("a.jsonl", party="server")
    missed = unobserved(judged)
    assert "TOOL" in areas(missed)
    assert not areas(missed) & {"PROM", "ELIC", "SAMP"}
    assert {"prompts", "elicitation", "sampling"} <= missed.absent.keys()
    sizes = [len(step.rows) for step in missed.steps]
    assert sizes == sorted(sizes, reverse=True)
    listed = sum(sizes) + sum(map(len, missed.absent.values()))
    assert listed == sum(row.outcome == "not-observed" for row in judged.clauses)
    assert missed.best_step in render(judged, "text")
    # Where no trace shows what the server offers, it may have prompts.
    assert "PROM" in areas(unobserved(replace(judged, servers=[])))


def test_a_client_can_be_tried_with_any_feature(project):
    assert unobserved(mcp_trace.validate("traces/sound.jsonl", party="client")).absent == {}


@pytest.mark.parametrize(
    ("name", "code", "note"),
    [
        ("server", "\x7fELF", "The source could not be searched: src has no Python"),
        ("build.py", "x = 1", "The source line of some findings was not found in src."),
        ("server.py", 'print("Listening on port 80")', None),
    ],
)
def test_a_source_that_gave_no_line_is_named(project, name, code, note):
    (project / "src").mkdir()
    (project / "src" / name).write_text(code)
    judged = mcp_trace.validate("traces/error.jsonl", source_root="src", json="a.json")
    assert len(judged.notes) == bool(note)
    assert mcp_trace.merge("a.json").notes == judged.notes
    for format in ("text", "markdown", "sarif", "html") if note else ():
        assert note in render(judged, format)
