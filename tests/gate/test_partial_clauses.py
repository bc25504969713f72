"""No clause passes on a sliver: a notice, or a part that is not checked, shows in the report."""

import json

import pytest

from mcp_trace import catalog
from mcp_trace.render import render
from mcp_trace.render.clause_reference import LISTINGS, explanation
from tests.render.samples import everything
from tests.sample_runs import session
from tests.traces import Trace, judge, outcome


def test_a_notice_leaves_its_clause_undecided():
    sound = {"name": "a", "inputSchema": {"type": "object"}}
    draft_7 = {"type": "object", "$schema": "http://json-schema.org/draft-07/schema#"}
    tools = [sound, {"name": "b", "inputSchema": draft_7}]
    trace = Trace().open().call("tools/list", result={"tools": tools})
    (notice,) = judge(trace).findings
    clause = notice.clauses[0]
    assert (judge(trace).verdict, outcome(judge(trace), clause)) == ("pass", "not-observed")
    assert outcome(judge(session("a")), clause) == "pass"
    assert "a notice leaves it in doubt" in judge(trace, require=[clause]).unmet[0]


@pytest.mark.parametrize("format", ["text", "json", "sarif", "junit", "markdown"])
def test_every_report_names_the_unseen_part(format):
    shown = render(everything(), format)
    assert "partial" in shown.lower()
    assert "The rest is not checked." in shown


def test_a_partial_rule_marks_its_row_its_explanation_and_its_listings():
    report = judge(session("a"))
    partial = [clause for clause in catalog.clauses("2025-11-25") if clause.rule.partial]
    assert {row.id: row.unseen for row in report.clauses if row.partial} == {
        clause.id: clause.rule.partial for clause in partial if not clause.is_advice
    }
    clause = partial[0]
    assert clause.rule.partial in " ".join(explanation(clause.rule, [clause]).split())
    assert clause.rule.partial in LISTINGS["text"]([clause])
    assert "Checked in part" in LISTINGS["markdown"]([clause])
    assert json.loads(LISTINGS["json"]([clause]))[0]["partial"] is True
