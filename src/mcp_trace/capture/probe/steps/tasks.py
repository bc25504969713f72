"""The tasks of 2025-11-25."""

import time
from typing import Any, Final

from mcp_trace.capture.probe.protocol import Json, is_number
from mcp_trace.capture.probe.steps.rounds import await_answer
from mcp_trace.capture.probe.steps.tools import SLOW_SECONDS, Tool
from mcp_trace.capture.probe.visit import Visit
from mcp_trace.capture.routing import member

_TERMINAL: Final = ("completed", "failed", "cancelled")
_TASK: Final = {"task": {"ttl": 300_000}}
_POLL_SECONDS: Final = 0.5
_LEAST_POLL_SECONDS: Final = 0.1


def offers_tasks(visit: Visit) -> bool:
    return visit.revision == "2025-11-25" and visit.declares("tasks", "requests", "tools", "call")


async def run_task(visit: Visit, tool: Tool) -> None:
    client = visit.client
    if (task := await _create(visit, tool)) is None:
        return
    named = {"taskId": task["taskId"]}
    deadline = time.monotonic() + client.timeout
    while member(task, "status") == "working" and time.monotonic() + _pause(task) < deadline:
        await client.until(_pause(task))
        task = (await client.request("tasks/get", named)).result
    if task is None:
        return
    result = client.start("tasks/result", named)
    if task.get("status") in _TERMINAL:
        await client.insist(result)
    elif not await client.wait(result, max(deadline - time.monotonic(), 1)):
        visit.notebook.note(f"The task of {tool.name} outlasted --timeout ({client.timeout:g} s).")
        await client.cancel(result)
        if visit.declares("tasks", "cancel"):
            await client.request("tasks/cancel", named)
        return
    if visit.declares("tasks", "list"):
        await client.request("tasks/list")
    task = await _poll_once(visit, task) or task
    if task.get("status") in _TERMINAL and visit.declares("tasks", "cancel"):
        await client.request("tasks/cancel", named, deliberate=True)


async def await_task(visit: Visit, tool: Tool) -> None:
    """Ask for the result at once, which must block until the task ends."""
    client = visit.client
    if task := await _create(visit, tool):
        result = client.start("tasks/result", {"taskId": task["taskId"]})
        with client.holding_answers() as asked:
            ended = await client.wait(result, client.timeout, asked)
            if asked.is_set():
                await _poll_once(visit, task)  # it should now be waiting for input
        if not (ended and await client.wait(result, client.timeout)):
            await client.cancel(result)


async def cancel_task(visit: Visit, tool: Tool) -> None:
    task = await _create(visit, tool)
    if task and task.get("status") not in _TERMINAL:
        await visit.client.request("tasks/cancel", {"taskId": task["taskId"]})
        await _poll_once(visit, task)


async def ask_for_unknown_task(visit: Visit) -> None:
    methods = ["tasks/get", "tasks/result"] + ["tasks/cancel"] * visit.declares("tasks", "cancel")
    for method in methods:
        await visit.client.request(method, {"taskId": "mcp-trace-probe-unknown"}, deliberate=True)


async def call_against_task_support(visit: Visit, tool: Tool) -> None:
    """As a task if the tool forbids that, and as a plain call if it requires one."""
    params = tool.params if tool.task_support == "required" else tool.params | _TASK
    await await_answer(visit.client, visit.client.start("tools/call", params, deliberate=True))


async def _create(visit: Visit, tool: Tool) -> Any:
    call = visit.client.start("tools/call", tool.params | _TASK, progress=True)
    # A request for a task cannot be cancelled by notification, so a slow one is just left.
    await visit.client.wait(call, visit.client.timeout)
    task = member(call.result, "task")
    return task if isinstance(member(task, "taskId"), str) else None


async def _poll_once(visit: Visit, task: Json) -> Json | None:
    if _pause(task) >= SLOW_SECONDS or "taskId" not in task:
        return None
    await visit.client.until(_pause(task))
    return (await visit.client.request("tasks/get", {"taskId": task["taskId"]})).result


def _pause(task: Json) -> float:
    interval = task.get("pollInterval")
    if interval is None or not is_number(interval):
        return _POLL_SECONDS
    return max(float(min(interval, 10**9)) / 1000, _LEAST_POLL_SECONDS)
