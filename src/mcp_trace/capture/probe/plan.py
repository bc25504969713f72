"""The steps of each kind of session, in order.

A plan is a generator, and each step runs before the next is asked for. So a plan can use what
earlier steps found, such as the list of tools. To make the probe try something new, write an async
function in `steps/` and yield a `Step` for it here.
"""

from collections.abc import Iterator

from mcp_trace.capture.probe.capabilities import REDUCED_SETS
from mcp_trace.capture.probe.state import RevisionProbe, Step
from mcp_trace.capture.probe.steps import content, interruptions, lists, notifications, tasks, tools
from mcp_trace.capture.probe.steps.apps import offers_apps
from mcp_trace.capture.probe.steps.extension_tasks import extension_tasks
from mcp_trace.capture.probe.steps.faults import faults
from mcp_trace.capture.probe.steps.http_clients import http_clients
from mcp_trace.capture.probe.steps.http_faults import (
    credential_faults,
    http_faults,
    use_ended_session,
)
from mcp_trace.capture.probe.steps.skills import list_skills, offers_skills, skill_steps
from mcp_trace.capture.probe.steps.tools import Tool
from mcp_trace.capture.probe.steps.variants import variants

_MAX_TOOLS_NEEDING_INPUT = 8
_MAX_APP_LINKS = 25
_MAX_LATER_ROUNDS = 3


def full_plan(probe: RevisionProbe) -> Iterator[Step]:
    """Proper requests come before faulty ones, in case a fault breaks the server."""
    traits = probe.traits
    if traits.has_handshake:
        yield Step("the GET stream", notifications.open_stream)
        yield Step("ping", _check_alive)
        if probe.declares("logging"):
            yield Step("logging/setLevel", notifications.set_log_level, ("debug",))
    probe.facts.has_whole_tool_list |= not probe.declares("tools")
    if offers_skills(probe):
        yield Step("skills/list", list_skills)
    for method in lists.declared_lists(probe):
        yield Step(method, lists.read_list, (method,))
    lists.check_skipped(probe)
    probe.facts.has_apps |= offers_apps(probe)
    subscribe = notifications.listen if traits.has_listen_streams else notifications.subscribe
    yield Step("subscribing", subscribe)
    yield from _content(probe)
    if offers_skills(probe):
        yield from skill_steps(probe)
    chosen = tools.chosen_tools(probe)
    non_task = [tool for tool in chosen if tool.task_support != "required"]
    yield from _calls(probe, non_task)
    if tasks.offers_tasks(probe):
        yield from _tasks(probe, chosen)
    yield from extension_tasks(probe, chosen)
    if probe.thorough:
        yield from variants(probe, non_task)
    yield Step("overlapping requests", lists.list_at_once)
    # The official SDKs read no batches, so one is sent only if the user named the revision.
    if traits.has_batches and probe.settings.revision:
        yield Step("a batch", lists.list_in_batch)
    elif traits.has_batches:
        probe.note_held_back("A batch")
    if traits.has_handshake:
        yield Step("a change of roots", notifications.announce_roots)
    yield Step("unsubscribing", notifications.unsubscribe)
    yield from _interruptions(probe, non_task)
    if probe.client.http and traits.has_streamable_http and probe.thorough:
        yield from http_clients(probe)
    yield Step("a call without its arguments", tools.call_without_arguments, (non_task,))
    yield Step("an unknown tool", tools.call_in_other_case, (non_task,))
    yield from faults(probe)
    if probe.client.http and traits.has_streamable_http:
        yield from http_faults(probe, non_task)
        yield from credential_faults(probe)
        yield Step("an ended session", use_ended_session)


def reduced_capabilities_plan(probe: RevisionProbe) -> Iterator[Step]:
    """Repeat the calls that asked for input, to see if they ask a client that cannot answer."""
    yield Step("the GET stream", notifications.open_stream)
    if probe.declares("tools"):
        yield Step("tools/list", lists.read_list, ("tools/list",))
    for tool in _needing_input(probe, tools.chosen_tools(probe)):
        if probe.client.answers.capabilities in probe.facts.calls_needing_input[tool.key]:
            yield Step(f"{tool.name}, offering less", tools.call_tool, (tool,))
    yield Step("ping", _check_alive)


def _content(probe: RevisionProbe) -> Iterator[Step]:
    uris = [resource["uri"] for resource in probe.sample("resources/list")]
    probe.known.add("uri", uris)
    links = list(dict.fromkeys(content.app_links(probe)))[:_MAX_APP_LINKS] if probe.thorough else []
    for uri in dict.fromkeys(uris + links):
        yield Step(f"the resource {uri}", content.read_resource, (uri,))
    for item in probe.sample("resources/templates/list"):
        template = item["uriTemplate"]
        yield Step(f"the template {template}", content.read_template, (template,))
    for prompt in probe.sample("prompts/list"):
        yield Step(f"the prompt {prompt['name']}", content.get_prompt, (prompt,))


def _calls(probe: RevisionProbe, non_task: list[Tool]) -> Iterator[Step]:
    for tool in non_task:
        if probe.thorough or tools.is_quick(probe, tool):
            yield Step(f"the tool {tool.name}", tools.call_until_it_works, (tool,))
    yield from _later_rounds(probe, non_task)
    for tool in _needing_input(probe, non_task) if probe.thorough else []:
        yield Step(f"{tool.name}, declining", tools.call_and_decline, (tool,))
        if probe.client.stateless:
            for reduced in REDUCED_SETS:
                if reduced in probe.facts.calls_needing_input[tool.key]:
                    name = f"{tool.name}, offering less"
                    yield Step(name, tools.call_with_capabilities, (tool, reduced))
            yield Step(f"{tool.name}, withholding input", tools.retry_without_input, (tool,))


def _later_rounds(probe: RevisionProbe, non_task: list[Tool]) -> Iterator[Step]:
    """A tool that failed may need a value that a later one gave."""
    failing = [tool for tool in non_task if tool.only_reads and tool.tried and not tool.is_given]
    failing = [tool for tool in failing if tool.name not in probe.facts.hopeless_tools]
    for _ in range(_MAX_LATER_ROUNDS):
        failing = [tool for tool in failing if not tool.succeeded and tools.is_quick(probe, tool)]
        for tool in failing:
            yield Step(f"the tool {tool.name}", tools.call_until_it_works, (tool,))
        if not any(tool.succeeded for tool in failing):
            break
    probe.facts.hopeless_tools |= {tool.name for tool in failing} - probe.facts.working_tools


def _needing_input(probe: RevisionProbe, chosen: list[Tool]) -> list[Tool]:
    asking = [tool for tool in chosen if tool.key in probe.facts.calls_needing_input]
    return [tool for tool in asking if tools.is_quick(probe, tool)][:_MAX_TOOLS_NEEDING_INPUT]


def _tasks(probe: RevisionProbe, chosen: list[Tool]) -> Iterator[Step]:
    task_tools = [tool for tool in chosen if tool.task_support in ("optional", "required")]
    for tool in task_tools:
        yield Step(f"the task {tool.name}", tasks.run_task, (tool,))
    for tool in task_tools[:1]:
        yield Step("waiting for a task", tasks.await_task, (tool,))
        if probe.declares("tasks", "cancel"):
            yield Step("cancelling a task", tasks.cancel_task, (tool,))
    yield Step("an unknown task", tasks.ask_for_unknown_task)
    required = [tool for tool in task_tools if tool.task_support == "required"]
    forbidden = [tool for tool in chosen if tool not in task_tools and tools.is_quick(probe, tool)]
    for tool in required[:1] + forbidden[:1]:
        yield Step(f"{tool.name}, against taskSupport", tasks.call_against_task_support, (tool,))


def _interruptions(probe: RevisionProbe, non_task: list[Tool]) -> Iterator[Step]:
    client, slowest = probe.client, interruptions.slowest(probe, non_task)
    if slowest and client.http and not client.cancels_by_closing and probe.thorough:
        yield Step("resuming a stream", interruptions.resume_stream, (slowest,))
    if slowest:
        yield Step("a cancellation", interruptions.cancel_request, (slowest,))
    if not client.cancels_by_closing:
        yield Step("a cancellation of no request", interruptions.cancel_nothing)


async def _check_alive(probe: RevisionProbe) -> None:
    await probe.client.check_alive()
