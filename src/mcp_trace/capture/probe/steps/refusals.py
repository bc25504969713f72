"""Requests that a server has to refuse on any transport. Each is marked `deliberate`."""

from collections.abc import Iterator
from typing import Any, Final

from mcp_trace.capture.probe import uri_templates
from mcp_trace.capture.probe.protocol import UNSUPPORTED_VERSION, Json
from mcp_trace.capture.probe.steps.content import required_arguments
from mcp_trace.capture.probe.steps.lists import declared_lists, harmless_method
from mcp_trace.capture.probe.visit import Step, Visit
from mcp_trace.protocol.names import (
    CAPABILITIES_KEY,
    CLIENT_INFO_KEY,
    LOG_LEVEL_KEY,
    VERSION_HEADER,
    VERSION_KEY,
)

UNKNOWN: Final = "mcp-trace-probe-unknown"
_UNKNOWN_URI: Final = "mcp-trace-probe://unknown/resource"


def refusal(name: str, method: str, params: Json | None = None, **options: Any) -> Step:
    """A step that sends one faulty request. The options are those of `Client.start`."""

    async def run(visit: Visit) -> None:
        await visit.client.request(method, params, deliberate=True, **options)

    return Step(name, run)


def refusals(visit: Visit) -> Iterator[Step]:
    for method in declared_lists(visit):
        yield refusal(f"a bad cursor in {method}", method, {"cursor": "mcp-trace-probe:invented"})
    yield from _unknown_names(visit)
    if visit.client.stateless:
        yield from _bad_metadata(visit)
    elif visit.declares("logging"):
        yield refusal("a bad log level", "logging/setLevel", {"level": UNKNOWN})
    yield refusal("an unknown method", "mcp-trace-probe/unknown")
    yield Step("an unknown notification", _notify_unknown)


def _unknown_names(visit: Visit) -> Iterator[Step]:
    templates = [item["uriTemplate"] for item in visit.items("resources/templates/list")]
    catch_all = any(uri_templates.could_match(template, _UNKNOWN_URI) for template in templates)
    if visit.declares("resources") and not catch_all:
        yield refusal("an unknown resource", "resources/read", {"uri": _UNKNOWN_URI})
    if not visit.declares("prompts"):
        return
    yield refusal("an unknown prompt", "prompts/get", {"name": UNKNOWN})
    for prompt in [item for item in visit.items("prompts/list") if required_arguments(item)][:1]:
        params = {"name": prompt["name"], "arguments": {}}
        yield refusal("a prompt without its arguments", "prompts/get", params)
    if visit.declares("completions"):
        params = {
            "ref": {"type": "ref/prompt", "name": UNKNOWN},
            "argument": {"name": UNKNOWN, "value": ""},
        }
        yield refusal("completion for an unknown prompt", "completion/complete", params)


def _bad_metadata(visit: Visit) -> Iterator[Step]:
    method = harmless_method(visit)
    yield refusal("a request with no capabilities", method, meta={CAPABILITIES_KEY: None})
    # The one request here that has to be served: a client only should name itself.
    yield refusal("a request with no clientInfo", "server/discover", meta={CLIENT_INFO_KEY: None})
    if visit.declares("logging"):
        yield refusal("a bad log level", method, meta={LOG_LEVEL_KEY: UNKNOWN})
    # A process is asked in its first request. A common SDK checks no later one, against the rule.
    if visit.client.http or visit.settings.revision:
        yield refusal(
            "an unsupported version",
            method,
            meta={VERSION_KEY: UNSUPPORTED_VERSION},
            headers={VERSION_HEADER: UNSUPPORTED_VERSION},
        )


async def _notify_unknown(visit: Visit) -> None:
    await visit.client.notify("notifications/mcp-trace-probe/unknown", deliberate=True)
    await visit.client.check_alive()
