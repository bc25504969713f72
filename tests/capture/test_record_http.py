import asyncio
import gzip
import http.client
import json
import os
import threading
import zlib
from urllib.parse import urlsplit

import pytest
from aiohttp import web

import mcp_trace
from tests.capture.support import events, eventually, open_stream, python, refusing_port, run, sse

PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
PONG = {"jsonrpc": "2.0", "id": 1, "result": {}}


@pytest.fixture
def through(start, trace):
    """`through(url)` starts a proxy, and gives a function that sends it one request."""
    connections = []

    def start_proxy(upstream, **options):
        proxy = start("record", "-o", trace, "--upstream", upstream, **options)
        address = urlsplit(proxy.stdout.readline().decode().strip()).netloc

        def send(method="POST", path="/mcp", body=PING, **headers):
            connections.append(connection := http.client.HTTPConnection(address, timeout=30))
            body = json.dumps(body).encode() if isinstance(body, dict) else body
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            response.hang_up = connection.close
            return response

        send.address = address
        return send

    yield start_proxy
    for connection in connections:
        connection.close()


async def pong(request):
    return web.json_response(PONG)


def test_headers_and_bytes_pass_unchanged(through, loopback, trace):
    received = []
    body = gzip.compress(json.dumps(PONG, indent=1).encode())
    sent_back = [("Content-Encoding", "gzip"), ("Set-Cookie", "a=1"), ("Set-Cookie", "b=2")]
    sent_back.append(("Content-Length", str(len(body))))

    async def bare_server(reader, writer):
        received.append((await reader.readuntil(b"junk")).decode())
        head = "".join(f"{name}: {value}\r\n" for name, value in sent_back)
        writer.write(f"HTTP/1.1 200 Fine\r\n{head}Connection: close\r\n\r\n".encode() + body)
        writer.close()

    url = loopback.tcp(bare_server)
    with refusing_port() as port:
        send = through(url, env={**os.environ, "HTTP_PROXY": f"http://127.0.0.1:{port}"})
        for _ in range(2):
            response = send("PUT", "/mcp?a=%2f", b"junk", Odd="1")
            assert (response.reason, response.getheaders()) == ("Fine", sent_back)
            assert response.read() == body

    assert received[0] == received[1]
    assert received[0] == (
        f"PUT /mcp?a=%2f HTTP/1.1\r\nHost: {urlsplit(url).netloc}\r\n"
        "Accept-Encoding: identity\r\nContent-Length: 4\r\nOdd: 1\r\n\r\njunk"
    )
    request, junk, status, answer = events(trace, exchange=1)
    assert (request["method"], request["target"], status["status"]) == (
        "PUT",
        "/mcp?a=[masked]",
        200,
    )
    assert (junk["payload"], junk["raw"], answer["payload"]) == ("junk", True, PONG)


@pytest.mark.parametrize("encoding", ["identity", "gzip"])
def test_a_stream_is_not_buffered(encoding, through, loopback, trace):
    release = threading.Event()
    deflater = zlib.compressobj(wbits=31)
    long = {"jsonrpc": "2.0", "method": "note", "params": {"text": "x" * 1_000_000}}
    parts = [sse(None, id=1, retry=5) + b": hi\n\n" + sse(long, id=2), sse(PONG) + sse(None, id=3)]
    if encoding == "gzip":
        parts = [deflater.compress(part) + deflater.flush(zlib.Z_SYNC_FLUSH) for part in parts]

    async def handler(request):
        stream = await open_stream(request, **{"Content-Encoding": encoding})
        await stream.write(parts[0])
        await asyncio.to_thread(release.wait, 30)
        await stream.write(parts[1])
        return stream

    response = through(loopback.http(handler))()

    assert response.read(len(parts[0])) == parts[0]
    first = events(trace)[-1]
    assert (first["payload"], first["sse"]) == (long, {"id": "2"})
    assert first["sse_before"] == [{"id": "1", "retry": 5}]
    release.set()
    assert response.read() == parts[1]
    end = events(trace)[-1]
    assert (end["event"], end["direction"]) == ("transport-close", "server-to-client")
    assert end["sse_before"] == [{"id": "3"}]


def test_a_client_that_hangs_up_is_passed_on(through, loopback, trace):
    noticed = threading.Event()

    async def handler(request):
        await open_stream(request)
        try:
            await asyncio.sleep(100)
        finally:
            noticed.set()

    response = through(loopback.http(handler))()
    response.hang_up()

    assert noticed.wait(30)
    assert eventually(lambda: events(trace, kind="lifecycle"))[0]["direction"] == "client-to-server"


def test_a_server_that_breaks_off_is_passed_on(through, loopback, trace):
    async def handler(request):
        stream = await open_stream(request)
        await stream.write(sse(PING))
        request.transport.close()
        return stream

    with pytest.raises(http.client.IncompleteRead) as broken:
        through(loopback.http(handler))().read()

    assert broken.value.partial == sse(PING)
    assert [event.get("event") for event in events(trace)[-2:]] == [None, "transport-abort"]


def test_our_own_502_is_not_recorded_as_the_servers(through, trace):
    with refusing_port() as port:
        assert through(f"http://127.0.0.1:{port}/mcp")().status == 502
    assert [event["kind"] for event in events(trace)] == ["http", "message", "lifecycle"]


def test_credentials_never_reach_the_file(through, loopback, trace):
    queries = []

    async def handler(request):
        queries.append(request.query_string)
        if request.path == "/token":
            return web.json_response({"access_token": "s3cret-a", "token_type": "Bearer"})
        if request.path == "/form":
            return web.Response(text="access_token=s3cret-b")
        if request.path == "/authorize":
            return web.Response(status=302, headers={"Location": "/back?code=s3cret-c"})
        text = f"Unknown token {request.headers['Authorization'][7:]}"
        return web.Response(status=401, text=text, headers={"Set-Cookie": "id=s3cret-d"})

    send = through(loopback.http(handler) + "?key=s3cret-e")
    headers = {"Authorization": "Bearer s3cret-f-0123456789", "X-API-Key": "s3cret-g"}
    assert b"s3cret-f" in send(Cookie="id=s3cret-h", **headers).read()
    assert b"s3cret-a" in send(path="/token", body=b"client_secret=s3cret-i").read()
    send(path="/form", body=b"code=s3cret-k").read()
    send("GET", "/authorize?state=s3cret-j", None).read()

    assert queries == ["key=s3cret-e", "", "", "state=s3cret-j"]
    assert b"s3cret" not in trace.read_bytes()
    assert events(trace)[0]["headers"]["authorization"] == "Bearer"
    request, response = events(trace, exchange=2)
    assert (request["path"], response["document"]["token_type"]) == ("/token", "Bearer")
    assert {event["exchange"] for event in events(trace, kind="message")} == {1}


@pytest.mark.slow
def test_every_kind_of_credential_is_masked_also_where_the_server_quotes_it(
    through, loopback, trace
):
    async def handler(request):
        return web.Response(status=401, text=f"{request.raw_path} {[*request.headers.values()]}")

    names = ("X-Api-Key", "X-Api-Key-V2", "Authentication", "X-GitHub-PAT", "Private-Token")
    headers = {name: f"s3cret-0123456789-{name}" for name in names} | {
        "Authorization": "Basic s3cret0123456789abcd==",
        "X-Access": "Bearer s3cret-0123456789-a",
        "Cookie": "theme=dark; id=s3cret-0123456789-b",
        "X-Original-Url": "/mcp?key=s3cret%2F0123456789-c",
    }
    send = through(loopback.http(handler) + "?key=s3cret%2F0123456789-c")

    assert send(**headers).read().count(b"s3cret") == len(headers) + 1
    assert "theme=dark" in events(trace, raw=True)[0]["payload"]
    assert b"s3cret" not in trace.read_bytes()


@pytest.mark.slow
def test_ids_stay_when_a_cookie_or_an_idempotency_key_repeats_them(through, loopback, trace):
    session, id = "session-0123456789", "request-0123456789"
    headers = {"Mcp-Session-Id": session, "Cookie": f"route={session}", "Idempotency-Key": id}
    through(loopback.http(pong))(body=PING | {"id": id}, **headers).read()

    request, message, *_ = events(trace)
    assert (request["headers"]["mcp-session-id"], message["payload"]["id"]) == (session, id)


@pytest.mark.slow
def test_a_request_that_is_not_http_is_reported_and_not_quoted(loopback, trace):
    client = python(
        "import os, socket, urllib.parse\n"
        "url = urllib.parse.urlsplit(os.environ['MCP_TRACE_URL'])\n"
        "with socket.create_connection((url.hostname, url.port)) as proxy:\n"
        "    proxy.sendall(b'GET /mcp HTTP/1.1\\r\\nAuthorization : s3cret\\r\\n\\r\\n')\n"
        "    proxy.recv(1)"
    )
    done = run("record", "-o", trace, "--upstream", loopback.http(pong), "--", *client)
    assert b"not valid HTTP" in done.stderr
    assert b"s3cret" not in done.stderr


@pytest.mark.slow
def test_a_token_in_the_query_is_judged_and_not_kept(through, loopback, trace):
    send = through(loopback.http(pong))
    send(path="/mcp?access_token=s3cret&s3cret&s3cret==", **{"MCP-Protocol-Version": "2025-11-25"})

    assert events(trace)[0]["target"] == "/mcp?access_token=[masked]&[masked]&[masked]"
    assert any("AUTH-038" in found.clauses for found in mcp_trace.validate(trace).findings)


@pytest.mark.slow
def test_discovery_is_a_document_and_json_rpc_is_mcp_on_any_path(through, loopback, trace):
    send = through(loopback.http(pong).removesuffix("/mcp"))
    send("GET", "/.well-known/oauth-protected-resource", None).read()
    send(path="/v1/mcp").read()
    send("DELETE", "/v1/mcp", None).read()

    assert [event.get("path") for event in events(trace) if "method" in event] == [
        "/.well-known/oauth-protected-resource",
        None,
        None,
    ]
    assert events(trace)[1]["document"] == PONG


@pytest.mark.slow
def test_a_redirect_keeps_the_client_on_the_proxy(through, loopback):
    async def handler(request):
        return web.Response(status=307, headers={"Location": f"http://{request.host}/mcp/?a=1"})

    send = through(loopback.http(handler))
    assert send().getheader("Location") == f"http://{send.address}/mcp/?a=1"


@pytest.mark.slow
def test_the_server_still_sees_a_foreign_host(through, server_url):
    send = through(server_url("python"))
    assert send(Host="example.invalid", **{"Content-Type": "application/json"}).status == 421


def test_a_command_gets_the_url_and_gives_the_status(loopback, trace):
    tests = python(
        "import os, urllib.request as web\n"
        "direct = web.build_opener(web.ProxyHandler({}))\n"
        "print(direct.open(os.environ['MCP_TRACE_URL'], b'{}').status); raise SystemExit(5)"
    )
    done = run("record", "-o", trace, "--upstream", loopback.http(pong), "--", *tests)

    assert (done.returncode, done.stdout.strip(), done.stderr) == (5, b"200", b"")
    assert events(trace)[-1]["payload"] == PONG


@pytest.mark.slow
def test_a_command_that_ignores_the_url_is_pointed_out(loopback, trace):
    done = run("record", "-o", trace, "--upstream", loopback.http(pong), "--", *python(""))
    assert b"nothing was recorded" in done.stderr
