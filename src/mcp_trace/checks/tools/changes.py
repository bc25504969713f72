"""A server that promised to announce changes to its tools does so."""

from collections.abc import Hashable
from typing import Final

from mcp_trace.checks.capabilities import declares
from mcp_trace.checks.registry import check
from mcp_trace.checks.tools.listed import TOOL_LIST, Listings
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, quote
from mcp_trace.protocol.names import SUBSCRIPTION_KEY
from mcp_trace.session.context import Evidence
from mcp_trace.session.listeners import notification, session_end
from mcp_trace.session.memos import Memo, remember
from mcp_trace.session.subjects import (
    CLIENT,
    SERVER,
    Notification,
    Result,
    SessionEnd,
    as_object,
    wire_key,
)

_CHANGED: Final = "notifications/tools/list_changed"


class ToolChanges(Memo):
    def __init__(self) -> None:
        self.listings = Listings()
        self.names: set[str] | None = None
        self.line = 0
        self.subscription: Hashable = None
        self.unannounced: Problem | None = None
        self.was_announced = False


@check(on=session_end(SERVER), needs=Evidence.ORDER | Evidence.COMPLETE | Evidence.ONE_CLIENT)
def tool_change_is_announced(end: SessionEnd, changes: ToolChanges) -> Verdict:
    """Only stdio shows that the server had a way to send the notification all along."""
    session, problem = end.session, changes.unannounced
    if not declares(session.server_capabilities, "tools", "listChanged"):
        return None
    if problem is None:
        return OK if changes.was_announced else None
    listen = session.in_flight[CLIENT].requests.get(changes.subscription)
    if not session.is_stdio or (session.is_modern and (listen is None or listen.cancelled)):
        return None
    # The notification may follow the list, so the server must have run on to its own end.
    closing = session.closed.get(SERVER)
    return problem if closing is not None and closing.event.event == "transport-close" else None


@remember(on=TOOL_LIST)
def note_tool_set(page: Result, changes: ToolChanges) -> None:
    names = changes.listings.names_through(page)
    changes.listings.add(page)
    if names is None:
        return
    differing = set() if changes.names is None else changes.names.symmetric_difference(names)
    if differing and changes.unannounced is None:
        name = min(differing)
        changes.unannounced = Problem(
            f"Tool {quote(name)} {'appeared in' if name in names else 'left'} the list, but the "
            f"server, which declared `listChanged`, sent no {_CHANGED}.",
            thing=SESSION,
            on=page,
            see=changes.line,
        )
    changes.names, changes.line = set(names), page.event.line


@remember(on=notification(_CHANGED, "notifications/subscriptions/acknowledged", by=SERVER))
def note_tool_announcement(sent: Notification, changes: ToolChanges) -> None:
    if sent.method == _CHANGED:
        changes.was_announced = True
    elif as_object(sent.params.get("notifications")).get("toolsListChanged") is True:
        changes.subscription = wire_key(sent.meta.get(SUBSCRIPTION_KEY))
    else:
        return
    changes.listings.forget(sent.seq)
    changes.names = changes.unannounced = None
