"""The probe writes its notes into the trace, so that a later step reaches the same verdict."""

import pytest

import mcp_trace
from tests.probe.probing import NEWEST, probe, scripted

pytestmark = pytest.mark.usefixtures("no_pause_for_notifications")


def agreed(probed, **options):
    """The report on the probe's trace, which must say what the probe said."""
    later = mcp_trace.validate(probed.trace, party="server", **options)
    assert (later.exit_code, later.reason) == (probed.exit_code, probed.report["reason"])
    assert later.traces[0].notes == probed.report["traces"][0]["notes"]
    return later


def test_a_default_limit_makes_the_run_incomplete(tmp_path, monkeypatch):
    monkeypatch.setattr("mcp_trace.capture.probe.budget._MAX_MESSAGES", 5)
    report = agreed(probe(tmp_path, *NEWEST, *scripted()))
    assert report.verdict == "incomplete"
    assert "the probe stopped early" in report.reason
    allowed = probe(tmp_path, "--force", "--allow-partial", *NEWEST, *scripted())
    assert agreed(allowed, allow_partial=True).verdict == "pass"


def test_the_users_limit_passes_and_is_named(tmp_path):
    report = agreed(probe(tmp_path, *NEWEST, "--max-requests", "6", *scripted()))
    assert report.verdict == "pass"
    assert "--max-requests (6)" in report.reason


def test_a_named_tool_that_could_not_be_checked_is_no_pass(tmp_path):
    arguments = ("--call", "look", "--max-requests", "3", *NEWEST)
    report = agreed(probe(tmp_path, *arguments, *scripted()))
    assert report.verdict == "incomplete"
    assert "--call look could not be checked" in report.reason


def test_a_misspelt_tool_is_an_error_although_the_server_died_later(tmp_path):
    arguments = ("--call", "lock", "--call", "look", *NEWEST)
    report = agreed(probe(tmp_path, *arguments, *scripted("die-at=look")))
    assert "--call lock: the server lists no such tool" in report.errors[0]


def test_a_crash_names_its_tool_and_shows_standard_error(tmp_path):
    report = agreed(probe(tmp_path, *NEWEST, *scripted("die-at=environment")))
    (finding,) = report.open_findings("error")
    assert str(finding.subject) == "tool environment"
    assert "Traceback: the database is gone" in finding.stderr


@pytest.mark.parametrize(
    ("quirk", "held_back"),
    [("only=2025-03-26", "A batch"), ("modern", "An unsupported version in mid-session")],
)
def test_what_the_probe_holds_back_is_named(tmp_path, quirk, held_back):
    probed = probe(tmp_path, *scripted(quirk))
    assert agreed(probed).verdict == "pass"
    assert f"{held_back} was not sent" in probed.notes
    assert "stderr_tail" not in probed.trace.read_text()
