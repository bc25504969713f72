"""A check that runs only `once` some subject has come up loses nothing by waiting."""

import pytest

from mcp_trace.checks import registry
from mcp_trace.engine.judge import Judge
from tests.clauses.cases import all_cases
from tests.traces import as_read


@pytest.mark.parametrize("shard", range(4))
def test_every_case_is_judged_as_if_no_check_waited(shard, monkeypatch):
    for case, revision in all_cases()[shard::4]:
        events, forced = case.trace(revision).events, revision if case.forced else None
        waiting = Judge("t", forced)
        with monkeypatch.context() as patch:
            patch.setattr(registry, "triggers", frozenset)
            eager = Judge("t", forced)
        first, second = (judge.judge(lambda: as_read(events)) for judge in (waiting, eager))  # noqa: B023
        assert first == second, (case.build.__name__, revision)
