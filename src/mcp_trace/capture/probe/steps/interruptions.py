"""Cancellation, and streams that break."""

from typing import Final

from mcp_trace.capture.probe.client import Call
from mcp_trace.capture.probe.steps.lists import harmless_method
from mcp_trace.capture.probe.steps.tools import Tool
from mcp_trace.capture.probe.visit import Visit

_WORTH_CANCELLING_SECONDS: Final = 0.2
_AFTERMATH_SECONDS: Final = 1.5


def slowest(visit: Visit, tools: list[Tool]) -> Tool | None:
    seconds = visit.notebook.seconds
    slow = [tool for tool in tools if seconds.get(tool.key, 0) > _WORTH_CANCELLING_SECONDS]
    # What is cut short can be left half done, which a read-only tool cannot mind.
    return max(slow, key=lambda tool: (tool.read_only, seconds[tool.key]), default=None)


async def cancel_request(visit: Visit, tool: Tool | None) -> None:
    client = visit.client
    if tool:
        call = await _under_way(visit, tool)
        await client.cancel(call)
    elif not client.http:  # over HTTP the cancellation could overtake its request
        call = client.start(harmless_method(visit))
        await client.cancel(call)
    else:
        return
    await client.check_alive(visit.settings.patience)
    if tool and not (client.stateless and client.http):
        # The server has now read the cancellation. Does it work on?
        await client.wait(call, min(visit.notebook.seconds[tool.key], _AFTERMATH_SECONDS))
    call.flight.hang_up()


async def cancel_nothing(visit: Visit) -> None:
    params = {"requestId": "mcp-trace-probe-never-sent"}
    await visit.client.notify("notifications/cancelled", params, deliberate=True)
    await visit.client.check_alive()


async def resume_stream(visit: Visit, tool: Tool) -> None:
    """Drop a call's stream and ask for the rest, which the server may replay or not."""
    client = visit.client
    seconds = min(visit.notebook.seconds[tool.key], _AFTERMATH_SECONDS)
    call = await _under_way(visit, tool)
    if client.http and call.is_open and call.flight.event_id:
        call.flight.hang_up()
        await client.check_alive(visit.settings.patience)  # traffic that must not be replayed
        call.flight = client.http.ask("GET", {"last-event-id": call.flight.event_id})
    await client.wait(call, seconds + 1)
    await client.cancel(call)
    call.flight.hang_up()


async def _under_way(visit: Visit, tool: Tool) -> Call:
    """A call that has reported progress or is half done, so that it has surely arrived."""
    seconds = min(visit.notebook.seconds[tool.key], _AFTERMATH_SECONDS) / 2
    call = visit.client.start("tools/call", tool.params, progress=True)
    await visit.client.wait(call, seconds, call.stirred)
    return call
