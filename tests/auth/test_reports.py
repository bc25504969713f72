"""What a report says of a sign-in."""

import json

import pytest

import mcp_trace
from tests.auth.flows import ORIGIN, PATH, TOKEN, bearer, fetch, open_and_refuse, refuse
from tests.auth.sign_in import URL, authorized, discovered, in_session, ready, registered
from tests.traces import ABSENT, Trace


def findings(tmp_path, *traces):
    events = []
    for number, trace in enumerate(traces):
        for event in trace.events:
            events.append(
                event | {"seq": len(events), "exchange": event["exchange"] + 100 * number}
            )
    path = tmp_path / "trace.jsonl"
    path.write_text("".join(json.dumps(event) + "\n" for event in events), "utf-8")
    return mcp_trace.validate([str(path)]).findings


def test_a_challenge_is_quoted_with_its_metadata_url(tmp_path):
    (finding,) = findings(tmp_path, open_and_refuse(Trace(http=True), bearer(scope=ABSENT)))
    assert f'resource_metadata=\\"{ORIGIN}{PATH}' in finding.occurrences[0].excerpt


def test_the_parameter_at_fault_is_quoted(tmp_path):
    (finding,) = findings(tmp_path, authorized(ready(Trace(http=True)), resource=f"{URL}/"))
    assert f'"resource": "{URL}/"' in finding.occurrences[0].excerpt


def test_an_older_client_is_not_held_to_the_revision_of_the_client_before_it(tmp_path):
    newer = discovered(Trace("2026-07-28", http=True), is_scripted=False).open()
    older = in_session(registered(Trace(http=True), application_type=ABSENT))
    assert [finding.check for finding in findings(tmp_path, newer, older)] == []


def test_a_server_that_challenges_discovery_is_held_to_the_stateless_revision(tmp_path):
    t = Trace("2026-07-28", http=True).request("server/discover")
    (finding,) = findings(tmp_path, fetch(refuse(t, bearer()), PATH, status=404))
    assert "AUTH-091" in finding.clauses


@pytest.mark.parametrize(
    ("method", "checks"), [("tools/list", ["invalid_token_gets_no_500"]), ("ping", [])]
)
def test_a_500_for_a_request_that_differs_only_in_its_masked_token(tmp_path, method, checks):
    t = in_session(discovered(Trace(http=True), is_scripted=False))
    t.request(method, headers=TOKEN).result({"tools": []} if checks else {})
    t.request(method, headers=TOKEN, deliberate=True).http_response(500, "text/plain")
    assert [finding.check for finding in findings(tmp_path, t)] == checks
