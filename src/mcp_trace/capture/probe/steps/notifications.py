"""Asking for what a server sends unprompted: logs, changes to lists, updates of resources."""

from typing import Final

from mcp_trace.capture.probe.state import RevisionProbe
from mcp_trace.protocol.json_values import Json
from mcp_trace.protocol.names import LISTEN

_MAX_SUBSCRIPTIONS: Final = 3
_SETTLE_SECONDS: Final = 0.1
_HEADERS_SECONDS: Final = 0.5
_OPENING_SECONDS: Final = 2.0


async def open_stream(probe: RevisionProbe) -> None:
    """The GET stream of the revisions with a handshake."""
    client = probe.client
    if client.http:
        stream = probe.stream = client.http.request_without_body("GET", {})
        # Some servers hold back the headers until they have something to send.
        await client.wait_for_any(_HEADERS_SECONDS, stream.opened, stream.closed)


async def set_log_level(probe: RevisionProbe, level: str) -> None:
    await probe.client.request("logging/setLevel", {"level": level})


async def announce_roots(probe: RevisionProbe) -> None:
    await probe.client.notify("notifications/roots/list_changed")
    await probe.client.check_alive()


async def subscribe(probe: RevisionProbe) -> None:
    for uri in _subscribable_uris(probe):
        if (await probe.client.request("resources/subscribe", {"uri": uri})).result is not None:
            probe.subscribed.append(uri)


async def listen(probe: RevisionProbe) -> None:
    """Open a wide and a narrow subscription, to expose a server that mixes them up."""
    wanted: Json = {
        f"{kind}ListChanged": True
        for kind in ("tools", "prompts", "resources")
        if probe.declares(kind, "listChanged")
    }
    if watched := _subscribable_uris(probe):
        wanted["resourceSubscriptions"] = watched
    filters = [wanted, dict([next(iter(wanted.items()))])] if len(wanted) > 1 else [wanted]
    for notifications in filter(None, filters):
        call = probe.client.start(LISTEN, {"notifications": notifications})
        probe.listening.append(call)
        await probe.client.wait(call, _OPENING_SECONDS, call.notified)


async def unsubscribe(probe: RevisionProbe) -> None:
    if probe.thorough:
        await probe.client.pause(_SETTLE_SECONDS)
    while probe.subscribed:
        await probe.client.request("resources/unsubscribe", {"uri": probe.subscribed.pop()})
    while probe.listening:
        await probe.client.cancel(probe.listening.pop())
    await probe.client.check_alive()


def _subscribable_uris(probe: RevisionProbe) -> list[str]:
    if not probe.declares("resources", "subscribe"):
        return []
    return [resource["uri"] for resource in probe.items("resources/list")[:_MAX_SUBSCRIPTIONS]]
