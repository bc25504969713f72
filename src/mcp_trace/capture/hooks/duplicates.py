"""Keeps one view of the traffic that several hooks saw."""

import json
import math
from collections import defaultdict
from collections.abc import Hashable
from typing import Final

from mcp_trace.capture.hooks.spool import Channel, View
from mcp_trace.protocol.json_values import member
from mcp_trace.protocol.names import SESSION_HEADER

# The client's end knows the test, and the view nearest to a socket or a pipe sees the most.
_HTTP: Final[tuple[View, ...]] = (
    "http-client",
    "http-server",
    "http-sdk-client",
    "http-handler",
    "http-transport",
)
_BETTER_VIEWS: Final[dict[View, tuple[View, ...]]] = {
    **{view: _HTTP[:rank] for rank, view in enumerate(_HTTP)},
    "stdio-server": ("stdio-client",),
    "other-client": ("memory", "stdio-client", "stdio-server", *_HTTP),
}
# The clocks of Node and Python differ a little.
_SLACK_SECONDS: Final = 0.002


def without_duplicates(channels: list[Channel]) -> list[Channel]:
    """Two channels are one if they begin with the same request, awaited at the same time."""
    waits: dict[tuple[View, Hashable], list[tuple[float, float]]] = defaultdict(list)
    for channel in channels:
        waits[channel.opening.view, _beginning(channel)].append(_first_wait(channel))

    def is_duplicate(channel: Channel) -> bool:
        beginning, (start, end) = _beginning(channel), _first_wait(channel)
        return any(
            other_start - _SLACK_SECONDS <= end and start <= other_end + _SLACK_SECONDS
            for view in _BETTER_VIEWS.get(channel.opening.view, ())
            for other_start, other_end in waits[view, beginning]
        )

    return [channel for channel in channels if not is_duplicate(channel)]


def _beginning(channel: Channel) -> Hashable:
    # A hook that sees parsed messages may lose members, such as those that are null.
    message = channel.first_request
    names = [member(message, "params", *path) for path in (("name",), ("clientInfo", "name"))]
    request = json.dumps([message.get("method"), message.get("id"), names])
    return channel.opening.verb or "POST", channel.request_headers.get(SESSION_HEADER), request


def _first_wait(channel: Channel) -> tuple[float, float]:
    """From the channel's opening until the first answer to its client."""
    has_asked = channel.is_http
    for record in channel.records:
        if has_asked and (record.sender == "server" or record.kind in ("response", "end")):
            return channel.opening.time, record.time
        has_asked = has_asked or record.sender == "client"
    return channel.opening.time, math.inf
