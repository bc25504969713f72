"""When a server may answer `input_required`, and what that result must hold."""

from typing import Final

from mcp_trace.checks.members import kind_of
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Thing, Verdict, Verdicts, pointer, quote
from mcp_trace.protocol.capabilities import CAPABILITY_FOR
from mcp_trace.protocol.json_values import as_object, member
from mcp_trace.protocol.names import MISSING_CAPABILITY, REQUEST_METHODS
from mcp_trace.protocol.strict_json import REPLACED
from mcp_trace.session.listeners import error, result
from mcp_trace.session.state.input_requests import RETRYABLE, needs_input, target_of
from mcp_trace.session.subjects import SERVER, Error, Result

_NOT_RETRYABLE: Final = [m for m in REQUEST_METHODS if m not in RETRYABLE and "tasks/" not in m]
"""The methods of tasks are left out, because an extension sets the rules for its own methods."""


@check(
    on=[
        result(*_NOT_RETRYABLE, by=SERVER),
        result(*RETRYABLE, by=SERVER, having=("inputRequests", "requestState")),
    ]
)
def input_is_required_only_where_supported(answer: Result) -> Verdict:
    if answer.request is None or not needs_input(answer):
        return None
    if answer.request.method in RETRYABLE:
        return OK
    return Problem(
        f"The server answered {answer.request.method} with `input_required`, which only "
        "tools/call, prompts/get and resources/read may get.",
        at="/result/resultType",
        see=answer.request,
    )


@check(on=result(by=SERVER, having="resultType"))
def input_required_result_is_not_empty(answer: Result) -> Verdict:
    outcome = answer.result
    if outcome["resultType"] != "input_required":
        return None
    if "inputRequests" in outcome or "requestState" in outcome:
        return OK
    return Problem(
        "The `input_required` result has neither `inputRequests` nor `requestState`.",
        at="/result/inputRequests",
        thing=_thing_asked_for(answer),
    )


@check(on=result(by=SERVER, having="inputRequests"))
def input_request_is_of_a_known_kind(answer: Result) -> Verdicts:
    if not needs_input(answer):
        return
    for key, entry in as_object(answer.result["inputRequests"]).items():
        method = as_object(entry).get("method")
        if type(method) is str and method in CAPABILITY_FOR:
            yield OK
            continue
        if type(entry) is not dict:
            found = f"is {kind_of(entry)}"
        else:
            found = "has no method" if method is None else f"has the method {quote(method)}"
        yield Problem(
            f"The input request {quote(key)} {found}; only elicitation/create, "
            "sampling/createMessage and roots/list can be asked for.",
            at=pointer("result", "inputRequests", key, "method"),
            thing=_thing_asked_for(answer),
        )


@check(on=result(by=SERVER, having="inputRequests"))
def input_request_keys_are_unique(answer: Result) -> Verdicts:
    entries = as_object(answer.result["inputRequests"]) if needs_input(answer) else {}
    for key, entry in entries.items():
        if REPLACED not in as_object(entry):
            yield OK
            continue
        yield Problem(
            f"Two input requests have the key {quote(key)}, so a client sees only one of them.",
            at=pointer("result", "inputRequests", key),
            thing=_thing_asked_for(answer),
        )


@check(on=error(by=SERVER, codes=(MISSING_CAPABILITY,)))
def missing_capabilities_are_listed(refusal: Error) -> Verdict:
    required = member(refusal.error, "data", "requiredCapabilities")
    if type(required) is dict and required:
        return OK
    if required is None:
        found = "has no `data.requiredCapabilities`"
    elif type(required) is dict:
        found = "names nothing in `data.requiredCapabilities`"
    else:
        found = f"has {kind_of(required)} as `data.requiredCapabilities`"
    return Problem(
        f'Error -32021 {found}; it takes an object such as {{"elicitation": {{}}}}.',
        at="/error/data/requiredCapabilities",
        thing=SESSION,
    )


def _thing_asked_for(answer: Result) -> Thing:
    return Thing(*target_of(answer.request)) if answer.request else SESSION
