"""What a server sends on a subscription to tasks."""

from typing import Any

from mcp_trace.checks.features.subscriptions import knows_every_subscription
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict
from mcp_trace.protocol.extensions import TASKS, declared_in
from mcp_trace.protocol.extensions.tasks import NOTIFICATION
from mcp_trace.protocol.json_values import as_list, member
from mcp_trace.protocol.names import LISTEN, PROGRESS
from mcp_trace.session.context import COMPLETE_AND_ORDERED
from mcp_trace.session.exchanges import stream_owner
from mcp_trace.session.listeners import notification
from mcp_trace.session.state.extension_tasks import declares_tasks
from mcp_trace.session.state.subscriptions import ACKNOWLEDGED, Subscription, Subscriptions
from mcp_trace.session.subjects import SERVER, Notification


def _task_ids(subscription: Subscription) -> list[Any]:
    return as_list(member(subscription.request.params, "notifications", "taskIds"))


@check(on=notification(ACKNOWLEDGED, by=SERVER), needs=COMPLETE_AND_ORDERED)
def undeclared_task_subscription_is_refused(sent: Notification, known: Subscriptions) -> Verdict:
    subscription = known.of(sent)
    if subscription is None or not _task_ids(subscription):
        return None
    declared = declares_tasks(subscription.request)
    if declared is not False:
        return declared
    if TASKS not in declared_in(sent.session.server_capabilities):
        return None
    # An SDK that pushes no tasks drops the filter unread, and only a tester asked for it here.
    if subscription.request.is_deliberate and not member(sent.params, "notifications", "taskIds"):
        return None
    text = f"A subscription to tasks that does not declare {TASKS} was accepted, not refused."
    return Problem(text, thing=SESSION, see=subscription.request)


@check(on=notification(NOTIFICATION, by=SERVER), needs=COMPLETE_AND_ORDERED)
def task_notification_was_subscribed_to(sent: Notification, known: Subscriptions) -> Verdict:
    task_id, own, subscription = sent.params.get("taskId"), stream_owner(sent), known.of(sent)
    if type(task_id) is not str:
        return None
    if subscription is not None:
        if task_id in _task_ids(subscription):
            return OK
    elif own is None or own.method == LISTEN:
        is_wanted = any(task_id in _task_ids(other) for other in known.by_seq.values())
        if is_wanted or not knows_every_subscription(sent, known):
            return None
    text = f"The server sent {NOTIFICATION} outside a subscription to that task."
    return Problem(text, "/params/taskId", see=subscription.request if subscription else own)


@check(
    on=notification(NOTIFICATION, PROGRESS, "notifications/message", by=SERVER),
    needs=COMPLETE_AND_ORDERED,
)
def task_subscription_has_no_progress_or_logs(sent: Notification, known: Subscriptions) -> Verdict:
    subscription = known.of(sent)
    if subscription is None or not _task_ids(subscription):
        return None
    if sent.method == NOTIFICATION:
        return OK
    text = f"The server sent {sent.method} on a subscription to tasks."
    return Problem(text, "/method", see=subscription.request)
