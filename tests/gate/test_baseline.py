import datetime
import json
from pathlib import Path

import pytest

import mcp_trace
from mcp_trace.report.baseline_file import read_baseline
from tests.sample_runs import client_fault, session
from tests.traces import judge

FILE = Path("baseline.json")


def entries():
    return json.loads(FILE.read_text("utf-8"))["accepted"]


def edit(**members):
    FILE.write_text(
        json.dumps({"format": 1, "accepted": [e | members for e in entries()]}, indent=2)
    )


def validate(traces="traces/error.jsonl", **options):
    return mcp_trace.validate(traces, **options)


@pytest.fixture
def written(project):
    return validate(write_baseline=FILE)


def test_writing_accepts_what_was_found(written):
    (entry,) = entries()
    assert (entry["clause"], entry["revision"], entry["party"]) == (
        "TRAN-004",
        "2025-11-25",
        "server",
    )
    assert entry["subject"] == "stdout Listening on port #"
    assert (written.exit_code, written.findings[0].accepted) == (0, entry["reason"])


def test_an_accepted_finding_stays_visible_but_out_of_sarif(written):
    edit(reason="The SDK prints it.")
    report = validate(baseline=FILE, sarif="out.sarif", summary="out.md", require="TRAN-004")
    (row,) = (row for row in report.clauses if row.id == "TRAN-004")
    assert (report.exit_code, row.outcome, row.accepted) == (0, "fail", True)
    assert report.unused_baseline == []
    assert "The SDK prints it" in Path("out.md").read_text("utf-8")
    assert json.loads(Path("out.sarif").read_text("utf-8"))["runs"][0]["results"] == []


def test_a_new_recording_matches_and_another_tool_is_new(project):
    validate("traces/warning.jsonl", write_baseline=FILE)
    session("other name", "bad name", first_id=7).write(project / "new.jsonl")
    report = validate("new.jsonl", baseline=FILE, fail_on="warning")
    assert report.exit_code == 1
    assert {f.subject.name: f.is_open for f in report.findings} == {
        "bad name": False,
        "other name": True,
    }


def test_an_entry_accepts_until_the_end_of_its_last_day(written):
    edit(expires="2027-03-01")
    trace, baseline = session(junk="Listening on port 81"), read_baseline(str(FILE))
    on_time = judge(trace, baseline=baseline, today=datetime.date(2027, 3, 1))
    late = judge(trace, baseline=baseline, today=datetime.date(2027, 3, 2))
    assert (on_time.exit_code, on_time.unused_baseline) == (0, [])
    assert (late.exit_code, [(e.why, e.expires) for e in late.unused_baseline]) == (
        1,
        [("expired", "2027-03-01")],
    )


def test_an_entry_that_matches_nothing_is_stale(written):
    report = validate("traces/sound.jsonl", baseline=FILE)
    assert (report.exit_code, [(e.clause, e.why) for e in report.unused_baseline]) == (
        0,
        [("TRAN-004", "stale")],
    )


def test_an_entry_for_another_check_or_clause_accepts_nothing(written):
    edit(check="another_check")
    assert validate(baseline=FILE).exit_code == 1
    edit(check=None)
    assert validate(baseline=FILE).exit_code == 0
    edit(clause="TOOL-006")
    assert validate(baseline=FILE).exit_code == 1


def test_rewriting_keeps_reasons_and_dates_and_drops_what_is_fixed(written):
    edit(reason="Known.", expires="2999-01-01")
    validate("traces", write_baseline=FILE)
    assert [(e["clause"], e["reason"] == "Known.", e["expires"]) for e in entries()] == [
        ("TOOL-006", False, None),
        ("TRAN-004", True, "2999-01-01"),
    ]
    before = FILE.read_bytes()
    validate("traces", baseline=FILE, write_baseline="copy.json")
    assert Path("copy.json").read_bytes() == before
    validate("traces/warning.jsonl", write_baseline=FILE)
    assert [e["clause"] for e in entries()] == ["TOOL-006"]


def test_rewriting_keeps_what_the_run_could_not_have_seen(written, project):
    session(revision="2025-06-18").write(project / "older.jsonl")
    client_fault().write(project / "client.jsonl")
    assert validate("older.jsonl", write_baseline=FILE).unused_baseline == []
    validate("client.jsonl", party="client", write_baseline=FILE)
    assert [e["clause"] for e in entries()] == ["TRAN-004", "TRAN-005"]


def test_an_incomplete_run_leaves_the_baseline_alone(written):
    before = FILE.read_bytes()
    report = validate(["traces/sound.jsonl", "missing.jsonl"], write_baseline=FILE)
    assert (report.exit_code, FILE.read_bytes()) == (2, before)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_it_reads_what_windows_editors_save(written, encoding):
    edit(reason="Connu, déjà vu.")
    FILE.write_bytes(FILE.read_text().replace("\n", "\r\n").encode(encoding))
    assert validate(baseline=FILE).findings[0].accepted == "Connu, déjà vu."


@pytest.mark.parametrize(
    ("members", "error"),
    [
        (
            {"expires": "03/01/2027"},
            "baseline.json:12: accepted/0/expires should be null or a date",
        ),
        (
            {"expiry": "2027-01-01"},
            "baseline.json:13: accepted/0/expiry is unknown; did you mean expires?",
        ),
        (
            {"clause": "TRAN-04"},
            "baseline.json:5: TRAN-04@2025-11-25 names no clause; did you mean TRAN-",
        ),
    ],
)
def test_a_bad_entry_is_named_by_line_and_hides_no_finding(written, members, error):
    edit(**members)
    report = validate(baseline=FILE)
    assert (report.exit_code, report.findings[0].is_open) == (2, True)
    assert report.errors[0].startswith(error)


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("{\n,", ":2: this is not JSON"),
        ("[]", ":1: this is not a baseline"),
        ('{"format": 2, "accepted": []}', ":1: this baseline's format is newer"),
        ('{"format": 1, "accepted": [1], "accepted": []}', ":1: an object has 'accepted' twice"),
    ],
)
def test_a_file_that_is_no_baseline_is_never_overwritten(project, text, error):
    FILE.write_text(text)
    report = validate(write_baseline=FILE)
    assert (report.exit_code, FILE.read_text()) == (2, text)
    assert report.errors[0].startswith(f"baseline.json{error}")
