"""Asking for what a server sends unprompted: logs, changes to lists, updates of resources."""

from typing import Final

from mcp_trace.capture.probe.protocol import Json
from mcp_trace.capture.probe.visit import Visit

_MAX_SUBSCRIPTIONS: Final = 3
_SETTLE_SECONDS: Final = 0.1
_HEADERS_SECONDS: Final = 0.5
_OPENING_SECONDS: Final = 2.0


async def open_stream(visit: Visit) -> None:
    """The GET stream of the revisions with a handshake."""
    client = visit.client
    if client.http:
        stream = client.http.ask("GET", {})
        # Some servers hold back the headers until they have something to send.
        await client.until(_HEADERS_SECONDS, stream.opened, stream.over)


async def set_log_level(visit: Visit, level: str) -> None:
    await visit.client.request("logging/setLevel", {"level": level})


async def announce_roots(visit: Visit) -> None:
    await visit.client.notify("notifications/roots/list_changed")
    await visit.client.check_alive()


async def subscribe(visit: Visit) -> None:
    for uri in _watched(visit):
        if (await visit.client.request("resources/subscribe", {"uri": uri})).result is not None:
            visit.subscribed.append(uri)


async def listen(visit: Visit) -> None:
    """One wide subscription and one narrow, so that a notification can go to the wrong one."""
    wanted: Json = {
        f"{kind}ListChanged": True
        for kind in ("tools", "prompts", "resources")
        if visit.declares(kind, "listChanged")
    }
    if watched := _watched(visit):
        wanted["resourceSubscriptions"] = watched
    filters = [wanted, dict([next(iter(wanted.items()))])] if len(wanted) > 1 else [wanted]
    for notifications in filter(None, filters):
        call = visit.client.start("subscriptions/listen", {"notifications": notifications})
        visit.listening.append(call)
        await visit.client.wait(call, _OPENING_SECONDS, call.stirred)


async def unsubscribe(visit: Visit) -> None:
    await visit.client.until(_SETTLE_SECONDS)
    while visit.subscribed:
        await visit.client.request("resources/unsubscribe", {"uri": visit.subscribed.pop()})
    while visit.listening:
        await visit.client.cancel(visit.listening.pop())
    await visit.client.check_alive()


def _watched(visit: Visit) -> list[str]:
    if not visit.declares("resources", "subscribe"):
        return []
    return [resource["uri"] for resource in visit.items("resources/list")[:_MAX_SUBSCRIPTIONS]]
