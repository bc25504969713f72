"""Requests that a 2026-07-28 server may answer by asking for input."""

from typing import Any, Final

from mcp_trace.capture.probe.answers import lesser_offers
from mcp_trace.capture.probe.client import Call, Client
from mcp_trace.capture.probe.protocol import Json, Refusal, as_object

_MAX_ROUNDS: Final = 6


async def see_through(client: Client, method: str, params: Json, **options: Any) -> Call:
    """Send a request, and send it again with the input that the server asks for."""
    retry: Json | None = {}
    for _ in range(_MAX_ROUNDS):
        call = client.start(method, params | (retry or {}), progress=True, **options)
        await await_answer(client, call)
        if (retry := retry_members(client, call)) is None:
            break
    return call


async def await_answer(client: Client, call: Call) -> None:
    """A tool may just be slow, so only a server that stays silent after a cancellation has hung."""
    if call.method != "tools/call":
        await client.insist(call)
    elif await client.wait(call, client.timeout):
        client.check_unbroken(call)
    else:
        await client.cancel(call)
        await client.check_alive(2 * client.timeout)


def retry_members(client: Client, call: Call) -> Json | None:
    """What a retry of the call adds to its parameters; None if no retry is due or possible."""
    result = call.result or {}
    if not client.stateless or result.get("resultType") != "input_required":
        return None
    members: Json = {}
    if "requestState" in result:
        members["requestState"] = result["requestState"]
    requests = as_object(result.get("inputRequests"))
    for request in requests.values():
        client.lesser_offers += lesser_offers(request)
    try:
        if requests:
            members["inputResponses"] = {k: client.answers.result(r) for k, r in requests.items()}
    except Refusal:
        return None
    return members or None
