"""`mcp-trace run` as a wrapper of any command."""

import os
import shutil
import signal
import sys
import tempfile

import pytest

from tests.capture.support import posix_only
from tests.hooks.running import run_suite, traces_in

needs_node = pytest.mark.skipif(not shutil.which("node"), reason="needs Node")

# A client and a server with no SDK. The client ends with the code in its argument.
SESSION = """
const server = require('node:child_process').spawn(process.execPath, ['-e', `
  process.stdin.once('data', () => console.log('{"jsonrpc": "2.0", "id": 1, "result": {"n": 1.0}}'))
`]);
const params = { protocolVersion: '2025-11-25' };
server.stdin.write(JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'initialize', params }) + '\\n');
server.stdout.once('data', () => eval(process.argv[1]));
"""


def run_session(folder, ending="process.exit(0)", **variables):
    return run_suite(folder, "node", "-e", SESSION, ending, **variables)


@needs_node
@pytest.mark.parametrize(
    ("ending", "status"),
    [("process.exit(5)", 5), ("process.kill(process.pid, 'SIGKILL')", -signal.SIGKILL)],
)
def test_a_failed_or_killed_suite_keeps_its_status_and_its_trace(tmp_path, ending, status):
    assert run_session(tmp_path, ending).returncode == status
    (trace,) = traces_in(tmp_path)
    assert repr(trace[-1]["payload"]["result"]) == "{'n': 1.0}"


# The server ends as its first argument says, on a signal or once it has a second request.
STOPPED = """
const server = require('node:child_process').spawn('sh', ['-c', `
  trap 'exit 0' TERM
  read line; echo '{"jsonrpc": "2.0", "id": 1, "result": {}}'; read line; ${process.argv[1]}
`]);
const params = { protocolVersion: '2025-11-25' };
const send = (id, method) =>
  server.stdin.write(JSON.stringify({ jsonrpc: '2.0', id, method, params }) + '\\n');
send(1, 'initialize');
server.stdout.once('data', () => process.argv[1] ? send(2, 'ping') : process.kill(server.pid));
"""


@needs_node
@posix_only
@pytest.mark.parametrize(
    ("ending", "by"),
    [
        ("", "client"),
        ("exit 143", "client"),
        ("kill -KILL $$", "client"),
        ("exit 1", None),
        ("ulimit -c 0; kill -SEGV $$", None),
    ],
)
def test_a_server_that_a_test_stopped_is_told_from_one_that_crashed(tmp_path, ending, by):
    assert run_suite(tmp_path, "node", "-e", STOPPED, ending).returncode == 0
    (trace,) = traces_in(tmp_path)
    assert trace[-1]["exit"].get("by") == by


FETCH = """
const assert = require('node:assert');
const server = require('node:http').createServer((got, sent) => sent.end(got.headers.accept));
server.listen(0, '127.0.0.1', async () => {
  const url = `http://127.0.0.1:${server.address().port}/mcp`;
  assert.equal((await fetch(url)).clone().url, url);
  const headers = new Map([['accept', 'a/b']]).entries();
  assert.equal(await (await fetch(url, { headers })).text(), 'a/b');
  process.exit(7);
});
"""
HTTPX = """
import asyncio, httpx2

class Transport(httpx2.AsyncBaseTransport):
    async def handle_async_request(self, request):
        return httpx2.Response(200, content=chunks())

async def chunks():
    yield b"a"

async def main():
    client = httpx2.AsyncClient(transport=Transport())
    async with client.stream("GET", "http://localhost/mcp") as response:
        assert isinstance(response.stream.__aiter__(), type(chunks()))
        await response.aread()
    assert response.elapsed is not None
    raise SystemExit(7)

asyncio.run(main())
"""


@pytest.mark.parametrize(
    "command",
    [pytest.param(("node", "-e", FETCH), marks=needs_node), (sys.executable, "-c", HTTPX)],
    ids=["fetch", "httpx"],
)
def test_a_recorded_response_behaves_like_any_other(tmp_path, command):
    done = run_suite(tmp_path, *command)
    assert done.returncode == 7, done.stderr


@needs_node
def test_old_traces_are_kept_and_mentioned_but_do_not_count(tmp_path):
    assert "before this run" not in run_session(tmp_path).stderr
    assert "before this run" in run_session(tmp_path).stderr
    assert run_suite(tmp_path, sys.executable, "-c", "").returncode == 2
    assert len(traces_in(tmp_path)) == 2


@needs_node
def test_node_options_still_hold_and_the_spool_is_removed(tmp_path):
    (tmp_path / "own.cjs").write_text("globalThis.status = 7")
    temporary = tempfile.mkdtemp(prefix="with space ", dir=tmp_path)
    own = {"NODE_OPTIONS": "--require ./own.cjs", "TMPDIR": temporary}
    assert run_session(tmp_path, "process.exit(status)", **own).returncode == 7
    assert len(traces_in(tmp_path)) == 1
    assert os.listdir(temporary) == []


def test_the_users_sitecustomize_runs_and_the_path_is_as_it_was(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import own")
    (tmp_path / "own.py").write_text("print('own')")
    code = "import sitecustomize, sys; print(sitecustomize.own.__name__, 'hooks' in sys.path[1])"
    done = run_suite(tmp_path, sys.executable, "-c", code, PYTHONPATH=str(tmp_path))
    assert done.stdout.split()[-3:] == ["own", "own", "False"]


def test_an_error_in_the_users_sitecustomize_is_shown(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import not_installed")
    done = run_suite(tmp_path, sys.executable, "-c", "", PYTHONPATH=str(tmp_path))
    assert "No module named 'not_installed'" in done.stderr


def test_success_with_no_sdk_exits_2(tmp_path):
    done = run_suite(tmp_path, sys.executable, "-c", "")
    assert done.returncode == 2
    assert done.stderr.startswith("mcp-trace: nothing was recorded. No MCP SDK")


def test_success_with_no_session_names_the_sdk(tmp_path):
    (tmp_path / "mcp").mkdir()
    (tmp_path / "mcp" / "__init__.py").touch()
    (tmp_path / "mcp-0.1.dist-info").mkdir()
    (tmp_path / "mcp-0.1.dist-info" / "METADATA").write_text("Name: mcp\nVersion: 0.1\n")
    done = run_suite(tmp_path, sys.executable, "-c", "import mcp")
    assert done.returncode == 2
    assert "The tests loaded mcp 0.1 (Python), but opened no session" in done.stderr


@needs_node
@pytest.mark.parametrize("file", ["server.cjs", "server.mjs"])
def test_success_with_no_session_names_the_sdk_for_node(tmp_path, file):
    package = tmp_path / "my project/node_modules/@modelcontextprotocol/sdk"
    package.mkdir(parents=True)
    (package / "package.json").write_text('{"name": "@modelcontextprotocol/sdk", "version": "0.1"}')
    (package / file).touch()
    done = run_suite(tmp_path, "node", package / file)
    assert done.returncode == 2
    assert "The tests loaded @modelcontextprotocol/sdk 0.1 (Node)" in done.stderr


def test_failure_with_no_session_keeps_its_status(tmp_path):
    assert run_suite(tmp_path, sys.executable, "-c", "raise SystemExit(5)").returncode == 5


def test_a_missing_command_exits_as_in_a_shell(tmp_path):
    done = run_suite(tmp_path, "no-such-runner")
    assert (done.returncode, "cannot run no-such-runner" in done.stderr) == (127, True)


def test_a_file_as_the_output_is_refused_before_the_tests_run(tmp_path):
    (tmp_path / "my traces").touch()
    done = run_suite(tmp_path, sys.executable, "-c", "print('ran')")
    assert (done.returncode, done.stdout) == (2, "")
    assert "my traces is a file" in done.stderr
