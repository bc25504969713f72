"""Requests whose HTTP headers a server has to refuse, or to read with care."""

from collections.abc import Iterator

from mcp_trace.capture.probe.authorization import fetch_resource_metadata
from mcp_trace.capture.probe.constants import UNKNOWN_NAME, UNKNOWN_REVISION
from mcp_trace.capture.probe.state import RevisionProbe, Step
from mcp_trace.capture.probe.steps.faults import faulty_request
from mcp_trace.capture.probe.steps.input_rounds import await_answer
from mcp_trace.capture.probe.steps.lists import harmless_method
from mcp_trace.capture.probe.steps.tools import Tool, is_quick
from mcp_trace.capture.probe.transports.base import Headers
from mcp_trace.capture.routing import in_base64
from mcp_trace.protocol.headers import METHOD_HEADER, NAME_HEADER
from mcp_trace.protocol.json_values import Json, member
from mcp_trace.protocol.names import SESSION_HEADER, VERSION_HEADER, VERSION_KEY
from mcp_trace.protocol.schemas.exact import exact_validator
from mcp_trace.protocol.schemas.scalars import INVALID_HOST

_MAX_OMITTED_PARAMETERS = 3


def http_faults(probe: RevisionProbe, tools: list[Tool]) -> Iterator[Step]:
    method = harmless_method(probe)
    yield faulty_request("a foreign Origin", method, headers={"origin": f"https://{INVALID_HOST}"})
    if probe.traits.has_routing_headers:
        yield from _routing_faults(probe, [tool for tool in tools if is_quick(probe, tool)])
        return
    if probe.traits.has_version_header:
        unsupported = {VERSION_HEADER: UNKNOWN_REVISION}
        yield faulty_request("an unsupported version header", method, headers=unsupported)
    if probe.client.http and probe.client.http.session_id:
        yield faulty_request("no session ID", method, headers={SESSION_HEADER: None})
        yield Step("a notification with no session ID", _notify_without_session)


def credential_faults(probe: RevisionProbe) -> Iterator[Step]:
    given = probe.settings.headers.get("authorization", "")
    if probe.thorough and given.lower().startswith("bearer "):
        yield Step("a missing and an invalid token", _try_without_token)


async def use_ended_session(probe: RevisionProbe) -> None:
    """End the session and then use its ID. No step can follow this one."""
    transport = probe.client.http
    if transport and (ended := transport.session_id) and await transport.end_session():
        headers = {SESSION_HEADER: ended}
        await probe.client.request(harmless_method(probe), headers=headers, deliberate=True)


def older_client_faults(probe: RevisionProbe) -> Iterator[Step]:
    """Only for a purely stateless server. Any other may assume that an older client sent them."""
    method = harmless_method(probe)
    yield faulty_request("a request with no version", method, meta={VERSION_KEY: None})
    if probe.client.http:
        yield faulty_request("no version header", method, headers={VERSION_HEADER: None})
        yield faulty_request(
            "a needless session ID", method, headers={SESSION_HEADER: UNKNOWN_NAME}
        )
        for verb in ("GET", "DELETE"):
            yield Step(f"a {verb}", _use_verb, (verb,))


def _routing_faults(probe: RevisionProbe, tools: list[Tool]) -> Iterator[Step]:
    method = harmless_method(probe)
    yield faulty_request(
        "a version header that differs", method, meta={VERSION_KEY: UNKNOWN_REVISION}
    )
    yield faulty_request("no Mcp-Method", method, headers={METHOD_HEADER: None})
    yield faulty_request(
        "an Mcp-Method that differs", method, headers={METHOD_HEADER: "prompts/get"}
    )
    if named := _named_request(probe, tools):
        method, params, name = named
        yield Step("an encoded Mcp-Name", _send, (method, params, {NAME_HEADER: in_base64(name)}))
        for label, value in (("no Mcp-Name", None), ("an Mcp-Name that differs", UNKNOWN_NAME)):
            yield Step(label, _send, (method, params, {NAME_HEADER: value}, True))
    tried: set[type] = set()
    for tool in tools:
        for path, suffix in probe.client.param_headers.get(tool.name, {}).items():
            value = member(tool.arguments, *path)
            if value is not None and type(value) not in tried:
                tried.add(type(value))
                yield from _parameter_faults(tool, f"mcp-param-{suffix.lower()}", value)
    for tool in tools:
        yield from _empty_parameters(probe, tool)


def _empty_parameters(probe: RevisionProbe, tool: Tool) -> Iterator[Step]:
    """Proper calls in which a mirrored argument is absent or null, and so has no header."""
    names = [path[0] for path in probe.client.param_headers.get(tool.name, {}) if len(path) == 1]
    fits = exact_validator(tool.definition.get("inputSchema")) if names and tool.read_only else None
    for name in names[:_MAX_OMITTED_PARAMETERS]:
        rest = {key: value for key, value in tool.arguments.items() if key != name}
        for arguments in (rest, rest | {name: None}):
            if fits and fits.accepts(arguments):
                params = tool.params | {"arguments": arguments}
                yield Step(f"{tool.name} without {name}", _send, ("tools/call", params, {}))


def _parameter_faults(tool: Tool, header: str, value: object) -> Iterator[Step]:
    def step(label: str, sent: str | None, deliberate: bool = True) -> Step:
        return Step(label, _send, ("tools/call", tool.params, {header: sent}, deliberate))

    yield step(f"no {header}", None)
    yield step(f"{header} with another value", UNKNOWN_NAME)
    yield step(f"{header} with invalid characters", "caf\u00e9")
    if isinstance(value, str):
        yield step(f"an encoded {header}", in_base64(value), deliberate=False)
    elif type(value) is int:
        yield step(f"{header} with a decimal point", f"{value}.0")


def _named_request(probe: RevisionProbe, tools: list[Tool]) -> tuple[str, Json, str] | None:
    """A request that has an Mcp-Name, and does the least if the server runs it."""
    for resource in probe.items("resources/list"):
        return "resources/read", {"uri": resource["uri"]}, resource["uri"]
    for prompt in probe.items("prompts/list"):
        if not prompt.get("arguments"):
            return "prompts/get", {"name": prompt["name"]}, prompt["name"]
    for tool in sorted(tools, key=lambda tool: not tool.read_only):
        return "tools/call", tool.params, tool.name
    return None


async def _send(
    probe: RevisionProbe, method: str, params: Json, headers: Headers, deliberate: bool = False
) -> None:
    call = probe.client.start(method, params, headers=headers, deliberate=deliberate)
    await await_answer(probe.client, call)


async def _notify_without_session(probe: RevisionProbe) -> None:
    method = "notifications/roots/list_changed"
    await probe.client.notify(method, headers={SESSION_HEADER: None}, deliberate=True)


async def _use_verb(probe: RevisionProbe, verb: str) -> None:
    if transport := probe.client.http:
        channel = transport.request_without_body(verb, {}, deliberate=True)
        await probe.client.wait_for_any(probe.client.timeout, channel.opened, channel.closed)
        await probe.client.wait_for_any(0.05, channel.closed)
        channel.close()


async def _try_without_token(probe: RevisionProbe) -> None:
    client, method = probe.client, harmless_method(probe)
    await client.request(method)
    call = await client.request(method, headers={"authorization": None}, deliberate=True)
    # Try an invalid token only if this request needs a token at all.
    if client.http and call.channel.status == 401:
        await fetch_resource_metadata(client.http.endpoint, call.channel)
        invalid = {"authorization": f"Bearer {UNKNOWN_NAME}"}
        await client.request(method, headers=invalid, deliberate=True)
