"""Tool calls that a server may run as tasks, where tasks are an extension."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Final

from mcp_trace.capture.probe.client import Call, Client
from mcp_trace.capture.probe.constants import UNKNOWN_NAME
from mcp_trace.capture.probe.errors import RpcError
from mcp_trace.capture.probe.state import RevisionProbe, Step
from mcp_trace.capture.probe.steps.input_rounds import request_with_input
from mcp_trace.capture.probe.steps.tasks import poll_seconds
from mcp_trace.capture.probe.steps.tools import Tool
from mcp_trace.protocol.extensions import TASKS
from mcp_trace.protocol.extensions.tasks import CANCEL, GET, UPDATE
from mcp_trace.protocol.json_values import Json, as_object, member
from mcp_trace.protocol.names import CAPABILITIES_KEY, LISTEN

_MAX_TOOLS: Final = 25
_RUNNING: Final = ("working", "input_required")
_ACKNOWLEDGMENT_SECONDS: Final = 1.0


def extension_tasks(probe: RevisionProbe, chosen: list[Tool]) -> Iterator[Step]:
    """No tool says whether it makes tasks, so each chosen one is offered the extension."""
    if not (probe.client.stateless and probe.declares("extensions", TASKS)):
        return
    making_tasks: list[Tool] = []
    for tool in sorted(chosen, key=lambda tool: tool.succeeded)[:_MAX_TOOLS]:
        yield Step(f"the task {tool.name}", _run_task, (tool, making_tasks))
    for tool in making_tasks[:1]:
        yield Step("cancelling a task", _cancel_task, (tool,))
    yield Step("an unknown task", _ask_for_unknown_task)


@contextmanager
def _declaring_tasks(client: Client) -> Iterator[None]:
    usual = client.answers.capabilities
    client.answers.capabilities = usual | {"extensions": {TASKS: {}}}
    try:
        yield
    finally:
        client.answers.capabilities = usual


async def _create(client: Client, tool: Tool) -> str | None:
    result = (await request_with_input(client, "tools/call", tool.params)).result
    task_id = member(result, "taskId")
    return task_id if member(result, "resultType") == "task" and type(task_id) is str else None


async def _run_task(probe: RevisionProbe, tool: Tool, making_tasks: list[Tool]) -> None:
    client = probe.client
    with _declaring_tasks(client):
        if (task_id := await _create(client, tool)) is None:
            return
        making_tasks.append(tool)
        subscription = await _listen(client, task_id)
        task = await _follow(client, task_id)
        await client.cancel(subscription)
        if task.get("status") in _RUNNING:
            probe.facts.note(f"The task of {tool.name} outlasted --timeout ({client.timeout:g} s).")
            await client.request(CANCEL, {"taskId": task_id})
        elif task.get("status") == "completed" and member(task, "result", "isError") is not True:
            probe.facts.working_tools.add(tool.name)


async def _follow(client: Client, task_id: str) -> Json:
    """Poll a task and answer its questions, until it ends or the time is up."""
    named, answered = {"taskId": task_id}, set[str]()
    deadline = time.monotonic() + client.timeout
    while True:
        task = (await client.request(GET, named)).result or {}
        asked = {k: r for k, r in as_object(task.get("inputRequests")).items() if k not in answered}
        answered.update(asked)
        with suppress(RpcError):
            if responses := {key: client.answers.result(request) for key, request in asked.items()}:
                await client.request(UPDATE, named | {"inputResponses": responses})
        seconds = poll_seconds(task.get("pollIntervalMs"))
        if task.get("status") not in _RUNNING or time.monotonic() + seconds > deadline:
            return task
        await client.pause(seconds)


async def _listen(client: Client, task_id: str, undeclared: Json | None = None) -> Call:
    params = {"notifications": {"taskIds": [task_id]}}
    call = client.start(LISTEN, params, meta=undeclared, deliberate=undeclared is not None)
    await client.wait(call, _ACKNOWLEDGMENT_SECONDS, call.notified)
    return call


async def _cancel_task(probe: RevisionProbe, tool: Tool) -> None:
    """On the way, ask for the task as a client without the extension."""
    client = probe.client
    undeclared = {CAPABILITIES_KEY: client.answers.capabilities}
    with _declaring_tasks(client):
        if (task_id := await _create(client, tool)) is None:
            return
        named = {"taskId": task_id}
        task = (await client.request(GET, named)).result
        await client.request(GET, named, meta=undeclared, deliberate=True)
        if member(task, "status") in _RUNNING:
            await client.request(CANCEL, named)
        await client.cancel(await _listen(client, task_id, undeclared))


async def _ask_for_unknown_task(probe: RevisionProbe) -> None:
    named = {"taskId": UNKNOWN_NAME}
    with _declaring_tasks(probe.client):
        await probe.client.request(GET, named, deliberate=True)
        await probe.client.request(UPDATE, named | {"inputResponses": {}}, deliberate=True)
        await probe.client.request(CANCEL, named, deliberate=True)
