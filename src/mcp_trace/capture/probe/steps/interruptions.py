"""Cancellation, and streams that break."""

from typing import Final

from mcp_trace.capture.probe.client import Call
from mcp_trace.capture.probe.state import RevisionProbe
from mcp_trace.capture.probe.steps.lists import harmless_method
from mcp_trace.capture.probe.steps.tools import WORTH_CANCELLING_SECONDS, Tool
from mcp_trace.protocol.headers import RESUME_HEADER
from mcp_trace.protocol.names import CANCELLED

_MAX_WATCH_SECONDS: Final = 1.5


def slowest(probe: RevisionProbe, tools: list[Tool]) -> Tool | None:
    seconds = probe.facts.call_seconds
    slow = [tool for tool in tools if seconds.get(tool.key, 0) > WORTH_CANCELLING_SECONDS]
    # Prefer a read-only tool, since an interrupted call can leave its work half done.
    return max(slow, key=lambda tool: (tool.read_only, seconds[tool.key]), default=None)


async def cancel_request(probe: RevisionProbe, tool: Tool) -> None:
    client = probe.client
    call = await _start_slow_call(probe, tool)
    await client.cancel(call)
    await client.check_alive(probe.settings.long_timeout)
    if not client.cancels_by_closing:
        # The server has now read the cancellation, so record whether it goes on with the call.
        await client.wait(call, min(probe.facts.call_seconds[tool.key], _MAX_WATCH_SECONDS))
    call.channel.close()


async def cancel_nothing(probe: RevisionProbe) -> None:
    """Cancel a request that has ended, and one that was never sent.

    A quick request is not cancelled in flight, since what came of that would be a matter of luck.
    """
    ended = await probe.client.request(harmless_method(probe))
    for id in (ended.id, "mcp-trace-probe-never-sent"):
        await probe.client.notify(CANCELLED, {"requestId": id}, deliberate=True)
    await probe.client.check_alive()


async def resume_stream(probe: RevisionProbe, tool: Tool) -> None:
    """Drop a call's stream and ask for the rest, which the server may replay or not."""
    client = probe.client
    seconds = min(probe.facts.call_seconds[tool.key], _MAX_WATCH_SECONDS)
    call = await _start_slow_call(probe, tool)
    if client.http and call.is_open and call.channel.event_id:
        call.channel.close()
        await client.check_alive(probe.settings.long_timeout)  # The server must not replay this.
        call.channel = client.http.request_without_body(
            "GET", {RESUME_HEADER: call.channel.event_id}
        )
    await client.wait(call, seconds + 1)
    await client.cancel(call)
    call.channel.close()


async def _start_slow_call(probe: RevisionProbe, tool: Tool) -> Call:
    """Start a call, and wait until it reports progress or is half done."""
    seconds = min(probe.facts.call_seconds[tool.key], _MAX_WATCH_SECONDS) / 2
    call = probe.client.start("tools/call", tool.params, progress=True)
    await probe.client.wait(call, seconds, call.notified)
    return call
