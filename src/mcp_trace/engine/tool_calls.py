"""Counts how the calls of each tool ended, for the report's table of tools.

A call counts once, however many rounds of input or polls of a task it takes. A deliberate fault
does not count, and the probe's variant of a call counts only if it succeeds. A call that was
cancelled or is still running neither succeeded nor failed.
"""

from collections import Counter
from typing import Final

from mcp_trace.engine.tool_records import TaskCall, ToolRecord, position_of, tool_row
from mcp_trace.protocol.json_values import Json, as_object, member, objects
from mcp_trace.protocol.names import URL_ELICITATION_REQUIRED
from mcp_trace.protocol.tool_errors import failure_text
from mcp_trace.report.model import Tool
from mcp_trace.secrets import excerpt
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
)

_CALL: Final = "tools/call"
_MOST_UNLISTED: Final = 10_000
_MOST_TASKS: Final = 10_000


class ToolCalls(ReportMemo):
    def __init__(self) -> None:
        self.records: dict[str, ToolRecord] = {}
        self.tasks: dict[tuple[str, str], TaskCall] = {}
        """The tasks whose result has not come, by server and ID."""
        self.has_list = False
        self._unlisted = 0

    def of(self, call: Request | None) -> ToolRecord | None:
        """The record of the tool that a request calls, unless the call does not count."""
        if call is None or type(name := call.params.get("name")) is not str or call.is_deliberate:
            return None
        if call.event.variant:
            return None
        record = self.records.get(name)
        if record is None and self._unlisted < _MOST_UNLISTED:
            self._unlisted += 1
            record = self.records[name] = ToolRecord(position_of(call))
        return record

    def start_task(self, task_id: object, task: TaskCall) -> None:
        if type(task_id) is not str:
            return
        if reused := self.tasks.pop((task.server, task_id), None):
            reused.settle()
        if len(self.tasks) >= _MOST_TASKS:
            self.tasks.pop(next(iter(self.tasks))).settle()
        self.tasks[task.server, task_id] = task

    def take_task(self, answer: Response, server: Server) -> TaskCall | None:
        asked = answer.request
        task_id = asked.params.get("taskId") if asked and not asked.is_deliberate else None
        return self.tasks.pop((server.name, task_id), None) if type(task_id) is str else None

    def tools(self, path: str, unchecked: Counter[str]) -> list[Tool]:
        """It leaves out a name that no list has and that never worked: that is no tool."""
        for task in self.tasks.values():
            task.settle()
        self.tasks.clear()
        return [
            tool_row(name, record, path, unchecked[name])
            for name, record in self.records.items()
            if record.listed or record.succeeded or not self.has_list
        ]


@remember(on=result("tools/list", by=SERVER, having="tools"))
def note_listed_tools(page: Result, calls: ToolCalls) -> None:
    calls.has_list |= page.result.get("nextCursor") is None
    position = position_of(page)
    for tool in objects(page.result["tools"], having="name"):
        if (record := calls.records.get(tool["name"])) is None:
            record = calls.records[tool["name"]] = ToolRecord(position)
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
        calls.start_task(outcome.get("taskId"), TaskCall(record, server.name))
    elif "task" in outcome and is_task_handle(answer):
        calls.start_task(member(outcome, "task", "taskId"), TaskCall(record, server.name))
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
        record.fail(server.name, _error_words(refusal.error), refusal)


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
            text = _error_words(refusal)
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
        task.record.fail(server.name, _error_words(refusal.error), refusal)


def _count_result(record: ToolRecord, server: str, outcome: Json, answer: Result) -> None:
    if not outcome.get("isError"):
        if "content" in outcome or "structuredContent" in outcome:
            record.succeed(server)
        else:
            record.fail(server, "a result with no content", answer)
    elif not (answer.request and answer.request.cancelled):
        record.fail(server, failure_text(outcome) or "isError, with no text", answer)


def _error_words(refusal: Json) -> str:
    text = refusal.get("message")
    return f"error {excerpt(refusal.get('code'), 20)}: {text if type(text) is str else ''}"
