"""What describes a task, and how its status may change."""

from typing import Final

from mcp_trace.checks.members import kind_of
from mcp_trace.checks.registry import check
from mcp_trace.checks.tasks.common import ONE_CLIENT_IN_ORDER
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, Verdicts, named, quote
from mcp_trace.protocol.json_values import Json
from mcp_trace.session.context import Evidence
from mcp_trace.session.listeners import result
from mcp_trace.session.state.tasks import (
    RUNNING,
    TASK_HANDLES,
    TASK_REPORTS,
    TERMINAL,
    Task,
    TaskLedger,
    TaskMessage,
    TerminalReport,
    parse_time,
    task_reports,
)
from mcp_trace.session.subjects import Result

_STATUSES: Final = (*RUNNING, *TERMINAL)


@check(on=TASK_REPORTS)
def task_id_is_a_string(subject: TaskMessage) -> Verdicts:
    for at, report in task_reports(subject):
        if type(report.get("taskId")) is str:
            yield OK
        elif "taskId" in report:
            text = f"`taskId` is {kind_of(report['taskId'])}, not a string."
            yield Problem(text, f"{at}/taskId", SESSION)


def _is_surely_kept(earlier: Task, report: Json) -> bool:
    """A task that was cancelled or has expired may be deleted, which frees its ID."""
    if earlier.status == "cancelled":
        return False
    now = parse_time(report.get("createdAt"))
    if earlier.ttl is None or now is None or earlier.created is None:
        return earlier.ttl is None
    age = (now - earlier.created).total_seconds() * 1000
    return isinstance(earlier.ttl, int | float) and age < earlier.ttl


@check(on=TASK_HANDLES, needs=Evidence.ONE_CLIENT)
def task_id_is_unique(handle: Result, ledger: TaskLedger) -> Verdicts:
    for at, report in task_reports(handle):
        earlier = ledger.find(handle.sender, report.get("taskId"))
        if earlier is None or earlier.handle_line is None:
            yield OK if type(report.get("taskId")) is str else None
        elif _is_surely_kept(earlier, report):
            text = f"The new task has the ID {quote(report['taskId'])} of an earlier one."
            yield Problem(text, f"{at}/taskId", SESSION, see=earlier.handle_line)


@check(on=TASK_HANDLES)
def task_begins_working(handle: Result) -> Verdicts:
    """A quick task may have moved on before it is announced, and then its times differ."""
    for at, report in task_reports(handle):
        status = report.get("status")
        if status == "working":
            yield OK
        elif status in _STATUSES and report.get("lastUpdatedAt") == report.get("createdAt"):
            text = f'The task was created with the status {quote(status)}, not "working".'
            yield Problem(text, f"{at}/status", SESSION)


@check(on=TASK_REPORTS)
def task_has_its_timestamps(subject: TaskMessage) -> Verdicts:
    for at, report in task_reports(subject):
        for member in ("createdAt", "lastUpdatedAt"):
            if parse_time(report.get(member)):
                yield OK
                continue
            found = f"is {quote(report[member])}" if member in report else "is missing"
            yield Problem(
                f"The task's `{member}` {found}; it takes a time such as 2025-11-25T10:30:00Z.",
                at=f"{at}/{member}",
                thing=named("task", member),
            )


@check(on=result("tasks/get"))
def task_states_its_ttl(answer: Result) -> Verdicts:
    for at, report in task_reports(answer):
        if "ttl" in report:
            yield OK
        else:
            yield Problem("The task has no `ttl`; for no limit it is null.", f"{at}/ttl")


@check(on=result("tasks/get"))
def failed_task_says_why(answer: Result) -> Verdict:
    if answer.result.get("status") != "failed":
        return None
    if answer.result.get("statusMessage", "") != "":
        return OK
    return Problem("The task failed, and no `statusMessage` says why.", "/result/statusMessage")


def _is_later(subject: TaskMessage, report: Json, ending: TerminalReport) -> bool:
    """A report that was on its way when the task ended may still call it running."""
    if isinstance(subject, Result) and subject.request and subject.request.seq > ending.seq:
        return True
    updated = parse_time(report.get("lastUpdatedAt"))
    return bool(updated and ending.updated and updated > ending.updated)


def _judge_later_status(
    subject: TaskMessage, ledger: TaskLedger, statuses: tuple[str, ...]
) -> Verdicts:
    call = subject.request if isinstance(subject, Result) else None
    for at, report in task_reports(subject):
        task, status = ledger.find(subject.sender, report.get("taskId")), report.get("status")
        ending = task.ending if task else None
        if ending is None or ending.status not in statuses or at == "/result/task":
            continue
        if call and call.method == "tasks/cancel" and (call.seq > ending.seq or status in RUNNING):
            continue  # The checks of cancellation report it.
        if status == ending.status:
            yield OK
        elif status in TERMINAL or (status in RUNNING and _is_later(subject, report, ending)):
            text = f"A task that was {quote(ending.status)} is now reported as {quote(status)}."
            yield Problem(text, f"{at}/status", SESSION, see=ending.line)


@check(on=TASK_REPORTS, needs=ONE_CLIENT_IN_ORDER)
def finished_task_keeps_its_status(subject: TaskMessage, ledger: TaskLedger) -> Verdicts:
    return _judge_later_status(subject, ledger, ("completed", "failed"))


@check(on=TASK_REPORTS, needs=ONE_CLIENT_IN_ORDER)
def cancelled_task_stays_cancelled(subject: TaskMessage, ledger: TaskLedger) -> Verdicts:
    return _judge_later_status(subject, ledger, ("cancelled",))
