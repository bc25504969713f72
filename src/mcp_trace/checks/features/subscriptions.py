"""Checks of what a server sends on a `subscriptions/listen` stream."""

import re
from typing import Final
from urllib.parse import unquote

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, pointer, quote
from mcp_trace.protocol.ids import id_key
from mcp_trace.protocol.json_values import as_list, as_object
from mcp_trace.protocol.names import CANCELLED, LISTEN, SUBSCRIPTION_KEY
from mcp_trace.session.context import COMPLETE_AND_ORDERED, Evidence
from mcp_trace.session.exchanges import stream_owner
from mcp_trace.session.listeners import notification, result
from mcp_trace.session.state.subscriptions import (
    ACKNOWLEDGED,
    CHANGE_NOTIFICATIONS,
    FILTER_FOR,
    RESOURCE_UPDATED,
    Subscriptions,
    notifications_in,
)
from mcp_trace.session.subjects import SERVER, Notification, Request, Result

_JUDGED_ELSEWHERE: Final = ("notifications/message", CANCELLED)


def knows_every_subscription(sent: Notification, known: Subscriptions) -> bool:
    session = sent.session
    is_whole = session.has(Evidence.START) and not known.by_id.has_forgotten
    return is_whole and session.is_stdio and session.initialize is None


@check(on=notification(by=SERVER), needs=COMPLETE_AND_ORDERED)
def notification_names_its_subscription(sent: Notification, known: Subscriptions) -> Verdict:
    if not known.by_id or sent.method in _JUDGED_ELSEWHERE:
        return None
    tag, own = sent.meta.get(SUBSCRIPTION_KEY), stream_owner(sent)
    if own is not None and own.method == LISTEN:
        if tag is not None and id_key(tag) == own.key:
            return OK
    elif tag is not None and id_key(tag) in known.by_id:
        return OK
    else:
        needs_tag = sent.method == ACKNOWLEDGED or sent.method in known.requested
        if not (needs_tag and knows_every_subscription(sent, known)):
            return None
    if tag is None:
        text = f"{quote(sent.method)} belongs to a subscription but has no {SUBSCRIPTION_KEY}."
    else:
        text = f"The subscription ID {quote(tag)} is not the ID of the {LISTEN} request."
    return Problem(text, pointer("params", "_meta", SUBSCRIPTION_KEY), SESSION, see=own)


def _judge_updated_uri(update: Notification, listen: Request) -> Verdict:
    """An update may name a part of the resource that was subscribed to."""
    uri = update.params.get("uri")
    wanted = as_list(as_object(listen.params["notifications"]).get(FILTER_FOR[RESOURCE_UPDATED]))
    if type(uri) is not str or not wanted or any(type(one) is not str for one in wanted):
        return None
    if uri in wanted:
        return OK
    stems = (unquote(re.split(r"[{*?#]", one)[0]).lower().rstrip("/") for one in wanted)
    if unquote(uri).lower().startswith(tuple(stems)):
        return OK
    text = f"The server sent an update of {quote(uri)} on a subscription that did not name it."
    return Problem(text, "/params/uri", see=listen)


@check(on=notification(*CHANGE_NOTIFICATIONS, by=SERVER), needs=COMPLETE_AND_ORDERED)
def notification_was_subscribed_to(sent: Notification, known: Subscriptions) -> Verdict:
    subscription, name = known.of(sent), FILTER_FOR[sent.method]
    if subscription is not None:
        if subscription.request.answered and sent.session.is_stdio:
            text = f"The server sent {sent.method} on a subscription that it had already ended."
            return Problem(text, "/method", see=subscription.request)
        if sent.method in notifications_in(subscription.request):
            is_update = sent.method == RESOURCE_UPDATED
            return _judge_updated_uri(sent, subscription.request) if is_update else OK
        text = f"The server sent {sent.method} on a subscription that did not ask for {name}."
        return Problem(text, "/method", see=subscription.request)
    own = stream_owner(sent)
    if own is not None and own.method != LISTEN and SUBSCRIPTION_KEY not in sent.meta:
        text = f"The server sent {sent.method} on the stream of a {quote(own.method)} request."
        return Problem(f"{text} Only a subscription can ask for it.", "/method", see=own)
    if sent.method in known.requested or not knows_every_subscription(sent, known):
        return None
    return Problem(
        f"The server sent {sent.method}, but no subscription asked for {name}.", "/method"
    )


@check(on=[notification(by=SERVER), result(LISTEN, by=SERVER)], needs=COMPLETE_AND_ORDERED)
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
    if isinstance(sent, Notification) and sent.method == ACKNOWLEDGED:
        return OK
    if known.has_unmatched_acknowledgment:
        return None
    text = f"A subscription began with {what}, not with {ACKNOWLEDGED}."
    return Problem(text, thing=SESSION, see=subscription.request)
