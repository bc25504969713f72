"""No output holds a secret that a finding quotes, and no fingerprint depends on one."""

import pytest

import mcp_trace
from tests.sample_runs import run_cli, session
from tests.traces import Trace, judge

FLAGS = ("--json", "--sarif", "--junit", "--summary", "--write-baseline")


def every_output(project, trace):
    files = [word for flag in FLAGS for word in (flag, f"out/{flag}")]
    printed = run_cli("validate", trace.write(project / "a.jsonl"), *files[:-2]).output
    run_cli("validate", "a.jsonl", *files[-2:])
    return printed + "".join(path.read_text("utf-8") for path in (project / "out").iterdir())


@pytest.mark.parametrize(
    ("line", "piece"),
    [("key ghp_Zq8Xwv7Vv6Uu5Tt4Ss3Rr2Qq1", "Xwv"), ("db postgres://u:pa55wombat@h/db", "wombat")],
)
def test_a_secret_that_a_server_prints(project, line, piece):
    shown = every_output(project, session("fine", junk=line))
    assert "TRAN-004" in shown
    assert piece not in shown


def test_a_printed_uuid_leaves_the_fingerprint_alone():
    ids = ("0c9e4b7a-5d1f-48e2-a6b3-c8d07f15e94a", "f81d4fae-7dec-11d0-a765-00a0c91e6bf6")
    first, second = (judge(session("fine", junk=f"Session {id}")).findings for id in ids)
    assert [finding.fingerprint for finding in first] == [second[0].fingerprint]


@pytest.mark.parametrize("padding", [1, 66, 140])
@pytest.mark.parametrize("secret", ["my-wombat-session", "my-wombat-password"])
def test_a_wordy_session_id_or_credential_that_a_server_echoes(project, secret, padding):
    trace = Trace(http=True).open(session_id="my-wombat-session")
    trace.request("tools/list", headers={"authorization": "Bearer my-wombat-password"})
    tool = {"name": f"{'a' * padding} {secret}", "inputSchema": {"type": "object"}}
    shown = every_output(project, trace.result({"tools": [tool]}))
    assert "TOOL-006" in shown
    assert "wombat" not in shown


@pytest.mark.parametrize(
    "arguments",
    [
        {"db_pass": "wombat_77"},
        {"name": "API_KEY", "value": "wombat_77"},
        {"command": "psql --password wombat_77"},
        {"dsn": "postgres://me:wombat_77@db/x"},
        {"body": '{"password": "wombat_77"}'},
    ],
)
def test_a_secret_inside_an_argument_that_a_result_repeats(project, arguments):
    trace = Trace().open().request("tools/call", {"name": "a", "arguments": arguments})
    shown = every_output(project, trace.result({"content": "no login with wombat_77"}))
    assert "no login with" in shown
    assert "wombat" not in shown


@pytest.mark.parametrize(
    "params",
    [
        {"_meta": {"com.example/apiKey": "wombat_77"}},
        {"apiKey": "wombat_77"},
        {"uri": "db://a?token=wombat_77"},
        {"arguments": {"auth": "wombat_77"}},
        {"arguments": {"link": {"url": "https://h/x?sig=wombat_77"}}},
        {"arguments": {"headers": [["X-Api-Key", "wombat_77"]]}},
        {"arguments": {"Name": "API_KEY", "Value": "wombat_77"}},
    ],
)
def test_a_secret_of_one_request_that_a_later_result_repeats(project, params):
    trace = Trace().open().request("tools/call", {"name": "a", **params}).result({"content": []})
    trace.request("tools/call", {"name": "a"}).result({"content": "no login with wombat_77"})
    shown = every_output(project, trace)
    assert "no login with" in shown
    assert "wombat" not in shown


@pytest.mark.parametrize(
    "arguments",
    [{"auth": "oauth2_pkce"}, {"url": "https://h/x?mode=oauth2_pkce"}, {"key": "oauth2_pkce"}],
)
def test_a_setting_of_one_request_stays_in_a_later_finding(project, arguments):
    trace = Trace().open().request("tools/call", {"name": "a", "arguments": arguments})
    assert "no oauth2_pkce" in every_output(project, trace.result({"content": "no oauth2_pkce"}))


def offering(argument_type="string"):
    mode = {"type": argument_type, "enum": ["aws-sigv4", "postgres", "usd-coin"]}
    schema = {"type": "object", "properties": {"mode": mode}}
    tool = {"name": "get_feature_flags", "description": "Reads keychain.", "inputSchema": schema}
    return Trace().open().call("tools/list", None, {"tools": [tool]})


LISTED_TEXT = [
    {"arguments": {"auth": "aws-sigv4"}},
    {"arguments": {"password": "postgres"}},
    {"arguments": {"dsn": "db://me:aws-sigv4@h"}},
    {"arguments": {"url": "config://app?key=feature_flags"}},
    {"arguments": {"credentials": {"source": "keychain"}}},
    {"_meta": {"name": "token", "value": "usd-coin"}},
]


@pytest.mark.parametrize("params", LISTED_TEXT)
def test_a_call_that_uses_listed_text_leaves_the_contract_alone(project, params):
    called = offering().call("tools/call", {"name": "get_feature_flags", **params}, {"content": []})
    mcp_trace.validate(offering().write(project / "a.jsonl"), write_contract="contract.json")
    for before in ("contract.json", "a.jsonl"):
        report = mcp_trace.validate(called.write(project / "b.jsonl"), contract=before)
        assert [change for change in report.changes if change["class"] != "safe"] == []
    assert mcp_trace.validate("a.jsonl", contract="b.jsonl").changes == []


def test_a_call_that_uses_listed_text_leaves_the_baseline_alone(project):
    uri = "config://app?key=feature_flags"
    offering("text").call("resources/read", {"uri": uri}, {"contents": []}).write(project / "a")
    offering("text").write(project / "b")
    run_cli("validate", "a", "--write-baseline", "b.json")
    assert run_cli("validate", "b").exit_code == 1
    assert run_cli("validate", "b", "--baseline", "b.json").exit_code == 0


def test_a_listed_default_of_a_password_is_masked_where_it_is_repeated(project):
    schema = {"type": "object", "properties": {"password": {"default": "wombat"}}}
    trace = (
        Trace().open().call("tools/list", None, {"tools": [{"name": "a", "inputSchema": schema}]})
    )
    trace.call("tools/call", {"name": "a"}, {"content": "no login with wombat"})
    shown = every_output(project, trace)
    assert "no login with" in shown
    assert "wombat" not in shown


def test_a_key_in_the_query_that_a_server_echoes(project):
    trace = Trace(http=True).open()
    trace.request("tools/list").result({"tools": "no login with wombat_77"})
    trace.events[0]["target"] = "/mcp?api_key=wombat_77"
    shown = every_output(project, trace)
    assert "no login with" in shown
    assert "wombat" not in shown


def test_the_password_of_basic_authentication_that_a_server_echoes(project):
    trace = Trace(http=True).open()
    trace.request("tools/list", headers={"authorization": "Basic bWU6d29tYmF0Xzc3"})
    shown = every_output(project, trace.result({"tools": "no login with wombat_77"}))
    assert "no login with" in shown
    assert "wombat" not in shown


def test_a_word_for_the_state_of_a_secret_stays_in_other_findings(project):
    trace = Trace().open().server("API_KEY: missing", raw=True).call("tools/list")
    assert "`tools` is missing" in every_output(project, trace)


def test_a_baseline_accepts_a_printed_secret_after_it_has_changed(project):
    for secret, flag in (("wombat_77", "--write-baseline"), ("numbat_8", "--baseline")):
        path = session("fine", junk=f"DB_PASS={secret}").write(project / "a.jsonl")
        assert run_cli("validate", path, flag, "b.json").exit_code == 0


def test_the_key_in_an_address_that_was_given_as_a_file(project):
    printed = run_cli("validate", "https://example.invalid/mcp?key=wombat_77").output
    assert "no file matches" in printed
    assert "wombat" not in printed
