"""A rule that belongs to an extension is in force only where a party declared the extension."""

import msgspec
import pytest

from mcp_trace import catalog
from mcp_trace.engine import applicability, plan
from mcp_trace.protocol.extensions import APPS, TASKS
from tests.traces import SERVER_CAPABILITIES, Trace, faults, judge, outcome

CHECK = "progress_increases"
CACHED = (catalog.clauses, catalog._by_id, plan.plan_for, applicability._applicable)
both_eras = pytest.mark.parametrize("revision", ["2025-11-25", "2026-07-28"])


@pytest.fixture(autouse=True)
def the_rule_belongs_to_the_tasks_extension(monkeypatch):
    rules = tuple(
        msgspec.structs.replace(rule, extension=TASKS) if CHECK in rule.checks else rule
        for rule in catalog.rules()
    )
    monkeypatch.setattr(catalog, "rules", lambda: rules)
    for function in CACHED:
        function.cache_clear()
    yield
    for function in CACHED:
        function.cache_clear()


def opened(revision, http=False, client=None, server=None):
    def declaring(extensions):
        return {} if extensions is None else {"extensions": extensions}

    return Trace(revision, http).open(SERVER_CAPABILITIES | declaring(server), declaring(client))


def with_progress(trace, *values):
    trace.request("tools/list", {"_meta": {"progressToken": "t"}})
    for value in values:
        trace.server_notify("notifications/progress", {"progressToken": "t", "progress": value})
    return trace.result({"tools": []})


def outcome_of(trace):
    clause = next(c for c in catalog.clauses(trace.revision) if CHECK in c.rule.checks)
    return outcome(judge(trace), clause.id)


@both_eras
@pytest.mark.parametrize("http", [False, True])
@pytest.mark.parametrize("party", ["client", "server"])
@pytest.mark.parametrize(
    ("values", "expected"), [((2, 1), "fail"), ((1, 2), "pass"), ((), "not-observed")]
)
def test_either_party_puts_the_rule_in_force(revision, http, party, values, expected):
    trace = opened(revision, http, **{party: {TASKS: {}}})
    assert outcome_of(with_progress(trace, *values)) == expected


@both_eras
@pytest.mark.parametrize("declared", [None, {APPS: {}}, {"com.example/tasks": {}}, [TASKS]])
def test_without_the_declaration_the_rule_is_not_applicable(revision, declared):
    trace = with_progress(opened(revision, client=declared, server=declared), 2, 1)
    assert outcome_of(trace) == "not-applicable"
    assert CHECK not in [check for check, _, _ in faults(judge(trace))]


def test_a_declaration_does_not_reach_the_next_session():
    trace = opened("2025-11-25", http=True, client={TASKS: {}})
    trace.open(client={}, session_id="7be1c04a9f3d4e6b8a25d1c0f9e37b64")
    assert outcome_of(with_progress(trace, 2, 1)) == "not-observed"


def test_a_stateless_client_may_declare_it_in_a_later_request():
    trace = opened("2026-07-28")
    trace.client_capabilities = {"extensions": {TASKS: {}}}
    assert outcome_of(with_progress(trace, 2, 1)) == "fail"


def test_the_catalog_refuses_an_unknown_extension():
    rule = {"summary": "", "level": "MUST", "party": "server", "cited": [], "extension": "tasks"}
    with pytest.raises(msgspec.ValidationError, match="extension"):
        msgspec.convert(rule, catalog.Rule)
