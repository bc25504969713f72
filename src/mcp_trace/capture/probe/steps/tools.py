"""Tool calls: which are allowed, and the ways to make them."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Final

from mcp_trace.capture.probe.arguments import KnownValues, seems_to_read, variations
from mcp_trace.capture.probe.state import RevisionProbe
from mcp_trace.capture.probe.steps.input_rounds import (
    await_answer,
    request_with_input,
    retry_members,
)
from mcp_trace.capture.routing import param_headers
from mcp_trace.protocol.json_values import Json, as_list, member, strings_in
from mcp_trace.protocol.names import CAPABILITIES_KEY, LOG_LEVEL_KEY
from mcp_trace.protocol.schemas.exact import exact_validator
from mcp_trace.protocol.schemas.values import example_object
from mcp_trace.trace.events import Effect

SLOW_SECONDS: Final = 2.0
WORTH_CANCELLING_SECONDS: Final = 0.2
_MAX_TRIES_IN_A_ROW: Final = 4


@dataclass
class Tool:
    """A tool that the probe may call."""

    name: str
    arguments: Json
    """Those of the latest call, which worked if any did."""
    definition: Json
    read_only: bool
    only_reads: bool
    """It is marked read-only, or the user chose it and its name says that it reads."""
    is_given: bool
    """The user gave the arguments."""
    tried: list[Json] = field(default_factory=list)
    succeeded: bool = False

    @property
    def key(self) -> str:
        """The user can name one tool several times, with other arguments."""
        return f"{self.name} {self.arguments}" if self.is_given else self.name

    def accepts(self, arguments: Json) -> bool:
        schema = exact_validator(self.definition.get("inputSchema"))
        return schema is not None and schema.accepts(arguments) is True

    @property
    def params(self) -> Json:
        return {"name": self.name, "arguments": self.arguments}

    @property
    def task_support(self) -> object:
        return member(self.definition, "execution", "taskSupport")


def chosen_tools(probe: RevisionProbe) -> list[Tool]:
    """The user's calls in their order, then the rest. Those that need nothing go first there."""
    choice = probe.settings.tools
    allowed = {item["name"]: item for item in probe.items("tools/list") if _may_call(probe, item)}
    named = [_tool(probe, allowed[name], given) for name, given in choice.calls if name in allowed]
    rest = [_tool(probe, item, None) for name, item in allowed.items() if name not in choice.named]
    ordered = sorted(filter(None, rest), key=lambda t: bool(t.arguments) or not t.only_reads)
    return [*filter(None, named), *ordered]


def _may_call(probe: RevisionProbe, definition: Json) -> bool:
    name, schema, facts = definition["name"], definition.get("inputSchema"), probe.facts
    # On a revision without annotations, what a newer revision showed still counts.
    if member(definition, "annotations", "readOnlyHint") is True:
        facts.read_only_tools.add(name)
    elif probe.traits.has_tool_annotations or "annotations" in definition:
        facts.read_only_tools.discard(name)
    facts.reading_tools.setdefault(name, seems_to_read(definition))
    if name not in facts.made_up_arguments:
        made_up = example_object(schema) or {}
        if name in facts.read_only_tools:  # The user then has less to put right.
            made_up = next(variations(definition, made_up, KnownValues(None)))
        facts.made_up_arguments[name] = made_up
    if not probe.settings.tools.allows(name, name in facts.read_only_tools):
        return False
    if probe.traits.has_routing_headers and probe.client.http:
        try:
            probe.client.param_headers[name] = param_headers(schema)
        except ValueError:
            sentence = f"The tool {name} has an invalid x-mcp-header, so clients drop it."
            facts.note(sentence, _effect(probe, name))
            return False
    return True


def _tool(probe: RevisionProbe, definition: Json, given: Json | None) -> Tool | None:
    name, schema = definition["name"], definition.get("inputSchema")
    arguments = _example_arguments(probe, name, schema) if given is None else given
    if arguments is None:
        return None
    read_only = name in probe.facts.read_only_tools
    only_reads = read_only or probe.facts.reading_tools[name]
    return Tool(name, arguments, definition, read_only, only_reads, is_given=given is not None)


def _example_arguments(probe: RevisionProbe, name: str, schema: object) -> Json | None:
    mirrored = probe.client.param_headers.get(name, {})
    arguments = example_object(schema, frozenset(part for path in mirrored for part in path))
    if arguments is None and (arguments := example_object(schema)) is None:
        probe.facts.note(
            f"Found no arguments for {name}; give them as --call '{name}=JSON'.",
            _effect(probe, name),
        )
    return arguments


def _effect(probe: RevisionProbe, name: str) -> Effect | None:
    """The run proves too little if a tool that the user named cannot be called."""
    return "partial" if name in probe.settings.tools.named else None


def is_quick(probe: RevisionProbe, tool: Tool) -> bool:
    return probe.facts.call_seconds.get(tool.key, 0) < SLOW_SECONDS


async def call_until_it_works(probe: RevisionProbe, tool: Tool) -> None:
    """Only a tool that reads gets real values: one that deletes would then delete real things."""
    facts = probe.facts
    if tool.is_given or not tool.only_reads:
        await call_tool(probe, tool)
        return
    tries = 1 if tool.name in facts.hopeless_tools else _MAX_TRIES_IN_A_ROW
    for arguments in islice(_untried_arguments(probe, tool), tries):
        tool.arguments = arguments
        await call_tool(probe, tool)
        if tool.succeeded or not is_quick(probe, tool):
            break
    if tool.succeeded and is_quick(probe, tool) and probe.thorough:
        await _time_again(probe, tool)


def _untried_arguments(probe: RevisionProbe, tool: Tool) -> Iterator[Json]:
    made_up = _example_arguments(probe, tool.name, tool.definition.get("inputSchema")) or {}
    for arguments in variations(tool.definition, made_up, probe.known):
        may_send = arguments == made_up or tool.accepts(arguments)
        is_skipped = any(":" in text and not probe.may_read(text) for text in strings_in(arguments))
        if may_send and not is_skipped and arguments not in tool.tried:
            yield arguments


async def _time_again(probe: RevisionProbe, tool: Tool) -> None:
    """A first call can be slow by chance, and the steps that follow must not depend on chance."""
    seconds = probe.facts.call_seconds
    if (first := seconds[tool.key]) > WORTH_CANCELLING_SECONDS:
        await call_tool(probe, tool)
        seconds[tool.key] = min(first, seconds[tool.key])


async def call_tool(probe: RevisionProbe, tool: Tool) -> None:
    client, facts = probe.client, probe.facts
    asked, logs, started = len(client.reduced_capabilities), client.log_count, time.monotonic()
    meta = {LOG_LEVEL_KEY: "debug"} if client.stateless and probe.declares("logging") else {}
    call = await request_with_input(client, "tools/call", tool.params, meta=meta)
    facts.call_seconds[tool.key] = time.monotonic() - started
    tool.tried.append(tool.arguments)
    if call.succeeded:
        tool.succeeded = True
        facts.working_tools.add(tool.name)
        probe.known.add_result(tool.name, call.result or {})
    if call.abandoned:
        facts.call_seconds[tool.key] = max(facts.call_seconds[tool.key], SLOW_SECONDS)
        facts.note(f"The tool {tool.name} was cancelled after --timeout ({client.timeout:g} s).")
    if reduced := client.reduced_capabilities[asked:]:
        facts.calls_needing_input.setdefault(tool.key, []).extend(reduced)
    if meta and client.log_count > logs and is_quick(probe, tool):
        # This call names no log level, so the server must not log.
        await request_with_input(client, "tools/call", tool.params)


async def call_and_decline(probe: RevisionProbe, tool: Tool) -> None:
    probe.client.answers.declining = True
    try:
        await request_with_input(probe.client, "tools/call", tool.params)
    finally:
        probe.client.answers.declining = False


async def call_with_capabilities(probe: RevisionProbe, tool: Tool, capabilities: Json) -> None:
    """For a stateless revision, in which each request declares its own capabilities."""
    call = probe.client.start("tools/call", tool.params, meta={CAPABILITIES_KEY: capabilities})
    await await_answer(probe.client, call)


async def retry_without_input(probe: RevisionProbe, tool: Tool) -> None:
    """A server should ask again for input that a retry leaves out."""
    client = probe.client
    first = client.start("tools/call", tool.params)
    await await_answer(client, first)
    retry = retry_members(client, first)
    if retry and "inputResponses" in retry:
        params: Json = tool.params | retry | {"inputResponses": {}}
        await await_answer(client, client.start("tools/call", params, deliberate=True))


async def call_in_other_case(probe: RevisionProbe, tools: list[Tool]) -> None:
    """Call an unknown tool. To be harmless, use a read-only tool's name with its case swapped."""
    spellings = Counter(name.casefold() for name in probe.facts.listed_tools)
    for tool in tools:
        other = tool.name.swapcase()
        is_unknown = other != tool.name and spellings[other.casefold()] == 1
        if tool.read_only and tool.tried and is_unknown and is_quick(probe, tool):
            call = probe.client.start("tools/call", tool.params | {"name": other}, deliberate=True)
            await await_answer(probe.client, call)
            return


async def call_without_arguments(probe: RevisionProbe, tools: list[Tool]) -> None:
    """Only a read-only tool is given bad input, since the server may run it all the same."""
    for tool in tools:
        required = as_list(member(tool.definition, "inputSchema", "required"))
        if tool.read_only and tool.tried and required and is_quick(probe, tool):
            for params in ({"name": tool.name, "arguments": {}}, {"name": tool.name}):
                call = probe.client.start("tools/call", params, deliberate=True)
                await await_answer(probe.client, call)
            return
