"""Resources, templates, prompts and the completion of their arguments."""

from typing import Final

from mcp_trace.capture.probe import uri_templates
from mcp_trace.capture.probe.protocol import Json, as_list, objects
from mcp_trace.capture.probe.steps.rounds import see_through
from mcp_trace.capture.probe.visit import Visit
from mcp_trace.capture.routing import member

_MAX_COMPLETED: Final = 4
# Arguments are strings with no schema. This one also reads as a number or an ID.
_ANY_VALUE: Final = "1"


async def read_resource(visit: Visit, uri: str) -> None:
    await see_through(visit.client, "resources/read", {"uri": uri})


async def read_template(visit: Visit, template: str) -> None:
    reference = {"type": "ref/resource", "uri": template}
    values = await _complete(visit, reference, uri_templates.variables(template))
    await read_resource(visit, uri_templates.expand(template, values))


async def get_prompt(visit: Visit, prompt: Json) -> None:
    names = [argument["name"] for argument in objects(prompt.get("arguments"), "name")]
    values = await _complete(visit, {"type": "ref/prompt", "name": prompt["name"]}, names)
    params: Json = {"name": prompt["name"]}
    if required := required_arguments(prompt):
        params["arguments"] = {name: values[name] for name in required}
    await see_through(visit.client, "prompts/get", params)


def required_arguments(prompt: Json) -> list[str]:
    arguments = objects(prompt.get("arguments"), "name")
    return [argument["name"] for argument in arguments if argument.get("required") is True]


async def _complete(visit: Visit, reference: Json, names: list[str]) -> dict[str, str]:
    """A value for each name: the server's first suggestion, where it has one."""
    values = dict.fromkeys(names, _ANY_VALUE)
    if not visit.declares("completions"):
        return values
    for index, name in enumerate(names[:_MAX_COMPLETED]):
        params: Json = {"ref": reference, "argument": {"name": name, "value": ""}}
        if index and visit.revision >= "2025-06-18":
            params["context"] = {"arguments": {done: values[done] for done in names[:index]}}
        call = await visit.client.request("completion/complete", params)
        suggestions = as_list(member(call.result, "completion", "values"))
        values[name] = next((s for s in suggestions if s and isinstance(s, str)), _ANY_VALUE)
    return values
