"""What a server asks of a client: sampling, elicitation or roots.

Some revisions ask in a request, and others inside an `input_required` result or a report on a
task. This module gives checks one view of them all.
"""

from collections.abc import Iterator
from typing import Final, NamedTuple

from mcp_trace.protocol.capabilities import CAPABILITY_FOR
from mcp_trace.protocol.extensions import tasks as task_names
from mcp_trace.protocol.json_values import Json, as_object
from mcp_trace.protocol.names import NAMED_CALLS
from mcp_trace.session.listeners import Listener, notification, request, result
from mcp_trace.session.state.extension_tasks import Task, Tasks, report_in
from mcp_trace.session.subjects import SERVER, Notification, Request, Response, Result, Subject

RETRYABLE: Final = tuple(NAMED_CALLS)
"""The requests that a server may answer with `input_required`."""

Asking = Request | Result | Notification
"""A message that may hold input requests."""


class Target(NamedTuple):
    """The tool, prompt or resource that a request is about, or else its method."""

    kind: str = ""
    name: str = ""


class InputRequest(NamedTuple):
    method: str
    params: Json
    capabilities: Json | None
    """What the client had declared; None when that is unknown."""
    path: tuple[str | int, ...]
    """The steps from the root of the message to `params`."""
    target: Target
    line: int
    key: str = ""
    """Its key in `inputRequests`."""
    is_of_task: bool = False


def asking(method: str) -> list[Listener]:
    """Listens for the messages in which a server may ask for `method`."""
    return [
        request(method, by=SERVER),
        result(by=SERVER, having="inputRequests"),
        notification(task_names.NOTIFICATION, by=SERVER, having="inputRequests"),
    ]


def target_of(call: Request) -> Target:
    kind, member = NAMED_CALLS.get(call.method, ("method", None))
    name = call.params.get(member) if member else call.method
    return Target(kind, name if type(name) is str else "")


def needs_input(answer: Result) -> bool:
    return answer.result.get("resultType") == "input_required"


def task_named_in(holder: Json, subject: Subject) -> Task | None:
    """Only the checks of the tasks extension have this memo filled, so it is empty without them."""
    tasks: Tasks = subject.session.memos[Tasks]
    return tasks.named_in(holder)


def declared_for(task: Task | None, later: Request | None) -> Json | None:
    """The capabilities of a task's call. None if a later request on the task declares others."""
    declared = task.call.client_capabilities if task and task.call else None
    return declared if later is None or later.client_capabilities == declared else None


def answered_by(answer: Response) -> InputRequest | None:
    """The input request that a client's response answers, where servers send requests."""
    return next(input_requests_in(answer.request), None) if answer.request else None


def input_requests_in(subject: Asking, method: str | None = None) -> Iterator[InputRequest]:
    """Ignores a form of asking that the revision lacks, because another check reports that."""
    line, asks_by_request = subject.event.line, subject.session.traits.has_server_requests
    if isinstance(subject, Request):
        if asks_by_request:
            declared, target = subject.client_capabilities, target_of(subject)
            yield InputRequest(subject.method, subject.params, declared, ("params",), target, line)
        return
    if asks_by_request:
        return
    call = subject.request if isinstance(subject, Result) else None
    if isinstance(subject, Result) and needs_input(subject):
        root, holder, is_of_task = "result", subject.result, False
        declared = call.client_capabilities if call else None
    else:
        (root, holder), is_of_task = report_in(subject) or ("", {}), True
        task = task_named_in(holder, subject)
        declared, call = declared_for(task, call), task.call if task else None
    target = target_of(call) if call else Target()
    for key, entry in as_object(holder.get("inputRequests")).items():
        found, params = as_object(entry).get("method"), as_object(as_object(entry).get("params"))
        if type(found) is str and found in CAPABILITY_FOR and method in (None, found):
            path = (root, "inputRequests", key, "params")
            yield InputRequest(found, params, declared, path, target, line, key, is_of_task)
