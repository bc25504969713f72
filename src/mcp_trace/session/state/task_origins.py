"""Which request started each task, so that the task's result is judged as that request's result."""

from typing import Final, NamedTuple

from mcp_trace.protocol.names import ELICITATION, SAMPLING
from mcp_trace.session.listeners import result
from mcp_trace.session.memos import Memo, remember
from mcp_trace.session.state.recent import Recent
from mcp_trace.session.subjects import Party, Result, as_object

AUGMENTABLE: Final = ("tools/call", SAMPLING, ELICITATION)
"""The requests that may be sent as tasks."""


class Origin(NamedTuple):
    method: str
    name: str | None
    """The tool that was called."""
    seq: int


class TaskOrigins(Memo):
    def __init__(self) -> None:
        self.by_id: Recent[tuple[Party, str], Origin] = Recent()

    def of(self, outcome: Result) -> Origin | None:
        """The origin of the task whose `tasks/result` this answers."""
        task_id = outcome.request.params.get("taskId") if outcome.request else None
        return self.by_id.get((outcome.sender, task_id)) if type(task_id) is str else None


def is_task_handle(answer: Result) -> bool:
    """Whether a result announces a new task. A receiver may instead answer the request as usual."""
    return (
        "task" in answer.result
        and answer.session.traits.has_core_tasks
        and answer.request is not None
        and "task" in answer.request.params
        and answer.request.method in AUGMENTABLE
    )


@remember(on=result(*AUGMENTABLE, having="task"))
def note_task_origin(handle: Result, origins: TaskOrigins) -> None:
    task_id = as_object(handle.result["task"]).get("taskId")
    if handle.request and is_task_handle(handle) and type(task_id) is str:
        name = handle.request.params.get("name")
        origin = Origin(
            handle.request.method, name if type(name) is str else None, handle.request.seq
        )
        origins.by_id.put((handle.sender, task_id), origin)


def is_wrapped_task(answer: Result) -> bool:
    """Whether a result that should be the task itself wrongly holds it under `task`."""
    is_about_one = answer.request and answer.request.method in ("tasks/get", "tasks/cancel")
    members = answer.result
    return bool(is_about_one) and "taskId" not in members and type(members.get("task")) is dict
