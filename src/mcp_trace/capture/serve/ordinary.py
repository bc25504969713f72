"""How a sound server answers each request."""

from typing import Final

from mcp_trace.capture.serve.calls import SERVER_INFO, Call
from mcp_trace.protocol.json_values import Json, as_object, is_number
from mcp_trace.protocol.names import METHOD_NOT_FOUND

_CAPABILITIES: Final[Json] = {"tools": {}, "resources": {}, "prompts": {}}
_RESOURCE: Final = {"name": "notes", "uri": "test://notes/today"}
# A header cannot hold this name as it is, so a client has to encode it.
_PROMPT: Final = {"name": "résumé"}


async def answer(call: Call, *, deliberate: bool = False) -> None:
    if call.method == "tools/call":
        # A client may call a tool of its own choice. It is served, so that it goes on.
        deliberate |= all(tool["name"] != call.params.get("name") for tool in call.stage.tools)
    if (result := result_of(call)) is not None:
        call.answer(result, deliberate=deliberate)
    else:
        status = 200 if call.traits.has_handshake else 404
        call.refuse(METHOD_NOT_FOUND, "Method not found", status=status)


def result_of(call: Call) -> Json | None:
    """None for a method that the server does not have."""
    match call.method:
        case "initialize":
            return {
                "protocolVersion": call.revision,
                "capabilities": _CAPABILITIES,
                "serverInfo": SERVER_INFO,
            }
        case "server/discover" if not call.traits.has_handshake:
            return {"supportedVersions": [call.revision], "capabilities": _CAPABILITIES}
        case "ping" if call.traits.has_ping:
            return {}
        case "tools/list":
            return {"tools": list(call.stage.tools)}
        case "tools/call":
            return tool_result(call)
        case "resources/list":
            return {"resources": [_RESOURCE]}
        case "resources/templates/list":
            return {"resourceTemplates": []}
        case "resources/read":
            return {"contents": [{"uri": call.params.get("uri"), "text": "Some notes."}]}
        case "prompts/list":
            return {"prompts": [_PROMPT]}
        case "prompts/get":
            return {"messages": [{"role": "user", "content": text("Say hello.")}]}
    return None


def tool_result(call: Call) -> Json:
    numbers = list(filter(is_number, as_object(call.params.get("arguments")).values()))
    is_sum = call.params.get("name") == "add_numbers"
    return {"content": [text(str(sum(numbers)) if is_sum else "Done.")]}


def text(words: str) -> Json:
    return {"type": "text", "text": words}
