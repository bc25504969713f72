"""Runs mcp-trace as a user would, and small servers for it to talk to."""

import asyncio
import json
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress

import pytest
from aiohttp import web

from mcp_trace.trace.reader import read_events

MCP_TRACE = [sys.executable, "-m", "mcp_trace"]
KEY = "correct/horse-battery-staple"
PATIENCE_SECONDS = 120

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


def run(*arguments, input=b"", **options):
    command = [*MCP_TRACE, *map(str, arguments)]
    return subprocess.run(
        command, input=input, capture_output=True, timeout=PATIENCE_SECONDS, **options
    )


@contextmanager
def running(*arguments, **options):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*MCP_TRACE, *map(str, arguments)], **pipes, **options) as process:
        # Turns a deadlock into a failure.
        timer = threading.Timer(PATIENCE_SECONDS, process.kill)
        timer.start()
        try:
            yield process
        finally:
            timer.cancel()
            process.kill()


def python(code):
    return [sys.executable, "-S", "-c", code]


def events(path, **wanted):
    """The trace's lines that have the wanted members. The product's reader must take them too."""
    lines = [json.loads(line) for line in path.read_bytes().splitlines()]
    assert len(list(read_events(str(path)))) == len(lines)
    return [line for line in lines if all(line.get(key) == wanted[key] for key in wanted)]


def is_running(pid):
    try:
        os.kill(pid, 0)
        with open(f"/proc/{pid}/stat") as stat:
            return stat.read().rpartition(") ")[2][0] != "Z"
    except ProcessLookupError:
        return False
    except FileNotFoundError:
        return not os.path.isdir("/proc")


def eventually(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS / 4
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


@contextmanager
def refusing_port():
    """A port of ours on which nothing listens."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound.getsockname()[1]


async def open_stream(request, **headers):
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream", **headers})
    await response.prepare(request)
    return response


def sse(message, **fields):
    lines = [f"{name}: {value}\n" for name, value in fields.items()]
    return f"{''.join(lines)}data: {json.dumps(message) if message else ''}\n\n".encode()


class Loopback:
    """Servers on 127.0.0.1, run by a thread."""

    def __enter__(self):
        self._started = threading.Event()
        self._closers = []
        self._thread = threading.Thread(target=asyncio.run, args=(self._run(),), daemon=True)
        self._thread.start()
        self._started.wait()
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join(5)

    async def _run(self):
        self._loop, self._stop = asyncio.get_running_loop(), asyncio.Event()
        self._started.set()
        await self._stop.wait()
        for server in self._closers:
            server.close()

    def _listen(self, make_server, tls):
        async def listen():
            return await make_server(host="127.0.0.1", port=0, ssl=tls)

        server = asyncio.run_coroutine_threadsafe(listen(), self._loop).result()
        self._closers.append(server)
        return f"{'https' if tls else 'http'}://127.0.0.1:{server.sockets[0].getsockname()[1]}/mcp"

    def http(self, handler, tls=None):
        """Serve an aiohttp handler, and give the URL."""

        def make_server(**address):
            protocol = web.Server(handler, handler_cancellation=True, auto_decompress=False)
            return self._loop.create_server(protocol, **address)

        return self._listen(make_server, tls)

    def tcp(self, on_connection, tls=None):
        return self._listen(lambda **address: asyncio.start_server(on_connection, **address), tls)

    def behind_tls_and_key(self, url, tls):
        """Put TLS and a check of the key in front of a plain server, and give the new URL."""
        port = int(url.removesuffix("/mcp").rpartition(":")[2])

        async def copy(reader, writer):
            with suppress(OSError):
                while data := await reader.read(65536):
                    writer.write(data)
            writer.close()

        async def on_connection(reader, writer):
            with suppress(asyncio.IncompleteReadError, asyncio.CancelledError, OSError):
                head = await reader.readuntil(b"\r\n\r\n")
                if f"Authorization: Bearer {KEY}\r\n".encode() in head:
                    inner_reader, inner_writer = await asyncio.open_connection("127.0.0.1", port)
                    inner_writer.write(head)
                    await asyncio.gather(copy(reader, inner_writer), copy(inner_reader, writer))
                else:
                    writer.write(b"HTTP/1.1 401 Unauthorized\r\nContent-Length: 0\r\n\r\n")
            writer.close()

        return self.tcp(on_connection, tls)
