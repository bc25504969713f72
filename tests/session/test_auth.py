"""Discovery fetches reach the checks however a recorder lays them out."""

import pytest

from tests.auth.flows import (
    OAUTH,
    PATH,
    RESOURCE,
    ROOT,
    SERVER,
    bearer,
    discover,
    fetch,
    open_and_refuse,
    refuse,
    sign_in,
)
from tests.traces import ABSENT, Trace, faults, judge, outcome

NO_SERVERS = RESOURCE | {"authorization_servers": []}
CHECK = "resource_metadata_lists_authorization_server"


def lay_out(events, where, numbered):
    events = [dict(event) for event in events]
    for index in [index for index, event in enumerate(events) if "path" in event]:
        request, response = events[index : index + 2]
        if where in ("response", "both", "no request"):
            response["path"] = request["path"]
        if where == "target":
            request["target"] = request["path"]
        if where in ("response", "target"):
            del request["path"]
        if where == "no request":
            request.clear()
    return [{k: v for k, v in e.items() if numbered or k != "exchange"} for e in events if e]


def search(t):
    return fetch(fetch(t, ROOT, status=404), PATH, NO_SERVERS)


FLOWS = {
    "401, fetches, retry": lambda t: sign_in(search(open_and_refuse(t, bearer(), target="/mcp"))),
    "401 and fetches": lambda t: search(open_and_refuse(t, bearer())),
    "fetches first": lambda t: sign_in(search(t)),
    "fetches, then 401": lambda t: open_and_refuse(search(t), bearer(), target="/mcp"),
    "fetches last": lambda t: search(sign_in(t)),
    "fetches alone": search,
}


@pytest.mark.parametrize("revision", ["2025-06-18", "2025-11-25", "2026-07-28"])
@pytest.mark.parametrize("numbered", [True, False])
@pytest.mark.parametrize("where", ["request", "response", "both", "target", "no request"])
@pytest.mark.parametrize("flow", FLOWS)
def test_the_document_is_judged_and_its_fetch_is_not_taken_for_mcp(flow, where, numbered, revision):
    events = lay_out(FLOWS[flow](Trace(revision, http=True)).events, where, numbered)
    line = next(n for n, event in enumerate(events, 1) if "document" in event)
    report = judge(events, revision if flow == "fetches alone" else None)
    assert faults(report) == [(CHECK, "server", line)]
    assert report.traces[0].revisions == [revision]


def test_fetches_alone_need_a_revision():
    report = judge(search(Trace(http=True)))
    assert "--revision" in report.traces[0].error


def test_a_challenged_handshake_is_judged_under_the_revision_agreed_next():
    t = Trace("2025-11-25", http=True)
    open_and_refuse(t, ABSENT, target="/mcp")
    fetch(fetch(fetch(t, PATH, status=404), ROOT, status=404), OAUTH, SERVER)
    t.revision = "2025-03-26"
    start = len(t.events)
    for event in sign_in(t).events[start:]:
        event["target"] = "/mcp"
    report = judge(t)
    assert (faults(report), report.traces[0].revisions) == ([], ["2025-03-26"])


def test_the_401_of_an_abandoned_discover_still_counts():
    t = Trace("2026-07-28", http=True)
    fetch(refuse(t.request("server/discover"), bearer()), PATH, status=404)
    t.request("server/discover").error(-32601, status=400)
    t.revision, t.stateless = "2025-11-25", False
    assert faults(judge(sign_in(t))) == [("named_resource_metadata_is_served", "server", 5)]


def test_overlapping_fetches_with_no_numbers_are_not_paired_by_guess():
    t = open_and_refuse(Trace(http=True), bearer())
    events = lay_out(fetch(fetch(t, ROOT, status=404), PATH, RESOURCE).events, "request", False)
    events[4], events[5] = events[5] | {"seq": 4}, events[4] | {"seq": 5}
    report = judge(events)
    assert (faults(report), outcome(report, "AUTH-011")) == ([], "not-observed")


@pytest.mark.parametrize("order", [(0, 2, 3, 4, 1, 5), (2, 3, 0, 1, 4, 5), (2, 3, 0, 4, 5, 1)])
def test_a_status_is_not_pinned_on_a_fetch_that_overlaps_an_mcp_request(order):
    t = sign_in(discover(Trace(http=True)))
    start = len(t.events)
    fetch(t, ROOT, status=404).request("ping", headers={"authorization": "Bearer"}).result()
    events = lay_out(t.events, "request", False)
    events[start:] = [events[start + n] | {"seq": start + i} for i, n in enumerate(order)]
    assert faults(judge(events)) == []


def test_a_finding_quotes_the_member_of_the_document():
    (finding,) = judge(search(sign_in(Trace(http=True)))).findings
    assert finding.occurrences[0].excerpt == (
        f'{{"status": 200, "path": "{PATH}", "document": {{"authorization_servers": []}}}}'
    )
