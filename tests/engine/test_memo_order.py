"""Verdicts do not depend on the order of the functions that fill memos, except as `after` says."""

import pytest

from mcp_trace.checks import registry
from mcp_trace.engine.plan import plan_for
from mcp_trace.session import memos
from tests.clauses.cases import sweep
from tests.traces import judgement_of


@pytest.fixture(autouse=True)
def fresh_plans():
    registry.load()
    yield
    plan_for.cache_clear()


def test_the_order_of_registration_does_not_change_the_order_of_running(monkeypatch):
    usual = memos.writers()
    monkeypatch.setattr(memos, "_writers", dict(reversed(memos._writers.items())))
    assert memos.writers() == usual


@sweep
def test_reversing_each_stage_changes_no_case(cases, monkeypatch):
    traces = {(case.build.__name__, case.http): case.trace(revision) for case, revision in cases()}
    usual = {name: judgement_of(trace) for name, trace in traces.items()}
    backwards = memos.writers()[::-1]
    backwards.sort(key=lambda writer: writer.stage)
    monkeypatch.setattr(memos, "writers", lambda: backwards)
    plan_for.cache_clear()
    assert [name for name, trace in traces.items() if judgement_of(trace) != usual[name]] == []
