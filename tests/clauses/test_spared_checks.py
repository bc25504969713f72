"""A check loses nothing by running only `once` a subject has come up, or `unless` a test holds."""

import pytest

from mcp_trace.checks import plain_text, registry
from mcp_trace.engine.judge import Judge
from tests.clauses.cases import all_cases
from tests.traces import as_read


def judgement(events, revision):
    return Judge("t", revision).judge(lambda: as_read(events))


@pytest.mark.parametrize("shard", range(4))
def test_every_case_is_judged_as_if_no_check_were_spared(shard, monkeypatch):
    for case, revision in all_cases()[shard::4]:
        events, forced = case.trace(revision).events, revision if case.forced else None
        spared = judgement(events, forced)
        with monkeypatch.context() as patch:
            patch.setattr(registry, "triggers", frozenset)
            patch.setattr(plain_text, "_ITEMS_OF", {})
            assert judgement(events, forced) == spared, (case.build.__name__, revision)
