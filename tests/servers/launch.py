"""Starts the servers in this folder. To use the fixtures, import them into a conftest.py."""

import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

import pytest

from mcp_trace.capture.child import Child

HERE = Path(__file__).parent
HAS_NODE = bool(shutil.which("node")) and (HERE / "node_modules").is_dir()
SDKS = ("python", "typescript")
EVERYTHING = "node_modules/@modelcontextprotocol/server-everything/dist/index.js"


def node(script, *arguments):
    """The command that runs a script of this folder. Skips the test if it could not run."""
    if not HAS_NODE:
        pytest.skip("needs Node and `npm install --prefix tests/servers`")
    return ["node", str(HERE / script), *arguments]


def server_command(name, transport="stdio"):
    """`name` is python, python-json (no SSE in answers), typescript or everything."""
    if name == "typescript":
        return node("typescript_server.mjs", transport)
    if name == "everything":
        return node(EVERYTHING) if transport == "stdio" else node("everything_on_loopback.mjs")
    options = {"python": [], "python-json": ["--json"]}[name]
    return [sys.executable, str(HERE / "python_server.py"), transport, *options]


@contextmanager
def serving(name):
    """Run a server over HTTP on loopback, and give its URL."""
    with Child(server_command(name, "http"), stdin=subprocess.DEVNULL) as child:
        url = child.process.stdout.readline().decode().strip()
        assert url.startswith("http://127.0.0.1:"), f"the {name} server did not start"
        yield url


@pytest.fixture(scope="session")
def server_url():
    """`server_url(name)` is the URL of that server, started on first use and then shared."""
    with ExitStack() as stack:
        yield cache(lambda name: stack.enter_context(serving(name)))
