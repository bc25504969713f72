"""Clients on the official SDKs that know nothing of scenarios."""

import sys

import pytest

from tests.serve.probing import NEW, OLD, broken, probe
from tests.servers.launch import HERE, SDKS, node

pytestmark = pytest.mark.slow


def run(sdk, *scenarios, transport):
    command = (
        [sys.executable, HERE / "plain_client.py"] if sdk == "python" else node("plain_client.mjs")
    )
    flags = [flag for name in scenarios for flag in ("--scenario", name)]
    report = probe(command, *flags, "--transport", transport, "--timeout", 120)
    passed = {row["id"] for row in report["clauses"] if row["outcome"] == "pass"}
    return report, passed


@pytest.mark.parametrize("sdk", SDKS)
def test_over_http_it_resumes_a_stream_but_not_a_session(sdk):
    report, passed = run(sdk, "sse-retry", "ended-session", "refused-version", transport="http")
    assert (report["verdict"], broken(report), report["gaps"]) == ("fail", {"TRAN-016"}, [])
    assert {"TRAN-033", "TRAN-138", "VERS-002"} <= passed


@pytest.mark.parametrize("sdk", SDKS)
def test_over_stdio_it_passes_on_both_revisions(sdk):
    report, passed = run(sdk, "tools_call", "ping", transport="stdio")
    assert (report["verdict"], report["findings"], report["gaps"]) == ("pass", [], [])
    assert {row["revision"] for row in report["clauses"]} == {OLD, NEW}
    assert {"PING-001", "LIFE-014", "TRAN-125"} <= passed
