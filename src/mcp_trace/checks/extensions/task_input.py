"""The questions that a task of the tasks extension asks, and the client's answers."""

from collections.abc import Iterator
from typing import Final

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdicts, pointer, quote
from mcp_trace.protocol.capabilities import CAPABILITY_FOR, declares
from mcp_trace.protocol.extensions.tasks import UPDATE
from mcp_trace.protocol.json_values import as_object, member
from mcp_trace.protocol.strict_json import REPLACED
from mcp_trace.session.context import COMPLETE_AND_ORDERED, Evidence
from mcp_trace.session.listeners import request
from mcp_trace.session.state.extension_tasks import (
    DETAILED_REPORTS,
    Question,
    Tasks,
    content_of,
    report_in,
)
from mcp_trace.session.state.tasks import TaskMessage
from mcp_trace.session.subjects import CLIENT, Request, Result

_UPDATES: Final = request(UPDATE, by=CLIENT)


@check(on=DETAILED_REPORTS, needs=Evidence.ORDER)
def task_input_key_is_not_reused(subject: TaskMessage, tasks: Tasks) -> Verdicts:
    """An answered question may still be shown for a while, but may not go and come back."""
    at, report = report_in(subject) or ("", {})
    task = tasks.named_in(report)
    asked_seq = subject.request.seq if isinstance(subject, Result) and subject.request else -1
    for key, entry in as_object(report.get("inputRequests")).items():
        earlier = task.questions.get(key) if task else None
        if REPLACED in as_object(entry) or (earlier and earlier.content != content_of(entry)):
            text = f"The key {quote(key)} stands for two different input requests of one task."
        elif earlier and earlier.withdrawn_seq is not None and earlier.withdrawn_seq < asked_seq:
            text = f"The key {quote(key)} is used again after its input request was answered."
        else:
            yield OK
            continue
        line = earlier.line if earlier else None
        yield Problem(text, pointer(at, "inputRequests", key), SESSION, see=line)


@check(on=DETAILED_REPORTS)
def task_asks_only_for_declared_input(subject: TaskMessage, tasks: Tasks) -> Verdicts:
    """It is enough that the call, or the poll, declared the capability."""
    at, report = report_in(subject) or ("", {})
    task = tasks.named_in(report)
    if task is None or task.handle is None:
        return
    calls = [task.handle.request, subject.request if isinstance(subject, Result) else None]
    for key, entry in as_object(report.get("inputRequests")).items():
        method = member(entry, "method")
        if type(method) is not str or method not in CAPABILITY_FOR:
            continue
        needed = CAPABILITY_FOR[method]
        declared = [declares(call.client_capabilities, needed) for call in calls if call]
        if any(declared):
            yield OK
        elif None not in declared:
            text = f"A task asks for {method}, but the client did not declare {needed}."
            yield Problem(text, pointer(at, "inputRequests", key, "method"), SESSION, see=calls[0])


def _answered_in(update: Request, tasks: Tasks) -> Iterator[tuple[str, Question | None]]:
    task = tasks.named_in(update.params)
    if task and task.handle and not task.questions.has_forgotten:
        for key in as_object(update.params.get("inputResponses")):
            yield key, task.questions.get(key)


@check(on=_UPDATES, needs=COMPLETE_AND_ORDERED)
def task_update_answers_what_was_asked(update: Request, tasks: Tasks) -> Verdicts:
    for key, question in _answered_in(update, tasks):
        text = f"The update answers {quote(key)}, which the task never asked."
        yield OK if question else Problem(text, pointer("params", "inputResponses", key))


@check(on=_UPDATES, needs=COMPLETE_AND_ORDERED)
def task_question_is_answered_once(update: Request, tasks: Tasks) -> Verdicts:
    for key, question in _answered_in(update, tasks):
        if question and question.is_answered:
            text = f"The update answers {quote(key)}, whose answer was already acknowledged."
            yield Problem(text, pointer("params", "inputResponses", key), see=question.line)
        elif question:
            yield OK
