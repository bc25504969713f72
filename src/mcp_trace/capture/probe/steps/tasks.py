"""Tool calls that run as tasks, where tasks are part of the core protocol."""

import time
from typing import Any, Final

from mcp_trace.capture.probe.constants import UNKNOWN_NAME
from mcp_trace.capture.probe.state import RevisionProbe
from mcp_trace.capture.probe.steps.input_rounds import await_answer
from mcp_trace.capture.probe.steps.tools import SLOW_SECONDS, Tool
from mcp_trace.protocol.json_values import Json, is_number, member

_TERMINAL: Final = ("completed", "failed", "cancelled")
_TASK: Final = {"task": {"ttl": 300_000}}
_POLL_SECONDS: Final = 0.5
_LEAST_POLL_SECONDS: Final = 0.1


def offers_tasks(probe: RevisionProbe) -> bool:
    return probe.traits.has_core_tasks and probe.declares("tasks", "requests", "tools", "call")


async def run_task(probe: RevisionProbe, tool: Tool) -> None:
    client = probe.client
    if (task := await _create(probe, tool)) is None:
        return
    named = {"taskId": task["taskId"]}
    deadline = time.monotonic() + client.timeout
    while (
        member(task, "status") == "working"
        and time.monotonic() + poll_seconds(task.get("pollInterval")) < deadline
    ):
        await client.pause(poll_seconds(task.get("pollInterval")))
        task = (await client.request("tasks/get", named)).result
    if task is None:
        return
    result = client.start("tasks/result", named)
    if task.get("status") in _TERMINAL:
        await client.require_answer(result)
    elif not await client.wait(result, max(deadline - time.monotonic(), 1)):
        probe.facts.note(f"The task of {tool.name} outlasted --timeout ({client.timeout:g} s).")
        await client.cancel(result)
        if probe.declares("tasks", "cancel"):
            await client.request("tasks/cancel", named)
        return
    if probe.declares("tasks", "list"):
        await client.request("tasks/list")
    task = await _poll_once(probe, task) or task
    if task.get("status") in _TERMINAL and probe.declares("tasks", "cancel"):
        await client.request("tasks/cancel", named, deliberate=True)


async def await_task(probe: RevisionProbe, tool: Tool) -> None:
    """Ask for the result at once, which must block until the task ends."""
    client = probe.client
    if task := await _create(probe, tool):
        result = client.start("tasks/result", {"taskId": task["taskId"]})
        with client.holding_answers() as asked:
            ended = await client.wait(result, client.timeout, asked)
            if asked.is_set():
                await _poll_once(probe, task)  # The task should now be waiting for input.
        if not (ended and await client.wait(result, client.timeout)):
            await client.cancel(result)


async def cancel_task(probe: RevisionProbe, tool: Tool) -> None:
    task = await _create(probe, tool)
    if task and task.get("status") not in _TERMINAL:
        await probe.client.request("tasks/cancel", {"taskId": task["taskId"]})
        await _poll_once(probe, task)


async def ask_for_unknown_task(probe: RevisionProbe) -> None:
    methods = ["tasks/get", "tasks/result"] + ["tasks/cancel"] * probe.declares("tasks", "cancel")
    for method in methods:
        await probe.client.request(method, {"taskId": UNKNOWN_NAME}, deliberate=True)


async def call_against_task_support(probe: RevisionProbe, tool: Tool) -> None:
    """Call a tool as a task if it forbids that, or directly if it requires a task."""
    params = tool.params if tool.task_support == "required" else tool.params | _TASK
    await await_answer(probe.client, probe.client.start("tools/call", params, deliberate=True))


async def _create(probe: RevisionProbe, tool: Tool) -> Any:
    call = probe.client.start("tools/call", tool.params | _TASK, progress=True)
    # A request for a task cannot be cancelled by notification, so a slow one is just left.
    await probe.client.wait(call, probe.client.timeout)
    task = member(call.result, "task")
    return task if isinstance(member(task, "taskId"), str) else None


async def _poll_once(probe: RevisionProbe, task: Json) -> Json | None:
    if poll_seconds(task.get("pollInterval")) >= SLOW_SECONDS or "taskId" not in task:
        return None
    await probe.client.pause(poll_seconds(task.get("pollInterval")))
    return (await probe.client.request("tasks/get", {"taskId": task["taskId"]})).result


def poll_seconds(interval: Any) -> float:
    if interval is None or not is_number(interval):
        return _POLL_SECONDS
    return max(float(min(interval, 10**9)) / 1000, _LEAST_POLL_SECONDS)
