"""What is known about each task so far.

The receiver is the party that runs a task. A report is any description that it gives of one.
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Final, NamedTuple

from mcp_trace.protocol.ids import id_key
from mcp_trace.protocol.json_values import Json, as_list, as_object, member
from mcp_trace.protocol.names import ELICITATION, SAMPLING, TASK_KEY
from mcp_trace.session.listeners import notification, result
from mcp_trace.session.memos import Memo, Recent, remember
from mcp_trace.session.subjects import PEER, Call, Notification, Party, Request, Response, Result

AUGMENTABLE: Final = ("tools/call", SAMPLING, ELICITATION)
"""The requests that may be sent as tasks."""
TERMINAL: Final = ("completed", "failed", "cancelled")
RUNNING: Final = ("working", "input_required")
TASK_HANDLES: Final = result(*AUGMENTABLE, having="task")
TASK_REPORTS: Final = (
    TASK_HANDLES,
    result("tasks/get", "tasks/cancel", "tasks/list"),
    notification("notifications/tasks/status"),
)

TaskMessage = Result | Notification


class TerminalReport(NamedTuple):
    status: str
    seq: int
    line: int
    updated: datetime | None


@dataclass(slots=True)
class Task:
    first_seq: int
    status: str = ""
    ending: TerminalReport | None = None
    """The first report of a terminal status."""
    handle_line: int | None = None
    created: datetime | None = None
    ttl: object = None
    token: Hashable = None
    """The progress token of the request that made it."""


class TaskLedger(Memo):
    """Each key is the receiver, with a task ID, a progress token or a request ID."""

    def __init__(self) -> None:
        self.tasks: Recent[tuple[Party, str], Task] = Recent()
        self.by_token: Recent[tuple[Party, Hashable], Task] = Recent()
        self.by_request: Recent[tuple[Party, Hashable], Task] = Recent()

    def find(self, receiver: Party, task_id: object) -> Task | None:
        return self.tasks.get((receiver, task_id)) if type(task_id) is str else None

    def named_by(self, call: Call | None) -> Task | None:
        """The task that a request for `tasks/get`, `tasks/result` or `tasks/cancel` is about."""
        return self.find(PEER[call.sender], call.params.get("taskId")) if call else None


def task_reports(subject: TaskMessage) -> Iterator[tuple[str, Json]]:
    """The JSON pointer and the content of each report in a message."""
    found: list[tuple[str, object]]
    if isinstance(subject, Notification):
        found = [("/params", subject.payload.get("params"))]
    elif subject.request is None:
        found = []
    elif subject.request.method == "tasks/list":
        listed = enumerate(as_list(subject.result.get("tasks")))
        found = [(f"/result/tasks/{index}", task) for index, task in listed]
    elif subject.request.method in AUGMENTABLE:
        found = [("/result/task", subject.result["task"])] if is_task_handle(subject) else []
    elif is_wrapped_task(subject):
        found = []
    else:
        found = [("/result", subject.payload.get("result"))]
    return ((at, task) for at, task in found if type(task) is dict)


def related_task_id(meta: object) -> object:
    return member(meta, TASK_KEY, "taskId")


def parse_time(text: object) -> datetime | None:
    """Returns None unless the text is an ISO 8601 time. A time without a zone is taken as UTC."""
    if type(text) is not str:
        return None
    if text[16:19] == ":60":  # Python does not accept a leap second.
        text = f"{text[:17]}59{text[19:]}"
    try:
        parsed = datetime.fromisoformat(text.upper())
    except ValueError:
        return None
    return parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)


@remember(on=TASK_REPORTS)
def note_reports(subject: TaskMessage, ledger: TaskLedger) -> None:
    for at, report in task_reports(subject):
        task_id, status = report.get("taskId"), report.get("status")
        if type(task_id) is not str:
            continue
        task = ledger.find(subject.sender, task_id)
        is_handle = at == "/result/task"
        if task is None or (is_handle and task.handle_line is not None):
            task = Task(subject.seq)
            ledger.tasks.put((subject.sender, task_id), task)
        if is_handle and isinstance(subject, Result):
            _note_handle(subject, report, task, ledger)
        task.ttl = report.get("ttl")
        task.status = status if type(status) is str else ""
        if task.ending is None and task.status in TERMINAL:
            updated = parse_time(report.get("lastUpdatedAt"))
            task.ending = TerminalReport(task.status, subject.seq, subject.event.line, updated)


def _note_handle(handle: Result, report: Json, task: Task, ledger: TaskLedger) -> None:
    task.handle_line, task.created = handle.event.line, parse_time(report.get("createdAt"))
    if call := handle.request:
        ledger.by_request.put((handle.sender, call.key), task)
        task.token = id_key(call.meta.get("progressToken"))
        if task.token is not None:
            ledger.by_token.put((handle.sender, task.token), task)


class Origin(NamedTuple):
    method: str
    name: str | None
    """The tool that was called."""
    seq: int


class TaskOrigins(Memo):
    """The request that started each task, so that the task's result is judged as its result."""

    def __init__(self) -> None:
        self.by_id: Recent[tuple[Party, str], Origin] = Recent()

    def add(self, receiver: Party, task_id: str, call: Request) -> None:
        name = call.params.get("name")
        origin = Origin(call.method, name if type(name) is str else None, call.seq)
        self.by_id.put((receiver, task_id), origin)

    def of(self, outcome: Response | Notification) -> Origin | None:
        """The origin of the task whose outcome this gives."""
        named = outcome if isinstance(outcome, Notification) else outcome.request
        task_id = named.params.get("taskId") if named else None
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


@remember(on=TASK_HANDLES)
def note_task_origin(handle: Result, origins: TaskOrigins) -> None:
    task_id = as_object(handle.result["task"]).get("taskId")
    if (call := handle.request) and is_task_handle(handle) and type(task_id) is str:
        origins.add(handle.sender, task_id, call)


@remember(on=result("tools/call", having="taskId"))
def note_extension_task_origin(handle: Result, origins: TaskOrigins) -> None:
    """Where tasks are an extension, the result itself is the task."""
    call, task_id = handle.request, handle.result["taskId"]
    if call and handle.result.get("resultType") == "task" and type(task_id) is str:
        origins.add(handle.sender, task_id, call)


def is_wrapped_task(answer: Result) -> bool:
    """Whether a result that should be the task itself wrongly holds it under `task`."""
    is_about_one = answer.request and answer.request.method in ("tasks/get", "tasks/cancel")
    members = answer.result
    return bool(is_about_one) and "taskId" not in members and type(members.get("task")) is dict
