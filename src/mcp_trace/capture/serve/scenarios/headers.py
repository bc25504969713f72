"""Scenarios about the headers that repeat parts of a request."""

from typing import Final

from mcp_trace.capture.serve import ordinary
from mcp_trace.capture.serve.calls import Call
from mcp_trace.capture.serve.scenario import ADD_NUMBERS, Scenario, revisions_where, tool
from mcp_trace.protocol.json_values import Json
from mcp_trace.protocol.names import HEADER_MISMATCH

_REVISIONS: Final = revisions_where(lambda traits: traits.has_routing_headers)
_MOST_REFUSALS: Final = 2


def _mirrored(header: str, kind: str = "string") -> Json:
    return {"type": kind, "x-mcp-header": header}


_REGION: Final = {"region": _mirrored("Region")}
_PARAMETERS: Final = _REGION | {
    "priority": _mirrored("Priority", "integer"),
    "verbose": _mirrored("Verbose", "boolean"),
}
_LOOKS_ENCODED: Final = "=?base64?aGk=?="
_CALLS: Final = [
    {"name": "test_custom_headers", "arguments": arguments}
    for arguments in (
        {"region": "us-west1", "priority": 42, "verbose": False},
        {"region": "Zürich 東京"},
        {"region": " padded "},
        {"region": "two\nlines"},
        {"region": _LOOKS_ENCODED},
    )
] + [{"name": "test_custom_headers_null", "arguments": {"region": "us-west1", "verbose": None}}]
_INVALID_TOOLS: Final = (
    tool("empty_header", {"region": _mirrored("")}),
    tool("header_with_a_space", {"region": _mirrored("My Region")}),
    tool("header_of_an_object", {"place": _mirrored("Place", "object")}),
    tool("header_used_twice", _REGION | {"zone": _mirrored("REGION")}),
)


async def _list_deliberately(call: Call) -> None:
    await ordinary.answer(call, deliberate=True)


async def _list_the_changing_tool(call: Call) -> None:
    if call.stage.counts["refusals"]:
        call.stage.counts["refusals"] = _MOST_REFUSALS
        await ordinary.answer(call)
    else:
        before = tool("test_custom_headers", {"region": {"type": "string"}})
        call.answer({"tools": [before, ADD_NUMBERS]})


async def _refuse_until_listed_again(call: Call) -> None:
    if call.stage.counts["refusals"] >= _MOST_REFUSALS:
        return await ordinary.answer(call)
    call.stage.counts["refusals"] += 1
    text = "Header mismatch: the Mcp-Param-Region header is missing"
    return call.refuse(HEADER_MISMATCH, text, status=400, deliberate=True)


SCENARIOS: Final = (
    Scenario(
        "http-standard-headers",
        "Offers a tool, a resource and a prompt, whose name a header cannot hold as it is.",
        revisions=_REVISIONS,
        transports=["http"],
    ),
    Scenario(
        "http-custom-headers",
        "Lists tools with `x-mcp-header`, and suggests calls whose values need encoding.",
        revisions=_REVISIONS,
        transports=["http"],
        tools=[
            tool("test_custom_headers", _PARAMETERS),
            tool("test_custom_headers_null", _PARAMETERS),
            ADD_NUMBERS,
        ],
        context={"toolCalls": _CALLS},
    ),
    Scenario(
        "http-invalid-tool-headers",
        "Lists tools with an invalid `x-mcp-header`, which the client must drop.",
        revisions=_REVISIONS,
        transports=["http"],
        tools=[tool("valid_tool", _REGION), ADD_NUMBERS, *_INVALID_TOOLS],
        handlers={"tools/list": _list_deliberately},
    ),
    Scenario(
        "changed-tool-headers",
        "Adds `x-mcp-header` to a listed tool, and refuses the call with error -32020.",
        known_as="http-custom-headers",
        revisions=_REVISIONS,
        transports=["http"],
        tools=[tool("test_custom_headers", _REGION), ADD_NUMBERS],
        handlers={"tools/list": _list_the_changing_tool, "tools/call": _refuse_until_listed_again},
        context={"toolCalls": _CALLS[:1]},
        may_give_up=True,
    ),
)
