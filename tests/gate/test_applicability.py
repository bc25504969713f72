"""A clause that was not observed is applicable unless the trace shows that it cannot be."""

from tests.clauses.cases_lifecycle import send_initialize
from tests.traces import Trace, judge


def outcomes(trace, area):
    return {row.outcome for row in judge(trace).clauses if row.id.startswith(area)} - {"excluded"}


def test_authorization_does_not_apply_to_a_server_that_asks_for_none():
    assert outcomes(Trace(http=True).open(), "AUTH") == {"not-applicable"}
    with_token = (
        Trace(http=True).open().request("ping", headers={"authorization": "Bearer"}).result()
    )
    challenged = Trace(http=True).open().request("ping").http_response(401)
    assert "not-observed" in outcomes(with_token, "AUTH") & outcomes(challenged, "AUTH")


def test_tasks_apply_when_either_party_declares_them():
    assert "not-observed" not in outcomes(Trace().open(), "TASK")
    assert "not-observed" in outcomes(Trace().open(server={"tasks": {}}), "TASK")
    assert "not-observed" in outcomes(Trace().open(client={"tasks": {}}), "TASK")


def test_a_handshake_that_ends_at_a_401_does_not_make_tasks_apply():
    refused = send_initialize(Trace(http=True)).http_response(401)
    assert "not-observed" not in outcomes(refused.open(), "TASK")
    assert "not-observed" not in outcomes(send_initialize(refused).http_response(401), "TASK")
