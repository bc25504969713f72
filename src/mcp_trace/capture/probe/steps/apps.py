"""A session as a host of apps. A server may show its views only to such a client."""

from collections.abc import Iterator
from typing import Final

from mcp_trace.capture.probe.capabilities import full_capabilities
from mcp_trace.capture.probe.state import RevisionProbe, Step
from mcp_trace.capture.probe.steps import content, lists, tools
from mcp_trace.protocol.extensions import APPS
from mcp_trace.protocol.extensions.apps import VIEW_TYPE, view_of
from mcp_trace.protocol.json_values import Json
from mcp_trace.protocol.revisions import TRAITS

_MAX_VIEWS: Final = 25


def offers_apps(probe: RevisionProbe) -> bool:
    """The extension asks only clients to declare it, so many servers with views do not."""
    return probe.declares("extensions", APPS) or any(map(view_of, probe.items("tools/list")))


def host_capabilities(revision: str) -> Json:
    return full_capabilities(TRAITS[revision]) | {"extensions": {APPS: {"mimeTypes": [VIEW_TYPE]}}}


def apps_plan(probe: RevisionProbe) -> Iterator[Step]:
    for method in lists.declared_lists(probe):
        if method in ("tools/list", "resources/list"):
            yield Step(method, lists.read_list, (method,))
    for uri in list(dict.fromkeys(content.app_links(probe)))[:_MAX_VIEWS]:
        yield Step(f"the resource {uri}", content.read_resource, (uri,))
    with_views = [tool for tool in tools.chosen_tools(probe) if view_of(tool.definition)]
    for tool in with_views[:_MAX_VIEWS]:
        if tools.is_quick(probe, tool):
            yield Step(f"the tool {tool.name}", tools.call_tool, (tool,))
