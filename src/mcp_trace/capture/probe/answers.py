"""What the probe offers a server, and how it answers: sampling, elicitation, roots and ping."""

from dataclasses import dataclass, field
from typing import Any, Final

from mcp_trace.capture.probe import own_tasks
from mcp_trace.capture.probe.protocol import STATELESS, Json, Refusal, as_list, as_object, objects
from mcp_trace.capture.probe.values import fitting_object
from mcp_trace.capture.routing import member
from mcp_trace.protocol.names import INVALID_PARAMS, METHOD_NOT_FOUND, TASK_KEY

_CAPABILITY_OF: Final = {
    "sampling/createMessage": "sampling",
    "elicitation/create": "elicitation",
    "roots/list": "roots",
}

# Less than everything, to see whether a server checks before it asks.
NOTHING: Final[Json] = {}
BASICS: Final[Json] = {"sampling": {}, "elicitation": {"form": {}}}


def lesser_offers(request: Any) -> list[Json]:
    """Those of the lesser offers under which the server could not have sent this request."""
    if str(member(request, "method")) not in _CAPABILITY_OF:
        return []
    params = as_object(member(request, "params"))
    beyond_basics = (
        params.get("mode") == "url"
        or params.get("includeContext") not in (None, "none")
        or params.keys() & {"tools", "toolChoice", "task"}
    )
    return [NOTHING, BASICS] if beyond_basics else [NOTHING]


def full_capabilities(revision: str) -> Json:
    """Everything that a client of this revision can offer."""
    offered: Json = {"roots": {} if revision == STATELESS else {"listChanged": True}}
    if revision == "2025-11-25":
        offered["tasks"] = own_tasks.CAPABILITY
    if revision >= "2025-11-25":
        return offered | {
            "sampling": {"tools": {}, "context": {}},
            "elicitation": {"form": {}, "url": {}},
        }
    return offered | {"sampling": {}} | ({"elicitation": {}} if revision >= "2025-06-18" else {})


@dataclass
class Answers:
    revision: str
    capabilities: Json
    root: str
    """The URI of an empty folder."""
    declining: bool = False
    tasks: own_tasks.OwnTasks = field(default_factory=own_tasks.OwnTasks)

    def response(self, request: Json) -> Json:
        envelope = {"jsonrpc": "2.0", "id": request["id"]}
        try:
            return envelope | {"result": self.result(request)}
        except Refusal as refusal:
            return envelope | {"error": refusal.error}

    def result(self, request: Any) -> Json:
        method, params = str(member(request, "method")), as_object(member(request, "params"))
        if method == "ping":
            return {}
        runs_tasks = "tasks" in self.capabilities and self.revision == "2025-11-25"
        if runs_tasks and method in own_tasks.METHODS:
            return self.tasks.answer(method, params)
        if _CAPABILITY_OF.get(method) not in self.capabilities:
            raise Refusal(METHOD_NOT_FOUND, "The client does not offer this method.")
        if method == "roots/list":
            result: Json = {"roots": [{"uri": self.root, "name": "Empty folder"}]}
        else:
            result = (
                self._elicit(params) if method == "elicitation/create" else self._sample(params)
            )
        if runs_tasks and method != "roots/list" and isinstance(params.get("task"), dict):
            return self.tasks.create(result)
        if task := member(params, "_meta", TASK_KEY):
            result["_meta"] = {TASK_KEY: task}
        return result

    def _elicit(self, params: Json) -> Json:
        mode = params.get("mode", "form")
        if mode not in list(self.capabilities["elicitation"] or ["form"]):
            raise Refusal(INVALID_PARAMS, "The client does not offer this mode of elicitation.")
        # The probe opens no URL, so it does not claim that it will.
        if mode == "url" or self.declining:
            return {"action": "decline"}
        schema = params.get("requestedSchema")
        properties = as_object(member(schema, "properties"))
        defaults = frozenset(
            name for name in properties if "default" in as_object(properties[name])
        )
        content = fitting_object(schema, defaults) or fitting_object(schema)
        if content is None or not all(map(self._is_form_value, content.values())):
            return {"action": "cancel"}
        return {"action": "accept", "content": content}

    def _is_form_value(self, value: Any) -> bool:
        if isinstance(value, list):
            return self.revision >= "2025-11-25" and all(isinstance(item, str) for item in value)
        return isinstance(value, str | int | float)

    def _sample(self, params: Json) -> Json:
        tools, mode = objects(params.get("tools"), "name"), member(params, "toolChoice", "mode")
        if (tools or mode) and "tools" not in self.capabilities["sampling"]:
            raise Refusal(INVALID_PARAMS, "The client does not offer tools in sampling.")
        messages = as_list(params.get("messages"))
        uses = _count_tool_uses(messages)
        reply = {"role": "assistant", "model": "mcp-trace-probe"}
        if mode != "required":
            # Using a tool unasked would make the server run one that the user did not choose.
            text = {"type": "text", "text": "An example reply."}
            return reply | {"content": text, "stopReason": "endTurn"}
        for tool in tools:
            if (arguments := fitting_object(tool.get("inputSchema"))) is not None:
                use = {"type": "tool_use", "id": f"use-{uses + 1}", "name": tool["name"]}
                return reply | {"content": [use | {"input": arguments}], "stopReason": "toolUse"}
        raise Refusal(INVALID_PARAMS, "A tool must be used, and none can be.")


def _count_tool_uses(messages: list[Any]) -> int:
    """Refuses a history in which a tool's use is not followed by its result, and that alone."""
    count, owed = 0, set[str]()
    for message in [*messages, None]:
        content = member(message, "content")
        blocks = objects(content if isinstance(content, list) else [content], "type")
        results = [str(b.get("toolUseId")) for b in blocks if b["type"] == "tool_result"]
        if owed - set(results) or 0 < len(results) < len(blocks):
            raise Refusal(INVALID_PARAMS, "Tool results are missing, or mixed with other content.")
        owed = {str(block.get("id")) for block in blocks if block["type"] == "tool_use"}
        count += len(owed)
    return count
