"""`--readiness` lists what a server uses that the newest revision changes, and nothing else."""

from dataclasses import replace
from pathlib import Path

import pytest

import mcp_trace
from mcp_trace.catalog.readiness import TARGET, differences
from mcp_trace.engine.readiness import Uses
from mcp_trace.render import render
from tests.traces import Trace

ALWAYS = {"handshake", "result-type"}
OVER_HTTP = {"routing-headers", "sessions"}
FORM = {"message": "Who?", "requestedSchema": {"type": "object", "properties": {}}}
URL = {"mode": "url", "message": "Sign in", "url": "https://example.com", "elicitationId": "e"}
TEXT = {"content": [{"type": "text", "text": "done"}]}


def calling(t, tool="ask"):
    return t.request("tools/call", {"name": tool})


def asking(t, method, params=None, tool="ask"):
    return calling(t, tool).server_request(method, params).client_result().result(TEXT)


def listing(t, support):
    tool = {"name": "ask", "inputSchema": {"type": "object"}, "execution": {"taskSupport": support}}
    return t.call("tools/list", result={"tools": [tool], "ttlMs": 0, "cacheScope": "public"})


def registration(t, **more):
    path = "/.well-known/oauth-authorization-server"
    document = {"issuer": "https://a.example", "registration_endpoint": "https://a.example/r"}
    t.http_request("GET", path=path).http_response(path=path, document=document | more)


def advice(trace, folder, **options):
    return mcp_trace.validate(trace.write(folder / "t.jsonl"), readiness=True, **options).readiness


STDIO_CASES = [
    ("", lambda t: t.call("ping")),
    ("ping", lambda t: t.server_request("ping").client_result()),
    ("caching-hints", lambda t: t.call("tools/list", result={"tools": []})),
    ("set-level", lambda t: t.call("logging/setLevel", {"level": "info"})),
    ("", lambda t: t.request("logging/setLevel", {"level": "info"}).error(-32601)),
    ("subscribe", lambda t: t.call("resources/subscribe", {"uri": "a://b"})),
    ("resource-updates", lambda t: t.server_notify("notifications/resources/updated")),
    ("list-changes", lambda t: t.server_notify("notifications/tools/list_changed")),
    ("", lambda t: t.notify("notifications/roots/list_changed")),
    ("log-messages", lambda t: t.server_notify("notifications/message")),
    ("roots", lambda t: asking(t, "roots/list")),
    ("sampling", lambda t: asking(t, "sampling/createMessage", {"includeContext": "none"})),
    (
        "sampling include-context",
        lambda t: asking(t, "sampling/createMessage", {"includeContext": "thisServer"}),
    ),
    ("elicitation", lambda t: asking(t, "elicitation/create", FORM)),
    ("elicitation elicitation-ids", lambda t: asking(t, "elicitation/create", URL)),
    ("tasks", lambda t: listing(t, "optional")),
    ("", lambda t: listing(t, "forbidden")),
    ("tasks", lambda t: calling(t).result({"task": {"taskId": "1"}})),
    ("not-found-code", lambda t: t.request("resources/read", {"uri": "a://b"}).error(-32002)),
    ("url-required-code", lambda t: calling(t).error(-32042)),
    ("reserved-codes", lambda t: calling(t).error(-32050)),
    ("legacy-codes", lambda t: calling(t).error(-32001)),
    ("", lambda t: calling(t).error(-32602)),
    ("batches", lambda t: t.server([{"jsonrpc": "2.0", "method": "notifications/progress"}])),
]
HTTP_CASES = [
    ("get-stream", lambda t: t.http_request("GET").http_response(media="text/event-stream")),
    ("", lambda t: t.http_request("GET").http_response(405)),
    ("resumable-streams", lambda t: calling(t).result(TEXT, sse={"id": "7"})),
    ("", lambda t: calling(t).error(-32000, status=400)),
    ("dynamic-registration", registration),
    ("", lambda t: registration(t, client_id_metadata_document_supported=True)),
]


@pytest.mark.parametrize(
    ("http", "expected", "steps"),
    [(False, *case) for case in STDIO_CASES] + [(True, *case) for case in HTTP_CASES],
)
def test_it_lists_exactly_what_is_used(http, expected, steps, tmp_path):
    trace = Trace(http=http).open()
    steps(trace)
    listed = {item.id for item in advice(trace, tmp_path).items}
    assert listed == ALWAYS | (OVER_HTTP if http else set()) | set(expected.split())


def test_the_old_http_transport(tmp_path):
    t = Trace("2024-11-05", http=True)
    t.http_request("GET").http_response(media="text/event-stream")
    t.server("/messages?session_id=1", raw=True, sse={"event": "endpoint"})
    t.request("initialize", {"protocolVersion": "2024-11-05", "capabilities": {}})
    t.http_response(202).result({"protocolVersion": "2024-11-05", "capabilities": {}}, exchange=1)
    assert {item.id for item in advice(t, tmp_path).items} == ALWAYS | {"http-sse"}


def test_every_row_has_a_case():
    cases = {id for ids, _ in STDIO_CASES + HTTP_CASES for id in ids.split()}
    assert cases | ALWAYS | OVER_HTTP | {"http-sse"} == set(differences())


def test_the_newest_revision_gets_no_advice(tmp_path):
    trace = calling(Trace(TARGET).open()).server_notify("notifications/message").result(TEXT)
    found = advice(trace, tmp_path)
    assert (found.items, found.examined) == ([], [])


def test_a_server_that_only_refused_was_not_examined(tmp_path):
    trace = Trace().request("initialize", {"protocolVersion": "2025-11-25"}).error(-32603)
    assert advice(trace, tmp_path).examined == []


def test_a_server_that_speaks_both_is_spared_the_basics(tmp_path):
    calling(Trace(TARGET)).result(TEXT).write(tmp_path / "new.jsonl")
    asking(Trace().open(), "roots/list").write(tmp_path / "old.jsonl")
    assert [i.id for i in mcp_trace.validate(tmp_path, readiness=True).readiness.items] == ["roots"]


def test_it_is_only_advice_and_is_not_collected_when_off(tmp_path, monkeypatch):
    path = asking(Trace().open(), "ping").write(tmp_path / "t.jsonl")
    advised = mcp_trace.validate(path, readiness=True, fail_on="warning")
    monkeypatch.delattr(Uses, "note")
    assert advised.readiness.items
    assert replace(advised, readiness=None) == mcp_trace.validate(path, fail_on="warning")


def test_a_running_tool_is_named_only_for_what_it_can_have_sent(tmp_path):
    t = Trace(http=True).open().http_request("GET").http_response(media="text/event-stream")
    standing = t.exchange
    calling(t).server_notify("notifications/message", exchange=standing)
    calling(t, "other").server_notify("notifications/message").result(TEXT)
    [logs] = [item for item in advice(t, tmp_path).items if item.id == "log-messages"]
    assert [use.tool for use in logs.uses] == ["", "other"]


PYTHON = """from mcp.server.fastmcp import FastMCP
mcp = FastMCP("notes")

@mcp.tool()
async def other(ctx):
    await ctx.elicit("Why?")

@mcp.tool()
async def ask(
    ctx,
) -> str:
    # ctx.elicit("Not this")
    await ctx.elicit("Who?")  # HERE
"""
TYPESCRIPT = """const server = new McpServer({ name: "notes" });
server.registerTool("other", {}, async () => server.server.elicitInput({}));
server.registerTool(
  "ask",
  { description: "Asks." },
  async () => {
    await server.server.elicitInput({}); // HERE
  },
);
"""
HELPER = """async def confirm(ctx):
    return await ctx.elicit("Who?")  # HERE

@mcp.tool()
async def ask(ctx):
    await confirm(ctx)
"""
UNKNOWN = """@mcp.tool()
async def ask(ctx):  # HERE
    await library.confirm(ctx)
"""


@pytest.mark.parametrize(
    ("name", "text"), [("s.py", PYTHON), ("s.ts", TYPESCRIPT), ("s.py", HELPER), ("s.py", UNKNOWN)]
)
def test_the_source_line(name, text, tmp_path):
    (tmp_path / name).write_text(text)
    found = advice(
        asking(Trace().open(), "elicitation/create", FORM), tmp_path, source_root=tmp_path
    )
    [use] = found.items[0].uses
    assert (use.tool, use.source.path) == ("ask", name)
    assert "HERE" in text.splitlines()[use.source.line - 1]


def test_merge_gives_what_one_run_would(tmp_path):
    traces = [asking(Trace().open(), "roots/list").write(tmp_path / f"{n}.jsonl") for n in "ab"]
    stored = [Path(trace).with_suffix(".json") for trace in traces]
    for trace, report in zip(traces, stored, strict=True):
        mcp_trace.validate(trace, readiness=True, json=report)
    whole = mcp_trace.validate(traces, readiness=True).readiness
    assert whole.items[0].uses[0].count == 2
    assert mcp_trace.merge(stored, readiness=True).readiness == whole
    mcp_trace.validate(traces[1], json=stored[1])
    assert mcp_trace.merge(stored, readiness=True).readiness.unexamined == traces[1:]


@pytest.mark.parametrize("format", ["text", "markdown", "json", "html"])
def test_reports_show_it_as_text(format, tmp_path):
    trace = asking(Trace().open(), "roots/list", tool="x\n::error::y").write(tmp_path / "t.jsonl")
    text = render(mcp_trace.validate(trace, readiness=True), format)
    assert "Take folders as tool arguments" in text
    assert "\n::error" not in text
