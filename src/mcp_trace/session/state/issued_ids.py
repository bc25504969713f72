"""The request IDs that each party has used, and so may cancel."""

from collections.abc import Hashable

from mcp_trace.protocol.ids import id_key
from mcp_trace.session.listeners import request
from mcp_trace.session.memos import Memo, remember
from mcp_trace.session.state.used_ids import UsedIds
from mcp_trace.session.subjects import CLIENT, SERVER, Notification, Party, Request


class IssuedIds(Memo):
    def __init__(self) -> None:
        self.ids: dict[Party, UsedIds] = {CLIENT: UsedIds(), SERVER: UsedIds()}
        self.early: list[Notification] = []
        """Cancellations of unknown IDs. Over HTTP, their requests may still arrive."""


@remember(on=request())
def note_issued_id(asked: Request, issued: IssuedIds) -> None:
    issued.ids[asked.sender].add(asked.key)


def cancelled_key(cancel: Notification) -> Hashable:
    """The ID that the notification cancels, or None if that is no string or integer."""
    key = id_key(cancel.params.get("requestId"))
    return key if type(key) is int or type(key) is str else None
