"""Resources, templates, prompts and the completion of their arguments."""

from typing import Final

from uritemplate import URITemplate

from mcp_trace.capture.probe.state import RevisionProbe
from mcp_trace.capture.probe.steps.input_rounds import request_with_input
from mcp_trace.protocol.extensions.apps import SCHEME, view_of
from mcp_trace.protocol.json_values import Json, as_list, member, objects
from mcp_trace.secrets import excerpt

_MAX_COMPLETED_ARGUMENTS: Final = 4
# Arguments are strings with no schema. This one also reads as a number or an ID.
_ANY_VALUE: Final = "1"


async def read_resource(probe: RevisionProbe, uri: str) -> None:
    if probe.may_read(uri):
        # A server that links to a resource, yet declares none, is at fault for that.
        is_undeclared = not probe.declares("resources")
        params = {"uri": uri}
        await request_with_input(probe.client, "resources/read", params, deliberate=is_undeclared)


def app_links(probe: RevisionProbe) -> list[str]:
    """The `ui://` resources that tools name as their user interface."""
    links = map(view_of, probe.items("tools/list"))
    return [link for link in links if link and link.startswith(SCHEME)]


async def read_template(probe: RevisionProbe, template: str) -> None:
    try:
        parsed = URITemplate(template)
        reference = {"type": "ref/resource", "uri": template}
        uri = parsed.expand({**await _complete(probe, reference, list(parsed.variable_names))})
    except ValueError:
        probe.facts.note(f"The template {excerpt(template)} could not be filled in or read.")
    else:
        await read_resource(probe, uri)


async def get_prompt(probe: RevisionProbe, prompt: Json) -> None:
    names = [argument["name"] for argument in objects(prompt.get("arguments"), "name")]
    values = await _complete(probe, {"type": "ref/prompt", "name": prompt["name"]}, names)
    params: Json = {"name": prompt["name"]}
    if required := required_arguments(prompt):
        params["arguments"] = {name: values[name] for name in required}
    await request_with_input(probe.client, "prompts/get", params)


def required_arguments(prompt: Json) -> list[str]:
    arguments = objects(prompt.get("arguments"), "name")
    return [argument["name"] for argument in arguments if argument.get("required") is True]


async def _complete(probe: RevisionProbe, reference: Json, names: list[str]) -> dict[str, str]:
    """A value for each name: the server's first suggestion, where it has one."""
    values = dict.fromkeys(names, _ANY_VALUE)
    if not probe.declares("completions"):
        return values
    for index, name in enumerate(names[:_MAX_COMPLETED_ARGUMENTS]):
        params: Json = {"ref": reference, "argument": {"name": name, "value": ""}}
        if index and probe.traits.has_completion_context:
            params["context"] = {"arguments": {done: values[done] for done in names[:index]}}
        call = await probe.client.request("completion/complete", params)
        suggestions = as_list(member(call.result, "completion", "values"))
        probe.known.add(name, suggestions)
        values[name] = next((s for s in suggestions if s and isinstance(s, str)), _ANY_VALUE)
    return values
