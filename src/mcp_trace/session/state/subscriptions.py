"""The client's `subscriptions/listen` requests, and what the server has agreed to send on them."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Final

from mcp_trace.protocol.ids import id_key
from mcp_trace.protocol.json_values import as_object
from mcp_trace.protocol.names import CANCELLED, LISTEN, SUBSCRIPTION_KEY
from mcp_trace.session.exchanges import stream_owner
from mcp_trace.session.listeners import notification, request
from mcp_trace.session.memos import Memo, Recent, remember
from mcp_trace.session.subjects import CLIENT, SERVER, Notification, Request

ACKNOWLEDGED: Final = "notifications/subscriptions/acknowledged"
RESOURCE_UPDATED: Final = "notifications/resources/updated"
FILTER_FOR: Final = {
    "notifications/tools/list_changed": "toolsListChanged",
    "notifications/prompts/list_changed": "promptsListChanged",
    "notifications/resources/list_changed": "resourcesListChanged",
    RESOURCE_UPDATED: "resourceSubscriptions",
}
CHANGE_NOTIFICATIONS: Final = tuple(FILTER_FOR)
_MOST_SUBSCRIPTIONS: Final = 1000


@dataclass
class Subscription:
    request: Request
    is_shared: bool
    """An earlier subscription with this ID may still be delivering."""
    may_hear_earlier: bool
    """An earlier one had this ID, and the trace does not tell their streams apart."""
    has_begun: bool = False
    agreed: frozenset[str] = frozenset()
    """The notifications that the client asked for and the server acknowledged."""
    agreed_seq: int = -1
    latest_seq: int = -1
    """Its latest notification, where the trace does not tell the streams apart."""


class Subscriptions(Memo):
    def __init__(self) -> None:
        self.by_id: Recent[Hashable, Subscription] = Recent(_MOST_SUBSCRIPTIONS)
        self.by_seq: Recent[int, Subscription] = Recent(_MOST_SUBSCRIPTIONS)
        self.requested: set[str] = set()
        """The notifications that any subscription has asked for."""
        self.has_unmatched_acknowledgment = False

    def of(self, sent: Notification) -> Subscription | None:
        found = self._addressed_by(sent)
        # A notification may be recorded after the result that closed its stream.
        if found and found.may_hear_earlier and not found.has_begun and sent.method != ACKNOWLEDGED:
            return None
        return found

    def _addressed_by(self, sent: Notification) -> Subscription | None:
        own = stream_owner(sent)
        if own is not None and own.method == LISTEN:
            return self.by_seq.get(own.seq)
        tag = sent.meta.get(SUBSCRIPTION_KEY)
        found = None if tag is None else self.by_id.get(id_key(tag))
        return None if found is None or found.is_shared or own is not None else found


def notifications_in(holder: Request | Notification) -> frozenset[str]:
    wanted = as_object(holder.params.get("notifications"))
    return frozenset(method for method, name in FILTER_FOR.items() if wanted.get(name))


@remember(on=request(LISTEN, by=CLIENT))
def note_subscription(listen: Request, known: Subscriptions) -> None:
    earlier = known.by_id.get(listen.key)
    is_shared = earlier is not None and (earlier.is_shared or not earlier.request.answered)
    is_unnumbered = listen.exchange is not None and not listen.exchange.numbered
    subscription = Subscription(listen, is_shared, earlier is not None and is_unnumbered)
    known.by_id.put(listen.key, subscription)
    known.by_seq.put(listen.seq, subscription)
    known.requested |= notifications_in(listen)


@remember(on=notification(ACKNOWLEDGED, by=SERVER))
def note_acknowledgment(sent: Notification, known: Subscriptions) -> None:
    subscription = known.of(sent)
    if subscription is None:
        known.has_unmatched_acknowledgment = True
    else:
        subscription.has_begun = True
        subscription.agreed = notifications_in(sent) & notifications_in(subscription.request)
        subscription.agreed_seq = sent.seq


@remember(on=notification(ACKNOWLEDGED, CANCELLED, *CHANGE_NOTIFICATIONS, by=SERVER))
def note_delivery(sent: Notification, known: Subscriptions) -> None:
    subscription = known.of(sent)
    if subscription is not None and not (sent.exchange and sent.exchange.numbered):
        subscription.latest_seq = sent.seq
