"""Runs suites on the real SDKs, under the real test runners."""

import shutil
import sys
from pathlib import Path

import pytest

import mcp_trace
from tests.hooks.running import run_suite, traces_in

pytestmark = pytest.mark.slow
SUITES = Path(__file__).with_name("suites")
TOOLS = Path(__file__).parents[2] / ".tools" / "hooks"

# For each test, the transport of its one trace, and what the hook could not see.
NO_WIRE, STDIO = ("stdio", ["transport"]), ("stdio", None)
HTTP, NO_SOCKET = ("streamable-http", None), ("streamable-http", ["headers"])
PYTHON = {
    "memory": NO_WIRE,
    "memory_left_waiting": NO_WIRE,
    "stdio": STDIO,
    "stdio_by_hand": NO_WIRE,
    "asgi": HTTP,
    "starlette": HTTP,
    "http": HTTP,
    "urllib": NO_SOCKET,
}
_EITHER = {"memory": NO_WIRE, "custom": NO_WIRE, "stdio": STDIO, "http": HTTP, "request": HTTP}
NODE = {f"{major} {name}": seen for major in "12" for name, seen in _EITHER.items()}
NODE |= {"1 sse": NO_WIRE, "2 handler": NO_SOCKET, "2 handler by hand": NO_SOCKET}


def installed(name):
    if not (TOOLS / name).exists():
        pytest.skip(f"needs .tools/hooks/{name}; run .ci/install-tools")
    return TOOLS / name


def project(tmp_path, language):
    return Path(shutil.copytree(SUITES / language, tmp_path / "my project"))


def assert_recorded(folder, done, expected, errors=()):
    assert done.returncode == 0, done.stdout + done.stderr
    traces = traces_in(folder)
    seen = [(first["test"], (first["transport"], first.get("lacks"))) for first, *_ in traces]
    assert sorted(seen) == sorted(expected.items())
    assert "must-not-be-kept" not in str(traces)
    for trace in traces:
        assert any("result" in event.get("payload", ()) for event in trace)
    report = mcp_trace.validate([str(folder / "my traces")], party="server")
    assert [trace.error for trace in report.traces] == [None] * len(traces)
    assert [finding.clauses[0] for finding in report.open_findings("error")] == list(errors)
    assert report.verdict == ("fail" if errors else "pass")


def assert_memory_matches_wire(folder, in_memory, on_stdio):
    def sent_in(test):
        (trace,) = (trace for trace in traces_in(folder) if trace[0]["test"].endswith(test))
        sent = [event for event in trace if event["direction"] == "server-to-client"]
        return [event["payload"] for event in sent if "payload" in event]

    assert sent_in(in_memory) == sent_in(on_stdio)


@pytest.mark.parametrize(("sdk", "options"), [(1, []), (2, ["-n", "2"])])
def test_pytest(tmp_path, sdk, options):
    python = sys.executable if sdk == 2 else installed("python-1") / "bin" / "python"
    folder = project(tmp_path, "python")
    done = run_suite(folder, python, "-m", "pytest", "suite_sdk.py", *options)
    expected = {f"suite_sdk.py::test_{name}": seen for name, seen in PYTHON.items()}
    assert_recorded(folder, done, expected)
    assert_memory_matches_wire(folder, "test_memory", "test_stdio")


CRASH = """
import sys, anyio, mcp, pytest
from mcp.client.stdio import stdio_client

SERVER = "import os, server; s = server.build(); s.tool('die')(lambda: os._exit(3)); s.run()"

async def main():
    command = mcp.StdioServerParameters(command=sys.executable, args=["-c", SERVER])
    async with stdio_client(command) as streams, mcp.ClientSession(*streams) as session:
        await session.initialize()
        with pytest.raises(Exception, match="closed"):
            await session.call_tool("die", {})

anyio.run(main)
"""


@pytest.mark.parametrize("sdk", [1, 2])
def test_a_server_that_dies_under_the_python_client_is_caught(tmp_path, sdk):
    python = sys.executable if sdk == 2 else installed("python-1") / "bin" / "python"
    folder = project(tmp_path, "python")
    assert run_suite(folder, python, "-c", CRASH).returncode == 0
    (trace,) = traces_in(folder)
    assert [event["exit"] for event in trace if "exit" in event] == [{"code": 3}]
    report = mcp_trace.validate([str(folder / "my traces")], party="server")
    assert [finding.clauses[0] for finding in report.open_findings("error")] == ["RPC-501"]


# On any transport, FastMCP 2 sends the `_meta` key `_fastmcp`, and logs without declaring it.
@pytest.mark.parametrize(
    ("environment", "errors"), [("python-1", ["BASE-020", "LOG-001"]), ("python-2", [])]
)
def test_unittest_with_fastmcp(tmp_path, environment, errors):
    folder = project(tmp_path, "python")
    done = run_suite(
        folder, installed(environment) / "bin/python", "-m", "unittest", "suite_fastmcp"
    )
    names = [f"suite_fastmcp.Sums.test_{name}" for name in ("add", "wrong_arguments")]
    assert_recorded(folder, done, dict.fromkeys(names, NO_WIRE), errors)


REUSED_STREAMS = """
const { once } = require('node:events');
const { PassThrough } = require('node:stream');
const { McpServer } = require('@modelcontextprotocol/sdk/server/mcp.js');
const { StdioServerTransport } = require('@modelcontextprotocol/sdk/server/stdio.js');
const [input, output] = [new PassThrough(), new PassThrough()];
const info = { name: 'a', version: '1' };
const params = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: info };
const server = new McpServer(info);
server.connect(new StdioServerTransport(input, output)).then(async () => {
  input.write(JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'initialize', params }) + '\\n');
  await once(output, 'data');
  await server.close();
  output.write('1 test passed\\n');
});
"""


def test_what_follows_a_stdio_transports_close_is_not_the_servers(tmp_path):
    (tmp_path / "node_modules").symlink_to(installed("node") / "node_modules")
    assert run_suite(tmp_path, "node", "-e", REUSED_STREAMS).returncode == 0
    (trace,) = traces_in(tmp_path)
    assert "result" in trace[-1]["payload"]


@pytest.mark.parametrize(
    ("command", "file"),
    [
        ("node --test", "node.suite.mjs"),
        ("node --test", "node.suite.cjs"),
        ("node_modules/.bin/tsx --test", "node.suite.mts"),
        ("node_modules/.bin/vitest run --testTimeout=60000 --pool=forks", "vitest.test.mjs"),
        ("node_modules/.bin/vitest run --testTimeout=60000 --pool=threads", "vitest.test.mjs"),
        ("node_modules/.bin/jest --testTimeout=60000", "jest.test.cjs"),
    ],
)
def test_node_runner(tmp_path, command, file):
    folder = project(tmp_path, "node")
    (folder / "node_modules").symlink_to(installed("node") / "node_modules")
    done = run_suite(folder, *command.split(), file)
    joint = " " if "jest" in file else " > "
    expected = {f"{file} > clock{joint}{name}": seen for name, seen in NODE.items()}
    assert_recorded(folder, done, expected)
    assert_memory_matches_wire(folder, "2 memory", "2 stdio")
