"""Each test opens one session, in one of the ways that the SDK offers."""

import json
import os
import subprocess
import sys
import urllib.request
from pathlib import Path
from unittest import mock

import anyio
import mcp
import pytest
import server
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from starlette.testclient import TestClient

IS_2 = hasattr(mcp, "Client")
httpx = __import__("httpx2" if IS_2 else "httpx")
pytestmark = pytest.mark.anyio
SCRIPT = str(Path(server.__file__))
HEADERS = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
INITIALIZE = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "raw", "version": "1"},
    },
}


async def exercise(client):
    async def on_progress(*_):
        pass

    await client.list_tools()
    added = await client.call_tool("add", {"a": 1, "b": 2}, progress_callback=on_progress)
    assert added.content[0].text == "3"
    await client.call_tool("find", {"name": "x"})
    await client.read_resource("note://readme")
    with pytest.raises(Exception, match=r"nknown|not found"):
        await client.read_resource("note://missing")


async def exercise_streams(streams):
    async with mcp.ClientSession(*streams[:2]) as session:
        await session.initialize()
        await exercise(session)


def in_memory(**options):
    if IS_2:
        return mcp.Client(server.build(), **options)
    from mcp.shared.memory import create_connected_server_and_client_session as connect

    return connect(server.build()._mcp_server)


async def test_memory():
    with mock.patch.dict(os.environ, clear=True):
        async with in_memory(mode="legacy") as client:
            await exercise(client)


async def test_memory_left_waiting():
    async with in_memory() as client:
        await exercise(client)
        with anyio.move_on_after(0.1):
            await client.call_tool("wait", {})


async def test_stdio():
    # With the environment, the hooks also run in the server.
    command = mcp.StdioServerParameters(command=sys.executable, args=[SCRIPT], env=dict(os.environ))
    async with stdio_client(command) as streams:
        await exercise_streams(streams)


def test_stdio_by_hand():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, SCRIPT], **pipes) as process:
        print(json.dumps(INITIALIZE), file=process.stdin, flush=True)
        assert "sums" in process.stdout.readline()
        process.kill()


async def test_asgi():
    sums = server.build()
    transport = httpx.ASGITransport(sums.streamable_http_app())
    url = "http://localhost:8000/mcp"
    async with sums.session_manager.run(), httpx.AsyncClient(transport=transport) as http:
        if IS_2:
            async with mcp.Client(streamable_http_client(url, http_client=http)) as client:
                await exercise(client)
        else:
            async with streamable_http_client(url, http_client=http) as streams:
                await exercise_streams(streams)


def test_starlette():
    with TestClient(server.build().streamable_http_app(), "http://localhost:8000") as http:
        opened = http.post("/mcp", json=INITIALIZE, headers=HEADERS)
        named = {**HEADERS, "Mcp-Session-Id": opened.headers["mcp-session-id"]}
        assert http.post("/mcp", content="{", headers=named).status_code == 400
        assert http.get("/health").status_code == 404


@pytest.fixture
async def url():
    http, listener, url = server.http_server()
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(http.serve, [listener])
        yield url
        http.should_exit = True


async def test_http(url):
    headers = {"Authorization": "Bearer token-that-must-not-be-kept"}
    async with (
        httpx.AsyncClient(headers=headers, timeout=60) as http,
        streamable_http_client(url, http_client=http) as streams,
    ):
        await exercise_streams(streams)


async def test_urllib(url):
    def post():
        request = urllib.request.Request(url, json.dumps(INITIALIZE).encode(), HEADERS)
        with urllib.request.urlopen(request) as response:
            return response.read()

    assert b"sums" in await anyio.to_thread.run_sync(post)
