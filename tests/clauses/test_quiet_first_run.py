"""What the official SDKs do by default is no finding, where only a made-up request shows it."""

import pytest

from tests.traces import Trace, judge


def severities(t):
    return [finding.severity for finding in judge(t.events).findings if finding.party == "server"]


@pytest.mark.parametrize(("page", "found"), [({}, []), ({"nextCursor": "2"}, ["warning"])])
def test_an_ignored_cursor_counts_only_against_a_server_that_pages(page, found):
    t = Trace().open().call("tools/list", result={"tools": [], **page})
    t.request("tools/list", {"cursor": "made up"}, deliberate=True).result({"tools": []})
    assert severities(t) == found


@pytest.mark.parametrize(
    ("code", "deliberate", "found"),
    [(-32602, True, []), (-32602, False, ["warning"]), (0, True, ["warning"])],
)
def test_the_newer_code_for_a_missing_resource_counts_once_a_client_meets_it(
    code, deliberate, found
):
    t = Trace().open().request("resources/read", {"uri": "note://gone"}, deliberate=deliberate)
    assert severities(t.error(code, "Resource not found")) == found


def test_a_made_up_cursor_counts_when_it_breaks_the_server():
    t = Trace().open().request("tools/list", {"cursor": "made up"}, deliberate=True)
    assert severities(t.error(-32603)) == ["warning"]


def test_an_ignored_cursor_counts_once_a_client_sends_it():
    assert severities(Trace().open().call("tools/list", {"cursor": "2"}, {"tools": []})) == [
        "warning"
    ]
