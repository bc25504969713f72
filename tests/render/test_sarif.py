import gzip
import json
import random
import subprocess
import sys

import pytest

from mcp_trace import catalog, validate
from mcp_trace.render import sarif
from mcp_trace.report.model import Location
from tests.render.samples import (
    KEY,
    REVISION,
    ROOT,
    everything,
    finding,
    many,
    occurrence,
    report,
    unreadable,
)
from tests.sample_runs import session


def run_of(a_report):
    [run] = json.loads(sarif.render(a_report))["runs"]
    return run


def place(location):
    physical = location["physicalLocation"]
    return physical["artifactLocation"]["uri"], physical["region"]["startLine"]


def test_a_rule_has_help_and_a_link():
    clause = catalog.find("TRAN-049", REVISION)
    [rule] = run_of(report())["tool"]["driver"]["rules"]
    assert (rule["id"], rule["helpUri"]) == (KEY, clause.url)
    assert rule["shortDescription"]["text"] == clause.rule.summary
    assert clause.rule.fix in rule["help"]["text"]


def test_only_open_errors_warnings_and_advice_are_results():
    run = run_of(everything())
    assert [(result["ruleId"], result["level"]) for result in run["results"]] == [
        (KEY, "error"),
        ("ZZ-001@2025-11-25", "warning"),
        ("PORT-999@2025-11-25", "note"),
    ]
    rules = run["tool"]["driver"]["rules"]
    assert all(rules[r["ruleIndex"]]["id"] == r["ruleId"] for r in run["results"])
    assert all(rule["help"]["text"] for rule in rules)
    assert run["properties"]["ignored"] == ["ZZ-003@2025-11-25"]
    assert "automationDetails" not in run


def test_a_result_in_the_source_links_to_its_trace_line():
    [result] = run_of(report(findings=[finding(source=Location(path="s.py", line=3))]))["results"]
    [related] = result["relatedLocations"]
    assert place(result["locations"][0]) == ("s.py", 3)
    assert place(related) == ("traces/a.jsonl", 8)
    assert f"[traces/a.jsonl:8]({related['id']})" in result["message"]["text"]


def test_findings_on_one_anchor_stay_apart():
    results = run_of(report(findings=many(2, anchor=Location(path="ci.yml", line=1))))["results"]
    assert [result["partialFingerprints"] for result in results] == [
        {"primaryLocationLineHash": "TRAN-049-0"},
        {"primaryLocationLineHash": "TRAN-049-1"},
    ]


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        ("./my traces/é#1.jsonl", "my%20traces/%C3%A9%231.jsonl"),
        ("https://example.com/a", "https%3A//example.com/a"),
        ("/tmp/a b.jsonl", "file:///tmp/a%20b.jsonl"),
        ("C:\\work\\a.jsonl", "file:///C:/work/a.jsonl"),
        ("latin\udce9.jsonl", "latin%E9.jsonl"),
    ],
)
def test_a_path_becomes_a_uri(path, uri):
    [result] = run_of(report(findings=[finding(occurrences=[occurrence(trace=path)])]))["results"]
    assert place(result["locations"][0]) == (uri, 8)


def test_trace_text_makes_no_link_or_placeholder():
    [result] = run_of(report(findings=[finding(message="Got [a](1) and {0}.")]))["results"]
    assert result["message"]["text"].startswith("Got `\\[a\\](1)` and {{0}}.")


@pytest.mark.parametrize(
    "members",
    [{"traces": [unreadable()]}, {"traces": [], "errors": ["No file matched."]}, {}],
)
def test_a_run_that_could_not_judge_never_looks_clean(members):
    run = run_of(report("incomplete", **members))
    [invocation], [result] = run["invocations"], run["results"]
    assert invocation["executionSuccessful"] is False
    assert invocation["toolExecutionNotifications"][0]["level"] == "error"
    assert (result["ruleId"], result["level"]) == ("could-not-judge", "error")
    assert result["locations"]
    assert result["partialFingerprints"]


@pytest.mark.parametrize("verdict", ["pass", "fail"])
def test_a_judged_run_is_successful_whatever_the_gate_says(verdict):
    run = run_of(report(verdict))
    assert run["invocations"][0]["executionSuccessful"] is True
    assert len(run["results"]) == (verdict == "fail")


def test_the_most_important_5000_results_are_kept():
    run = run_of(report(findings=many(5003)))
    assert len(run["results"]) == 5000
    assert run["results"][-1]["message"]["text"].startswith("Fault 4999.")
    assert "3 more findings" in json.dumps(run["invocations"])


def test_results_are_dropped_until_the_upload_fits(monkeypatch):
    monkeypatch.setattr(sarif, "_MAX_GZIPPED", 20_000)
    noise = random.Random(1)
    findings = [finding(message=noise.randbytes(400).hex()) for _ in range(100)]
    output = sarif.render(report(findings=findings))
    assert 5_000 < len(gzip.compress(output.encode())) < 20_000
    assert "more findings" in output


def test_rendering_imports_only_what_the_format_needs():
    script = (
        "import sys; from tests.render.samples import report; from mcp_trace.render import render;"
        "render(report(), 'sarif');"
        "print({'junit_xml', 'rich'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT).strip() == b"set()"


def test_sarif_names_a_trace_from_the_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    report = validate(session("bad name").write(tmp_path / "a.jsonl"))
    (result,) = json.loads(sarif.render(report))["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "a.jsonl"
