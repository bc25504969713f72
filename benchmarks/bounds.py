"""Measures the cases of docs/measurements/large-input.md, each at two sizes, under 1 GiB.

usage: python benchmarks/bounds.py [WORD]    (on Linux; WORD picks the rows whose name holds it)
"""

import json
import os
import resource
import ssl
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import chain, islice
from pathlib import Path

import trustme
import workloads
from run import header, row
from workloads import Json, ask, opening

MEMORY = 2**30
COMMAND = [sys.executable, "-m", "mcp_trace"]
Result = tuple[str, float, int]
"""How the run ended, its CPU seconds and its peak MiB."""


def start(*arguments: object, **options: object) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [*COMMAND, *map(str, arguments)],
        **{"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, **options},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY)),
    )


def finish(process: subprocess.Popen[bytes]) -> Result:
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return f"exit {process.returncode}", usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024


def judge(events: Iterable[Json], folder: Path) -> Result:
    with (folder / "trace.jsonl").open("w") as file:
        file.writelines(json.dumps({"seq": n, **event}) + "\n" for n, event in enumerate(events))
    return finish(start("validate", file.name))


def unique_items(size: int, folder: Path) -> Result:
    schema = {"type": "object", "properties": {"rows": {"uniqueItems": True}}}
    rows = {"rows": [10**30 + n for n in range(size)]}
    result = {"content": [{"type": "text", "text": json.dumps(rows)}], "structuredContent": rows}
    steps = [
        *islice(opening(), 2),
        ask(1, "tools/list", {}, {"tools": [workloads.tool("a") | {"outputSchema": schema}]}),
        ask(2, "tools/call", {"name": "a", "arguments": {"phrase": "pear"}}, result),
    ]
    return judge(workloads.over_stdio(iter(steps)), folder)


def faulty_tools(size: int, folder: Path) -> Result:
    """Each tool has a bad name, and a schema of its own with a bad type."""
    tools = [
        {"name": f"look up {n}", "inputSchema": {"properties": {f"p{n}": {"type": "text"}}}}
        for n in range(size)
    ]
    steps = chain(islice(opening(), 2), [ask(1, "tools/list", {}, {"tools": tools})])
    return judge(workloads.over_stdio(steps), folder)


def open_sessions(size: int, folder: Path) -> Result:
    one = list(workloads.over_http(opening()))

    def events() -> Iterator[Json]:
        for number in range(size):
            for event in map(dict, one):
                event["exchange"] += number * len(one)
                if "mcp-session-id" in event.get("headers", ()):
                    event["headers"] = event["headers"] | {"mcp-session-id": f"session-{number}"}
                yield event

    return judge(events(), folder)


def har(megabytes: int, folder: Path) -> Result:
    def part(headers: dict[str, str], name: str, body: Json | None) -> Json:
        text = json.dumps({"jsonrpc": "2.0", **body}) if body else ""
        headers = headers | ({"content-type": "application/json"} if body else {})
        return {
            "headers": [{"name": n, "value": v} for n, v in headers.items()],
            name: {"text": text},
        }

    session = {"mcp-session-id": "benchmark-1", "mcp-protocol-version": workloads.WITH_HANDSHAKE}
    with (folder / "session.har").open("w") as file:
        size = file.write('{"log": {"creator": {"name": "mitmproxy"}, "entries": [')
        for number, (sent, replies) in enumerate(workloads.session()):
            asked = {"accept": "application/json, text/event-stream"} | (session if number else {})
            started = datetime(2026, 1, 2, tzinfo=UTC) + timedelta(seconds=number)
            entry = {
                "startedDateTime": started.isoformat(),
                "request": {"method": "POST", "url": "http://localhost/mcp"}
                | part(asked, "postData", sent),
                "response": {"status": 200 if replies else 202}
                | part({} if number else session, "content", replies[-1] if replies else None),
            }
            size += file.write(f"{',' if number else ''}\n{json.dumps(entry)}")
            if size >= megabytes * 10**6:
                break
        file.write("]}}")
    return finish(start("validate", file.name))


def unending_line(mebibytes: int, folder: Path) -> Result:
    """A server on this machine answers with one line of an event stream, and never ends it."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            with suppress(OSError):
                self.wfile.write(
                    b"HTTP/1.0 200 OK\r\ncontent-type: text/event-stream\r\n\r\ndata: "
                )
                for _ in range(mebibytes):
                    self.wfile.write(b"a" * 2**20)

    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(folder / "ca.pem")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        (folder / "key").write_text("benchmark-key")
        settings = (
            f'url = "https://127.0.0.1:{server.server_port}/"\nkey_file = "key"\nca = "ca.pem"'
        )
        (folder / "client.toml").write_text(settings)
        (folder / "input").write_text('{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        with (folder / "input").open() as requests:
            process = start("bridge", folder / "client.toml", stdin=requests)
        threading.Thread(target=server.handle_request, daemon=True).start()
        return finish(process)


def terminated(files: int, folder: Path) -> Result:
    trace = workloads.write("stdio", 100_000, folder / "0.jsonl")
    for number in range(1, files):
        os.link(trace, folder / f"{number}.jsonl")
    process = start("validate", folder, "--jobs", files)
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
    while len(workers := children.read_text().split()) < files:
        time.sleep(0.01)
    process.terminate()
    _, seconds, mebibytes = finish(process)
    time.sleep(2)
    left = sum(Path(f"/proc/{worker}/exe").exists() for worker in workers)
    return f"{left} left", seconds, mebibytes


BOUNDS: dict[str, tuple[Callable[[int, Path], Result], int]] = {
    "`uniqueItems`, large integers": (unique_items, 5_000),
    "Faulty tools in one list": (faulty_tools, 50_000),
    "HAR in small entries, MB": (har, 278),
    "SSE line through `bridge`, MiB": (unending_line, 200),
    "Open HTTP sessions": (open_sessions, 10_000),
    "Workers at SIGTERM": (terminated, 2),
}


def main() -> None:
    header("Input", "Size", "Outcome", "CPU time", "Peak memory")
    for name, (measure, size) in BOUNDS.items():
        for times in (1, 10) if "".join(sys.argv[1:]) in name else ():
            with tempfile.TemporaryDirectory() as folder:
                outcome, seconds, mebibytes = measure(size * times, Path(folder))
            row(name, f"{size * times:,}", outcome, f"{seconds:.1f} s", f"{mebibytes} MiB")


if __name__ == "__main__":
    main()
