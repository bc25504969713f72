"""A server on the Python SDK, for both eras of the protocol.

usage: python_server.py stdio | http [--json]

Over HTTP it takes a free loopback port and prints its URL. typescript_server.mjs is its twin.
"""

import socket
import sys
import warnings
from typing import Annotated

import anyio
import mcp_types as types
import uvicorn
from mcp.server.mcpserver import Context, Elicit, ListRoots, MCPServer, Resolve, Sample
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel, Field

warnings.simplefilter("ignore")
server = MCPServer("notes", version="1.2.3", instructions="Keeps notes.", log_level="CRITICAL")
READ_ONLY = types.ToolAnnotations(read_only_hint=True)
notes = {"first": "Buy milk.", "second": "Call home."}
cancelled_labels = []


@server.tool(annotations=READ_ONLY)
def add(a: int, b: int) -> int:
    """Add two integers."""
    return a + b


@server.tool(annotations=READ_ONLY)
def echo(text: str) -> str:
    """Return the text."""
    return text


@server.tool(annotations=READ_ONLY)
def locate(region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})]) -> str:
    """Return the region, which also travels in a header."""
    return region


@server.tool(annotations=READ_ONLY)
async def count(ctx: Context, steps: int = 3) -> str:
    """Report progress and log while counting."""
    for step in range(min(steps, 100)):
        await ctx.report_progress(step + 1, steps)
        await ctx.info(f"step {step + 1}")
    return "counted"


@server.tool(annotations=READ_ONLY)
async def wait(ctx: Context, seconds: float = 0.3, label: str = "") -> str:
    """Report progress once, then wait, unless cancelled."""
    try:
        await ctx.report_progress(0, 1)
        await anyio.sleep(seconds)
    except anyio.get_cancelled_exc_class():
        cancelled_labels.append(label)
        raise
    return "waited"


@server.tool(annotations=READ_ONLY)
def cancelled() -> str:
    """The labels of the waits that were cancelled."""
    return " ".join(cancelled_labels)


@server.tool(annotations=READ_ONLY)
def fail() -> str:
    """Always report an error."""
    raise ToolError("This tool always fails.")


def sample(question: str) -> Sample:
    content = types.TextContent(type="text", text=question)
    return Sample([types.SamplingMessage(role="user", content=content)], max_tokens=20)


@server.tool(annotations=READ_ONLY)
def ask_model(question: str, answer: Annotated[types.CreateMessageResult, Resolve(sample)]) -> str:
    """Sample the client's model in mid-call."""
    return f"The model said: {answer.content.text}"


class Person(BaseModel):
    name: str


def elicit() -> Elicit[Person]:
    return Elicit("Who are you?", Person)


@server.tool(annotations=READ_ONLY)
def ask_user(person: Annotated[Person, Resolve(elicit)]) -> str:
    """Ask the user's name in mid-call."""
    return f"Hello, {person.name}"


def list_roots() -> ListRoots:
    return ListRoots()


@server.tool(annotations=READ_ONLY)
def show_roots(listed: Annotated[types.ListRootsResult, Resolve(list_roots)]) -> str:
    """List the client's roots in mid-call."""
    return " ".join(str(root.uri) for root in listed.roots)


@server.tool()
async def write_note(name: str, text: str, ctx: Context) -> str:
    """Store a note. Not read-only."""
    notes[name] = text
    await ctx.notify_resource_updated(f"note://item/{name}")
    return "stored"


@server.resource("note://readme", mime_type="text/plain")
def readme() -> str:
    return "Notes live here."


@server.resource("note://logo", mime_type="application/octet-stream")
def logo() -> bytes:
    return b"\x00\x01\x02"


@server.resource("note://item/{name}", mime_type="text/plain")
def item(name: str) -> str:
    return notes.get(name, "")


@server.prompt()
def greet(name: str) -> str:
    """Greet someone."""
    return f"Say hello to {name}."


@server.completion()
async def complete(ref, argument, context):
    return types.Completion(values=[name for name in notes if name.startswith(argument.value)])


def serve_http():
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
    app = server.streamable_http_app(json_response="--json" in sys.argv)
    uvicorn.Server(uvicorn.Config(app, log_level="critical")).run([listener])


if __name__ == "__main__":
    serve_http() if sys.argv[1] == "http" else server.run()
