"""Taking evidence away, or adding another client, never adds an error."""

import json
import random

import pytest

from tests.clauses.cases import all_cases, sweep
from tests.traces import ABSENT, Trace, judgement_of

OPTIONAL = ("exchange", "sse", "sse_before", "target", "exit", "ts")


def stripped(events):
    return [
        {name: value for name, value in event.items() if name not in OPTIONAL}
        for event in events
        if not (event["kind"] == "lifecycle" and "exchange" in event)
    ]


def errors(events, revision=None):
    findings = judgement_of(events, revision).findings
    return {
        (f.check, f.party, str(f.subject)): f.message for f in findings if f.severity == "error"
    }


def added(before, after):
    return {key: message for key, message in after.items() if key not in before}


def legal(cases):
    """The events of each case that keeps every rule. Cases that share their traffic come once."""
    traces = {
        (case.build, case.http, revision): case
        for case, revision in cases
        if case.expect != "breaks" and not case.also and not case.forced
    }
    assert traces
    for (*_, revision), case in traces.items():
        yield f"{case.name}@{revision}", case.trace(revision).events


def test_stripping_the_optional_members_of_a_real_recording_adds_no_error(shared):
    paths = sorted((shared / "corpus/recorded").glob("*.jsonl"))
    assert paths
    for path in paths:
        events = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
        assert added(errors(events), errors(stripped(events))) == {}, path.name


@sweep
def test_stripping_the_optional_members_of_a_legal_case_adds_no_error(cases):
    found = {name: errors(stripped(events)) for name, events in legal(cases())}
    assert {name: error for name, error in found.items() if error} == {}


def interleaved(first, second, chance):
    """Two clients of one server, each in its own order."""
    other = json.loads(json.dumps(second).replace("0c9e4b7a5d1f", "77d1a0b3e6c2"))
    for event in other:
        if "exchange" in event:
            event["exchange"] += 1000
    queues, events = [list(first), other], []
    while queues := [queue for queue in queues if queue]:
        events.append(chance.choice(queues).pop(0) | {"seq": len(events)})
    return events


@sweep
@pytest.mark.parametrize("prepare", [list, stripped], ids=["numbered", "stripped"])
def test_two_clients_that_each_keep_the_rules_keep_them_together(prepare, cases):
    found = {}
    for name, events in legal(cases()):
        if events[0]["transport"] == "stdio":
            continue
        if error := errors(prepare(interleaved(events, events, random.Random(name)))):
            found[name] = error
    assert found == {}


def test_a_real_recording_of_two_clients_may_start_anywhere(shared):
    path = shared / "corpus/recorded/ts-two-clients-everything-http-2025-11-25.jsonl"
    events = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    known = {key[:2] for key in errors(events)}
    for start in range(1, 150, 2):
        found = errors(events[start : start + 60])
        assert {key: text for key, text in found.items() if key[:2] not in known} == {}, start


@pytest.mark.parametrize("prepare", [list, stripped], ids=["numbered", "stripped"])
@pytest.mark.parametrize(
    "case",
    [
        "client_closes_first_in_a_plain_recording",
        "other_documents_are_no_metadata",
    ],
)
def test_a_closing_or_a_document_is_not_pinned_on_the_other_client(case, prepare):
    named = (c for c in all_cases() if (c[0].build.__name__, c[1]) == (case, "2025-11-25"))
    _, events = next(legal(named))
    for seed in range(40):
        assert errors(prepare(interleaved(events, events, random.Random(seed)))) == {}, seed


@pytest.mark.parametrize("seed", range(10))
def test_two_clients_whose_session_ids_were_masked_keep_the_rules(seed):
    trace = Trace(http=True).open(session_id="[masked]").call("ping").call("ping")
    assert errors(interleaved(trace.events, trace.events, random.Random(seed))) == {}


@pytest.mark.parametrize("seed", range(10))
def test_an_abort_with_no_number_may_have_ended_either_clients_request(seed):
    asked = {"_meta": {"progressToken": "t"}}
    trace = Trace(http=True).open().request("ping", asked)
    trace.close(event="transport-abort", exchange=ABSENT).request("ping", asked).result()
    found = errors(interleaved(trace.events, trace.events, random.Random(seed)))
    assert "progress_token_is_unique" not in {check for check, *_ in found}
