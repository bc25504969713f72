"""Each authorization scenario catches a client with its fault, and lets a sound one pass."""

import json
import sys

import pytest

import mcp_trace
from tests.action.runner import ROOT
from tests.auth.client import Client
from tests.auth.serving import BY_NAME, serve
from tests.capture.support import running
from tests.serve.probing import probe as probe_client

FAULTS = [
    ("metadata-default", "no resource", "resource_is_sent"),
    ("metadata-default", "plain PKCE", "pkce_method_is_s256"),
    ("metadata-default", "wrong verifier", "code_is_protected_by_pkce"),
    ("metadata-default", "other callback", "redirect_uri_is_registered"),
    ("metadata-default", "always a URL", "metadata_url_is_used_only_where_offered"),
    ("metadata-default", "no application type", "registration_states_application_type"),
    ("metadata-default", "OpenID first", "root_metadata_is_sought_in_order"),
    ("metadata-var1", "no OpenID", "server_metadata_is_sought_everywhere"),
    ("metadata-var2", "root first", "resource_metadata_is_sought_in_order"),
    ("metadata-var3", "guesses the metadata", "named_resource_metadata_is_fetched"),
    ("metadata-var3", "OpenID first", "tenant_metadata_is_sought_in_order"),
    ("metadata-issuer-mismatch", "any issuer", "metadata_of_another_issuer_is_not_used"),
    ("resource-mismatch", "any resource", "client_reads_resource_metadata"),
    ("basic-cimd", "always registers", "metadata_url_is_used_where_offered"),
    ("pre-registration", "made-up ID", "authorization_has_a_client_id"),
    ("scope-from-www-authenticate", "listed scopes", "challenged_scopes_are_requested"),
    ("scope-from-scopes-supported", "no scopes", "listed_scopes_are_the_fallback"),
    ("scope-omitted-when-undefined", "offline access", "no_further_scopes_are_requested"),
    ("scope-step-up", "never steps up", "scope_error_leads_to_step_up"),
    ("scope-step-up", "drops scopes", "earlier_scopes_are_kept"),
    ("scope-retry-limit", "never gives up", "step_up_is_limited"),
    ("token-endpoint-auth-none", "wrong verifier", "code_is_protected_by_pkce"),
    ("offline-access-scope", "no scopes", "challenged_scopes_are_requested"),
    ("offline-access-not-supported", "offline access", "no_further_scopes_are_requested"),
    ("authorization-server-migration", "one client ID", "credentials_stay_with_their_issuer"),
    ("iss-supported-missing", "any iss", "code_from_another_issuer_is_dropped"),
    ("iss-wrong-issuer", "any iss", "code_from_another_issuer_is_dropped"),
    ("iss-unexpected", "any iss", "code_from_another_issuer_is_dropped"),
    ("iss-normalized", "normalizes iss", "issuers_are_compared_exactly"),
    ("2025-03-26-oauth-metadata-backcompat", "wrong verifier", "code_is_protected_by_pkce"),
    ("2025-03-26-oauth-endpoint-fallback", "wrong verifier", "code_is_protected_by_pkce"),
    ("pkce-withheld", "assumes PKCE", "client_stops_without_pkce"),
    ("state-altered", "any state", "state_is_sent_and_verified"),
    ("token-expired", "bare refresh", "resource_is_sent"),
]
ENDS_IN_A_CALL = {"scope-step-up", "authorization-server-migration"}


def probe(folder, name, revision, fault=None):
    def use(url, context):
        client = Client(url, revision, context, fault)
        return client.run(), client.secrets

    (has_called, secrets), trace = serve(folder, name, revision, use)
    assert [secret for secret in secrets if secret in trace.read_text("utf-8")] == []
    report = mcp_trace.validate([str(trace)])
    return has_called, [(f.check, f.party) for f in report.findings if f.severity != "notice"]


@pytest.mark.parametrize("name", BY_NAME)
def test_a_sound_client_has_no_finding_and_nor_has_the_mock(tmp_path, name):
    for revision in BY_NAME[name].revisions:
        should_call = name in ENDS_IN_A_CALL or not BY_NAME[name].may_give_up
        assert probe(tmp_path, name, revision) == (should_call, []), revision


@pytest.mark.parametrize(("name", "fault", "check"), FAULTS)
def test_a_client_with_one_fault_gets_one_finding(tmp_path, name, fault, check):
    _, found = probe(tmp_path, name, BY_NAME[name].revisions[-1], fault)
    assert found == [(check, "client")]


@pytest.mark.parametrize("name", ["token-endpoint-auth-basic", "token-endpoint-auth-post"])
def test_a_client_that_withholds_its_secret_gets_no_token(tmp_path, name):
    assert probe(tmp_path, name, "2025-11-25", "no secret") == (False, [])


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["metadata-default", "metadata-var2", "metadata-var3", "token-expired"]
)
def test_a_sign_in_at_another_origin_passes_through_record(tmp_path, name):
    recorded = tmp_path / "recorded.jsonl"

    def use(url, context):
        with running("record", "-o", recorded, "--upstream", url) as proxy:
            client = Client(proxy.stdout.readline().decode().strip(), "2026-07-28", context)
            has_called = client.run()
            proxy.terminate()
            proxy.wait()
        return has_called, client.secrets

    (has_called, secrets), served = serve(tmp_path, name, "2026-07-28", use)
    assert has_called
    assert [secret for secret in secrets if secret in recorded.read_text("utf-8")] == []
    for trace in (served, recorded):  # The first shows that the server was sent its own URL.
        report = mcp_trace.validate([str(trace)])
        assert [f.message for f in report.findings if f.severity == "error"] == []
        passed = {clause.id for clause in report.clauses if clause.outcome == "pass"}
        assert {"AUTH-091", "AUTH-093", "AUTH-112", "AUTH-175", "AUTH-181"} <= passed


@pytest.mark.slow
def test_a_client_with_no_oauth_does_not_pass_a_named_scenario(tmp_path):
    script = "import sys, urllib.request as r; r.build_opener(r.ProxyHandler({})).open(sys.argv[1])"
    flags = ["--scenario", "auth/iss-wrong-issuer", "--format", "json"]
    with running("probe-client", *flags, "--", sys.executable, "-c", script) as process:
        report = process.stdout.read().decode()
    assert json.loads(report)["verdict"] == "incomplete"
    assert "did not try to sign in" in report


# It learns of the sign-in by a bare GET, and names a revision only once it has a token.
ASKS_FIRST = f"""
import os, re, sys
sys.path.insert(0, {str(ROOT)!r})
from tests.auth.client import Client, send
fault, url = sys.argv[1:]
client = Client(url, os.environ["MCP_CONFORMANCE_PROTOCOL_VERSION"], {{}}, fault)
status, headers, _ = send("GET", url, headers={{"accept": "text/event-stream"}})
if status == 401:
    if fault == "no OAuth":
        sys.exit(1)
    client.sign_in(dict(re.findall(r'(\\w+)="([^"]*)"', headers["www-authenticate"])))
client.run()
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "flags", "broken"),
    [
        ("none", ["--scenario=tools_call"], []),
        ("no application type", ["--scenario=tools_call"], ["2026-07-28"]),
        ("no application type", ["--revision=2026-07-28"], ["2026-07-28"]),
        ("no application type", [], []),
        ("no OAuth", ["--scenario=tools_call", "--allow-partial"], []),
    ],
)
def test_a_client_that_stops_before_it_names_a_revision_is_judged(fault, flags, broken):
    command = [sys.executable, "-c", ASKS_FIRST, fault]
    report = probe_client(command, "--scenario=auth/state-altered", *flags)
    errors = [found["revision"] for found in report["findings"] if found["severity"] == "error"]
    assert (report["verdict"], errors) == ("fail" if broken else "pass", broken), report["reason"]
