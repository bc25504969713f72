"""The Python SDK's OAuth server and client, recorded and probed on loopback."""

import asyncio
import secrets
import socket
import threading
import time
from contextlib import contextmanager

import httpx2
import pytest
import uvicorn
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client
from mcp.server.auth.provider import AccessToken, AuthorizationCode, construct_redirect_uri
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions
from mcp.server.mcpserver import MCPServer
from mcp.shared.auth import OAuthToken

import mcp_trace
from tests.auth.serving import serve
from tests.capture.support import running
from tests.probe.probing import invoke, probe
from tests.traces import outcome

TOKEN = "kept-for-this-test-only"


class Provider:
    """Grants whatever is asked, at once."""

    def __init__(self, takes_any_token):
        self.takes_any_token = takes_any_token
        self.clients, self.codes = {}, {}

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client_info):
        self.clients[client_info.client_id] = client_info

    async def authorize(self, client, params):
        code = secrets.token_hex()
        self.codes[code] = AuthorizationCode(
            code=code,
            client_id=client.client_id,
            expires_at=time.time() + 600,
            **params.model_dump(exclude={"state"}),
        )
        return construct_redirect_uri(str(params.redirect_uri), code=code, state=params.state)

    async def load_authorization_code(self, client, authorization_code):
        return self.codes.get(authorization_code)

    async def exchange_authorization_code(self, client, authorization_code):
        return OAuthToken(access_token=TOKEN, expires_in=600, scope="read")

    async def load_access_token(self, token):
        if token == TOKEN or self.takes_any_token:
            return AccessToken(token=token, client_id="test", scopes=["read"])
        return None


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as bound:
        yield bound


def url_of(listener):
    return f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"


@contextmanager
def serving(listener, public_url, takes_any_token=False):
    settings = AuthSettings(
        issuer_url=public_url.removesuffix("/mcp"),
        resource_server_url=public_url,
        validate_token_resource=False,
        required_scopes=["read"],
        scopes_supported=["read"],
        client_registration_options=ClientRegistrationOptions(
            enabled=True, default_scopes=["read"]
        ),
    )
    provider = Provider(takes_any_token)
    app = MCPServer("guarded", auth=settings, auth_server_provider=provider, log_level="CRITICAL")
    config = uvicorn.Config(app.streamable_http_app(), log_level="critical")
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join(10)


async def sign_in_and_list(url, mode):
    async with httpx2.AsyncClient(follow_redirects=True, trust_env=False) as browser:
        auth = BrowserAuth("test", open_url=browser.get)
        async with (
            asyncio.timeout(60),
            httpx2.AsyncClient(auth=auth, trust_env=False) as http,
            Client(streamable_http_client(url, http_client=http), mode=mode) as client,
        ):
            await client.list_tools()


def auth_findings(findings):
    return [(f.check, f.severity) for f in findings if f.clauses[0].startswith("AUTH")]


@pytest.mark.parametrize(
    ("mode", "passes", "found"),
    [
        ("legacy", (6, 8, 11, 12, 14, 33, 40, 49, 65, 66, 67, 69, 72), []),
        (
            "auto",
            (91, 93, 142, 144, 97, 112, 129, 130, 158, 174, 175, 178),
            [("authorization_response_names_issuer", "warning")],
        ),
    ],
)
@pytest.mark.parametrize("knows_the_proxy", [False, True])
def test_a_recorded_sign_in(listener, tmp_path, mode, passes, found, knows_the_proxy):
    trace = tmp_path / "trace.jsonl"
    with running("record", "-o", trace, "--upstream", url_of(listener)) as proxy:
        url = proxy.stdout.readline().decode().strip()
        with serving(listener, url if knows_the_proxy else url_of(listener)):
            asyncio.run(sign_in_and_list(url, mode))
            proxy.terminate()
            proxy.wait()

    report = mcp_trace.validate([str(trace)])
    assert TOKEN not in trace.read_text("utf-8")
    assert report.verdict == "pass"
    assert auth_findings(report.findings) == found
    assert {outcome(report, f"AUTH-{number:03}") for number in passes} == {"pass"}


@pytest.mark.parametrize("takes_any_token", [False, True])
@pytest.mark.parametrize(
    ("revision", "clause"), [("2025-11-25", "AUTH-042"), ("2026-07-28", "AUTH-121")]
)
def test_a_probe_shows_whether_tokens_are_checked(
    listener, tmp_path, revision, clause, takes_any_token
):
    url = url_of(listener)
    with serving(listener, url, takes_any_token):
        header = f"Authorization: Bearer {TOKEN}"
        probed = probe(tmp_path, "--revision", revision, "--header", header, "--url", url)

    report = mcp_trace.validate([str(probed.trace)])
    assert outcome(report, clause) == ("fail" if takes_any_token else "pass")
    assert len(auth_findings(report.findings)) == takes_any_token


def test_a_probe_with_no_token_still_judges_the_challenge_and_the_metadata(listener, tmp_path):
    url = url_of(listener)
    with serving(listener, url):
        invoke("-o", str(tmp_path / "trace.jsonl"), "--url", url)

    report = mcp_trace.validate([str(tmp_path / "trace.jsonl")])
    assert auth_findings(report.findings) == []
    assert {outcome(report, f"AUTH-0{number}") for number in (10, 11, 12, 14, 49)} == {"pass"}


@pytest.mark.slow
@pytest.mark.parametrize(("mode", "revision"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
def test_a_recorded_sign_in_at_another_origin(tmp_path, mode, revision):
    trace = tmp_path / "trace.jsonl"

    def use(upstream, context):
        with running("record", "-o", trace, "--upstream", upstream) as proxy:
            asyncio.run(sign_in_and_list(proxy.stdout.readline().decode().strip(), mode))
            proxy.terminate()
            proxy.wait()

    _, served = serve(tmp_path, "metadata-var3", revision, use)
    for path in (trace, served):
        report = mcp_trace.validate([str(path)])
        assert auth_findings(report.findings) == []
        assert outcome(report, "AUTH-033" if mode == "legacy" else "AUTH-112") == "pass"
