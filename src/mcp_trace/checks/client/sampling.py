"""The messages of a sampling request, and the use of tools in them."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, Final

from mcp_trace.checks.client.problems import request_problem, response_problem
from mcp_trace.checks.members import outcome_of
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, Problem, Verdict, Verdicts, quote
from mcp_trace.protocol.capabilities import declares
from mcp_trace.protocol.json_values import Json, as_list, as_object, objects
from mcp_trace.protocol.names import INVALID_PARAMS, SAMPLING
from mcp_trace.session.listeners import response
from mcp_trace.session.state.input_requests import (
    Asking,
    InputRequest,
    answered_by,
    asking,
    input_requests_in,
)
from mcp_trace.session.state.input_responses import (
    InputResponse,
    Replying,
    input_responses_in,
    replying,
)
from mcp_trace.session.state.rounds import Rounds
from mcp_trace.session.subjects import CLIENT, Error, Response

_USER_REJECTED: Final = -1


def _content(message: object) -> list[Any]:
    content = as_object(message).get("content")
    return [content] if type(content) is dict else as_list(content)


def blocks_of(message: object, kind: str) -> list[Json]:
    return [block for block in _content(message) if as_object(block).get("type") == kind]


def _messages(ask: InputRequest) -> list[Any]:
    return as_list(ask.params.get("messages"))


def _judge_tool_results(ask: InputRequest) -> Verdicts:
    for index, message in enumerate(_messages(ask)):
        results = blocks_of(message, "tool_result")
        if results and message.get("role") == "user":
            text = f"Message {index} of the sampling request mixes tool results with other content."
            has_only_results = len(results) == len(_content(message))
            yield (
                OK if has_only_results else request_problem(ask, text, "messages", index, "content")
            )


def _judge_tool_uses(ask: InputRequest) -> Verdicts:
    messages = _messages(ask)
    for index, (message, following) in enumerate(pairwise([*messages, None])):
        uses = [block["id"] for block in objects(blocks_of(message, "tool_use"), having="id")]
        if not uses or as_object(message).get("role") != "assistant":
            continue
        results = blocks_of(following, "tool_result")
        if any(type(block.get("toolUseId")) is not str for block in results):
            continue  # The shape checks report a wrong type.
        answered = {block["toolUseId"] for block in results}
        missing = [use for use in uses if use not in answered]
        if not missing and as_object(following).get("role") != "assistant":
            yield OK
            continue
        yield request_problem(
            ask,
            f"The tool use {quote((missing or uses)[0])} in message {index} of the sampling "
            "request has no result in a user message right after it.",
            "messages",
            index,
        )


@check(on=asking(SAMPLING))
def tool_results_stand_alone(subject: Asking) -> Verdicts:
    for ask in input_requests_in(subject, SAMPLING):
        yield from _judge_tool_results(ask)


@check(on=asking(SAMPLING))
def tool_uses_have_their_results(subject: Asking) -> Verdicts:
    for ask in input_requests_in(subject, SAMPLING):
        yield from _judge_tool_uses(ask)


@check(on=response(SAMPLING, by=CLIENT))
def unbalanced_sampling_is_refused(answer: Response) -> Verdict:
    ask = answered_by(answer)
    if ask is None or all(
        verdict is OK for verdict in (*_judge_tool_results(ask), *_judge_tool_uses(ask))
    ):
        return None
    if isinstance(answer, Error):
        if answer.code == INVALID_PARAMS:
            return OK
        has_tools = declares(ask.capabilities, "sampling", "tools")
        if answer.code in (None, _USER_REJECTED) or not has_tools:
            return None
    got, at = outcome_of(answer)
    text = f"A sampling request with missing or mixed tool results got {got}, not error -32602."
    return Problem(text, at, see=ask.line)


def _responses_with_tool_choice(
    subject: Replying, mode: str, rounds: Rounds
) -> Iterator[tuple[InputResponse, InputRequest]]:
    for reply in input_responses_in(subject, SAMPLING, rounds):
        ask = reply.ask
        is_chosen = ask and as_object(ask.params.get("toolChoice")).get("mode") == mode
        if ask and is_chosen and declares(reply.capabilities, "sampling", "tools"):
            yield reply, ask


@check(on=replying(SAMPLING))
def required_tool_is_used(subject: Replying, rounds: Rounds) -> Verdicts:
    for reply, ask in _responses_with_tool_choice(subject, "required", rounds):
        has_completed = reply.result.get("stopReason") in (None, "endTurn", "toolUse")
        if blocks_of(reply.result, "tool_use"):
            yield OK
        elif has_completed and as_list(ask.params.get("tools")):
            text = 'The model ended its turn without using a tool, though the mode is "required".'
            yield response_problem(reply, text, "content")


@check(on=replying(SAMPLING))
def barred_tool_is_not_used(subject: Replying, rounds: Rounds) -> Verdicts:
    for reply, _ in _responses_with_tool_choice(subject, "none", rounds):
        text = 'The model used a tool, though the mode of `toolChoice` is "none".'
        yield (
            response_problem(reply, text, "content") if blocks_of(reply.result, "tool_use") else OK
        )


def _flaws(message: Json) -> Iterator[tuple[str, str]]:
    """Each faulty member of a sampling message, with words for what is wrong."""
    if "role" not in message:
        yield "role", "has no `role`"
    elif message["role"] not in ("user", "assistant"):
        yield "role", f'has the role {quote(message["role"])}, not "user" or "assistant"'
    if message.get("content") is None:
        yield "content", "has no `content`"


@check(on=asking(SAMPLING))
def prompt_message_has_role_and_content(subject: Asking) -> Verdicts:
    for ask in input_requests_in(subject, SAMPLING):
        for index, message in enumerate(_messages(ask)):
            if type(message) is not dict:
                continue
            flaws = list(_flaws(message))
            for member, how in flaws:
                text = f"Message {index} of the sampling request {how}."
                yield request_problem(ask, text, "messages", index, member)
            yield None if flaws else OK


@check(on=replying(SAMPLING))
def sampled_message_has_role_and_content(subject: Replying, rounds: Rounds) -> Verdicts:
    for reply in input_responses_in(subject, SAMPLING, rounds):
        flaws = list(_flaws(reply.result))
        for member, how in flaws:
            yield response_problem(reply, f"The sampled message {how}.", member)
        yield None if flaws else OK
