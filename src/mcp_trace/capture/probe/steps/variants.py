"""Legal requests that servers often get wrong. Each follows a plainer twin in its session."""

from collections.abc import Iterator
from typing import Final

from mcp_trace.capture.probe.arguments import free_text_arguments, names_a_thing
from mcp_trace.capture.probe.state import RevisionProbe, Step
from mcp_trace.capture.probe.steps.content import required_arguments
from mcp_trace.capture.probe.steps.input_rounds import request_with_input
from mcp_trace.capture.probe.steps.lists import declared_lists
from mcp_trace.capture.probe.steps.tools import Tool, is_quick
from mcp_trace.protocol.json_values import Json

# These characters take two, three and four bytes in UTF-8.
NON_ASCII: Final = "caf\u00e9 \u4e16\u754c \U0001f331"
_MAX_TOOLS_WITHOUT_ARGUMENTS: Final = 5
_MAX_NON_ASCII_CALLS: Final = 10


def variants(probe: RevisionProbe, tools: list[Tool]) -> Iterator[Step]:
    for method in declared_lists(probe):
        yield Step(f"{method} with _meta", _list_with_meta, (method,))
    reading = [tool for tool in tools if tool.only_reads and tool.tried and is_quick(probe, tool)]
    # Arguments that the user gave are not changed.
    reading = [tool for tool in reading if not (tool.is_given and tool.arguments)]
    needing_nothing = {tool.name: tool for tool in reading if tool.accepts({})}
    for tool in list(needing_nothing.values())[:_MAX_TOOLS_WITHOUT_ARGUMENTS]:
        yield Step(f"{tool.name} with no `arguments`", _leave_out_arguments, (tool,))
    for params in _non_ascii_calls(reading):
        yield Step(f"{params['name']} with non-ASCII text", _send, ("tools/call", params))
    for prompt in [item for item in probe.sample("prompts/list") if required_arguments(item)][:1]:
        arguments = dict.fromkeys(required_arguments(prompt), NON_ASCII)
        params = {"name": prompt["name"], "arguments": arguments}
        yield Step("a prompt with non-ASCII text", _send, ("prompts/get", params))


def _non_ascii_calls(tools: list[Tool]) -> list[Json]:
    """A call with a made-up path or ID fails, so one is made only if there is no other."""
    texts: list[Json] = []
    names: list[Json] = []
    for tool in {tool.name: tool for tool in tools}.values():
        for name in free_text_arguments(tool.definition, tool.arguments)[:2]:
            if tool.accepts(arguments := tool.arguments | {name: NON_ASCII}):
                calls = names if names_a_thing(name) else texts
                calls.append(tool.params | {"arguments": arguments})
    return texts[:_MAX_NON_ASCII_CALLS] or names[:1]


async def _list_with_meta(probe: RevisionProbe, method: str) -> None:
    await probe.client.request(method, progress=True)


async def _leave_out_arguments(probe: RevisionProbe, tool: Tool) -> None:
    if tool.arguments:
        await _send(probe, "tools/call", {"name": tool.name, "arguments": {}})
    await _send(probe, "tools/call", {"name": tool.name})


async def _send(probe: RevisionProbe, method: str, params: Json) -> None:
    await request_with_input(probe.client, method, params, variant=True)
