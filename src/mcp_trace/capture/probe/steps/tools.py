"""Tool calls: which are allowed, and the ways to make them."""

import difflib
import time
from collections import Counter
from typing import Final, NamedTuple

from mcp_trace.capture.probe.errors import ProbeError
from mcp_trace.capture.probe.state import RevisionProbe
from mcp_trace.capture.probe.steps.input_rounds import (
    await_answer,
    request_with_input,
    retry_members,
)
from mcp_trace.capture.probe.values import example_object
from mcp_trace.capture.routing import param_headers
from mcp_trace.protocol.json_values import Json, as_list, member
from mcp_trace.protocol.names import CAPABILITIES_KEY, LOG_LEVEL_KEY
from mcp_trace.trace.events import Effect

SLOW_SECONDS: Final = 2.0


class Tool(NamedTuple):
    """A tool that the probe may call."""

    name: str
    arguments: Json
    definition: Json
    read_only: bool

    @property
    def key(self) -> str:
        """`--call` can name one tool several times, with other arguments."""
        return f"{self.name} {self.arguments}"

    @property
    def params(self) -> Json:
        return {"name": self.name, "arguments": self.arguments}

    @property
    def task_support(self) -> object:
        return member(self.definition, "execution", "taskSupport")


def chosen_tools(probe: RevisionProbe) -> list[Tool]:
    choice, facts, tools = probe.settings.tools, probe.facts, []
    _check_skipped(probe)
    for definition in probe.items("tools/list"):
        name, schema = definition["name"], definition.get("inputSchema")
        # On a revision without annotations, what a newer revision showed still counts.
        if member(definition, "annotations", "readOnlyHint") is True:
            facts.read_only_tools.add(name)
        elif probe.traits.has_tool_annotations or "annotations" in definition:
            facts.read_only_tools.discard(name)
        if not choice.allows(name, name in facts.read_only_tools):
            continue
        if probe.traits.has_routing_headers and probe.client.http:
            try:
                probe.client.param_headers[name] = param_headers(schema)
            except ValueError:
                facts.note(
                    f"The tool {name} has an invalid x-mcp-header, so clients drop it.",
                    _effect(probe, name),
                )
                continue
        for given in choice.named.get(name, [None]):
            arguments = _example_arguments(probe, name, schema) if given is None else given
            if arguments is not None:
                tools.append(Tool(name, arguments, definition, name in facts.read_only_tools))
    return tools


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


def _check_skipped(probe: RevisionProbe) -> None:
    """A misspelt --skip would protect nothing, so a near miss ends the probe before any call."""
    listed = {definition["name"] for definition in probe.items("tools/list")}
    skipped = probe.settings.tools.skipped
    for name in sorted(skipped - listed - probe.facts.listed_tools):
        for meant in difflib.get_close_matches(name, sorted(listed - skipped), 1, 0.85):
            raise ProbeError(f"--skip {name}: the server lists no such tool; is {meant} meant?")


def is_quick(probe: RevisionProbe, tool: Tool) -> bool:
    return probe.facts.call_seconds.get(tool.key, 0) < SLOW_SECONDS


async def call_tool(probe: RevisionProbe, tool: Tool) -> None:
    client, facts = probe.client, probe.facts
    asked, logs, started = len(client.reduced_capabilities), client.log_count, time.monotonic()
    meta = {LOG_LEVEL_KEY: "debug"} if client.stateless and probe.declares("logging") else {}
    call = await request_with_input(client, "tools/call", tool.params, meta=meta)
    facts.call_seconds[tool.key] = time.monotonic() - started
    if call.abandoned:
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
        if tool.read_only and is_unknown and is_quick(probe, tool):
            call = probe.client.start("tools/call", tool.params | {"name": other}, deliberate=True)
            await await_answer(probe.client, call)
            return


async def call_without_arguments(probe: RevisionProbe, tools: list[Tool]) -> None:
    """Only a read-only tool is given bad input, since the server may run it all the same."""
    for tool in tools:
        required = as_list(member(tool.definition, "inputSchema", "required"))
        if tool.read_only and required and is_quick(probe, tool):
            params: Json = tool.params | {"arguments": {}}
            call = probe.client.start("tools/call", params, deliberate=True)
            await await_answer(probe.client, call)
            return
