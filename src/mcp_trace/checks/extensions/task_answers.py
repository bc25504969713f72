"""How a server answers the requests of the tasks extension."""

from typing import Final

from mcp_trace.checks.extensions.common import have_other_callers, judge_complete, judge_served
from mcp_trace.checks.extensions.task_requests import name_header_of
from mcp_trace.checks.refusals import refused_with
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, pointer, quote
from mcp_trace.protocol.extensions import TASKS, declared_in
from mcp_trace.protocol.extensions.tasks import CANCEL, GET, OPERATIONS, UPDATE
from mcp_trace.protocol.json_values import member
from mcp_trace.protocol.names import INVALID_PARAMS, LISTEN, MISSING_CAPABILITY, ON_ANY_RESULT
from mcp_trace.session.context import Evidence
from mcp_trace.session.exchanges import seconds_between
from mcp_trace.session.listeners import error, response, result
from mcp_trace.session.messages import says
from mcp_trace.session.state.extension_tasks import Task, Tasks, declares_tasks
from mcp_trace.session.state.mirrored_headers import CORRECT
from mcp_trace.session.subjects import SERVER, Error, Request, Response, Result

_SAYS_UNKNOWN: Final = r"(unknown|no such) task|task\b.{0,100}(not found|does not exist|expired)"


def _sound_request(answer: Response) -> Request | None:
    """The request, unless it earned a refusal for its capabilities or its header."""
    call = answer.request
    if call is None or not declares_tasks(call) or type(call.params.get("taskId")) is not str:
        return None
    header = name_header_of(call)
    return call if header is None or header.state in CORRECT else None


def _serves_tasks(answer: Response, tasks: Tasks) -> bool:
    return bool(tasks.latest_handle) or TASKS in declared_in(answer.session.server_capabilities)


@check(on=response(*OPERATIONS, by=SERVER))
def task_methods_are_served(answer: Response, tasks: Tasks) -> Verdict:
    if not (_sound_request(answer) and _serves_tasks(answer, tasks)):
        return None
    return None if says(answer, r"(unknown|no such) task\b") else judge_served(answer, TASKS)


@check(on=result(*OPERATIONS, by=SERVER))
def task_method_result_is_complete(answer: Result) -> Verdict:
    return judge_complete(answer)


@check(on=result(UPDATE, CANCEL, by=SERVER))
def task_acknowledgment_is_empty(answer: Result) -> Verdict:
    extra = [name for name in answer.result if name not in ON_ANY_RESULT]
    if answer.request is None or not answer.is_object:
        return None
    if not extra:
        return OK
    text = f"The {answer.request.method} result holds {quote(extra[0])}; it must be empty."
    return Problem(text, pointer("result", extra[0]))


def _is_surely_alive(task: Task, handle: Result, refusal: Response) -> bool:
    seconds = seconds_between(handle.event.ts, refusal.event.ts)
    if task.ttl is None:
        return True
    # The time to live runs from the creation, which came a little before the handle.
    return type(task.ttl) is int and seconds is not None and 2000 * seconds < task.ttl


@check(on=response(GET, by=SERVER), needs=Evidence.ORDER)
def announced_task_can_be_polled(answer: Response, tasks: Tasks) -> Verdict:
    call = _sound_request(answer)
    task = tasks.named_in(call.params) if call else None
    if not (call and task and task.handle) or task.was_found or call.seq < task.handle.seq:
        return None
    if have_other_callers(call, task.handle):
        return None
    text = "The server announced a task, and then did not find it when it was polled."
    if isinstance(answer, Result):
        refusal = task.early_refusal
        return Problem(text, "/error", SESSION, on=refusal, see=task.handle) if refusal else OK
    if not isinstance(answer, Error) or call.is_deliberate or task.was_cancelled or task.ending:
        return None
    if answer.code != INVALID_PARAMS and not says(answer, _SAYS_UNKNOWN):
        return None
    if _is_surely_alive(task, task.handle, answer) and not says(answer, "expired"):
        return Problem(text, "/error", SESSION, see=task.handle)
    task.early_refusal = answer  # If a later poll finds the task, it had not expired.
    return None


def _judge_unknown_task(answer: Response, tasks: Tasks) -> Verdict:
    """A task can outlive a recording, so an ID that is new to the trace may well exist."""
    call = _sound_request(answer)
    if call is None or not _serves_tasks(answer, tasks):
        return None
    is_made_up = call.is_deliberate and not (
        tasks.named_in(call.params) or tasks.by_id.has_forgotten
    )
    if not (is_made_up or says(answer, _SAYS_UNKNOWN)):
        return None
    return refused_with(INVALID_PARAMS, answer, "for an unknown task")


@check(on=response(GET, by=SERVER))
def poll_of_unknown_task_gets_invalid_params(answer: Response, tasks: Tasks) -> Verdict:
    return _judge_unknown_task(answer, tasks)


@check(on=response(UPDATE, CANCEL, by=SERVER))
def change_of_unknown_task_gets_invalid_params(answer: Response, tasks: Tasks) -> Verdict:
    return _judge_unknown_task(answer, tasks)


def _undeclared_request(answer: Response) -> Request | None:
    call = answer.request
    if call is None or declares_tasks(call) is not False:
        return None
    return (
        call if call.method != LISTEN or member(call.params, "notifications", "taskIds") else None
    )


@check(on=response(*OPERATIONS, LISTEN, by=SERVER))
def undeclared_task_request_is_refused(answer: Response, tasks: Tasks) -> Verdict:
    call = _undeclared_request(answer)
    if call is None or not _serves_tasks(answer, tasks):
        return None
    if call.method == LISTEN and isinstance(answer, Result):
        return None  # Its acknowledgment is judged.
    is_about_params = isinstance(answer, Error) and answer.code == INVALID_PARAMS
    if is_about_params and not tasks.named_in(call.params):
        return None  # An unknown task earns a refusal of its own.
    return refused_with(MISSING_CAPABILITY, answer, f"that does not declare {TASKS}")


@check(on=error(*OPERATIONS, LISTEN, by=SERVER, codes=(MISSING_CAPABILITY,)))
def refusal_names_the_tasks_extension(refusal: Error) -> Verdict:
    required = member(refusal.error, "data", "requiredCapabilities")
    if not (_undeclared_request(refusal) and required and type(required) is dict):
        return None
    if TASKS in declared_in(required):
        return OK
    text = f"Error -32021 does not name {TASKS} under `data.requiredCapabilities.extensions`."
    return Problem(text, "/error/data/requiredCapabilities", SESSION)
