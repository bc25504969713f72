"""What is known about each task, where tasks are an extension.

A handle is the result that announces a task. A report is a handle, a poll's result or a
notification.
"""

from dataclasses import dataclass, field
from typing import Final, NamedTuple

from mcp_trace.protocol.extensions import TASKS, declared_in
from mcp_trace.protocol.extensions.tasks import CANCEL, GET, NOTIFICATION, OPERATIONS, UPDATE
from mcp_trace.protocol.json_values import Json, as_object, digest, member
from mcp_trace.session.listeners import notification, request, result
from mcp_trace.session.memos import Memo, Recent, remember
from mcp_trace.session.state.tasks import TERMINAL, TaskMessage
from mcp_trace.session.subjects import CLIENT, SERVER, Error, Notification, Request, Result

HANDLES: Final = result("tools/call", by=SERVER, having=("taskId", "task", "status"))
DETAILED_REPORTS: Final = (result(GET, by=SERVER), notification(NOTIFICATION, by=SERVER))
FINAL_REPORTS: Final = (
    result(GET, by=SERVER, having="result"),
    notification(NOTIFICATION, by=SERVER, having="result"),
)
REPORTS: Final = (HANDLES, *DETAILED_REPORTS)
_MOST_TASKS: Final = 1000


class Ending(NamedTuple):
    status: str
    seq: int
    line: int


@dataclass(slots=True)
class Question:
    """One entry of `inputRequests`."""

    content: int | None
    line: int
    entry: Json | None
    """None once it is answered, or if its key has stood for another question too."""
    is_answered: bool = False
    withdrawn_seq: int | None = None
    """The first report that left it out after it was answered."""


@dataclass(slots=True)
class Task:
    handle: Result | None = None
    ttl: object = None
    poll_interval: object = None
    ending: Ending | None = None
    questions: Recent[str, Question] = field(default_factory=lambda: Recent(100))
    latest_request: Request | None = None
    was_found: bool = False
    """A poll has had a result."""
    was_cancelled: bool = False
    early_refusal: Error | None = None
    """A poll that did not find it, although it had been announced."""

    @property
    def call(self) -> Request | None:
        return self.handle.request if self.handle else None


class Tasks(Memo):
    def __init__(self) -> None:
        self.by_id: Recent[str, Task] = Recent(_MOST_TASKS)
        self.latest_handle: Result | None = None

    def named_in(self, holder: Json) -> Task | None:
        task_id = holder.get("taskId")
        return self.by_id.get(task_id) if type(task_id) is str else None


def declares_tasks(call: Request) -> bool | None:
    declared = call.client_capabilities
    return None if declared is None else TASKS in declared_in(declared)


def is_handle(subject: TaskMessage) -> bool:
    call = subject.request if isinstance(subject, Result) else None
    if call is None or call.method != "tools/call":
        return False
    return bool(member(subject.payload, "result", "resultType") == "task")


def report_in(subject: TaskMessage) -> tuple[str, Json] | None:
    """The member of the message that describes a task, and its value."""
    if isinstance(subject, Notification):
        return "params", subject.params
    is_poll = subject.request is not None and subject.request.method == GET
    return (
        ("result", subject.result)
        if subject.is_object and (is_poll or is_handle(subject))
        else None
    )


def content_of(question: object) -> int | None:
    """What makes a question the same one. Its `_meta` may differ from poll to poll."""
    params = as_object(member(question, "params"))
    return digest([member(question, "method"), params | {"_meta": None}])


@remember(on=REPORTS)
def note_task_report(subject: TaskMessage, tasks: Tasks) -> None:
    _, report = report_in(subject) or ("", {})
    if type(report.get("taskId")) is not str:
        return
    task = tasks.named_in(report)
    if task is None or is_handle(subject):
        task = Task()
        tasks.by_id.put(report["taskId"], task)
    if isinstance(subject, Result) and is_handle(subject):
        task.handle = tasks.latest_handle = subject
    elif isinstance(subject, Result):
        task.was_found = True
    else:
        task.latest_request = None  # A client may poll at once when it is told of a change.
    task.ttl, task.poll_interval = report.get("ttlMs"), report.get("pollIntervalMs")
    if task.ending is None and report.get("status") in TERMINAL:
        task.ending = Ending(report["status"], subject.seq, subject.event.line)
    asked = as_object(report.get("inputRequests"))
    for key, question in task.questions.items():
        if question.is_answered and question.withdrawn_seq is None and key not in asked:
            question.withdrawn_seq = subject.seq
    for key, entry in asked.items():
        known = task.questions.get(key)
        if known is None or known.withdrawn_seq is not None or known.content != content_of(entry):
            sole = None if known else as_object(entry)
            task.questions.put(key, Question(content_of(entry), subject.event.line, sole))


@remember(on=request(*OPERATIONS, by=CLIENT))
def note_task_request(call: Request, tasks: Tasks) -> None:
    if task := tasks.named_in(call.params):
        task.latest_request = call
        task.was_cancelled |= call.method == CANCEL


@remember(on=result(UPDATE, by=SERVER))
def note_task_answers(acknowledgment: Result, tasks: Tasks) -> None:
    call = acknowledgment.request
    if call and (task := tasks.named_in(call.params)):
        for key in task.questions.keys() & as_object(call.params.get("inputResponses")):
            task.questions[key].is_answered, task.questions[key].entry = True, None
