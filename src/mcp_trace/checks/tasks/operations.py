"""Polling, listing and cancelling tasks, and fetching their results."""

from datetime import datetime
from typing import NamedTuple

from mcp_trace.checks.registry import check
from mcp_trace.checks.tasks.common import (
    ONE_CLIENT_IN_ORDER,
    is_augmented,
    receiver_declares,
    takes_tasks,
)
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, quote
from mcp_trace.protocol.ids import id_key
from mcp_trace.protocol.json_values import digest
from mcp_trace.protocol.names import CANCELLED, INVALID_PARAMS, METHOD_NOT_FOUND
from mcp_trace.session.context import Evidence
from mcp_trace.session.listeners import notification, request, response, result
from mcp_trace.session.memos import Memo, Recent, remember
from mcp_trace.session.messages import may_be_gateway_refusal
from mcp_trace.session.state.tasks import RUNNING, TERMINAL, TaskLedger, parse_time, task_reports
from mcp_trace.session.subjects import PEER, Error, Notification, Party, Request, Response, Result


class DeliveredResult(NamedTuple):
    seq: int
    line: int
    digest: int | None


class Poll(NamedTuple):
    sent: datetime
    interval: float
    line: int


class TaskListing(NamedTuple):
    asked_seq: int
    seq: int
    line: int
    ids: set[str]


class TaskOperations(Memo):
    """The latest results of `tasks/result`, `tasks/get` and `tasks/list`."""

    def __init__(self) -> None:
        self.deliveries: Recent[tuple[Party, str], DeliveredResult] = Recent()
        self.polls: Recent[tuple[Party, str], Poll] = Recent()
        self.listings: dict[Party, TaskListing] = {}
        """The latest listing that fitted on one page."""


def _task_key(call: Request | None) -> tuple[Party, str] | None:
    task_id = call.params.get("taskId") if call else None
    return (PEER[call.sender], task_id) if call and type(task_id) is str else None


def _outcome_digest(answer: Result) -> int | None:
    return digest({name: value for name, value in answer.result.items() if name != "_meta"})


@remember(on=result("tasks/result"))
def note_delivery(answer: Result, seen: TaskOperations) -> None:
    if key := _task_key(answer.request):
        seen.deliveries.put(
            key, DeliveredResult(answer.seq, answer.event.line, _outcome_digest(answer))
        )


@remember(on=result("tasks/list"))
def note_task_listing(page: Result, seen: TaskOperations) -> None:
    call = page.request
    if call is None or type(page.result.get("tasks")) is not list:
        return
    if call.params.get("cursor") is None and page.result.get("nextCursor") is None:
        ids = (report.get("taskId") for _, report in task_reports(page))
        listed = {task_id for task_id in ids if type(task_id) is str}
        seen.listings[page.sender] = TaskListing(call.seq, page.seq, page.event.line, listed)


@remember(on=result("tasks/get"))
def note_poll(answer: Result, seen: TaskOperations) -> None:
    call, interval = answer.request, answer.result.get("pollInterval")
    if call is None or (key := _task_key(call)) is None:
        return
    seen.polls.pop(key, None)
    sent = parse_time(call.event.ts)
    if sent and type(interval) is int and answer.result.get("status") == "working":
        seen.polls.put(key, Poll(sent, interval, answer.event.line))


@remember(on=[notification("notifications/tasks/status"), response("tasks/cancel", "tasks/result")])
def note_reason_to_poll(update: Notification | Response, seen: TaskOperations) -> None:
    call = update if isinstance(update, Notification) else update.request
    if call and type(task_id := call.params.get("taskId")) is str:
        seen.polls.pop((update.sender, task_id), None)


@check(on=request("tasks/get"), needs=ONE_CLIENT_IN_ORDER)
def poll_interval_is_respected(poll: Request, seen: TaskOperations) -> Verdict:
    key, sent = _task_key(poll), parse_time(poll.event.ts)
    last = seen.polls.get(key) if key else None
    if last is None or sent is None or sent < last.sent:
        return None
    waited = (sent - last.sent).total_seconds() * 1000
    if waited * 2 >= last.interval:  # Timers and the recorder both add jitter.
        return OK
    text = f"The task was polled again after {waited:.0f} ms; `pollInterval` is "
    return Problem(f"{text}{quote(last.interval)}.", see=last.line)


@check(on=result("tasks/get"), needs=ONE_CLIENT_IN_ORDER)
def task_result_waits_for_the_end(
    answer: Result, seen: TaskOperations, ledger: TaskLedger
) -> Verdict:
    call, status = answer.request, answer.result.get("status")
    key, task = _task_key(call), ledger.named_by(call)
    delivery = seen.deliveries.get(key) if key else None
    if call is None or delivery is None or call.seq < delivery.seq:
        return None
    if status in TERMINAL:
        return OK
    if status not in RUNNING or (task and (task.ending or task.first_seq > delivery.seq)):
        return None
    text = f"The task is still {quote(status)}, though tasks/result has already returned for it."
    return Problem(text, "/result/status", SESSION, see=delivery.line)


@check(on=result("tasks/result"), needs=ONE_CLIENT_IN_ORDER)
def task_result_stays_the_same(answer: Result, seen: TaskOperations, ledger: TaskLedger) -> Verdict:
    key, task = _task_key(answer.request), ledger.named_by(answer.request)
    earlier = seen.deliveries.get(key) if key else None
    if earlier is None or task is None or task.ending is None or task.ending.seq > earlier.seq:
        return None
    if earlier.digest == _outcome_digest(answer):
        return OK
    return Problem("The result differs from the one given before for this task.", see=earlier.line)


@check(on=result("tasks/get"), needs=ONE_CLIENT_IN_ORDER)
def retrievable_task_is_listed(answer: Result, seen: TaskOperations, ledger: TaskLedger) -> Verdict:
    call, listing = answer.request, seen.listings.get(answer.sender)
    task = ledger.named_by(call)
    if call is None or listing is None or task is None:
        return None
    # Only a task that existed both before and after the listing was owed a place in it.
    if task.first_seq > listing.asked_seq or call.seq < listing.seq:
        return None
    if call.params["taskId"] in listing.ids:
        return OK
    text = "tasks/get finds a task that tasks/list left out, on a page with no `nextCursor`."
    return Problem(text, thing=SESSION, see=listing.line)


def _judge_refusal(answer: Response, what: str, see: Request | int) -> Verdict:
    if not isinstance(answer, Error):
        return Problem(f"{what} got a result, not error -32602.", see=see)
    if answer.code == INVALID_PARAMS:
        return OK
    if answer.code is None or may_be_gateway_refusal(answer):
        return None
    return Problem(f"{what} got error {quote(answer.code)}, not -32602.", "/error/code", see=see)


def _is_declared(call: Request) -> bool:
    is_optional = call.method in ("tasks/list", "tasks/cancel")
    return bool(receiver_declares(call, *(call.method.split("/")[1:] if is_optional else ())))


@check(on=response("tasks/cancel"), needs=ONE_CLIENT_IN_ORDER)
def ended_task_is_not_cancelled(answer: Response, ledger: TaskLedger) -> Verdict:
    call, task = answer.request, ledger.named_by(answer.request)
    ending = task.ending if task else None
    if call is None or ending is None or call.seq < ending.seq or not _is_declared(call):
        return None
    what = f"Cancelling a task that was already {quote(ending.status)}"
    return _judge_refusal(answer, what, ending.line)


@check(on=result("tasks/cancel"), needs=Evidence.ORDER)
def cancellation_takes_effect_first(answer: Result, ledger: TaskLedger) -> Verdict:
    call, status = answer.request, answer.result.get("status")
    task = ledger.named_by(call)
    if call is None or (task and task.ending and task.ending.seq < call.seq):
        return None
    if status == "cancelled":
        return OK
    if status not in (*RUNNING, *TERMINAL):
        return None
    text = f'tasks/cancel succeeded, but the status is {quote(status)}, not "cancelled".'
    return Problem(text, "/result/status", see=call)


@check(on=response("tasks/get", "tasks/result", "tasks/cancel"), needs=ONE_CLIENT_IN_ORDER)
def unknown_task_is_refused(answer: Response, ledger: TaskLedger) -> Verdict:
    """Tasks outlive sessions, so an ID that was never seen here may still be a real one."""
    call = answer.request
    if (
        call is None
        or ledger.named_by(call)
        or ledger.tasks.has_forgotten
        or not _is_declared(call)
    ):
        return None
    is_unknown = call.is_deliberate or _task_key(call) is None
    if isinstance(answer, Error) and not is_unknown:
        # The error of tasks/result may be the task's own.
        said = answer.error.get("message") if call.method != "tasks/result" else None
        says_not_found = type(said) is str and "not found" in said.lower()
        is_unknown = answer.code == INVALID_PARAMS or (
            says_not_found and answer.code != METHOD_NOT_FOUND
        )
    return (
        _judge_refusal(answer, f"{call.method} for an unknown task", call) if is_unknown else None
    )


@check(on=notification(CANCELLED), needs=ONE_CLIENT_IN_ORDER)
def task_is_not_cancelled_by_notification(cancel: Notification, ledger: TaskLedger) -> Verdict:
    key = id_key(cancel.params.get("requestId"))
    running = cancel.session.in_flight[cancel.sender].requests.get(key)
    task = ledger.by_request.get((PEER[cancel.sender], key))
    if running is not None and not (is_augmented(running) and takes_tasks(running)):
        return OK
    if running is None and task is None:
        return None
    return Problem(
        "notifications/cancelled names a request that was sent as a task; that takes tasks/cancel.",
        at="/params/requestId",
        see=running or (task.handle_line if task else None),
    )


@check(on=response("tasks/list"))
def invalid_task_cursor_is_refused(answer: Response) -> Verdict:
    call = answer.request
    if call is None or not call.is_deliberate or not call.params.get("cursor"):
        return None
    if not _is_declared(call):
        return None
    return _judge_refusal(answer, "tasks/list with an invented cursor", call)
