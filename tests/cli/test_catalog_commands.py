import json

from tests.sample_runs import run_cli


def listed(*arguments):
    return json.loads(run_cli("clauses", "--format", "json", *arguments).stdout)


def test_clauses_are_filtered_by_revision_area_and_party():
    rows = listed("--revision", "2025-11-25", "--area", "tran", "--party", "client")
    assert {(row["revision"], row["id"][:4]) for row in rows} == {("2025-11-25", "TRAN")}
    assert {row["party"] for row in rows} == {"client", "both"}
    (row,) = (row for row in rows if row["id"] == "TRAN-049")
    assert (row["level"], row["judged"]) == ("MUST", True)
    assert row["url"].endswith("/2025-11-25/basic/transports#sending-messages-to-the-server")


def test_advice_is_listed_only_on_request():
    assert not [row for row in listed() if row["id"].startswith("PORT")]
    assert {row["level"] for row in listed("--area", "PORT")} == {"ADVICE"}


def test_explain_gives_the_rule_its_other_ids_the_fix_and_the_link():
    text = run_cli("explain", "tran-049").stdout
    assert all(part in text for part in ("POST", "2026-07-28  TRAN-056", "Fix: ", "https://"))
    assert "Not judged: " in run_cli("explain", "TRAN-022").stdout


def test_an_unknown_name_suggests_the_nearest():
    for arguments in (("explain", "TRAN-49"), ("clauses", "--area", "TRANS")):
        done = run_cli(*arguments)
        assert (done.exit_code, "did you mean TRAN" in done.stderr) == (2, True)
