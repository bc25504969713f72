"""What a client answers to an input request.

Some revisions answer in a result, and others inside a retry or an update of a task. This module
gives checks one view of them all.
"""

from collections.abc import Iterator
from typing import NamedTuple

from mcp_trace.protocol.extensions.tasks import UPDATE
from mcp_trace.protocol.json_values import Json, as_object
from mcp_trace.protocol.names import ELICITATION, ROOTS, SAMPLING
from mcp_trace.session.listeners import Listener, request, result
from mcp_trace.session.state.extension_tasks import Task
from mcp_trace.session.state.input_requests import (
    InputRequest,
    Target,
    declared_for,
    input_requests_in,
    task_named_in,
)
from mcp_trace.session.state.rounds import RESPONSES, Rounds, responses_in
from mcp_trace.session.state.tasks import is_task_handle
from mcp_trace.session.subjects import CLIENT, Request, Result

Replying = Request | Result
"""A message that may hold input responses."""


class InputResponse(NamedTuple):
    result: Json
    ask: InputRequest | None
    """The input request that it answers. None if that was not recorded or is ambiguous."""
    capabilities: Json | None
    path: tuple[str, ...]
    """The steps from the root of the message to `result`."""


def replying(method: str) -> list[Listener]:
    """Listens for the messages in which a client may answer `method`."""
    return [result(method, by=CLIENT), request(by=CLIENT, having=RESPONSES)]


def input_responses_in(subject: Replying, method: str, rounds: Rounds) -> Iterator[InputResponse]:
    if isinstance(subject, Result):
        outcome = subject.payload.get("result")
        if subject.request and type(outcome) is dict and not is_task_handle(subject):
            for ask in input_requests_in(subject.request):
                yield InputResponse(outcome, ask, ask.capabilities, ("result",))
    elif not subject.session.traits.has_server_requests:
        followed, declared, task = rounds.followed_by(subject), subject.client_capabilities, None
        if subject.method == UPDATE:
            task = task_named_in(subject.params, subject)
            declared = declared_for(task, subject)
        for key, outcome in responses_in(subject).items():
            asks = [_asked_by(task, key)] if task else [each.asks.get(key) for each in followed]
            found = _common_request(asks)
            if type(outcome) is not dict:
                continue
            if method == (found.method if found else _guess_method(outcome)):
                path = ("params", RESPONSES, key)
                yield InputResponse(outcome, found, declared, path)


def _asked_by(task: Task, key: str) -> InputRequest | None:
    question = task.questions.get(key)
    entry = question.entry if question else None
    if question is None or entry is None or type(method := entry.get("method")) is not str:
        return None
    return InputRequest(method, as_object(entry.get("params")), None, (), Target(), question.line)


def _common_request(asks: list[InputRequest | None]) -> InputRequest | None:
    """The input request, if all the rounds that a retry may follow ask for the same thing."""
    last = asks[-1] if asks else None
    if last and all(ask and (ask.method, ask.params) == (last.method, last.params) for ask in asks):
        return last
    return None


def _guess_method(outcome: Json) -> str | None:
    """Guesses from its members which method a response answers."""
    kinds = (("action", ELICITATION), ("roots", ROOTS), ("model", SAMPLING))
    return next((method for member, method in kinds if member in outcome), None)
