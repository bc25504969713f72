"""Requests that a server has to refuse on any transport. Each is marked `deliberate`."""

from collections.abc import Iterator
from typing import Any, Final

from mcp_trace.capture.probe.constants import UNKNOWN_NAME, UNKNOWN_REVISION
from mcp_trace.capture.probe.state import RevisionProbe, Step
from mcp_trace.capture.probe.steps.content import required_arguments
from mcp_trace.capture.probe.steps.lists import declared_lists, harmless_method
from mcp_trace.protocol.json_values import Json
from mcp_trace.protocol.names import (
    CAPABILITIES_KEY,
    CLIENT_INFO_KEY,
    LOG_LEVEL_KEY,
    VERSION_HEADER,
    VERSION_KEY,
)

_UNKNOWN_URI: Final = "mcp-trace-probe://unknown/resource"


def faulty_request(name: str, method: str, params: Json | None = None, **options: Any) -> Step:
    """A step that sends one faulty request. The options are those of `Client.start`.

    If the fault lies in the options, the same request goes first without them. For a fault in the
    parameters, the proper twin was sent earlier in the session.
    """

    async def run(probe: RevisionProbe) -> None:
        if options:
            await probe.client.request(method, params)
        await probe.client.request(method, params, deliberate=True, **options)

    return Step(name, run)


def faults(probe: RevisionProbe) -> Iterator[Step]:
    for method in declared_lists(probe):
        yield faulty_request(
            f"a bad cursor in {method}", method, {"cursor": "mcp-trace-probe:invented"}
        )
    yield from _unknown_names(probe)
    if probe.client.stateless:
        yield from _bad_metadata(probe)
    elif probe.declares("logging"):
        yield faulty_request("a bad log level", "logging/setLevel", {"level": UNKNOWN_NAME})
    yield faulty_request("an unknown method", "mcp-trace-probe/unknown")
    yield Step("an unknown notification", _notify_unknown)


def _unknown_names(probe: RevisionProbe) -> Iterator[Step]:
    templates = [item["uriTemplate"] for item in probe.lists.get("resources/templates/list", [])]
    # A template may match any URI that begins with the text before its first variable.
    catch_all = any(_UNKNOWN_URI.startswith(template.partition("{")[0]) for template in templates)
    if probe.declares("resources") and not catch_all:
        yield faulty_request("an unknown resource", "resources/read", {"uri": _UNKNOWN_URI})
    if not probe.declares("prompts"):
        return
    yield faulty_request("an unknown prompt", "prompts/get", {"name": UNKNOWN_NAME})
    for prompt in [item for item in probe.items("prompts/list") if required_arguments(item)][:1]:
        params = {"name": prompt["name"], "arguments": {}}
        yield faulty_request("a prompt without its arguments", "prompts/get", params)
    if probe.declares("completions"):
        params = {
            "ref": {"type": "ref/prompt", "name": UNKNOWN_NAME},
            "argument": {"name": UNKNOWN_NAME, "value": ""},
        }
        yield faulty_request("completion for an unknown prompt", "completion/complete", params)


def _bad_metadata(probe: RevisionProbe) -> Iterator[Step]:
    method = harmless_method(probe)
    yield faulty_request("a request with no capabilities", method, meta={CAPABILITIES_KEY: None})
    # The server must accept this one, because `clientInfo` is optional.
    yield faulty_request(
        "a request with no clientInfo", "server/discover", meta={CLIENT_INFO_KEY: None}
    )
    if probe.declares("logging"):
        yield faulty_request("a bad log level", method, meta={LOG_LEVEL_KEY: UNKNOWN_NAME})
    # On stdio, a common SDK checks only the first request's version, and its users cannot fix that.
    # So there this is sent only if the user named the revision.
    if probe.client.http or probe.settings.revision:
        yield faulty_request(
            "an unsupported version",
            method,
            meta={VERSION_KEY: UNKNOWN_REVISION},
            headers={VERSION_HEADER: UNKNOWN_REVISION},
        )
    else:
        probe.note_held_back("An unsupported version in mid-session")


async def _notify_unknown(probe: RevisionProbe) -> None:
    await probe.client.notify("notifications/mcp-trace-probe/unknown", deliberate=True)
    await probe.client.check_alive()
