"""What published servers showed of the session layer."""

import pytest

from mcp_trace.protocol.revisions import STATELESS_REVISIONS
from tests.traces import LATEST_STATELESS, Trace, judge

LEGACY = "2025-06-18"


def probed_in_vain(banner=None):
    t = Trace(LATEST_STATELESS)
    t.event("client-to-server", "lifecycle", event="transport-open")
    t.request("server/discover")
    if banner:
        t.server(banner, raw=True)
    t.close("client")
    t.close("server", "transport-abort", exit={"code": 1})
    return t


def restarted(t, revision):
    t.event("client-to-server", "lifecycle", event="transport-open")
    t.revision, t.stateless = revision, revision in STATELESS_REVISIONS
    return t


def test_a_fallback_in_a_new_process_is_no_session_of_the_newer_revision():
    t = restarted(probed_in_vain(), LEGACY).open()
    report = judge(t.events)
    assert (report.traces[0].revisions, report.traces[0].notes) == ([LEGACY], [])
    assert not report.findings


def test_what_the_abandoned_process_printed_is_still_judged():
    t = restarted(probed_in_vain("Starting"), LEGACY).open()
    assert [finding.key for finding in judge(t.events).findings] == [f"TRAN-004@{LEGACY}"]


@pytest.mark.parametrize("again", [False, True])
def test_with_no_fallback_the_user_is_told_of_the_flag(again):
    t = probed_in_vain()
    if again:
        restarted(t, LATEST_STATELESS).request("server/discover")
    assert "--revision" in judge(t.events).traces[0].notes[0]


@pytest.mark.parametrize(("status", "is_noted"), [(403, False), (421, False), (400, True)])
def test_a_refusal_of_the_host_suggests_no_revision(status, is_noted):
    t = Trace(LATEST_STATELESS, http=True)
    t.request("server/discover").http_response(status, "text/plain")
    assert bool(judge(t.events).traces[0].notes) == is_noted
