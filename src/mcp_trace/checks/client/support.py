"""A client serves only what it declared, and a server asks only for the options declared."""

from typing import Final

from mcp_trace.checks.client.elicitation import mode_of
from mcp_trace.checks.client.problems import request_problem, response_problem
from mcp_trace.checks.client.sampling import blocks_of
from mcp_trace.checks.members import outcome_of
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, Verdicts, pointer, quote
from mcp_trace.protocol.capabilities import CAPABILITY_FOR, declares
from mcp_trace.protocol.json_values import Json, as_object
from mcp_trace.protocol.names import (
    CAPABILITIES_KEY,
    ELICITATION,
    INVALID_PARAMS,
    METHOD_NOT_FOUND,
    ROOTS,
    SAMPLING,
)
from mcp_trace.session.listeners import error, request, response
from mcp_trace.session.messages import says
from mcp_trace.session.state.input_requests import (
    Asking,
    InputRequest,
    answered_by,
    asking,
    input_requests_in,
)
from mcp_trace.session.state.input_responses import Replying, input_responses_in, replying
from mcp_trace.session.state.rounds import Rounds
from mcp_trace.session.subjects import CLIENT, Error, Request, Response, Result

_CONTEXTS: Final = ("thisServer", "allServers")
_MODES: Final = ("form", "url")
_SAYS_NO_MODE: Final = (
    r"\b(missing|unknown|invalid|unsupported|required|no)\W+(elicitation |field\W+)?mode\b"
    r"|\bmode\W+(is |field |parameter )*(required|missing|must)\b"
)


def _served_capability_is_declared(subject: Replying, method: str, rounds: Rounds) -> Verdicts:
    capability = CAPABILITY_FOR[method]
    for reply in input_responses_in(subject, method, rounds):
        declared = declares(reply.capabilities, capability)
        if declared is not False:
            yield declared
        elif reply.result.get("action") not in ("decline", "cancel"):  # Those may be refusals.
            yield response_problem(
                reply, f"The client served {method} but did not declare {capability}."
            )


@check(on=replying(SAMPLING))
def sampling_support_is_declared(subject: Replying, rounds: Rounds) -> Verdicts:
    return _served_capability_is_declared(subject, SAMPLING, rounds)


@check(on=replying(ELICITATION))
def elicitation_support_is_declared(subject: Replying, rounds: Rounds) -> Verdicts:
    return _served_capability_is_declared(subject, ELICITATION, rounds)


@check(on=replying(ROOTS))
def roots_support_is_declared(subject: Replying, rounds: Rounds) -> Verdicts:
    return _served_capability_is_declared(subject, ROOTS, rounds)


@check(on=error(ROOTS, by=CLIENT))
def unsupported_roots_are_not_found(refusal: Error) -> Verdict:
    if declares(refusal.session.client_capabilities, "roots") is not False or refusal.code is None:
        return None
    if refusal.code == METHOD_NOT_FOUND:
        return OK
    text = f"A client without roots refused roots/list with error {quote(refusal.code)}"
    return Problem(f"{text}, not -32601.", "/error/code", see=refusal.request)


def _sampling_option(capabilities: Json | None, option: str) -> bool | None:
    """None if sampling itself is not declared, because another check reports that."""
    if not declares(capabilities, "sampling"):
        return None
    return declares(capabilities, "sampling", option)


@check(on=asking(SAMPLING))
def sampling_tools_are_declared(subject: Asking) -> Verdicts:
    for ask in input_requests_in(subject, SAMPLING):
        member = next((m for m in ("tools", "toolChoice") if ask.params.get(m)), None)
        declared = _sampling_option(ask.capabilities, "tools")
        if member and declared is False:
            text = (
                f"The sampling request has `{member}`; the client did not declare sampling.tools."
            )
            yield request_problem(ask, text, member)
        elif member and declared:
            yield OK


@check(on=replying(SAMPLING))
def tool_use_support_is_declared(subject: Replying, rounds: Rounds) -> Verdicts:
    for reply in input_responses_in(subject, SAMPLING, rounds):
        if blocks_of(reply.result, "tool_use"):
            declared = _sampling_option(reply.capabilities, "tools")
            text = "The client's model used a tool, but the client did not declare sampling.tools."
            yield response_problem(reply, text, "content") if declared is False else declared


@check(on=asking(SAMPLING))
def included_context_is_declared(subject: Asking) -> Verdicts:
    for ask in input_requests_in(subject, SAMPLING):
        context = ask.params.get("includeContext")
        declared = context not in _CONTEXTS or _sampling_option(ask.capabilities, "context")
        text = f"`includeContext` is {quote(context)}; the client did not declare sampling.context."
        yield request_problem(ask, text, "includeContext") if declared is False else declared


@check(on=asking(SAMPLING))
def included_context_is_avoided(subject: Asking) -> Verdicts:
    for ask in input_requests_in(subject, SAMPLING):
        context = ask.params.get("includeContext")
        if context not in _CONTEXTS:
            yield OK
        elif _sampling_option(ask.capabilities, "context") is not False:
            text = f"`includeContext` is {quote(context)}, a value that is deprecated."
            yield request_problem(ask, text, "includeContext")


def _declared_modes(capabilities: Json | None) -> list[str] | None:
    declared = as_object(capabilities).get("elicitation")
    if type(declared) is not dict:
        return None
    return [mode for mode in _MODES if declares(declared, mode)] if declared else ["form"]


def _supports_mode(ask: InputRequest) -> bool | None:
    modes, mode = _declared_modes(ask.capabilities), mode_of(ask.params)
    if modes is None or mode is None or (not modes and mode == "form"):
        return None
    return mode in modes


@check(on=asking(ELICITATION))
def elicitation_mode_is_declared(subject: Asking) -> Verdicts:
    for ask in input_requests_in(subject, ELICITATION):
        supported = _supports_mode(ask)
        text = (
            f"The client did not declare {mode_of(ask.params)} mode, which this elicitation uses."
        )
        yield request_problem(ask, text, "mode") if supported is False else supported


@check(on=response(ELICITATION, by=CLIENT))
def undeclared_mode_is_refused(answer: Response) -> Verdict:
    ask = answered_by(answer)
    if ask is None or _supports_mode(ask) is not False:
        return None
    if isinstance(answer, Error) and answer.code in (None, INVALID_PARAMS):
        return OK if answer.code else None
    got, at = outcome_of(answer)
    text = f"An elicitation in a mode that the client did not declare got {got}, not error -32602."
    return Problem(text, at, see=ask.line)


@check(on=response(ELICITATION, by=CLIENT))
def elicitation_without_a_mode_is_a_form(answer: Response) -> Verdict:
    """A client may turn a form down for any reason, so only an error about the mode counts."""
    ask = answered_by(answer)
    if ask is None or "mode" in ask.params or mode_of(ask.params) != "form":
        return None
    if isinstance(answer, Result):
        return OK if answer.result.get("action") == "accept" else None
    if not _supports_mode(ask) or not says(answer, _SAYS_NO_MODE):
        return None
    text = "The client refused an elicitation for having no `mode`, which means a form."
    return Problem(text, "/error", see=ask.line)


@check(on=[request("initialize", by=CLIENT), request(by=CLIENT, having="_meta")])
def elicitation_has_a_mode(call: Request) -> Verdict:
    path: tuple[str, ...]
    if not call.session.traits.has_handshake:
        holder, path = call.meta, ("_meta", CAPABILITIES_KEY)
    elif call.method == "initialize":
        holder, path = call.params, ("capabilities",)
    else:
        return None
    modes = _declared_modes(as_object(holder.get(path[-1])))
    if modes is None or modes:
        return OK if modes else None
    text = "The elicitation capability is not empty, yet declares neither `form` nor `url`."
    return Problem(text, pointer("params", *path, "elicitation"), SESSION)
