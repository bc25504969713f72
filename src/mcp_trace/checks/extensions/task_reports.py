"""How a server announces a task of the tasks extension, and reports on it."""

import re
from typing import Final

from mcp_trace.checks.extensions.common import judge_shape
from mcp_trace.checks.registry import check
from mcp_trace.checks.tasks.lifecycle import failed_task_says_why
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Thing, Verdict, Verdicts, named, quote
from mcp_trace.protocol.extensions import tasks as shapes
from mcp_trace.protocol.json_values import Json, member
from mcp_trace.protocol.names import REQUEST_METHODS
from mcp_trace.secrets import MASK
from mcp_trace.session.context import Evidence
from mcp_trace.session.listeners import result
from mcp_trace.session.state.extension_tasks import (
    DETAILED_REPORTS,
    HANDLES,
    Tasks,
    declares_tasks,
    is_handle,
    report_in,
)
from mcp_trace.session.state.tasks import RUNNING, TERMINAL, TaskMessage, parse_time
from mcp_trace.session.subjects import SERVER, Result

_TASK: Final = Thing("task")
_WITHOUT_TASKS: Final = [m for m in REQUEST_METHODS if m != "tools/call" and "tasks/" not in m]
_STEM_AND_COUNT: Final = re.compile(r"(|.{0,200}\D)(\d{1,15})")
_LARGEST_STEP: Final = 10
_SHORTEST_RANDOM_ID: Final = 16


@check(on=HANDLES)
def task_handle_has_its_type(answer: Result) -> Verdict:
    if is_handle(answer):
        return OK
    members = answer.result
    task = members if "taskId" in members else members.get("task")
    if members.get("resultType") != "complete" or "content" in members:
        return None
    if member(task, "taskId") is None or member(task, "status") is None:
        return None
    text = 'The result holds a task and no `content`, but its `resultType` is not "task".'
    return Problem(text, "/result/content", SESSION)


@check(on=result(*_WITHOUT_TASKS, "tools/call", by=SERVER, having="taskId"))
def only_tool_calls_get_tasks(answer: Result) -> Verdict:
    call = answer.request
    if call is None or answer.result.get("resultType") != "task" or not declares_tasks(call):
        return None
    if call.method == "tools/call":
        return OK
    text = f"The server answered {call.method} with a task, which only tools/call may get."
    return Problem(text, "/result/resultType", see=call)


@check(on=[result("tools/call", by=SERVER), *DETAILED_REPORTS])
def task_has_its_members(subject: TaskMessage) -> Verdicts:
    if (found := report_in(subject)) is None:
        return
    at, report = found
    if "taskId" not in report and type(report.get("task")) is dict:
        text = "The task is wrapped in `task`; its members belong at the top."
        yield Problem(text, f"/{at}/task", named("task", "", "task"))
        return
    if "taskId" not in report and "content" in report and is_handle(subject):
        text = 'An ordinary tool result has the `resultType` "task".'
        yield Problem(text, "/result/resultType", named("task", "", "resultType"))
        return
    yield from judge_shape(shapes.TASK, report, (at,), "the task", _TASK)
    for name in ("createdAt", "lastUpdatedAt"):
        if type(report.get(name)) is str and parse_time(report[name]) is None:
            text = f"The task's `{name}` is {quote(report[name])}, which is no ISO 8601 time."
            yield Problem(text, f"/{at}/{name}", named("task", "", name))


def _fails_with_tool_error(report: Json) -> bool:
    if report.get("status") != "failed" or member(report, "error", "code") is not None:
        return False
    return any(member(report, holder, "isError") is True for holder in ("result", "error"))


@check(on=DETAILED_REPORTS, general=True)
def task_has_what_its_status_needs(subject: TaskMessage) -> Verdicts:
    at, report = report_in(subject) or ("", {})
    status = report.get("status")
    if type(status) is str and status in shapes.details() and not _fails_with_tool_error(report):
        where = f'a task that is "{status}"'
        yield from judge_shape(shapes.details()[status], report, (at,), where, _TASK)


@check(on=DETAILED_REPORTS)
def tool_error_completes_its_task(subject: TaskMessage) -> Verdict:
    at, report = report_in(subject) or ("", {})
    if _fails_with_tool_error(report):
        text = 'A task whose tool answered with `isError` is "failed", not "completed".'
        return Problem(text, f"/{at}/status", SESSION)
    is_tool_error = member(report, "result", "isError") is True
    return OK if is_tool_error and report.get("status") == "completed" else None


@check(on=result(shapes.GET, by=SERVER))
def extension_task_says_why_it_failed(answer: Result) -> Verdict:
    return failed_task_says_why(answer)


@check(on=DETAILED_REPORTS)
def completed_task_holds_a_tool_result(subject: TaskMessage, tasks: Tasks) -> Verdicts:
    at, report = report_in(subject) or ("", {})
    task, outcome = tasks.named_in(report), report.get("result")
    if report.get("status") == "completed" and type(outcome) is dict:
        call = task.call if task else None
        tool = named("tool", call.params.get("name")) if call else _TASK
        yield from judge_shape(
            shapes.tool_result(), outcome, (at, "result"), "a task's result", tool
        )


@check(on=result(shapes.GET, by=SERVER, having="taskId"))
def poll_reports_the_named_task(answer: Result) -> Verdict:
    asked = answer.request_param("taskId")
    given = answer.result["taskId"]
    if type(asked) is not str or type(given) is not str or MASK in asked + given:
        return None
    if asked == given:
        return OK
    text = f"A poll for the task {quote(asked)} got the task {quote(given)}."
    return Problem(text, "/result/taskId", see=answer.request)


@check(on=result(shapes.GET, by=SERVER), needs=Evidence.ORDER)
def ended_task_stays_ended(answer: Result, tasks: Tasks) -> Verdict:
    task, status = tasks.named_in(answer.result), answer.result.get("status")
    if not (task and task.ending and answer.request) or answer.request.seq < task.ending.seq:
        return None
    if status == task.ending.status:
        return OK
    if status not in (*RUNNING, *TERMINAL) or (status == "failed" and task.ttl is not None):
        return None  # A server may fail any task whose time has run out.
    text = f"A task that was {quote(task.ending.status)} is now reported as {quote(status)}."
    return Problem(text, "/result/status", SESSION, see=task.ending.line)


@check(on=HANDLES)
def task_ids_are_not_counted(answer: Result, tasks: Tasks) -> Verdict:
    task_id, earlier = answer.result.get("taskId"), tasks.latest_handle
    if not is_handle(answer) or type(task_id) is not str or MASK in task_id:
        return None
    now = _STEM_AND_COUNT.fullmatch(task_id)
    before = _STEM_AND_COUNT.fullmatch(earlier.result["taskId"]) if earlier else None
    if now and before and now[1] == before[1] and 0 < int(now[2]) - int(before[2]) <= _LARGEST_STEP:
        text = "The task ID differs from the previous one only by a count, so it can be guessed."
        return Problem(text, "/result/taskId", SESSION, see=earlier)
    return OK if len(task_id) >= _SHORTEST_RANDOM_ID else None
