import pytest

from tests.sample_runs import client_fault, session
from tests.traces import Trace, judge, outcome

SOUND, WARNING, ERROR = session("fine"), session("bad name"), session(junk="Ready")


@pytest.mark.parametrize(
    ("trace", "fail_on", "exit_code", "reason"),
    [
        (SOUND, "error", 0, "The gate passed because there are no errors; "),
        (SOUND, "warning", 0, "The gate passed because there are no errors or warnings; "),
        (WARNING, "error", 0, "The gate passed because there are no errors; "),
        (WARNING, "warning", 1, "The gate failed on 1 defect (1 warning)."),
        (ERROR, "error", 1, "The gate failed on 1 defect (1 error)."),
        (ERROR, "warning", 1, "The gate failed on 1 defect (1 error)."),
        (
            session("a b", "c d", junk="x"),
            "warning",
            1,
            "The gate failed on 3 defects (1 error, 2 warnings).",
        ),
        (
            ERROR,
            "never",
            0,
            "The gate passed because fail-on is never, despite 1 defect (1 error); ",
        ),
    ],
)
def test_fail_on(trace, fail_on, exit_code, reason):
    report = judge(trace, fail_on=fail_on)
    assert (report.exit_code, report.verdict) == (exit_code, "fail" if exit_code else "pass")
    assert report.reason.startswith(reason)


def test_a_failure_does_not_suggest_that_uncalled_tools_failed():
    reason = judge(WARNING, fail_on="warning").reason
    assert reason.endswith("(1 warning). 0 of 1 tool succeeded (none was called).")


def test_a_pass_says_how_much_was_observed():
    report = judge(SOUND)
    passed = sum(row.outcome == "pass" for row in report.clauses)
    unseen = sum(row.outcome == "not-observed" for row in report.clauses)
    assert report.reason.endswith(
        f"; {passed} of {passed + unseen} applicable clauses were observed. "
        "NO TOOL WAS SHOWN TO WORK: 0 of 1 tool succeeded (none was called)."
    )


@pytest.mark.parametrize("fail_on", ["error", "never"])
def test_judging_nothing_is_no_pass(fail_on):
    report = judge([], fail_on=fail_on)
    assert (report.exit_code, report.verdict) == (2, "incomplete")
    assert report.errors == ["nothing was examined: no events were found in trace.jsonl"]


def test_each_outcome():
    trace = Trace().open(server={"tools": {}}).server("Ready", raw=True)
    report = judge(
        trace.call(
            "tools/list", result={"tools": [{"name": "a b", "inputSchema": {"type": "object"}}]}
        )
    )
    wanted = {
        "TRAN-004": "fail",
        "TOOL-006": "warn",
        "LIFE-001": "pass",
        "TOOL-011": "not-observed",
        "TRAN-049": "not-observed",
        "TRAN-025": "not-applicable",  # another transport
        "PROM-003": "not-applicable",  # an undeclared capability
        "TRAN-022": "excluded",
    }
    assert {clause: outcome(report, clause) for clause in wanted} == wanted
    assert all(
        (row.examined > 0) == (row.outcome in ("pass", "warn", "fail")) for row in report.clauses
    )


def test_the_party_not_asked_about_is_not_judged():
    assert judge(client_fault(), parties=("client",)).exit_code == 1
    report = judge(client_fault(), parties=("server",))
    assert (report.exit_code, report.findings) == (0, [])
    assert outcome(report, "TRAN-005") == "not-applicable"
    assert {party for row in report.clauses for party in row.by_party} == {"server"}


@pytest.mark.parametrize(
    "selector", ["TRAN-004", "tran-004", "TRAN-00*", "TRAN", "TRAN-004@2025-11-25"]
)
def test_an_ignored_clause_stays_visible_and_does_not_fail(selector):
    report = judge(ERROR, ignore=[selector])
    (row,) = (row for row in report.clauses if row.id == "TRAN-004")
    assert (report.exit_code, report.findings[0].ignored) == (0, True)
    assert (row.outcome, row.ignored, row.accepted) == ("fail", True, False)
    assert "no errors beyond those accepted or ignored" in report.reason


@pytest.mark.parametrize("selector", ["TRAN-005", "TOOL-*", "TRAN-004@2025-06-18"])
def test_ignoring_something_else_hides_nothing(selector):
    report = judge(ERROR, ignore=[selector])
    assert (report.exit_code, report.findings[0].ignored) == (1, False)


@pytest.mark.parametrize(
    ("trace", "selector", "unmet"),
    [
        (SOUND, "TOOL-006", []),
        (SOUND, "LIFE-00[12]", []),
        (SOUND, "TOOL-011", ["TOOL-011 is required, but was not observed."]),
        (SOUND, "TOOL-01[1]", ["TOOL-011 is required, but was not observed."]),
        (WARNING, "TOOL-006", ["TOOL-006 is required, but was broken on 2025-11-25."]),
        (
            SOUND,
            "TRAN-025",
            ["TRAN-025 is required, but was not observed: it applies to no session here."],
        ),
    ],
)
def test_a_required_clause_is_observed_and_passes(trace, selector, unmet):
    report = judge(trace, require=[selector])
    assert (report.unmet, report.exit_code) == (unmet, 1 if unmet else 0)
    assert all(sentence in report.reason for sentence in unmet)
    assert judge(trace, require=[selector], fail_on="never").exit_code == 0


def test_a_required_revision_must_have_been_agreed():
    assert judge(SOUND, require_revision=["2025-11-25"]).exit_code == 0
    report = judge(SOUND, require_revision=["2025-06-18", "2026-07-28"])
    assert report.exit_code == 1
    assert report.reason.startswith("The gate failed on 2 unmet requirements.")
    refused = Trace().open().events[:1]
    assert judge(refused, require_revision=["2025-11-25"]).exit_code == 1


def test_portability_advice_is_off_by_default_and_fails_only_when_asked():
    dotted = session("notes.find")
    assert judge(dotted).findings == []
    report = judge(dotted, portability=["copilot-cli"], fail_on="warning")
    assert (report.exit_code, [f.severity for f in report.findings]) == (0, ["notice"])
    assert not [row for row in report.clauses if row.id.startswith("PORT")]
    strict = judge(dotted, portability=["copilot-cli"], fail_on_portability=True)
    assert strict.exit_code == 1
    assert strict.reason.startswith("The gate failed on 1 defect (1 portability notice).")


def test_a_recurring_fault_is_one_finding_with_an_exact_count():
    trace = session()
    for port in range(50):
        trace.server(f"Listening on {port}", raw=True)
    (finding,) = judge(trace).findings
    assert (finding.count, [o.line for o in finding.occurrences]) == (50, list(range(6, 26)))


def test_a_fingerprint_names_the_fault_and_not_the_recording():
    def fingerprint(trace):
        return judge(trace).findings[0].fingerprint

    assert fingerprint(session("a b")) == fingerprint(session("other", "a b", first_id=9))
    assert fingerprint(session("a b")) != fingerprint(session("c d"))


def test_a_deliberate_fault_is_never_charged_to_its_sender():
    assert judge(session().client("hello", raw=True, deliberate=True)).findings == []
    assert judge(session().server("hello", raw=True, deliberate=True)).findings == []
    assert judge(session().server("hello", raw=True)).exit_code == 1
