"""Whatever part of HTTP a recorder leaves out, no check crashes, or blames a party for the gap."""

import pytest

from tests.clauses.cases import all_cases
from tests.traces import judgement_of

ON_HTTP = [(c, revision) for c, revision in all_cases() if "cases_http_" in c.build.__module__]
CHECKS = {case.check for case, _ in ON_HTTP}
TRACES = [
    pytest.param(case, revision, id=f"{case.name}-{case.check}")
    for case, revision in {case.build: (case, revision) for case, revision in ON_HTTP}.values()
]
EXCUSING_HEADERS = {"allow", "content-encoding", "host", "origin"}
"""Each excuses what is otherwise a fault, and too rarely to doubt every trace that lacks it."""


def without(members, *names):
    return {name: value for name, value in members.items() if name not in names}


def is_request(event):
    return event["kind"] == "http" and "method" in event


def is_response(event):
    return event["kind"] == "http" and "status" in event


def drop(events, member, where):
    return [without(event, member) if where(event) else event for event in events]


def drop_headers(events, *names):
    kept = [e | {"headers": without(e["headers"], *names)} if "headers" in e else e for e in events]
    return [kept[0] | {"lacks": ["headers"]}, *kept[1:]]


def poorer_recordings(events):
    yield "request headers", drop(events, "headers", is_request)
    yield "response headers", drop(events, "headers", is_response)
    yield "session IDs", drop_headers(events, "mcp-session-id", "mcp-param-zone")
    yield "other headers", drop_headers(events, "last-event-id", "content-type", "mcp-method")
    plain = [
        without(e, "exchange", "sse", "sse_before") for e in events if e["kind"] != "lifecycle"
    ]
    yield "heads", [event for event in plain if event["kind"] != "http"]
    yield "requests", [event for event in plain if not is_request(event)]


def damaged_recordings(events):
    def is_last(event):
        return event.get("exchange") == events[-1].get("exchange")

    yield drop(events, "status", is_last)
    yield drop(events, "headers", is_last)
    yield [event for event in events if not (is_last(event) and is_request(event))]
    yield [event for event in events if not (is_last(event) and is_response(event))]


def is_plainly_legal(case, events):
    has_excuse = any(
        e.get("deliberate") or EXCUSING_HEADERS & set(e.get("headers", ())) for e in events
    )
    return case.expect != "breaks" and not (case.also or has_excuse)


def blamed(events, revision):
    judgement = judgement_of(events, revision)
    assert not [error for error in judgement.errors if "crashed" in error]
    return {f.check for f in judgement.findings if f.severity != "notice"} & CHECKS


@pytest.mark.parametrize(("case", "revision"), TRACES)
def test_a_poorer_recording_crashes_no_check_and_leaves_legal_traffic_legal(case, revision):
    events, forced = case.trace(revision).events, revision if case.forced else None
    for loss, poorer in poorer_recordings(events):
        found = blamed(poorer, forced)
        assert not (found and is_plainly_legal(case, events)), f"without {loss}: {found}"
    for damaged in damaged_recordings(events):
        blamed(damaged, forced)
