"""Counts how the calls of each tool ended, for the report's table of tools.

A call counts once, however many rounds of input or polls of a task it takes. A deliberate fault
does not count, and the probe's variant of a call counts only if it succeeds. A call that was
cancelled or is still running neither succeeded nor failed.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Final

from mcp_trace.protocol.json_values import Json, as_object, member, objects
from mcp_trace.protocol.names import URL_ELICITATION_REQUIRED
from mcp_trace.protocol.tool_errors import failure_text
from mcp_trace.report.model import Occurrence, Tool
from mcp_trace.secrets import excerpt, mask
from mcp_trace.session.exchanges import REDIRECTS_AND_ERRORS
from mcp_trace.session.listeners import error, http_response, request, result, session_end
from mcp_trace.session.memos import ReportMemo, remember
from mcp_trace.session.messages import status_of
from mcp_trace.session.state.rounds import RESPONSES, STATE
from mcp_trace.session.state.server_name import Server
from mcp_trace.session.state.tasks import (
    TASK_REPORTS,
    TERMINAL,
    TaskMessage,
    is_task_handle,
    task_reports,
)
from mcp_trace.session.subjects import (
    CLIENT,
    SERVER,
    Error,
    HttpResponse,
    Request,
    Response,
    Result,
    SessionEnd,
    Subject,
)

_CALL: Final = "tools/call"
_MOST_UNLISTED: Final = 10_000
_MOST_TASKS: Final = 10_000
_MOST_ERRORS: Final = 10
_LONGEST_TEXT: Final = 300
_KEPT_OF_A_TEXT: Final = 1000
"""It is more than is shown, so that a secret at the end of the shown part is still recognised."""


@dataclass(slots=True)
class _Record:
    seen: tuple[str | None, int, int]
    """The file, line and `seq` of its first failure, or else of its first mention."""
    listed: bool = False
    has_output_schema: bool = False
    calls: int = 0
    succeeded: int = 0
    failed: int = 0
    awaiting_input: int = 0
    errors: dict[str, int] = field(default_factory=dict)
    servers: dict[str, bool] = field(default_factory=dict)
    """Whether it has succeeded, on each server where a call of it has ended."""

    def succeed(self, server: str) -> None:
        self.succeeded += 1
        self.servers[server] = True

    def fail(self, server: str, text: str, subject: Subject) -> None:
        if not self.failed:
            self.seen = _position(subject)
        self.failed += 1
        self.servers.setdefault(server, False)
        text = text[:_KEPT_OF_A_TEXT]
        if text not in self.errors and len(self.errors) >= _MOST_ERRORS:
            del self.errors[min(self.errors, key=self.errors.__getitem__)]
        self.errors[text] = self.errors.get(text, 0) + 1

    def forget_error(self, text: str) -> None:
        """Takes back a failure, when a later message says more about it."""
        count = self.errors.pop(text, 0)
        self.failed -= count > 0
        if count > 1:
            self.errors[text] = count - 1


@dataclass(slots=True)
class _Task:
    """A call that runs as a task. Its status decides, unless its result comes too."""

    record: _Record
    server: str
    ending: tuple[str, str] | None = None
    """Its terminal status, and the message that came with it."""
    seen: Subject | None = None

    def settle(self) -> None:
        status, text = self.ending or ("", "")
        if status == "completed":
            self.record.succeed(self.server)
        elif status == "failed" and self.seen:
            self.record.fail(self.server, text or "the task failed", self.seen)


class ToolCalls(ReportMemo):
    def __init__(self) -> None:
        self.records: dict[str, _Record] = {}
        self.tasks: dict[tuple[str, str], _Task] = {}
        """The tasks whose result has not come, by server and ID."""
        self.has_list = False
        self._unlisted = 0

    def of(self, call: Request | None) -> _Record | None:
        """The record of the tool that a request calls, unless the call does not count."""
        if call is None or type(name := call.params.get("name")) is not str or call.is_deliberate:
            return None
        if call.event.variant:
            return None
        record = self.records.get(name)
        if record is None and self._unlisted < _MOST_UNLISTED:
            self._unlisted += 1
            record = self.records[name] = _Record(_position(call))
        return record

    def start_task(self, task_id: object, task: _Task) -> None:
        if type(task_id) is not str:
            return
        if reused := self.tasks.pop((task.server, task_id), None):
            reused.settle()
        if len(self.tasks) >= _MOST_TASKS:
            self.tasks.pop(next(iter(self.tasks))).settle()
        self.tasks[task.server, task_id] = task

    def take_task(self, answer: Response, server: Server) -> _Task | None:
        asked = answer.request
        task_id = asked.params.get("taskId") if asked and not asked.is_deliberate else None
        return self.tasks.pop((server.name, task_id), None) if type(task_id) is str else None

    def tools(self, path: str, unchecked: Counter[str]) -> list[Tool]:
        """It leaves out a name that no list has and that never worked: that is no tool."""
        for task in self.tasks.values():
            task.settle()
        self.tasks.clear()
        return [
            _tool(name, record, path, unchecked[name])
            for name, record in self.records.items()
            if record.listed or record.succeeded or not self.has_list
        ]


@remember(on=result("tools/list", by=SERVER, having="tools"))
def note_listed_tools(page: Result, calls: ToolCalls) -> None:
    calls.has_list |= page.result.get("nextCursor") is None
    position = _position(page)
    for tool in objects(page.result["tools"], having="name"):
        if (record := calls.records.get(tool["name"])) is None:
            record = calls.records[tool["name"]] = _Record(position)
        record.listed = True
        record.has_output_schema |= "outputSchema" in tool


@remember(on=request(_CALL, by=CLIENT))
def note_tool_call(call: Request, calls: ToolCalls) -> None:
    if record := calls.of(call):
        if record.awaiting_input and (STATE in call.params or RESPONSES in call.params):
            record.awaiting_input -= 1
        else:
            record.calls += 1


@remember(on=result(_CALL, by=SERVER))
def note_tool_result(answer: Result, calls: ToolCalls, server: Server) -> None:
    if (record := calls.of(answer.request)) is None:
        return
    outcome = answer.result
    kind = outcome.get("resultType")
    if kind == "input_required":
        record.awaiting_input += 1
    elif kind == "task":
        calls.start_task(outcome.get("taskId"), _Task(record, server.name))
    elif "task" in outcome and is_task_handle(answer):
        calls.start_task(member(outcome, "task", "taskId"), _Task(record, server.name))
    else:
        _count_result(record, server.name, outcome, answer)


@remember(on=result(_CALL, by=SERVER, having="content"))
def note_working_variant(answer: Result, calls: ToolCalls, server: Server) -> None:
    call = answer.request
    if call is None or not call.event.variant or answer.result.get("isError"):
        return
    if record := calls.records.get(str(call.params.get("name"))):
        record.calls += 1
        record.succeed(server.name)


@remember(on=error(_CALL, by=SERVER))
def note_tool_error(refusal: Error, calls: ToolCalls, server: Server) -> None:
    call, status = refusal.request, status_of(refusal) or 0
    if call is None or call.cancelled or (record := calls.of(call)) is None:
        return
    if status >= 400:
        record.forget_error(f"HTTP {status}")
    if refusal.code != URL_ELICITATION_REQUIRED:  # That error only asks for input.
        record.fail(server.name, _described(refusal.error), refusal)


@remember(on=http_response("POST", statuses=REDIRECTS_AND_ERRORS))
def note_refused_tool_call(response: HttpResponse, calls: ToolCalls, server: Server) -> None:
    for call in response.exchange.calls:
        if call.method == _CALL and not call.cancelled and (record := calls.of(call)):
            if (response.status or 0) < 400:  # The client follows the redirect with the same call.
                record.calls -= 1
            else:
                record.fail(server.name, f"HTTP {response.status}", response)


@remember(on=session_end(of=SERVER))
def note_tool_calls_cut_off(end: SessionEnd, calls: ToolCalls, server: Server) -> None:
    """A call fails if the server left before it answered, and before the client did."""
    in_flight, closed = end.session.in_flight[CLIENT], end.session.closed
    left = min(closed.values(), key=lambda closing: closing.seq, default=None)
    for call in in_flight.requests.values():
        if call.method != _CALL or call.cancelled or in_flight.may_have_ended(call):
            continue
        if left and left.sender == SERVER and end.session.is_stdio and (record := calls.of(call)):
            was_stopped = left.event.exit is not None and left.event.exit.by == CLIENT
            if not was_stopped:
                record.fail(server.name, "the server exited without answering", left)


@remember(on=TASK_REPORTS, after=note_tool_result)
def note_tool_task_status(subject: TaskMessage, calls: ToolCalls, server: Server) -> None:
    reports = [report for _, report in task_reports(subject)] if subject.sender == SERVER else []
    for report in reports:
        task_id, status = report.get("taskId"), report.get("status")
        task = calls.tasks.get((server.name, task_id)) if type(task_id) is str else None
        if task is None or task.ending or status not in TERMINAL:
            continue
        text = report.get("statusMessage")
        # Where tasks are an extension, the report itself holds the result or the error.
        if (outcome := as_object(report.get("result"))).get("isError"):
            status, text = "failed", failure_text(outcome)
        elif refusal := as_object(report.get("error")):
            text = _described(refusal)
        task.ending = (str(status), text if type(text) is str else "")
        task.seen = subject if status == "failed" else None


@remember(on=result("tasks/result", by=SERVER))
def note_tool_task_result(answer: Result, calls: ToolCalls, server: Server) -> None:
    task = calls.take_task(answer, server)
    if task and not (task.ending and task.ending[0] == "cancelled"):
        _count_result(task.record, server.name, answer.result, answer)


@remember(on=error("tasks/result", by=SERVER))
def note_tool_task_error(refusal: Error, calls: ToolCalls, server: Server) -> None:
    task = calls.take_task(refusal, server)
    # A completed task stays a success, though its result may have expired.
    if task and task.ending and task.ending[0] != "failed":
        task.settle()
    elif task:
        task.record.fail(server.name, _described(refusal.error), refusal)


def _count_result(record: _Record, server: str, outcome: Json, answer: Result) -> None:
    if not outcome.get("isError"):
        if "content" in outcome or "structuredContent" in outcome:
            record.succeed(server)
        else:
            record.fail(server, "a result with no content", answer)
    elif not (answer.request and answer.request.cancelled):
        record.fail(server, failure_text(outcome) or "isError, with no text", answer)


def _described(refusal: Json) -> str:
    text = refusal.get("message")
    return f"error {excerpt(refusal.get('code'), 20)}: {text if type(text) is str else ''}"


def _position(subject: Subject) -> tuple[str | None, int, int]:
    return subject.event.origin, subject.event.line, subject.seq


def _shown(text: str) -> str:
    masked = mask(text[:_KEPT_OF_A_TEXT])
    return masked if len(masked) <= _LONGEST_TEXT else masked[: _LONGEST_TEXT - 1] + "…"


def _tool(name: str, record: _Record, path: str, unchecked: int) -> Tool:
    errors: dict[str, int] = defaultdict(int)
    for text, count in record.errors.items():
        errors[_shown(" ".join(text.split()))] += count
    origin, line, seq = record.seen
    return Tool(
        # The report is masked as a whole, after `--require-tool` has looked for the real name.
        name=name[:_KEPT_OF_A_TEXT],
        listed=record.listed,
        has_output_schema=record.has_output_schema,
        # A recording may hold the end of a call and not its start.
        calls=max(record.calls, record.succeeded + record.failed),
        succeeded=record.succeeded,
        failed=record.failed,
        unchecked=unchecked,
        errors=dict(errors),
        servers={_shown(server): worked for server, worked in record.servers.items() if server},
        seen=Occurrence(trace=origin or path, line=line, seq=seq),
    )
