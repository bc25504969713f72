"""A server on the Python SDK with the tools that the conformance suite calls by name.

usage: suite_server.py PORT

No published server has them, so without this most scenarios end at "tool not found".
"""

import sys
from typing import Annotated

import anyio
import mcp_types as types
from mcp.server.mcpserver import Context, Elicit, MCPServer, Resolve, Sample
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.mcpserver.prompts.base import UserMessage
from pydantic import BaseModel, Field

server = MCPServer("suite", version="1", log_level="CRITICAL")

TEXT = types.TextContent(type="text", text="Some text.")
IMAGE = types.ImageContent(type="image", data="iVBORw0KGgo=", mime_type="image/png")
AUDIO = types.AudioContent(type="audio", data="UklGRgQAAABXQVZF", mime_type="audio/wav")


def embedded(uri: str) -> types.EmbeddedResource:
    contents = types.TextResourceContents(uri=uri, mime_type="text/plain", text="Embedded.")
    return types.EmbeddedResource(type="resource", resource=contents)


def returning(name: str, *content: types.ContentBlock) -> None:
    @server.tool(name, description="Returns fixed content.")
    def tool() -> types.CallToolResult:
        return types.CallToolResult(content=list(content))


returning("test_simple_text", TEXT)
returning("test_image_content", IMAGE)
returning("test_audio_content", AUDIO)
returning("test_embedded_resource", embedded("test://embedded"))
returning("test_multiple_content_types", TEXT, IMAGE, embedded("test://embedded"))


@server.tool(description="Fails.")
def test_error_handling() -> str:
    raise ToolError("This tool always fails.")


@server.tool("test_logging_tool", description="Logs.")
@server.tool(description="Logs.")
async def test_tool_with_logging(ctx: Context) -> str:
    for step in range(3):
        await ctx.info(f"step {step}")
        await anyio.sleep(0.05)
    return "logged"


@server.tool(description="Reports progress.")
async def test_tool_with_progress(ctx: Context) -> str:
    for done in (0, 50, 100):
        await ctx.report_progress(done, 100)
        await anyio.sleep(0.05)
    return "done"


@server.tool(description="Announces a change of tools.")
async def test_trigger_tool_change(ctx: Context) -> str:
    await ctx.notify_tools_changed()
    return "announced"


@server.tool(description="Announces a change of prompts.")
async def test_trigger_prompt_change(ctx: Context) -> str:
    await ctx.notify_prompts_changed()
    return "announced"


@server.tool(description="Takes an argument that also travels in a header.")
def locate(region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})]) -> str:
    return region


QUESTION = [types.SamplingMessage(role="user", content=TEXT)]


def sample() -> Sample:
    return Sample(QUESTION, max_tokens=100)


class User(BaseModel):
    username: str = ""


def elicit() -> Elicit[User]:
    return Elicit("Who are you?", User)


@server.tool("test_missing_capability", description="Samples.")
@server.tool(description="Samples.")
def test_sampling(answer: Annotated[types.CreateMessageResult, Resolve(sample)]) -> str:
    return f"LLM response: {answer.content}"


@server.tool("test_streaming_elicitation", description="Asks the user.")
@server.tool(description="Asks the user.")
def test_elicitation(user: Annotated[User, Resolve(elicit)]) -> str:
    return f"User response: {user.username}"


FORM = {"type": "object", "properties": {"name": {"type": "string"}}}
ASK_USER = {"method": "elicitation/create", "params": {"message": "Who?", "requestedSchema": FORM}}
ASK_MODEL = {"method": "sampling/createMessage", "params": {"messages": QUESTION, "maxTokens": 9}}
ASK_ROOTS = {"method": "roots/list"}


def in_rounds(*rounds: dict):
    """A handler that asks for each round's inputs in turn, and again if one is left out."""

    def handler(ctx: Context) -> str | types.InputRequiredResult:
        at = int(ctx.request_state or 0)
        at += rounds[at].keys() <= (ctx.input_responses or {}).keys()
        if at == len(rounds):
            return "Hello; state-ok."
        return types.InputRequiredResult(input_requests=rounds[at], request_state=str(at))

    return handler


for suffix, rounds in {
    "elicitation": [{"user_name": ASK_USER}],
    "sampling": [{"capital_question": ASK_MODEL}],
    "list_roots": [{"client_roots": ASK_ROOTS}],
    "request_state": [{"confirm": ASK_USER}],
    "tampered_state": [{"confirm": ASK_USER}],
    "multiple_inputs": [{"user_name": ASK_USER, "greeting": ASK_MODEL, "client_roots": ASK_ROOTS}],
    "multi_round": [{"step1": ASK_USER}, {"step2": ASK_USER}],
    # At fault on purpose: it asks whatever the client has declared, and both judges should object.
    "capabilities": [{"user_name": ASK_USER, "greeting": ASK_MODEL}],
}.items():
    name = f"test_input_required_result_{suffix}"
    server.tool(name, description="Asks for input.")(in_rounds(*rounds))
server.prompt("test_input_required_result_prompt", description="Asks for input.")(
    in_rounds({"user_context": ASK_USER})
)


@server.resource("test://static-text", description="Text.", mime_type="text/plain")
def text() -> str:
    return "Some text."


@server.resource("test://static-binary", description="Bytes.", mime_type="image/png")
def binary() -> bytes:
    return b"\x89PNG\r\n\x1a\n"


@server.resource("test://template/{id}/data", description="By ID.", mime_type="text/plain")
def by_id(id: str) -> str:
    return f"Data for {id}."


@server.prompt(description="Plain.")
def test_simple_prompt() -> str:
    return "Some text."


@server.prompt(description="With arguments.")
def test_prompt_with_arguments(arg1: str, arg2: str) -> str:
    return f"{arg1} and {arg2}"


@server.prompt(description="With a resource.")
def test_prompt_with_embedded_resource(resourceUri: str) -> list[UserMessage]:
    return [UserMessage(embedded(resourceUri)), UserMessage(TEXT)]


@server.prompt(description="With an image.")
def test_prompt_with_image() -> list[UserMessage]:
    return [UserMessage(IMAGE), UserMessage(TEXT)]


@server.completion()
async def complete(ref, argument, context):
    return types.Completion(values=[f"{argument.value}!"])


if __name__ == "__main__":
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
