"""What a server sends on a `subscriptions/listen` stream."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Final
from urllib.parse import unquote

from mcp_trace.checks.features.streams import stream_owner
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, pointer, quote
from mcp_trace.protocol.names import CANCELLED, LISTEN, SUBSCRIPTION_KEY
from mcp_trace.session.context import Evidence
from mcp_trace.session.listeners import notification, request, result
from mcp_trace.session.memos import Memo, remember
from mcp_trace.session.state.recent import Recent
from mcp_trace.session.subjects import (
    CLIENT,
    SERVER,
    Notification,
    Request,
    Result,
    as_list,
    as_object,
    wire_key,
)

_ACKNOWLEDGED: Final = "notifications/subscriptions/acknowledged"
_UPDATED: Final = "notifications/resources/updated"
_FILTER_FOR: Final = {
    "notifications/tools/list_changed": "toolsListChanged",
    "notifications/prompts/list_changed": "promptsListChanged",
    "notifications/resources/list_changed": "resourcesListChanged",
    _UPDATED: "resourceSubscriptions",
}
CHANGES: Final = tuple(_FILTER_FOR)
_JUDGED_ELSEWHERE: Final = ("notifications/message", CANCELLED)
_NOTHING_LOST: Final = Evidence.ORDER | Evidence.COMPLETE
_MOST: Final = 1000


@dataclass
class Subscription:
    request: Request
    is_shared: bool
    """An earlier subscription with this ID may still be delivering."""
    has_begun: bool = False
    agreed: frozenset[str] = frozenset()
    agreed_seq: int = -1
    latest_seq: int = -1


class Subscriptions(Memo):
    def __init__(self) -> None:
        self.by_id: Recent[Hashable, Subscription] = Recent(_MOST)
        self.by_seq: Recent[int, Subscription] = Recent(_MOST)
        self.requested: set[str] = set()
        """The notifications that any subscription has asked for."""
        self.has_stray_acknowledgment = False

    def of(self, sent: Notification) -> Subscription | None:
        own = stream_owner(sent)
        if own is not None and own.method == LISTEN:
            return self.by_seq.get(own.seq)
        tag = sent.meta.get(SUBSCRIPTION_KEY)
        found = None if tag is None else self.by_id.get(wire_key(tag))
        return None if found is None or found.is_shared or own is not None else found


def _named_in(holder: Request | Notification) -> frozenset[str]:
    wanted = as_object(holder.params.get("notifications"))
    return frozenset(method for method, name in _FILTER_FOR.items() if wanted.get(name))


@remember(on=request(LISTEN, by=CLIENT))
def note_subscription(listen: Request, known: Subscriptions) -> None:
    earlier = known.by_id.get(listen.key)
    is_shared = earlier is not None and (earlier.is_shared or not earlier.request.answered)
    subscription = Subscription(listen, is_shared)
    known.by_id.put(listen.key, subscription)
    known.by_seq.put(listen.seq, subscription)
    known.requested |= _named_in(listen)


@remember(on=notification(_ACKNOWLEDGED, by=SERVER))
def note_acknowledgment(sent: Notification, known: Subscriptions) -> None:
    subscription = known.of(sent)
    if subscription is None:
        known.has_stray_acknowledgment = True
    else:
        subscription.has_begun = True
        subscription.agreed = _named_in(sent) & _named_in(subscription.request)
        subscription.agreed_seq = sent.seq


@remember(on=notification(_ACKNOWLEDGED, CANCELLED, *_FILTER_FOR, by=SERVER))
def note_delivery(sent: Notification, known: Subscriptions) -> None:
    subscription = known.of(sent)
    if subscription is not None and not (sent.exchange and sent.exchange.numbered):
        subscription.latest_seq = sent.seq


def _knows_every_subscription(sent: Notification, known: Subscriptions) -> bool:
    session = sent.session
    is_whole = session.has(Evidence.START) and not known.by_id.has_forgotten
    return is_whole and session.is_stdio and session.initialize is None


@check(on=notification(by=SERVER), needs=_NOTHING_LOST)
def notification_names_its_subscription(sent: Notification, known: Subscriptions) -> Verdict:
    if not known.by_id or sent.method in _JUDGED_ELSEWHERE:
        return None
    tag, own = sent.meta.get(SUBSCRIPTION_KEY), stream_owner(sent)
    if own is not None and own.method == LISTEN:
        if tag is not None and wire_key(tag) == own.key:
            return OK
    elif tag is not None and wire_key(tag) in known.by_id:
        return OK
    else:
        needs_tag = sent.method == _ACKNOWLEDGED or sent.method in known.requested
        if not (needs_tag and _knows_every_subscription(sent, known)):
            return None
    if tag is None:
        text = f"{quote(sent.method)} belongs to a subscription but has no {SUBSCRIPTION_KEY}."
    else:
        text = f"The subscription ID {quote(tag)} is not the ID of the {LISTEN} request."
    return Problem(text, pointer("params", "_meta", SUBSCRIPTION_KEY), SESSION, see=own)


def _covered(update: Notification, listen: Request) -> Verdict:
    """An update may name a part of the resource that was subscribed to."""
    uri = update.params.get("uri")
    wanted = as_list(as_object(listen.params["notifications"]).get(_FILTER_FOR[_UPDATED]))
    if type(uri) is not str or not wanted or any(type(one) is not str for one in wanted):
        return None
    if uri in wanted:
        return OK
    stems = (unquote(re.split(r"[{*?#]", one)[0]).lower().rstrip("/") for one in wanted)
    if unquote(uri).lower().startswith(tuple(stems)):
        return OK
    text = f"The server sent an update of {quote(uri)} on a subscription that did not name it."
    return Problem(text, "/params/uri", see=listen)


@check(on=notification(*_FILTER_FOR, by=SERVER), needs=_NOTHING_LOST)
def notification_was_subscribed_to(sent: Notification, known: Subscriptions) -> Verdict:
    subscription, name = known.of(sent), _FILTER_FOR[sent.method]
    if subscription is not None:
        if subscription.request.answered and sent.session.is_stdio:
            text = f"The server sent {sent.method} on a subscription that it had already ended."
            return Problem(text, "/method", see=subscription.request)
        if sent.method in _named_in(subscription.request):
            return _covered(sent, subscription.request) if sent.method == _UPDATED else OK
        text = f"The server sent {sent.method} on a subscription that did not ask for {name}."
        return Problem(text, "/method", see=subscription.request)
    own = stream_owner(sent)
    if own is not None and own.method != LISTEN and SUBSCRIPTION_KEY not in sent.meta:
        text = f"The server sent {sent.method} on the stream of a {quote(own.method)} request."
        return Problem(f"{text} Only a subscription can ask for it.", "/method", see=own)
    if sent.method in known.requested or not _knows_every_subscription(sent, known):
        return None
    return Problem(
        f"The server sent {sent.method}, but no subscription asked for {name}.", "/method"
    )


@check(on=[notification(by=SERVER), result(LISTEN, by=SERVER)], needs=_NOTHING_LOST)
def subscription_is_acknowledged_first(
    sent: Notification | Result, known: Subscriptions
) -> Verdict:
    if not known.by_id:
        return None
    if isinstance(sent, Notification):
        if sent.method in _JUDGED_ELSEWHERE:
            return None
        subscription, what = known.of(sent), quote(sent.method)
    else:
        if sent.request is None or SUBSCRIPTION_KEY not in as_object(sent.result.get("_meta")):
            return None
        subscription, what = known.by_seq.get(sent.request.seq), "its closing result"
    if subscription is None or subscription.has_begun:
        return None
    subscription.has_begun = True
    if isinstance(sent, Notification) and sent.method == _ACKNOWLEDGED:
        return OK
    if known.has_stray_acknowledgment:
        return None
    text = f"A subscription began with {what}, not with {_ACKNOWLEDGED}."
    return Problem(text, thing=SESSION, see=subscription.request)
