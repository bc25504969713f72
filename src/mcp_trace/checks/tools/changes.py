"""A server that promised to announce changes to its tools does so."""

from collections.abc import Hashable

from mcp_trace.checks.registry import check
from mcp_trace.checks.tools.listed import TOOL_LIST
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, quote
from mcp_trace.protocol.capabilities import declares
from mcp_trace.protocol.ids import id_key
from mcp_trace.protocol.json_values import as_object
from mcp_trace.protocol.names import SUBSCRIPTION_KEY
from mcp_trace.session.context import Evidence
from mcp_trace.session.listeners import notification, session_end
from mcp_trace.session.memos import Memo, remember
from mcp_trace.session.state.tools import TOOLS_CHANGED, ToolList, note_tool_page
from mcp_trace.session.subjects import CLIENT, SERVER, Notification, Result, SessionEnd


class ToolChanges(Memo):
    """Compares each complete listing with the previous one since the last announced change."""

    names: set[str] | None = None
    line = 0
    subscription: Hashable = None
    """The ID of the `subscriptions/listen` request that asked to hear of changes."""
    subscribed_seq = -1
    unannounced: Problem | None = None
    was_announced = False


@check(on=session_end(SERVER), needs=Evidence.ORDER | Evidence.COMPLETE | Evidence.ONE_CLIENT)
def tool_change_is_announced(end: SessionEnd, changes: ToolChanges) -> Verdict:
    """Only stdio shows that the server had a way to send the notification all along."""
    session, problem = end.session, changes.unannounced
    if not declares(session.server_capabilities, "tools", "listChanged"):
        return None
    if problem is None:
        return OK if changes.was_announced else None
    listen = session.in_flight[CLIENT].requests.get(changes.subscription)
    is_listening = not session.traits.has_listen_streams or (listen and not listen.cancelled)
    if not session.is_stdio or not is_listening:
        return None
    # The notification may follow the list, so it is missing only if the server exited normally.
    closing = session.closed.get(SERVER)
    return problem if closing is not None and closing.event.event == "transport-close" else None


@remember(on=TOOL_LIST, after=note_tool_page)
def note_tool_set(page: Result, changes: ToolChanges, tools: ToolList) -> None:
    listing = tools.complete
    if (
        not listing
        or listing.answered_seq != page.seq
        or listing.asked_seq < changes.subscribed_seq
    ):
        return
    names = listing.lines
    differing = set() if changes.names is None else changes.names.symmetric_difference(names)
    if differing and changes.unannounced is None:
        name = min(differing)
        changes.unannounced = Problem(
            f"Tool {quote(name)} {'appeared in' if name in names else 'left'} the list, but the "
            f"server, which declared `listChanged`, sent no {TOOLS_CHANGED}.",
            thing=SESSION,
            on=page,
            see=changes.line,
        )
    changes.names, changes.line = set(names), page.event.line


@remember(on=notification(TOOLS_CHANGED, "notifications/subscriptions/acknowledged", by=SERVER))
def note_tool_announcement(sent: Notification, changes: ToolChanges) -> None:
    if sent.method == TOOLS_CHANGED:
        changes.was_announced = True
    elif as_object(sent.params.get("notifications")).get("toolsListChanged") is True:
        changes.subscription = id_key(sent.meta.get(SUBSCRIPTION_KEY))
        changes.subscribed_seq = sent.seq
    else:
        return
    changes.names = changes.unannounced = None
