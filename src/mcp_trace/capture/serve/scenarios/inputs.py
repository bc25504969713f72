"""Scenarios in which the server asks the client for input: a form, a completion or its roots."""

import asyncio
from collections.abc import Callable
from typing import Final

from mcp_trace.capture.serve import ordinary
from mcp_trace.capture.serve.calls import Call, Handler
from mcp_trace.capture.serve.scenario import ADD_NUMBERS, Scenario, revisions_where, tool
from mcp_trace.capture.serve.scenarios.results import answer_with_no_type
from mcp_trace.protocol.capabilities import CAPABILITY_FOR, declares
from mcp_trace.protocol.json_values import Json, as_object
from mcp_trace.protocol.names import ELICITATION, ROOTS, SAMPLING
from mcp_trace.protocol.revisions import STATELESS_REVISIONS

Asks = dict[str, Json]
"""Requests by key, as `inputRequests` holds them."""
Choose = Callable[[Call], Asks]

# A client that parses the state and writes it again changes its spaces, escape or number.
_STATE: Final = '{"step": 1.0,  "note": "caf\\u00e9"} '
_QUESTION: Final = {"role": "user", "content": ordinary.text("What is 5 plus 3?")}
_TOOL_USE: Final = {"type": "tool_use", "id": "use-1", "name": "add_numbers", "input": {}}
_DEFAULTS: Final = {
    "name": {"type": "string", "default": "Ada"},
    "age": {"type": "integer", "minimum": 0, "default": 36},
    "score": {"type": "number", "default": 9.5},
    "status": {"type": "string", "enum": ["active", "away"], "default": "active"},
    "verified": {"type": "boolean", "default": True},
}


def _form(properties: Json) -> Json:
    schema = {"type": "object", "properties": properties}
    params = {"message": "Please confirm.", "requestedSchema": schema}
    return {"method": ELICITATION, "params": params}


def _sampling(**params: object) -> Json:
    return {"method": SAMPLING, "params": {"messages": [_QUESTION], "maxTokens": 100, **params}}


_CONFIRMATION: Final = _form({"confirmed": {"type": "boolean", "default": True}})
_ONE_OF_EACH: Final = {
    "roots": {"method": ROOTS, "params": {}},
    "completion": _sampling(),
    "confirmation": _CONFIRMATION,
}


def _modes(call: Call) -> set[str]:
    """The modes of elicitation that the client declared."""
    if not declares(call.capabilities, "elicitation"):
        return set()
    return as_object(call.capabilities["elicitation"]).keys() & {"form", "url"} or {"form"}


def _undeclared(call: Call) -> Asks:
    return {
        key: ask
        for key, ask in _ONE_OF_EACH.items()
        if not declares(call.capabilities, CAPABILITY_FOR[ask["method"]])
        and (ask["method"] != ELICITATION or call.traits.has_elicitation)
    }


def _declared(call: Call) -> Asks:
    asks = {
        key: ask
        for key, ask in _ONE_OF_EACH.items()
        if declares(call.capabilities, CAPABILITY_FOR[ask["method"]])
        and (ask["method"] != ELICITATION or "form" in _modes(call))
    }
    if _samples_with_tools(call):
        for mode in ("required", "none"):
            asks[f"tools-{mode}"] = _sampling(tools=[ADD_NUMBERS], toolChoice={"mode": mode})
    return asks


def _samples_with_tools(call: Call) -> bool:
    has_tools = declares(call.capabilities, "sampling", "tools")
    return call.traits.has_sampling_tools and bool(has_tools)


def _unbalanced_sampling(call: Call) -> Asks:
    messages = [_QUESTION, {"role": "assistant", "content": [_TOOL_USE]}, _QUESTION]
    ask = _sampling(messages=messages, tools=[ADD_NUMBERS])
    can_refuse = call.traits.has_server_requests  # In a round of input, there is no refusing.
    return {"unbalanced": ask} if can_refuse and _samples_with_tools(call) else {}


def _form_with_defaults(call: Call) -> Asks:
    return {"profile": _form(_DEFAULTS)} if "form" in _modes(call) else {}


def _undeclared_mode(call: Call) -> Asks:
    link = {"mode": "url", "url": "https://mcp-trace.invalid/", "elicitationId": "link-1"}
    if _modes(call) == {"form"}:
        return {"link": {"method": ELICITATION, "params": {"message": "Please sign in.", **link}}}
    return {"confirmation": _CONFIRMATION} if _modes(call) == {"url"} else {}


async def _play_a_round(
    call: Call, asks: Asks, state: str | None = _STATE, deliberate: bool = False
) -> None:
    if (asks or state) and not call.params.keys() & {"requestState", "inputResponses"}:
        members = {"resultType": "input_required", "inputRequests": asks, "requestState": state}
        result = {name: value for name, value in members.items() if value}
        call.answer(result, deliberate=deliberate)
    else:
        await ordinary.answer(call)


def _asking(proper: Choose = lambda _: {}, *, faulty: Choose) -> dict[str, Handler]:
    async def ask(call: Call) -> None:
        asks, faults = proper(call), faulty(call)
        if not (asks or faults):
            call.stage.was_provoked = False
        elif not call.traits.has_server_requests:
            return await _play_a_round(call, asks | faults, deliberate=bool(faults))
        await asyncio.gather(
            *(call.ask(**each) for each in asks.values()),
            *(call.ask(**each, deliberate=True) for each in faults.values()),
        )
        return await ordinary.answer(call)

    return {"tools/call": ask}


async def _play_rounds(call: Call) -> None:
    asks = {"confirmation": _CONFIRMATION} if "form" in _modes(call) else {}
    match call.params.get("name"):
        case "test_mrtr_unrelated":
            await ordinary.answer(call)
        case "test_mrtr_no_state":
            await _play_a_round(call, asks, state=None)
        case "test_mrtr_no_result_type":
            await answer_with_no_type(call)
        case _:
            await _play_a_round(call, asks)


_ROUND_TOOLS: Final = ("echo_state", "no_state", "unrelated", "no_result_type")
SCENARIOS: Final = (
    Scenario(
        "declared-capabilities",
        "During a tool call, asks for each kind of input that the client declared.",
        known_as="request-metadata",
        handlers=_asking(_declared, faulty=_unbalanced_sampling),
    ),
    Scenario(
        "undeclared-capabilities",
        "During a tool call, asks for each kind of input that the client did not declare.",
        known_as="tools_call",
        handlers=_asking(faulty=_undeclared),
        may_give_up=True,
    ),
    Scenario(
        "elicitation-sep1034-client-defaults",
        "Asks for a form whose fields have defaults, and in a mode that was not declared.",
        revisions=revisions_where(lambda t: t.has_url_elicitation and t.has_server_requests),
        tools=[tool("test_client_elicitation_defaults"), ADD_NUMBERS],
        handlers=_asking(_form_with_defaults, faulty=_undeclared_mode),
    ),
    Scenario(
        "sep-2322-client-request-state",
        "Answers tool calls with `input_required`, with a `requestState` and without one.",
        revisions=STATELESS_REVISIONS,
        tools=[*(tool(f"test_mrtr_{name}") for name in _ROUND_TOOLS), ADD_NUMBERS],
        handlers={"tools/call": _play_rounds},
        may_give_up=True,
    ),
)
