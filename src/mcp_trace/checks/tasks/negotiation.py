"""Which requests may, and which must, be run as tasks."""

from typing import Final

from mcp_trace.checks.members import outcome_of
from mcp_trace.checks.registry import check
from mcp_trace.checks.tasks.common import (
    ONE_CLIENT_IN_ORDER,
    is_augmented,
    receiver_declares,
    takes_tasks,
)
from mcp_trace.checks.verdicts import OK, SESSION, Formerly, Problem, Verdict, named, quote
from mcp_trace.protocol.json_values import as_object
from mcp_trace.protocol.names import (
    INVALID_PARAMS,
    INVALID_REQUEST,
    METHOD_NOT_FOUND,
    REQUEST_METHODS,
    TASK_OPERATIONS,
)
from mcp_trace.session.listeners import request, response, result
from mcp_trace.session.messages import may_be_gateway_refusal
from mcp_trace.session.state.tasks import AUGMENTABLE, TASK_HANDLES, is_task_handle
from mcp_trace.session.state.tools import ToolList
from mcp_trace.session.subjects import CLIENT, SERVER, Error, Request, Response, Result

_OTHER_METHODS: Final = [m for m in REQUEST_METHODS if m not in (*TASK_OPERATIONS, "tools/call")]
_OTHER_REFUSALS: Final = (None, INVALID_REQUEST, INVALID_PARAMS)
"""A receiver may insist on tasks with -32600, and may find fault with the arguments first."""


def _capability(call: Request) -> str:
    return f"tasks.requests.{call.method.replace('/', '.')}"


def _judge_task_capability(call: Request) -> Verdict:
    declared = takes_tasks(call) if is_augmented(call) else None
    if declared is not False:
        return declared
    text = f"{call.method} was sent as a task to a peer that did not declare {_capability(call)}."
    return Problem(text, "/params/task")


@check(on=request("tools/call", by=CLIENT, having="task"))
def tool_tasks_are_declared(call: Request) -> Verdict:
    return _judge_task_capability(call)


@check(on=request(*_OTHER_METHODS, having="task"))
def other_tasks_are_declared(call: Request) -> Verdict:
    return _judge_task_capability(call)


@check(on=request("tasks/list", "tasks/cancel"))
def task_operation_is_declared(call: Request) -> Verdict:
    operation = call.method.removeprefix("tasks/")
    declared = receiver_declares(call, operation)
    if declared is not False:
        return declared
    return Problem(f"{call.method} was sent to a peer that did not declare tasks.{operation}.")


@check(on=TASK_HANDLES)
def task_is_created_only_if_declared(handle: Result) -> Verdict:
    call = handle.request
    if call is None or not is_task_handle(handle):
        return None
    declared = takes_tasks(call)
    if declared is not False:
        return declared
    return Problem(
        f"The {handle.sender} answered {call.method} with a task but did not declare "
        f"{_capability(call)}.",
        at="/result/task",
    )


def _task_support(call: Request, tools: ToolList) -> object:
    """The called tool's `taskSupport`; None when it is unknown or does not count."""
    tool = tools.get(call.params.get("name"))
    if tool is None or not takes_tasks(call):
        return None
    execution = tool.get("execution")
    if execution is not None and type(execution) is not dict:
        return None
    support = as_object(execution).get("taskSupport", "forbidden")
    return support if support in ("forbidden", "optional", "required") else None


def _needs_task(call: Request, tools: ToolList) -> bool:
    # Most servers take no tasks, and that is the quickest thing to find out.
    return "tasks" in call.session.offered and _task_support(call, tools) == "required"


def _tool_problem(call: Request, text: str, at: str, see: Request | None = None) -> Problem:
    name = call.params["name"]
    return Problem(f"Tool {quote(name)} {text}.", at, named("tool", name, "execution"), see=see)


@check(on=request("tools/call", by=CLIENT, having="task"), needs=ONE_CLIENT_IN_ORDER)
def tool_allows_its_task(call: Request, tools: ToolList) -> Verdict:
    support = _task_support(call, tools) if is_augmented(call) else None
    if support != "forbidden":
        return None if support is None else OK
    return _tool_problem(call, "was called as a task, which its listing forbids", "/params/task")


@check(on=request("tools/call", by=CLIENT), needs=ONE_CLIENT_IN_ORDER)
def tool_gets_its_required_task(call: Request, tools: ToolList) -> Verdict:
    if not _needs_task(call, tools):
        return None
    if "task" in call.params:
        return OK
    return _tool_problem(call, "requires a task and was called without one", "/params/task")


def _judge_refusal(answer: Response, call: Request, misuse: str) -> Verdict:
    if isinstance(answer, Error):
        if answer.code == METHOD_NOT_FOUND:
            return OK
        if answer.code in _OTHER_REFUSALS or may_be_gateway_refusal(answer):
            return None
    got, at = outcome_of(answer)
    return _tool_problem(call, f"{misuse} got {got}, not error -32601", at, call)


@check(on=response("tools/call", by=SERVER), needs=ONE_CLIENT_IN_ORDER)
def missing_task_is_refused(answer: Response, tools: ToolList) -> Verdict:
    call = answer.request
    if (
        call is None
        or not _needs_task(call, tools)
        or "task" in call.params
        or call.seq < tools.listed_seq
    ):
        return None
    return _judge_refusal(answer, call, "requires a task, and a call without one")


@check(on=response("tools/call", by=SERVER), needs=ONE_CLIENT_IN_ORDER)
def forbidden_task_is_refused(answer: Response, tools: ToolList) -> Verdict:
    call = answer.request
    if call is None or "task" not in call.params or call.seq < tools.listed_seq:
        return None
    if not is_augmented(call) or _task_support(call, tools) != "forbidden":
        return None
    return _judge_refusal(answer, call, "does not support tasks, and a call with one")


@check(on=result(*AUGMENTABLE), needs=ONE_CLIENT_IN_ORDER)
def accepted_task_gets_a_handle(answer: Result, tools: ToolList) -> Verdict:
    call, outcome = answer.request, answer.result
    if call is None or "task" not in call.params or not (is_augmented(call) and takes_tasks(call)):
        return None
    is_tool = call.method == "tools/call"
    thing = named("tool", call.params.get("name"), "execution") if is_tool else SESSION
    if type(outcome.get("task")) is dict:
        if not outcome.get("content") and outcome.get("structuredContent") is None:
            return OK
        # A result may have further members, but a requestor will not look for these here.
        text = "The result holds an outcome beside its `task`; the outcome belongs to tasks/result."
        return Problem(text, "/result/content", thing, see=call, notice=True)
    # An error result may be a refusal; with none of these members it is merely malformed.
    if outcome.get("isError") or not ("content" in outcome or "action" in outcome):
        return None
    if is_tool and (
        _task_support(call, tools) not in ("optional", "required") or call.seq < tools.listed_seq
    ):
        return None
    owner = thing if is_tool else named("method", call.method)
    misshapen = Formerly(owner._replace(part="result/task"), "result_has_its_shape")
    return Problem(
        f"The {answer.sender} supports {call.method} as a task, yet answered such a request "
        "with its final result and no `task`.",
        at="/result/task",
        thing=thing,
        see=call,
        formerly=misshapen if "task" in outcome else None,
    )
