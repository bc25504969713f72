"""The steps of each kind of session, in order. A plan is read as it runs, so it sees the lists."""

from collections.abc import Iterator

from mcp_trace.capture.probe.answers import BASICS, NOTHING
from mcp_trace.capture.probe.steps import content, interruptions, lists, notifications, tasks, tools
from mcp_trace.capture.probe.steps.credentials import credential_faults
from mcp_trace.capture.probe.steps.http_refusals import (
    http_refusals,
    use_ended_session,
)
from mcp_trace.capture.probe.steps.refusals import refusals
from mcp_trace.capture.probe.steps.tools import Tool
from mcp_trace.capture.probe.visit import Step, Visit

_MAX_ASKING_TOOLS = 8


def full_plan(visit: Visit) -> Iterator[Step]:
    """Proper use first and faults last, so that a server upset by a fault has been seen at work."""
    client = visit.client
    # Streamable HTTP came after 2024-11-05, whose sessions owe it nothing.
    streamable = client.http is not None and visit.revision != "2024-11-05"
    if not client.stateless:
        yield Step("the GET stream", notifications.open_stream)
        yield Step("ping", _check_alive)
        if visit.declares("logging"):
            yield Step("logging/setLevel", notifications.set_log_level, ("debug",))
    for method in lists.declared_lists(visit):
        yield Step(method, lists.read_list, (method,))
    yield Step("subscribing", notifications.listen if client.stateless else notifications.subscribe)
    yield from _content(visit)
    chosen = tools.chosen_tools(visit)
    plain = [tool for tool in chosen if tool.task_support != "required"]
    yield from _calls(visit, plain)
    if tasks.offers_tasks(visit):
        yield from _tasks(visit, chosen)
    yield Step("overlapping requests", lists.list_at_once)
    # The official SDKs read no batches, so one would fail nearly every server.
    if visit.settings.revision == "2025-03-26" == visit.revision:
        yield Step("a batch", lists.list_in_batch)
    if not client.stateless:
        yield Step("a change of roots", notifications.announce_roots)
    yield Step("unsubscribing", notifications.unsubscribe)
    yield from _interruptions(visit, plain)
    yield Step("a call without its arguments", tools.call_without_arguments, (plain,))
    yield Step("an unknown tool", tools.call_in_other_case, (plain,))
    yield from refusals(visit)
    if streamable:
        yield from http_refusals(visit, plain)
        yield from credential_faults(visit)
        yield Step("an ended session", use_ended_session)


def lesser_plan(visit: Visit) -> Iterator[Step]:
    """For a session in which the client offers less: does the server still ask?"""
    yield Step("the GET stream", notifications.open_stream)
    if visit.declares("tools"):
        yield Step("tools/list", lists.read_list, ("tools/list",))
    for tool in _asking(visit, tools.chosen_tools(visit)):
        if visit.client.answers.capabilities in visit.notebook.asking[tool.key]:
            yield Step(f"{tool.name}, offering less", tools.call_tool, (tool,))
    yield Step("ping", _check_alive)


def _content(visit: Visit) -> Iterator[Step]:
    for resource in visit.sample("resources/list"):
        yield Step(f"the resource {resource['uri']}", content.read_resource, (resource["uri"],))
    for item in visit.sample("resources/templates/list"):
        template = item["uriTemplate"]
        yield Step(f"the template {template}", content.read_template, (template,))
    for prompt in visit.sample("prompts/list"):
        yield Step(f"the prompt {prompt['name']}", content.get_prompt, (prompt,))


def _calls(visit: Visit, plain: list[Tool]) -> Iterator[Step]:
    for tool in plain:
        if visit.thorough or tools.is_quick(visit, tool):
            yield Step(f"the tool {tool.name}", tools.call_tool, (tool,))
    for tool in _asking(visit, plain) if visit.thorough else []:
        yield Step(f"{tool.name}, declining", tools.call_and_decline, (tool,))
        if visit.client.stateless:
            for offer in (NOTHING, BASICS):
                if offer in visit.notebook.asking[tool.key]:
                    yield Step(f"{tool.name}, offering less", tools.call_offering, (tool, offer))
            yield Step(f"{tool.name}, withholding input", tools.retry_without_input, (tool,))


def _asking(visit: Visit, chosen: list[Tool]) -> list[Tool]:
    asking = [tool for tool in chosen if tool.key in visit.notebook.asking]
    return [tool for tool in asking if tools.is_quick(visit, tool)][:_MAX_ASKING_TOOLS]


def _tasks(visit: Visit, chosen: list[Tool]) -> Iterator[Step]:
    able = [tool for tool in chosen if tool.task_support in ("optional", "required")]
    for tool in able:
        yield Step(f"the task {tool.name}", tasks.run_task, (tool,))
    for tool in able[:1]:
        yield Step("waiting for a task", tasks.await_task, (tool,))
        if visit.declares("tasks", "cancel"):
            yield Step("cancelling a task", tasks.cancel_task, (tool,))
    yield Step("an unknown task", tasks.ask_for_unknown_task)
    required = [tool for tool in able if tool.task_support == "required"]
    forbidden = [tool for tool in chosen if tool not in able and tools.is_quick(visit, tool)]
    for tool in required[:1] + forbidden[:1]:
        yield Step(f"{tool.name}, against taskSupport", tasks.call_against_task_support, (tool,))


def _interruptions(visit: Visit, plain: list[Tool]) -> Iterator[Step]:
    client, slowest = visit.client, interruptions.slowest(visit, plain)
    if slowest and client.http and not client.stateless and visit.thorough:
        yield Step("resuming a stream", interruptions.resume_stream, (slowest,))
    yield Step("a cancellation", interruptions.cancel_request, (slowest,))
    if not (client.stateless and client.http):
        yield Step("a cancellation of no request", interruptions.cancel_nothing)


async def _check_alive(visit: Visit) -> None:
    await visit.client.check_alive()
