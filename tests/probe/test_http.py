import os
import socket
import ssl

import pytest
import trustme

from tests.probe.probing import NEWEST, probe, spawn
from tests.probe.scripted import REVISIONS
from tests.probe.scripted_http import METADATA, serving

pytestmark = pytest.mark.usefixtures("no_pause_for_notifications")

TOKEN = "open-sesame-4711"


def test_a_sound_server_passes_quietly_and_keeps_no_session(tmp_path):
    with serving() as site:
        probed = probe(tmp_path, "--url", site.url)
    assert (probed.exit_code, probed.report["findings"]) == (0, [])
    assert probed.revisions == sorted(REVISIONS)
    assert probed.own_faults() == []
    assert site.sessions == set()


def test_each_refusal_is_asked_for_and_marked(tmp_path):
    with serving() as site:
        events = probe(tmp_path, *NEWEST, "--url", site.url).events
    status = {event["exchange"]: event["status"] for event in events if "status" in event}
    marked = [event for event in events if event.get("deliberate")]
    refused = [status[e["exchange"]] for e in marked if e["kind"] == "http"]
    assert [code for code in refused if code >= 400] == [403, 400, 400, 400, 404]
    assert sum(400 <= code < 405 for code in status.values()) == 5
    assert len(marked) == 2 * len(refused)


def test_header_values_reach_the_server_and_never_the_trace(tmp_path, monkeypatch):
    monkeypatch.setenv("PROBE_TEST_TOKEN", TOKEN)
    headers = ("--header=Authorization: Bearer ${PROBE_TEST_TOKEN}", "--header=X-Team: blue7")
    with serving(f"token={TOKEN}", f"say=you sent {TOKEN} and Query-Secret-9") as site:
        probed = probe(tmp_path, *NEWEST, *headers, "--url", f"{site.url}?key=Query-Secret-9")
    assert (probed.exit_code, probed.report["findings"]) == (0, [])
    assert site.seen[0][1]["x-team"] == "blue7"
    assert "you sent REDACTED and REDACTED" in probed.received()
    for secret in (TOKEN, "blue7", "Query-Secret-9"):
        assert secret not in probed.trace.read_text() + probed.stderr + str(probed.report)
    assert [event["status"] for event in probed.events if event.get("status") == 401] == [401] * 2
    assert ["authorization" in sent for path, sent in site.seen if path == METADATA] == [False]
    assert probed.own_faults() == []


def test_a_token_in_the_url_is_kept_by_name_and_not_held_against_the_server(tmp_path):
    with serving() as site:
        probed = probe(tmp_path, *NEWEST, "--url", f"{site.url}?access_token={TOKEN}")
    assert (probed.exit_code, probed.report["findings"]) == (0, [])
    assert probed.events[0]["target"] == "/mcp?access_token=[masked]"


def test_a_query_value_that_is_a_word_of_the_trace_format_does_no_harm(tmp_path):
    with serving() as site:
        probed = probe(tmp_path, *NEWEST, "--url", f"{site.url}?transportType=streamable-http")
    assert (probed.exit_code, probed.report["findings"]) == (0, [])


def test_missing_credentials_are_no_verdict(tmp_path):
    with serving(f"token={TOKEN}") as site:
        probed = probe(tmp_path, "--url", site.url)
    assert probed.exit_code == 2
    assert "HTTP 401; give valid credentials with --header" in probed.stderr
    assert [e["document"]["resource"] for e in probed.events if "document" in e] == [site.url]


def test_the_authorization_server_is_read_only_on_the_servers_own_origin(tmp_path):
    with serving(f"token={TOKEN}") as site:
        probe(tmp_path, *NEWEST, "--url", site.url)
    with serving() as other, serving(f"token={TOKEN}", f"issuer={other.origin}") as linking:
        probe(tmp_path, "--force", *NEWEST, "--url", linking.url)
    assert "/.well-known/oauth-authorization-server" in [path for path, _ in site.seen]
    assert other.seen == []


def test_no_other_origin_is_contacted(tmp_path):
    with serving() as other:
        with serving(f"token={TOKEN}", f"metadata-at={other.origin}") as site:
            probe(tmp_path, "--url", site.url)
        with serving(f"location={other.url}") as site:
            probed = probe(tmp_path, "--force", "--url", f"{site.origin}/moved")
    assert other.seen == []
    assert probed.exit_code == 2
    assert "give the final URL" in probed.stderr


def test_a_redirect_within_the_origin_is_followed_once(tmp_path):
    with serving() as site:
        probed = probe(tmp_path, "--url", f"{site.origin}/moved")
    assert (probed.exit_code, probed.report["findings"]) == (0, [])
    assert [path for path, _ in site.seen].count("/moved") == 1
    assert probed.own_faults() == []


def test_a_wrong_path_is_no_verdict(tmp_path):
    with serving() as site:
        probed = probe(tmp_path, "--url", f"{site.origin}/sse")
    assert (probed.exit_code, probed.errors) == (2, [])
    assert "must be a Streamable HTTP endpoint" in probed.stderr


def test_a_closed_port_is_no_verdict(tmp_path):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}/mcp"
        probed = probe(tmp_path, "--timeout", "0.3", "--url", url)
    assert probed.exit_code == 2
    assert "nothing listened on 127.0.0.1" in probed.stderr


@pytest.mark.slow
def test_a_private_ca_is_trusted_only_when_it_is_named(tmp_path):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    with serving(tls=tls) as site, authority.cert_pem.tempfile() as bundle:
        untrusted = probe(tmp_path, "--url", site.url)
        trusting = spawn(*NEWEST, "--url", site.url, env=os.environ | {"SSL_CERT_FILE": bundle})
        assert trusting.wait() == 0
    assert (untrusted.exit_code, untrusted.errors) == (2, [])
    assert "its certificate is not trusted" in untrusted.stderr


def test_a_stream_that_the_server_closes_is_resumed(tmp_path):
    with serving("poll") as site:
        probed = probe(tmp_path, *NEWEST, "--call", "environment", "--url", site.url)
    assert (probed.exit_code, probed.report["findings"], site.held) == (0, [], {})
    assert probed.own_faults() == []


@pytest.mark.slow
def test_a_hang_aborts_its_exchange_and_the_session_goes_on(tmp_path):
    with serving("ignore=mcp-trace-probe/unknown") as site:
        probed = probe(tmp_path, *NEWEST, "--timeout", "1", "--url", site.url)
    (abort,) = probed.timeouts
    assert (abort["event"], abort["timeout"]) == ("transport-abort", 1)
    assert abort["exchange"] < probed.events[-1]["exchange"]
    assert len(probed.sent("initialize")) == 2  # One is that of the second client.
    assert (probed.exit_code, len(probed.errors)) == (1, 1)


@pytest.mark.parametrize("method", ["tools/list", "tools/call"])
def test_a_server_that_dies_is_one_finding(tmp_path, method):
    with serving(f"stop-at={method}") as site:
        probed = probe(tmp_path, *NEWEST, "--url", site.url)
    assert (probed.exit_code, [finding["count"] for finding in probed.errors]) == (1, [1])
    assert "the server went away" in probed.notes
    assert probed.own_faults() == []


def test_a_server_that_dies_with_no_request_open_does_not_pass(tmp_path):
    with serving("stop-at=notifications/initialized") as site:
        probed = probe(tmp_path, *NEWEST, "--url", site.url)
    assert probed.exit_code != 0
    assert "the server went away" in probed.notes


@pytest.mark.parametrize("method", ["tools/list", "tools/call"])
def test_a_broken_session_is_one_finding_and_is_replaced(tmp_path, method):
    with serving(f"break-at={method}") as site:
        probed = probe(tmp_path, *NEWEST, "--call", "environment", "--url", site.url)
    assert (len(probed.errors), site.sessions) == (1, set())
    assert len(probed.sent("initialize")) == 3  # One is that of the second client.
    assert probed.own_faults() == []


def test_a_web_page_is_a_wrong_url_and_no_verdict(tmp_path):
    with serving() as site:
        probed = probe(tmp_path, "--fail-on", "never", "--url", f"{site.origin}/")
    assert (probed.exit_code, probed.report["findings"]) == (2, [])
    assert "a web page; --url must be a Streamable HTTP endpoint" in probed.stderr


def test_a_server_that_was_never_reached_is_not_said_to_refuse_anything(tmp_path):
    with serving() as site:
        probed = probe(tmp_path, "--url", site.url.replace("http:", "https:"))
    assert (probed.exit_code, probed.report["traces"]) == (2, [])
    assert "cannot reach the server" in probed.stderr
