"""The views that a server's tools name, under the apps extension."""

from mcp_trace.protocol.extensions import APPS, declared_in
from mcp_trace.protocol.extensions.apps import SCHEME, view_of
from mcp_trace.protocol.json_values import member, objects
from mcp_trace.protocol.names import list_changed
from mcp_trace.session.listeners import notification, result
from mcp_trace.session.memos import Memo, Recent, remember
from mcp_trace.session.subjects import SERVER, Notification, Result, Session


class Views(Memo):
    def __init__(self) -> None:
        self.by_tool: Recent[str, str] = Recent(1000)
        self.app_only: Recent[str, bool] = Recent(1000)
        """Whether each of those tools is hidden from the model."""
        self.has_seen_tools = False

    def tool_of(self, uri: object) -> str | None:
        return next((tool for tool, view in self.by_tool.items() if view == uri), None)

    def is_view(self, uri: object, session: Session) -> bool:
        """Older frameworks use the scheme too, so alone it counts only while no tool is known."""
        if self.has_seen_tools:
            return self.tool_of(uri) is not None
        has_scheme = type(uri) is str and uri.startswith(SCHEME)
        return has_scheme and APPS in declared_in(session.server_capabilities)


@remember(on=result("tools/list", by=SERVER))
def note_views(page: Result, views: Views) -> None:
    views.has_seen_tools = True
    if page.request and page.request.params.get("cursor") is None:
        views.by_tool.clear()  # A tool that has left the list may have taken its view along.
    for tool in objects(page.result.get("tools"), having="name"):
        views.by_tool.pop(tool["name"], None)
        if (uri := view_of(tool)) is not None:
            views.by_tool.put(tool["name"], uri)
            views.app_only.put(tool["name"], member(tool, "_meta", "ui", "visibility") == ["app"])


@remember(on=notification(list_changed("tools"), by=SERVER))
def forget_views(change: Notification, views: Views) -> None:
    views.by_tool.clear()
