"""Requests that a stateless server may answer by asking for input."""

from typing import Any, Final

from mcp_trace.capture.probe.capabilities import sets_that_forbid
from mcp_trace.capture.probe.client import Call, Client
from mcp_trace.capture.probe.errors import RpcError
from mcp_trace.protocol.json_values import Json, as_object

_MAX_ROUNDS: Final = 6


async def request_with_input(client: Client, method: str, params: Json, **options: Any) -> Call:
    """Send a request, and send it again with the input that the server asks for."""
    retry: Json | None = {}
    for _ in range(_MAX_ROUNDS):
        call = client.start(method, params | (retry or {}), progress=True, **options)
        await await_answer(client, call)
        if (retry := retry_members(client, call)) is None:
            break
    return call


async def await_answer(client: Client, call: Call) -> None:
    """Like `require_answer`, but cancel a slow tool call and check that the server is alive."""
    if call.method != "tools/call":
        await client.require_answer(call)
    elif await client.wait(call, client.timeout):
        client.raise_if_broken_off(call)
    else:
        await client.cancel(call, "The call timed out.")
        await client.check_alive(2 * client.timeout)


def retry_members(client: Client, call: Call) -> Json | None:
    """What a retry of the call adds to its parameters; None if no retry is due or possible."""
    result = call.result or {}
    if client.traits.has_server_requests or result.get("resultType") != "input_required":
        return None
    members: Json = {}
    if "requestState" in result:
        members["requestState"] = result["requestState"]
    requests = as_object(result.get("inputRequests"))
    for request in requests.values():
        client.reduced_capabilities += sets_that_forbid(request)
    try:
        if requests:
            members["inputResponses"] = {k: client.answers.result(r) for k, r in requests.items()}
    except RpcError:
        return None
    return members or None
