"""No JSON in any position, and no order of events, makes a check or the session layer crash."""

import copy
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mcp_trace.protocol.revisions import REVISIONS
from tests.clauses.cases import all_cases, sweep
from tests.traces import Trace, judge

CLIENTS = ("claude", "cursor", "copilot-cli", "vscode", "openai", "gemini")
ODD = (
    *(None, True, False, 0, -1, 1.5, 1e308, 2**70, float("nan"), float("inf")),
    *("", " ", "\ud800", "\x00", "é", "2026-07-28", "x" * 300),
    *([], [[]], [None], [{}], ["a", "a"], {}, {"": {}}, {"type": []}, {"$ref": "#"}),
)
any_json = st.recursive(
    st.sampled_from(ODD) | st.text(max_size=8) | st.integers(),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=6), inner, max_size=3)
    ),
    max_leaves=6,
)
any_trace = st.sampled_from(range(len(all_cases()))).map(lambda n: events_of(*all_cases()[n]))


def events_of(case, revision):
    return case.trace(revision).events


def positions(value):
    """Every (holder, key) below a value."""
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from positions(value[key])


def assert_survives(events, revision=None):
    report = judge([event | {"seq": n} for n, event in enumerate(events)], revision, CLIENTS)
    assert [error for error in report.errors if "crashed" in error] == []


def mutate(event, chance, value):
    if event["kind"] == "message":
        holder, key = chance.choice([(event, "payload"), *positions(event["payload"])])
        if holder is not event and chance.random() < 0.15:
            del holder[key]
        else:
            holder[key] = copy.deepcopy(value)
    elif event.get("headers") and chance.random() < 0.7:
        event["headers"][chance.choice(list(event["headers"]))] = str(value)
    elif optional := sorted(event.keys() - {"seq", "direction", "transport", "kind", "event"}):
        del event[chance.choice(optional)]


@sweep
@pytest.mark.parametrize("shard", range(8))
def test_odd_values_in_the_traffic_of_every_case(shard, cases):
    for case, revision in cases()[shard::8]:
        chance, events = random.Random(f"{case.name}@{revision}"), events_of(case, revision)
        for _ in range(3):
            changed = copy.deepcopy(events)
            for _ in range(2):
                mutate(
                    chance.choice(changed[-4:] + changed[-2:] + changed), chance, chance.choice(ODD)
                )
            assert_survives(changed)


@pytest.mark.parametrize("revision", REVISIONS)
def test_a_refusal_that_is_recorded_before_the_body_that_it_refuses(revision):
    trace = Trace(revision, http=True).request("tools/list").http_response(404)
    head, body, refusal = trace.events
    assert_survives([head, refusal, body, *trace.start_recording().open().events])


@pytest.mark.slow
@settings(max_examples=300)
@given(any_trace, st.lists(any_json, min_size=1, max_size=4), st.integers())
def test_arbitrary_json_in_any_position(events, values, seed):
    chance, events = random.Random(seed), copy.deepcopy(events)
    for value in values:
        mutate(chance.choice(events), chance, value)
    assert_survives(events)


@pytest.mark.slow
@settings(max_examples=600)
@given(
    st.lists(any_trace, min_size=1, max_size=3),
    st.sampled_from((None, None, *REVISIONS)),
    st.integers(),
)
def test_events_in_any_order_and_either_direction(traces, revision, seed):
    chance = random.Random(seed)
    events = [dict(event) for trace in traces for event in trace if chance.random() < 0.95]
    for _ in range(chance.choice((1, 3, len(events))) if events else 0):
        events.insert(chance.randrange(len(events)), events.pop(chance.randrange(len(events))))
    unnumbered = chance.choice((0, 0.5, 1))
    for event in events:
        if chance.random() < unnumbered:
            event.pop("exchange", None)
        if chance.random() < 0.03:
            event["direction"] = chance.choice(("client-to-server", "server-to-client"))
    assert_survives(events, revision)
