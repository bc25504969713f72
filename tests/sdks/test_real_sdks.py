"""Confirms each row of sdks/faults.toml on the real SDK, and its remedy too."""

import json
import os
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

import mcp_trace
from mcp_trace.sdks.attribute import describes
from mcp_trace.sdks.knowledge import faults
from tests.traces import INFO, SESSION_ID, Trace

TOOLS = Path(__file__).parents[2] / ".tools"
PROGRAMS = Path(__file__).parent / "programs"
needs_sdks = pytest.mark.skipif(not (TOOLS / "sdks").is_dir(), reason="needs .ci/install-tools")


def python(major, *arguments, program="python_server.py"):
    return [TOOLS / f"hooks/python-{major}/bin/python", PROGRAMS / program, *arguments]


def node(major, *arguments, program="typescript_server.mjs"):
    return ["node", PROGRAMS / program, str(major), *arguments]


def older(version):
    return {"PYTHONPATH": str(TOOLS / f"sdks/mcp-{version}")}


# For each server: its command and environment, the rows that it shows, and those that it mends.
SERVERS = {
    "mcp 1.5.0": (
        python(1, "mcp", "stdio"),
        older("1.5.0"),
        "python-url-safe-base64 python-unknown-method",
        "",
    ),
    "mcp 1.9.4": (
        python(1, "mcp", "PORT"),
        older("1.9.4"),
        "python-progress-stream python-1-logging",
        "",
    ),
    "mcp 1.30.0": (
        python(1, "mcp", "stdio", "announces"),
        {},
        "python-1-logging python-1-prompt-code python-1-resource-code python-1-cancelled "
        "python-cursor python-resource-updates python-list-changes",
        "python-unknown-method python-url-safe-base64",
    ),
    "mcp 1.30.0 over HTTP": (python(1, "mcp", "PORT"), {}, "python-origin", ""),
    "mcp 1.30.0, mended": (
        python(1, "mcp", "PORT", "origins", "logging"),
        {},
        "python-1-cancelled",
        "python-1-logging python-origin python-progress-stream",
    ),
    "mcp 2.3.0": (python(2, "mcp", "stdio"), older("2.3.0"), "python-2-prompt-code", ""),
    "mcp 2.4.1": (
        python(2, "mcp", "PORT"),
        {},
        "python-2-logging python-2-resource-code python-2-cancelled python-origin",
        "python-1-prompt-code python-2-prompt-code python-1-resource-code",
    ),
    "mcp 2.4.1, mended": (
        python(2, "mcp", "PORT", "origins", "logging"),
        {},
        "",
        "python-2-logging python-origin",
    ),
    "mcp 2.4.1 on stdio": (
        python(2, "mcp", "stdio", "announces"),
        {},
        "python-2-logging python-cursor python-resource-updates python-list-changes",
        "python-1-cancelled",
    ),
    "fastmcp 2.14.7": (
        python(1, "fastmcp", "PORT"),
        {},
        "fastmcp-2-meta-key fastmcp-2-logging fastmcp-2-origin fastmcp-2-tasks fastmcp-2-task-key "
        "fastmcp-2-prompt-code fastmcp-resource-code fastmcp-cancelled",
        "",
    ),
    "fastmcp 2.14.7, mended": (
        python(1, "fastmcp", "stdio", "no-meta"),
        {},
        "",
        "fastmcp-2-meta-key",
    ),
    "fastmcp 4.2.10, protected": (
        python(2, "fastmcp", "PORT", "app"),
        {"FASTMCP_HTTP_HOST_ORIGIN_PROTECTION": "true"},
        "",
        "fastmcp-origin",
    ),
    "fastmcp 4.2.10": (
        python(2, "fastmcp", "PORT"),
        {},
        "fastmcp-resource-code fastmcp-cancelled",
        "fastmcp-2-meta-key fastmcp-2-logging fastmcp-2-origin fastmcp-2-tasks fastmcp-2-task-key "
        "fastmcp-2-prompt-code",
    ),
    "fastmcp 4.2.10, unprotected": (
        python(2, "fastmcp", "PORT", "app"),
        {},
        "fastmcp-origin",
        "",
    ),
    "typescript 1.32.3 on stdio": (node(1, "stdio"), {}, "typescript-cursor", ""),
    "typescript 2.6.0 on stdio": (node(2, "stdio"), {}, "typescript-cursor", ""),
    "typescript 1.32.3": (
        node(1, "PORT"),
        {},
        "typescript-origin typescript-1-log-level typescript-1-dialect typescript-1-required-task "
        "typescript-resource-code",
        "",
    ),
    "typescript 1.32.3, mended": (node(1, "PORT", "origins"), {}, "", "typescript-origin"),
    "typescript 2.6.0": (
        node(2, "PORT"),
        {},
        "typescript-origin typescript-resource-code",
        "typescript-1-log-level typescript-1-dialect",
    ),
    "typescript 2.6.0, mended": (node(2, "PORT", "origins"), {}, "", "typescript-origin"),
}
CLIENTS = {
    "mcp 1.30.0": (python(1, program="python_client.py"), "python-client-lost-session"),
    "mcp 2.4.1": (python(2, program="python_client.py"), "python-client-lost-session"),
    "typescript 1.32.3": (
        node(1, program="typescript_client.mjs"),
        "typescript-client-lost-session",
    ),
    "typescript 2.6.0": (
        node(2, program="typescript_client.mjs"),
        "typescript-client-lost-session",
    ),
}


def test_every_row_is_shown_by_a_real_sdk():
    shown = {row for _, _, rows, _ in SERVERS.values() for row in rows.split()}
    assert shown | {row for _, row in CLIENTS.values()} == set(faults())


def run(command, **environment):
    return subprocess.run(
        list(map(str, command)),
        cwd=TOOLS / "hooks/node",
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=120,
    )


def probe(command, environment, trace):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = str(listener.getsockname()[1])
    flags = ["--url", f"http://127.0.0.1:{port}/mcp"] if "PORT" in command else ["--one-process"]
    flags += [f"--env={name}={value}" for name, value in environment.items()]
    old = {"1.5.0": "2024-11-05", "1.9.4": "2025-03-26"}
    revision = old.get(environment.get("PYTHONPATH", "")[-5:], "2025-11-25")
    flags += ["--no-config", "--call-all", "--revision", revision, "-o", trace]
    if revision == "2024-11-05":  # This SDK leaves a request unanswered, and the probe waits.
        flags += ["--timeout", "8"]
    server = [port if word == "PORT" else word for word in command]
    done = run([sys.executable, "-m", "mcp_trace", "probe", *flags, "--", *server])
    assert trace.exists(), done.stderr


def as_if_meant(trace):
    """A copy without the marks of deliberate faults, which excuse some harmless answers."""
    events = [json.loads(line) | {"deliberate": None} for line in trace.read_text().splitlines()]
    copy = trace.with_name("unmarked.jsonl")
    copy.write_text("".join(json.dumps(event) + "\n" for event in events))
    return copy


@pytest.mark.slow
@needs_sdks
@pytest.mark.parametrize("name", SERVERS)
def test_server(name, tmp_path):
    command, environment, shown, mended = SERVERS[name]
    trace = tmp_path / "probe.jsonl"
    probe(command, environment, trace)
    reports = [mcp_trace.validate(path, party="server") for path in (trace, as_if_meant(trace))]
    findings = [finding for report in reports for finding in report.findings]
    assert [tool.name for tool in reports[0].tools if tool.succeeded][:1] == ["count"]
    assert set(shown.split()) <= {fault.id for finding in findings for fault in finding.sdks}
    assert not (mended and reports[0].gaps), "the probe stopped before it could show the remedy"
    for row in (faults()[id] for id in mended.split()):
        assert not [finding.message for finding in findings if describes(row, finding)]


class Forgetful(BaseHTTPRequestHandler):
    """Opens a session, answers 404 to each request in it, and writes down the traffic."""

    def do_POST(self):
        trace = self.server.trace
        asked = json.loads(self.rfile.read(int(self.headers["content-length"])))
        trace.http_request(headers={k.lower(): v for k, v in self.headers.items()}).client(asked)
        status, headers, answer = 404 if "id" in asked else 202, {}, None
        if asked["method"] == "initialize":
            agreed = {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}}
            answer = {"jsonrpc": "2.0", "id": asked["id"], "result": agreed | {"serverInfo": INFO}}
            status = 200
            headers = {"mcp-session-id": SESSION_ID, "content-type": "application/json"}
        trace.http_response(status, headers=headers)
        body = json.dumps(answer).encode() if answer else b""
        if answer:
            trace.server(answer)
        self.send_response(status)
        for name, value in (headers | {"content-length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        self.send_error(405)

    do_DELETE = do_GET


@pytest.mark.slow
@needs_sdks
@pytest.mark.parametrize("name", CLIENTS)
def test_client(name, tmp_path):
    command, row = CLIENTS[name]
    with HTTPServer(("127.0.0.1", 0), Forgetful) as server:
        server.trace = Trace(http=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        done = run([*command, f"http://127.0.0.1:{server.server_port}/mcp"])
        server.shutdown()
    assert done.returncode == 0, done.stderr
    report = mcp_trace.validate(server.trace.write(tmp_path / "t.jsonl"), party="client")
    [finding] = [finding for finding in report.findings if "TRAN-016" in finding.clauses]
    assert [fault.id for fault in finding.sdks] == [row]
