"""The bridge against scripted servers, for what the real SDKs do not do on demand."""

import asyncio
import json
import os
import threading
from contextlib import suppress
from types import SimpleNamespace

import pytest
import trustme
from aiohttp import web

import mcp_trace
from mcp_trace.protocol.names import VERSION_KEY
from tests.capture.support import KEY, eventually, open_stream, posix_only, refusing_port, run, sse

META = {VERSION_KEY: "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}
IDENTITY = {"name": "scripted", "version": "1"}


def request(id, method, **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def notification(method, **params):
    return {"jsonrpc": "2.0", "method": f"notifications/{method}", "params": params}


def result(id, **members):
    return {"jsonrpc": "2.0", "id": id, "result": members}


def error(id, code):
    return {"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": "No.", "data": [1]}}


INITIALIZE = request(
    0, "initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=IDENTITY
)


def lines(*messages):
    return b"".join(json.dumps(message).encode() + b"\n" for message in messages)


@pytest.fixture
def bridge(loopback, server_tls, client_file, start, trace):
    """`bridge(script)` connects to a server that does the handshake and leaves the rest to it."""

    def connect(script, *, handshake=True, **options):
        seen = []

        async def handler(http):
            message = json.loads(await http.read() or "{}")
            method = message.get("method") if isinstance(message, dict) else "batch"
            call = SimpleNamespace(http=http, message=message, method=method or http.method)
            seen.append(call)
            if (response := await script(call)) is not None:
                return web.json_response(response) if isinstance(response, dict) else response
            if method == "initialize":
                capabilities = {"logging": {}, "tools": {"listChanged": True}}
                agreed = {"protocolVersion": "2025-06-18", "capabilities": capabilities}
                session = f"s{sum(call.method == 'initialize' for call in seen)}"
                answer = result(message["id"], **agreed, serverInfo=IDENTITY)
                return web.json_response(answer, headers={"Mcp-Session-Id": session})
            if method and "id" in message:
                return web.json_response(result(message["id"]))
            return web.Response(status=405 if http.method == "GET" else 202)

        file = client_file(loopback.http(handler, server_tls))
        process = start("bridge", file, "--record", trace, **options)

        def send(*messages):
            process.stdin.write(lines(*messages))
            process.stdin.flush()

        def receive():
            return json.loads(process.stdout.readline())

        def finish():
            output, errors = process.communicate()
            assert KEY.encode() not in output + errors + trace.read_bytes()
            return process.returncode, list(map(json.loads, output.splitlines())), errors.decode()

        if handshake:
            send(INITIALIZE, notification("initialized"))
            assert receive()["result"]["serverInfo"] == IDENTITY
        return SimpleNamespace(
            send=send, receive=receive, finish=finish, seen=seen, process=process
        )

    return connect


async def nothing_special(call):
    return None


def on(method, respond):
    async def script(call):
        return respond(call) if call.method == method else None

    return script


def client_faults(trace):
    report = mcp_trace.validate([str(trace)])
    assert report.verdict != "incomplete"
    faults = [finding for finding in report.findings if finding.severity != "notice"]
    return [finding.message for finding in faults if finding.party == "client"]


def test_piped_input_keeps_its_order_and_the_session_is_ended(bridge, trace):
    with refusing_port() as port:
        env = {**os.environ, "HTTPS_PROXY": f"http://127.0.0.1:{port}"}
        agent = bridge(nothing_special, handshake=False, env=env)
        agent.send(INITIALIZE, notification("initialized"), request(1, "ping"))
        status, output, errors = agent.finish()

    assert (status, output[1:], errors) == (0, [result(1)], "")
    first, *later = [call for call in agent.seen if call.method != "GET"]
    assert [call.method for call in later] == ["notifications/initialized", "ping", "DELETE"]
    assert first.http.headers["Authorization"] == f"Bearer {KEY}"
    for call in later:
        assert call.http.headers["Mcp-Session-Id"] == "s1"
        assert call.http.headers["MCP-Protocol-Version"] == "2025-06-18"
    assert client_faults(trace) == []


def test_a_slow_request_holds_back_no_other(bridge):
    async def script(call):
        if call.method == "slow":
            await asyncio.sleep(100)

    agent = bridge(script)
    agent.send(*(request(n, "slow") for n in range(1, 4)), request("1", "ping"))
    assert agent.receive() == result("1")


def test_the_servers_error_passes_under_the_requests_id(bridge):
    errors = {200: error(200, -32602), 400: error(None, -32000), 500: error("x", 7)}

    def refuse(call):
        return web.json_response(errors[call.message["id"]], status=call.message["id"])

    agent = bridge(on("ping", refuse))
    for status, sent in errors.items():
        agent.send(request(status, "ping"))
        assert agent.receive() == {**sent, "id": status}
    assert agent.finish() == (0, [], "")


FAILURES = [
    ({"status": 502, "text": f"Bad gateway for {KEY}"}, "HTTP 502: 'Bad gateway for [masked]'"),
    ({"status": 403, "text": '{"error":"insufficient_scope"}'}, "insufficient_scope"),
    ({"text": "<html>"}, "HTTP 200 with no JSON-RPC message"),
    ({"status": 202}, "HTTP 202 with no JSON-RPC message"),
    ({"text": "data: junk\n\n", "content_type": "text/event-stream"}, "without answering"),
    ({"status": 307, "headers": {"Location": "/mcp"}}, "redirected more than"),
]


def test_another_failure_is_an_internal_error_and_the_bridge_goes_on(bridge):
    agent = bridge(on("broken", lambda call: web.Response(**FAILURES[call.message["id"] - 1][0])))
    for id, (_, words) in enumerate(FAILURES, 1):
        agent.send(request(id, "broken"))
        answer = agent.receive()
        assert (answer["id"], answer["error"]["code"]) == (id, -32603)
        assert words in answer["error"]["message"]

    agent.send(request("last", "ping"))
    assert agent.finish()[:2] == (0, [result("last")])


def test_a_redirect_is_followed_only_within_the_origin(bridge, loopback, server_tls):
    elsewhere = []

    async def other_origin(http):
        elsewhere.append(http)
        return web.Response()

    places = {"near": "/moved", "far": loopback.http(other_origin, server_tls)}

    async def script(call):
        if call.method in places and call.http.path == "/mcp":
            return web.Response(status=307, headers={"Location": places[call.method]})
        return None

    agent = bridge(script)
    agent.send(request(1, "near"))
    assert agent.receive() == result(1)
    agent.send(request(2, "far"))
    assert "another origin" in agent.receive()["error"]["message"]
    assert elsewhere == []


def test_a_refused_key_is_fatal(bridge):
    agent = bridge(on("ping", lambda _: web.Response(status=401, text=f"Not {KEY}")))
    agent.send(request(1, "ping"))

    assert agent.receive()["error"]["code"] == -32603
    assert agent.process.wait() == 1
    assert agent.finish() == (1, [], "the server refused the key (401)\n")


@pytest.mark.parametrize("fault", ["another ca", "no ca", "wrong name", "down"])
@pytest.mark.slow
def test_a_server_that_cannot_be_trusted_or_reached_is_fatal(
    fault, loopback, server_tls, client_file, authority, tmp_path
):
    with refusing_port() as port:
        url = loopback.http(nothing_special, server_tls)
        changed = {"wrong name": url.replace("127.0.0.1", "localhost")}
        file = client_file({**changed, "down": f"https://127.0.0.1:{port}/"}.get(fault, url))
        env = dict(os.environ)
        if fault == "another ca":  # and the system trusts the right one, which must not help
            authority.cert_pem.write_to_path(tmp_path / "system.pem")
            env["SSL_CERT_FILE"] = str(tmp_path / "system.pem")
            trustme.CA().cert_pem.write_to_path(tmp_path / "ca.pem")
        if fault == "no ca":
            file.write_text(file.read_text().replace('ca = "ca.pem"', ""))
        done = run("bridge", file, input=lines(INITIALIZE, request(1, "ping")), env=env)

    cause = "cannot connect" if fault == "down" else "its certificate is not trusted"
    assert done.returncode == 1
    assert done.stderr.decode().startswith(f"the server: {cause}")
    assert [json.loads(line)["id"] for line in done.stdout.splitlines()] == [0, 1]


@pytest.mark.slow
def test_without_ca_the_systems_roots_are_trusted(loopback, server_tls, client_file, tmp_path):
    async def handler(http):
        return web.json_response(result(1))

    file = client_file(loopback.http(handler, server_tls))
    file.write_text(file.read_text().replace('ca = "ca.pem"', ""))
    env = {**os.environ, "SSL_CERT_FILE": str(tmp_path / "ca.pem")}
    done = run("bridge", file, input=lines(request(1, "ping")), env=env)
    assert json.loads(done.stdout) == result(1)


@posix_only
@pytest.mark.slow
def test_a_closed_output_is_fatal(bridge):
    agent = bridge(nothing_special)
    agent.process.stdout.close()
    agent.send(request(1, "ping"))

    assert agent.process.wait() == 1
    assert agent.process.stderr.read().startswith(b"stdio: ")
    assert agent.seen[-1].method == "DELETE"


@posix_only
@pytest.mark.slow
def test_sigterm_ends_the_session(bridge):
    agent = bridge(nothing_special)
    agent.process.terminate()
    assert agent.process.wait() == 0
    assert "DELETE" in [call.method for call in agent.seen]


@pytest.mark.slow
def test_junk_from_the_agent_is_answered_here(bridge):
    agent = bridge(nothing_special, handshake=False)
    agent.process.stdin.write(b"\n{oops\n")
    _, [answer], _ = agent.finish()
    assert (answer["error"]["code"], agent.seen) == (-32700, [])


@pytest.mark.slow
def test_a_batch_is_answered_in_full(bridge):
    async def script(call):
        if call.method == "batch":
            return web.Response(body=sse(result(2)), content_type="text/event-stream")
        return None

    agent = bridge(script)
    agent.send([request(1, "ping"), request(2, "ping")])
    _, [second, first], _ = agent.finish()
    assert (second, first["id"], first["error"]["code"]) == (result(2), 1, -32603)


def test_streams_are_resumed_where_they_broke(bridge, trace):
    changed = notification("tools/list_changed")
    parts = {
        ("ping", None): sse(None, id="p1", retry=10),
        ("GET", "p1"): sse(result(1), id="p2"),
        ("GET", None): sse(None, id="g1", retry=10),
        ("GET", "g1"): sse(changed, id="g2"),
    }

    async def script(call):
        if part := parts.get((call.method, call.http.headers.get("Last-Event-ID"))):
            return web.Response(body=part, content_type="text/event-stream")
        return None

    agent = bridge(script)
    assert agent.receive() == changed
    agent.send(request(1, "ping"))
    assert agent.finish() == (0, [result(1)], "")
    assert client_faults(trace) == []


def test_an_ended_session_is_started_anew_with_its_settings(bridge, trace):
    async def script(call):
        ended = call.method == "ping" and call.http.headers["Mcp-Session-Id"] == "s1"
        return web.Response(status=404) if ended else None

    agent = bridge(script)
    agent.send(request(1, "logging/setLevel", level="debug"))
    agent.receive()
    agent.send(request(2, "ping"), request(3, "ping"))

    status, output, _ = agent.finish()
    assert (status, sorted(answer["id"] for answer in output if "result" in answer)) == (0, [2, 3])
    renewed = [c.method for c in agent.seen if c.http.headers.get("Mcp-Session-Id") == "s2"]
    assert [method for method in renewed if method != "GET"] == [
        *("notifications/initialized", "logging/setLevel", "ping", "ping", "DELETE")
    ]
    assert client_faults(trace) == []


@pytest.mark.parametrize("modern", [False, True])
def test_a_cancelled_request_gets_no_answer_and_its_stream_is_closed(modern, bridge):
    closed = threading.Event()

    async def script(call):
        if call.method == "slow":
            try:
                await open_stream(call.http)
                await asyncio.sleep(100)
            finally:
                closed.set()

    agent = bridge(script, handshake=not modern)
    agent.send(request(1, "slow", _meta=META if modern else {}))
    eventually(lambda: "slow" in [call.method for call in agent.seen])
    agent.send(notification("cancelled", requestId=1))

    assert closed.wait(30)
    assert agent.finish() == (0, [], "")
    assert ("notifications/cancelled" in [call.method for call in agent.seen]) != modern


def tool(name, kind):
    region = {"type": kind, "x-mcp-header": "Region"}
    return {"name": name, "inputSchema": {"type": "object", "properties": {"region": region}}}


def test_a_tool_with_an_invalid_header_is_hidden(bridge):
    tools = [tool("good", "string"), tool("bad", "number")]
    agent = bridge(on("tools/list", lambda _: result(1, tools=tools)), handshake=False)
    agent.send(request(1, "tools/list", _meta=META))

    _, output, errors = agent.finish()
    assert output == [result(1, tools=tools[:1])]
    assert "'bad' is left out" in errors


def test_a_stateless_revision_that_we_do_not_know_is_relayed(bridge):
    agent = bridge(nothing_special, handshake=False)
    agent.send(request(1, "tools/list", _meta=META | {VERSION_KEY: "2099-01-01"}))

    assert agent.finish() == (0, [result(1)], "")
    headers = agent.seen[0].http.headers
    assert (headers["MCP-Protocol-Version"], headers["Mcp-Method"]) == ("2099-01-01", "tools/list")


@pytest.mark.slow
def test_a_tool_called_unlisted_still_gets_its_headers(
    server_url, loopback, server_tls, client_file
):
    file = client_file(loopback.behind_tls_and_key(server_url("python"), server_tls))
    call = request(1, "tools/call", name="locate", arguments={"region": "eu"}, _meta=META)

    answer = json.loads(run("bridge", file, input=lines(call)).stdout)

    assert (answer["id"], answer["result"]["content"][0]["text"]) == (1, "eu")


@pytest.mark.parametrize("content_type", ["text/event-stream", "application/json"])
def test_an_endless_answer_fails_its_own_request(bridge, content_type):
    async def endless(call):
        if call.method != "tools/call":
            return None
        response = await open_stream(call.http, **{"Content-Type": content_type})
        with suppress(ConnectionError):
            while True:
                await response.write(b"data: " + b"a" * 2**20)
        return response

    agent = bridge(endless)
    agent.send(request(1, "tools/call", name="a"))
    assert "more than 64 MiB" in agent.receive()["error"]["message"]
    agent.send(request(2, "ping"))
    assert agent.finish()[:2] == (0, [result(2)])
