"""How a message says which task it belongs to: by metadata, or by a progress token."""

from collections.abc import Hashable, Iterable
from typing import Final

from mcp_trace.checks.registry import check
from mcp_trace.checks.tasks.common import ONE_CLIENT_IN_ORDER
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, pointer, quote
from mcp_trace.protocol.ids import id_key
from mcp_trace.protocol.json_values import as_object
from mcp_trace.protocol.names import ELICITATION, PROGRESS, ROOTS, SAMPLING, TASK_KEY
from mcp_trace.session.context import Evidence
from mcp_trace.session.listeners import notification, request, result
from mcp_trace.session.state.tasks import TaskLedger, related_task_id
from mcp_trace.session.subjects import CLIENT, PEER, SERVER, Call, Notification, Request, Result

_MOST_SEARCHED: Final = 64
"""The checks stay silent rather than search through more requests in flight than this."""


def _judge_related_task(answer: Result, task_id: object, what: str) -> Verdict:
    if type(task_id) is not str or not answer.is_object:
        return None
    found = related_task_id(answer.result.get("_meta"))
    if found == task_id:
        return OK
    how = "does not name the task" if found is None else f"names another task, {quote(found)},"
    at = pointer("result", "_meta", TASK_KEY)
    return Problem(f"{what} {how} in `_meta` under {TASK_KEY}.", at, see=answer.request)


@check(on=result("tasks/result"))
def task_result_names_its_task(answer: Result) -> Verdict:
    task_id = answer.request_param("taskId")
    return _judge_related_task(answer, task_id, "The result of tasks/result")


@check(on=result(SAMPLING, ELICITATION, ROOTS))
def answer_names_its_task(answer: Result) -> Verdict:
    call = answer.request
    if call is None or "task" in answer.result:  # That result announces a task of its own.
        return None
    what = f"The {call.method} request belongs to a task, but its answer"
    return _judge_related_task(answer, related_task_id(call.meta), what)


def _awaited_results(ask: Request) -> Iterable[Request]:
    """The client's `tasks/result` requests, if nothing else can have made the server ask."""
    if ask.exchange is not None and ask.exchange.numbered:
        calls = ask.exchange.calls
    else:
        in_flight = ask.session.in_flight[CLIENT].requests
        calls = list(in_flight.values()) if len(in_flight) <= _MOST_SEARCHED else []
    if any(not call.method.startswith("tasks/") for call in calls):
        return ()
    return (call for call in calls if call.method == "tasks/result")


@check(on=request(SAMPLING, ELICITATION, by=SERVER), needs=ONE_CLIENT_IN_ORDER | Evidence.COMPLETE)
def input_request_names_its_task(ask: Request, ledger: TaskLedger) -> Verdict:
    if type(related_task_id(ask.meta)) is str:
        return OK
    at = pointer("params", "_meta", TASK_KEY)
    if ask.meta.get(TASK_KEY) is not None:
        return Problem(f"{TASK_KEY} is not an object with a string `taskId`.", at)
    for call in _awaited_results(ask):
        task = ledger.named_by(call)
        if task and task.status == "input_required":
            text = f"The {ask.method} request for a task that needs input has no {TASK_KEY}."
            return Problem(text, at, see=call)
    return None


@check(on=result("tasks/get", by=SERVER), needs=ONE_CLIENT_IN_ORDER | Evidence.COMPLETE)
def waiting_task_says_so(answer: Result) -> Verdict:
    poll, status = answer.request, answer.result.get("status")
    in_flight = answer.session.in_flight[SERVER]
    if poll is None or len(in_flight.requests) > _MOST_SEARCHED:
        return None
    task_id = poll.params.get("taskId")
    for ask in in_flight.requests.values():
        if task_id is None or related_task_id(ask.meta) != task_id or ask.method != ELICITATION:
            continue
        if ask.seq > poll.seq or ask.cancelled or in_flight.may_have_ended(ask):
            continue
        if status == "working":
            text = 'The task is "working" while its elicitation waits for an answer.'
            return Problem(text, "/result/status", see=ask)
        return OK if status == "input_required" else None
    return None


@check(
    on=[
        request("tasks/get", "tasks/result", "tasks/cancel", "tasks/list"),
        result("tasks/get", "tasks/cancel", "tasks/list"),
        notification("notifications/tasks/status"),
    ]
)
def task_is_not_named_twice(message: Call | Result) -> Verdict:
    if isinstance(message, Call):
        holder, meta = "params", message.meta
    else:
        holder, meta = "result", as_object(message.result.get("_meta"))
    if TASK_KEY not in meta:
        return OK
    text = f"{TASK_KEY} is out of place in a message that has task IDs as members of its own."
    return Problem(text, pointer(holder, "_meta", TASK_KEY), SESSION)


@check(on=result("tasks/get", "tasks/cancel"))
def task_parameter_outranks_metadata(answer: Result) -> Verdict:
    call, served = answer.request, answer.result.get("taskId")
    if call is None or type(related := related_task_id(call.meta)) is not str:
        return None
    wanted = call.params.get("taskId")
    if type(wanted) is not str or wanted == related or served not in (wanted, related):
        return None
    text = f"{call.method} acted on the task that `_meta` names, not on the one in `taskId`."
    return OK if served == wanted else Problem(text, "/result/taskId", see=call)


def _may_be_another_requests(progress: Notification, token: Hashable) -> bool:
    in_flight = progress.session.in_flight[PEER[progress.sender]].requests
    if len(in_flight) > _MOST_SEARCHED:
        return True
    return any(id_key(call.meta.get("progressToken")) == token for call in in_flight.values())


@check(on=notification(PROGRESS), needs=ONE_CLIENT_IN_ORDER)
def task_progress_keeps_its_token(progress: Notification, ledger: TaskLedger) -> Verdict:
    token = id_key(progress.params.get("progressToken"))
    task = ledger.find(progress.sender, related_task_id(progress.meta))
    if task is None:
        return OK if (progress.sender, token) in ledger.by_token else None
    if type(task.token) not in (int, str) or type(token) not in (int, str):
        return None
    if token == task.token:
        return OK
    if _may_be_another_requests(progress, token):
        return None  # An elicitation or a `tasks/result` may have a token of its own.
    return Problem(
        f"Progress of a task came with the token {quote(token)}; the request that made the task "
        f"gave {quote(task.token)}.",
        at="/params/progressToken",
        see=task.handle_line,
    )


@check(on=notification(PROGRESS), needs=ONE_CLIENT_IN_ORDER | Evidence.COMPLETE)
def task_progress_stops_at_the_end(progress: Notification, ledger: TaskLedger) -> Verdict:
    token = id_key(progress.params.get("progressToken"))
    task = ledger.by_token.get((progress.sender, token))
    if task is None:
        return None
    if task.ending is None:
        return OK
    if _may_be_another_requests(progress, token):
        return None
    if not progress.session.is_stdio:
        # One stream may overtake another, unless it was opened after the end was reported.
        exchange = progress.exchange
        opener = exchange.request if exchange and exchange.numbered else None
        if progress.sender == CLIENT or opener is None or opener.seq < task.ending.seq:
            return None
    text = f"Progress was reported for a task that is already {quote(task.ending.status)}."
    return Problem(text, "/params/progressToken", see=task.ending.line)
