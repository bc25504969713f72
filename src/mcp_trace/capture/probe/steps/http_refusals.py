"""Requests whose HTTP headers a server has to refuse, or to read with care."""

import base64
from collections.abc import Iterator

from mcp_trace.capture.probe.link import Headers
from mcp_trace.capture.probe.protocol import NOWHERE, UNSUPPORTED_VERSION, Json
from mcp_trace.capture.probe.steps.lists import harmless_method
from mcp_trace.capture.probe.steps.refusals import UNKNOWN, refusal
from mcp_trace.capture.probe.steps.rounds import await_answer
from mcp_trace.capture.probe.steps.tools import Tool, is_quick
from mcp_trace.capture.probe.values import validator
from mcp_trace.capture.probe.visit import Step, Visit
from mcp_trace.capture.routing import member
from mcp_trace.protocol.names import SESSION_HEADER, VERSION_HEADER, VERSION_KEY

_MAX_EMPTIED = 3


def http_refusals(visit: Visit, tools: list[Tool]) -> Iterator[Step]:
    method = harmless_method(visit)
    yield refusal("a foreign Origin", method, headers={"origin": f"https://{NOWHERE}"})
    if visit.client.stateless:
        yield from _routing_faults(visit, [tool for tool in tools if is_quick(visit, tool)])
        return
    if visit.revision >= "2025-06-18":
        unsupported = {VERSION_HEADER: UNSUPPORTED_VERSION}
        yield refusal("an unsupported version header", method, headers=unsupported)
    if visit.client.http and visit.client.http.session_id:
        yield refusal("no session ID", method, headers={SESSION_HEADER: None})
        yield Step("a notification with no session ID", _notify_without_session)


async def use_ended_session(visit: Visit) -> None:
    """The last step of a session."""
    if (link := visit.client.http) and (ended := link.session_id) and await link.end_session():
        headers = {SESSION_HEADER: ended}
        await visit.client.request(harmless_method(visit), headers=headers, deliberate=True)


def older_client_faults(visit: Visit) -> Iterator[Step]:
    """For a server of 2026-07-28 alone: one with both eras may take these for the older one."""
    method = harmless_method(visit)
    yield refusal("a request with no version", method, meta={VERSION_KEY: None})
    if visit.client.http:
        yield refusal("no version header", method, headers={VERSION_HEADER: None})
        yield refusal("a needless session ID", method, headers={SESSION_HEADER: UNKNOWN})
        for verb in ("GET", "DELETE"):
            yield Step(f"a {verb}", _use_verb, (verb,))


def _routing_faults(visit: Visit, tools: list[Tool]) -> Iterator[Step]:
    method = harmless_method(visit)
    yield refusal("a version header that differs", method, meta={VERSION_KEY: UNSUPPORTED_VERSION})
    yield refusal("no Mcp-Method", method, headers={"mcp-method": None})
    yield refusal("an Mcp-Method that differs", method, headers={"mcp-method": "prompts/get"})
    if named := _named_request(visit, tools):
        method, params, name = named
        yield Step("an encoded Mcp-Name", _send, (method, params, {"mcp-name": _encoded(name)}))
        for label, value in (("no Mcp-Name", None), ("an Mcp-Name that differs", UNKNOWN)):
            yield Step(label, _send, (method, params, {"mcp-name": value}, True))
    tried: set[type] = set()
    for tool in tools:
        for path, suffix in visit.client.param_headers.get(tool.name, {}).items():
            value = member(tool.arguments, *path)
            if value is not None and type(value) not in tried:
                tried.add(type(value))
                yield from _parameter_faults(tool, f"mcp-param-{suffix.lower()}", value)
    for tool in tools:
        yield from _empty_parameters(visit, tool)


def _empty_parameters(visit: Visit, tool: Tool) -> Iterator[Step]:
    """Proper calls in which a mirrored argument is absent or null, and so has no header."""
    names = [path[0] for path in visit.client.param_headers.get(tool.name, {}) if len(path) == 1]
    fits = validator(tool.definition.get("inputSchema")) if names and tool.read_only else None
    for name in names[:_MAX_EMPTIED]:
        rest = {key: value for key, value in tool.arguments.items() if key != name}
        for arguments in (rest, rest | {name: None}):
            if fits and fits(arguments):
                params = tool.params | {"arguments": arguments}
                yield Step(f"{tool.name} without {name}", _send, ("tools/call", params, {}))


def _parameter_faults(tool: Tool, header: str, value: object) -> Iterator[Step]:
    def step(label: str, sent: str | None, deliberate: bool = True) -> Step:
        return Step(label, _send, ("tools/call", tool.params, {header: sent}, deliberate))

    yield step(f"no {header}", None)
    yield step(f"{header} with another value", UNKNOWN)
    yield step(f"{header} with invalid characters", "caf\u00e9")
    if isinstance(value, str):
        yield step(f"an encoded {header}", _encoded(value), deliberate=False)
    elif type(value) is int:
        yield step(f"{header} with a decimal point", f"{value}.0")


def _named_request(visit: Visit, tools: list[Tool]) -> tuple[str, Json, str] | None:
    """A request that has an Mcp-Name, and does the least if the server runs it."""
    for resource in visit.items("resources/list"):
        return "resources/read", {"uri": resource["uri"]}, resource["uri"]
    for prompt in visit.items("prompts/list"):
        if not prompt.get("arguments"):
            return "prompts/get", {"name": prompt["name"]}, prompt["name"]
    for tool in sorted(tools, key=lambda tool: not tool.read_only):
        return "tools/call", tool.params, tool.name
    return None


def _encoded(text: str) -> str:
    return f"=?base64?{base64.b64encode(text.encode(errors='replace')).decode()}?="


async def _send(
    visit: Visit, method: str, params: Json, headers: Headers, deliberate: bool = False
) -> None:
    call = visit.client.start(method, params, headers=headers, deliberate=deliberate)
    await await_answer(visit.client, call)


async def _notify_without_session(visit: Visit) -> None:
    method = "notifications/roots/list_changed"
    await visit.client.notify(method, headers={SESSION_HEADER: None}, deliberate=True)


async def _use_verb(visit: Visit, verb: str) -> None:
    if link := visit.client.http:
        flight = link.ask(verb, {}, deliberate=True)
        await visit.client.until(visit.client.timeout, flight.opened, flight.over)
        await visit.client.until(0.05, flight.over)
        flight.hang_up()
