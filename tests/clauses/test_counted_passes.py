"""A message of any method is evidence for the clauses on framing and answering."""

import pytest

import mcp_trace
from tests.traces import LATEST_STATELESS, Trace


def outcomes(trace, tmp_path):
    report = mcp_trace.validate([trace.write(tmp_path / "trace.jsonl")])
    return {clause.id: clause.outcome for clause in report.clauses}


def tool_call():
    return Trace(LATEST_STATELESS).request("tools/call", {"name": "add"})


@pytest.mark.parametrize("clause", ["RPC-501", "RPC-504", "TRAN-110", "TRAN-115"])
def test_a_trace_of_answered_tool_calls_passes(clause, tmp_path):
    assert outcomes(tool_call().result({"content": []}), tmp_path)[clause] == "pass"


def test_a_response_to_no_request_does_not_count_as_an_answer(tmp_path):
    trace = tool_call().result({"content": []}, id=0)
    assert outcomes(trace, tmp_path)["RPC-501"] == "not-observed"
