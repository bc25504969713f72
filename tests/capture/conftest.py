import ssl
from contextlib import ExitStack

import pytest
import trustme

from tests.capture.support import KEY, Loopback, running
from tests.servers.launch import server_url  # noqa: F401


@pytest.fixture
def trace(tmp_path):
    return tmp_path / "trace.jsonl"


@pytest.fixture
def start():
    """`start(*arguments)` runs mcp-trace with pipes, and ends it after the test."""
    with ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(running(*arguments, **options))


@pytest.fixture
def loopback():
    with Loopback() as servers:
        yield servers


@pytest.fixture(scope="session")
def authority():
    return trustme.CA()


@pytest.fixture(scope="session")
def server_tls(authority):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    return tls


@pytest.fixture
def client_file(tmp_path, authority):
    """`client_file(url)` writes a bridge's three files."""

    def write(url):
        (tmp_path / "key").write_text(f"{KEY}\n")
        authority.cert_pem.write_to_path(tmp_path / "ca.pem")
        path = tmp_path / "client.toml"
        path.write_text(f'url = "{url}"\nkey_file = "key"\nca = "ca.pem"\n')
        return path

    return write
