"""Tool calls: which are allowed, and the ways to make them."""

import difflib
import time
from collections import Counter
from typing import Final, NamedTuple

from mcp_trace.capture.probe.protocol import Json, as_list
from mcp_trace.capture.probe.settings import ProbeError
from mcp_trace.capture.probe.steps.rounds import await_answer, retry_members, see_through
from mcp_trace.capture.probe.values import fitting_object
from mcp_trace.capture.probe.visit import Visit
from mcp_trace.capture.routing import member, param_headers
from mcp_trace.protocol.names import CAPABILITIES_KEY, LOG_LEVEL_KEY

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


def chosen_tools(visit: Visit) -> list[Tool]:
    choice, notebook, tools = visit.settings.tools, visit.notebook, []
    _check_skipped(visit)
    for definition in visit.items("tools/list"):
        name, schema = definition["name"], definition.get("inputSchema")
        notebook.listed.add(name)
        if member(definition, "annotations", "readOnlyHint") is True:
            notebook.read_only.add(name)
        elif visit.revision != "2024-11-05" or "annotations" in definition:
            notebook.read_only.discard(name)  # that revision has no annotations to show
        if not choice.allows(name, name in notebook.read_only):
            continue
        if visit.client.stateless and visit.client.http:
            try:
                visit.client.param_headers[name] = param_headers(schema)
            except (ValueError, RecursionError):
                notebook.note(f"The tool {name} has an invalid x-mcp-header, so clients drop it.")
                continue
        for given in choice.named.get(name, [None]):
            arguments = _made_arguments(visit, name, schema) if given is None else given
            if arguments is not None:
                tools.append(Tool(name, arguments, definition, name in notebook.read_only))
    return tools


def _made_arguments(visit: Visit, name: str, schema: object) -> Json | None:
    mirrored = visit.client.param_headers.get(name, {})
    arguments = fitting_object(schema, frozenset(part for path in mirrored for part in path))
    if arguments is None and (arguments := fitting_object(schema)) is None:
        visit.notebook.note(f"Found no arguments for {name}; give them as --call '{name}=JSON'.")
    return arguments


def _check_skipped(visit: Visit) -> None:
    """A misspelt --skip would protect nothing, so a near miss ends the probe before any call."""
    listed = {definition["name"] for definition in visit.items("tools/list")}
    skipped = visit.settings.tools.skipped
    for name in sorted(skipped - listed - visit.notebook.listed):
        for meant in difflib.get_close_matches(name, sorted(listed - skipped), 1, 0.85):
            raise ProbeError(f"--skip {name}: the server lists no such tool; is {meant} meant?")


def is_quick(visit: Visit, tool: Tool) -> bool:
    return visit.notebook.seconds.get(tool.key, 0) < SLOW_SECONDS


async def call_tool(visit: Visit, tool: Tool) -> None:
    client, notebook = visit.client, visit.notebook
    asked, logs, started = len(client.lesser_offers), client.logs, time.monotonic()
    meta = {LOG_LEVEL_KEY: "debug"} if client.stateless and visit.declares("logging") else {}
    call = await see_through(client, "tools/call", tool.params, meta=meta)
    notebook.seconds[tool.key] = time.monotonic() - started
    if call.abandoned:
        notebook.note(f"The tool {tool.name} was cancelled after --timeout ({client.timeout:g} s).")
    if offers := client.lesser_offers[asked:]:
        notebook.asking.setdefault(tool.key, []).extend(offers)
    if meta and client.logs > logs and is_quick(visit, tool):
        await see_through(client, "tools/call", tool.params)  # no level, so no log is allowed


async def call_and_decline(visit: Visit, tool: Tool) -> None:
    visit.client.answers.declining = True
    try:
        await see_through(visit.client, "tools/call", tool.params)
    finally:
        visit.client.answers.declining = False


async def call_offering(visit: Visit, tool: Tool, offer: Json) -> None:
    """On 2026-07-28, where each request has its own capabilities."""
    call = visit.client.start("tools/call", tool.params, meta={CAPABILITIES_KEY: offer})
    await await_answer(visit.client, call)


async def retry_without_input(visit: Visit, tool: Tool) -> None:
    """A server should ask again for input that a retry leaves out."""
    client = visit.client
    first = client.start("tools/call", tool.params)
    await await_answer(client, first)
    retry = retry_members(client, first)
    if retry and "inputResponses" in retry:
        params: Json = tool.params | retry | {"inputResponses": {}}
        await await_answer(client, client.start("tools/call", params, deliberate=True))


async def call_in_other_case(visit: Visit, tools: list[Tool]) -> None:
    """An unknown name that, if the server runs it all the same, leads to a read-only tool."""
    spellings = Counter(name.casefold() for name in visit.notebook.listed)
    for tool in tools:
        other = tool.name.swapcase()
        is_unknown = other != tool.name and spellings[other.casefold()] == 1
        if tool.read_only and is_unknown and is_quick(visit, tool):
            call = visit.client.start("tools/call", tool.params | {"name": other}, deliberate=True)
            await await_answer(visit.client, call)
            return


async def call_without_arguments(visit: Visit, tools: list[Tool]) -> None:
    """Only a read-only tool is given bad input, since the server may run it all the same."""
    for tool in tools:
        required = as_list(member(tool.definition, "inputSchema", "required"))
        if tool.read_only and required and is_quick(visit, tool):
            params: Json = tool.params | {"arguments": {}}
            call = visit.client.start("tools/call", params, deliberate=True)
            await await_answer(visit.client, call)
            return
