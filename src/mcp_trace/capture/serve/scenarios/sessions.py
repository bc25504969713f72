"""Scenarios about versions, sessions and streams."""

import asyncio
from typing import Final

from mcp_trace.capture.serve import ordinary
from mcp_trace.capture.serve.calls import Call
from mcp_trace.capture.serve.scenario import ADD_NUMBERS, Scenario, revisions_where, tool
from mcp_trace.protocol.names import CANCELLED, PROGRESS, SERVER_ERROR, UNSUPPORTED_VERSION
from mcp_trace.protocol.revisions import HANDSHAKE_REVISIONS, STATELESS_REVISIONS

_MADE_UP_VERSION: Final = "1999-12-31"
_RETRY_MS: Final = 500
_DELAY_SECONDS: Final = 2


async def _stream(call: Call) -> None:
    call.reply.open_stream(deliberate=True)
    if (token := call.meta.get("progressToken")) is not None:
        call.notify(PROGRESS, {"progressToken": token, "progress": 1, "total": 2})
    await ordinary.answer(call, deliberate=True)


async def _offer_a_made_up_version(call: Call) -> None:
    result = (ordinary.result_of(call) or {}) | {"protocolVersion": _MADE_UP_VERSION}
    call.answer(result, deliberate=True)


async def _refuse_the_version_once(call: Call) -> None:
    if not call.stage.is_first("request"):
        return await ordinary.answer(call)
    versions = {"supported": [call.revision], "requested": call.revision}
    text = "Unsupported protocol version"
    return call.refuse(UNSUPPORTED_VERSION, text, versions, status=400, deliberate=True)


async def _end_the_session_once(call: Call) -> None:
    if not call.stage.is_first("call"):
        return await ordinary.answer(call)
    call.session.has_ended = True
    return call.refuse(
        SERVER_ERROR, "Session not found", status=404, deliberate=call.stage.sees_client_end
    )


async def _interrupt_the_stream(call: Call) -> None:
    if call.stage.is_first("call"):
        call.reply.interrupt(_RETRY_MS, deliberate=call.stage.sees_client_end)
    await ordinary.answer(call)


async def _ping(call: Call) -> None:
    call.notify(CANCELLED, {"requestId": "never-sent"}, deliberate=True)
    await call.ask("ping", {}, deliberate=True)
    await ordinary.answer(call)


async def _delay(call: Call) -> None:
    if call.stage.is_first(call.method):
        await asyncio.sleep(_DELAY_SECONDS)
    await ordinary.answer(call)


SCENARIOS: Final = (
    Scenario(
        "streamed-answers",
        "Sends its answers as SSE streams, and not as JSON.",
        known_as="tools_call",
        transports=["http"],
        handlers=dict.fromkeys(
            ["initialize", "server/discover", "tools/list", "tools/call"], _stream
        ),
    ),
    Scenario(
        "unknown-version",
        "Answers `initialize` with a version that does not exist.",
        known_as="initialize",
        revisions=HANDSHAKE_REVISIONS,
        handlers={"initialize": _offer_a_made_up_version},
        may_give_up=True,
    ),
    Scenario(
        "refused-version",
        "Refuses the first request with error -32022, and lists its version.",
        known_as="tools_call",
        revisions=STATELESS_REVISIONS,
        handlers=dict.fromkeys(
            ["server/discover", "tools/list", "tools/call"], _refuse_the_version_once
        ),
        may_give_up=True,
    ),
    Scenario(
        "ended-session",
        "Ends the session at the first tool call, and answers 404.",
        known_as="tools_call",
        revisions=HANDSHAKE_REVISIONS,
        transports=["http"],
        handlers={"tools/call": _end_the_session_once},
        may_give_up=True,
    ),
    Scenario(
        "sse-retry",
        "Closes a tool call's stream after `id` and `retry`, and answers when it is resumed.",
        revisions=revisions_where(lambda traits: traits.has_resumable_streams),
        transports=["http"],
        tools=[tool("test_reconnection"), ADD_NUMBERS],
        handlers={"tools/call": _interrupt_the_stream},
        may_give_up=True,
    ),
    Scenario(
        "ping",
        "During a tool call, cancels a request that it never sent, and then pings.",
        known_as="tools_call",
        revisions=revisions_where(lambda traits: traits.has_ping),
        handlers={"tools/call": _ping},
    ),
    Scenario(
        "slow-answers",
        f"Holds back its first answers to `initialize` and to a tool call for {_DELAY_SECONDS} s.",
        known_as="tools_call",
        revisions=HANDSHAKE_REVISIONS,
        handlers={"initialize": _delay, "tools/call": _delay},
        may_give_up=True,
    ),
    Scenario(
        "slow-call",
        f"Holds back its first answer to a tool call for {_DELAY_SECONDS} s.",
        known_as="tools_call",
        revisions=STATELESS_REVISIONS,
        transports=["stdio"],  # Over HTTP a client cancels by closing, which cannot go wrong.
        handlers={"tools/call": _delay},
        may_give_up=True,
    ),
)
