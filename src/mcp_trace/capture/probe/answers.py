"""How the probe answers a server's requests: sampling, elicitation, roots and ping."""

from dataclasses import dataclass, field
from typing import Any

from mcp_trace.capture.probe.capabilities import CAPABILITY_OF
from mcp_trace.capture.probe.client_tasks import ClientTasks
from mcp_trace.capture.probe.errors import RpcError
from mcp_trace.protocol.json_values import Json, as_list, as_object, member, objects
from mcp_trace.protocol.names import (
    ELICITATION,
    INVALID_PARAMS,
    METHOD_NOT_FOUND,
    ROOTS,
    TASK_KEY,
    TASK_OPERATIONS,
)
from mcp_trace.protocol.revisions import Traits
from mcp_trace.protocol.schemas.values import example_object


@dataclass
class Answers:
    traits: Traits
    capabilities: Json
    root: str
    """The URI of the folder that the probe offers."""
    declining: bool = False
    tasks: ClientTasks = field(default_factory=ClientTasks)

    def response(self, request: Json) -> Json:
        envelope = {"jsonrpc": "2.0", "id": request["id"]}
        try:
            return envelope | {"result": self.result(request)}
        except RpcError as rpc_error:
            return envelope | {"error": rpc_error.error}

    def result(self, request: Any) -> Json:
        method, params = str(member(request, "method")), as_object(member(request, "params"))
        if method == "ping":
            return {}
        runs_tasks = "tasks" in self.capabilities and self.traits.has_core_tasks
        if runs_tasks and method in TASK_OPERATIONS:
            return self.tasks.answer(method, params)
        if CAPABILITY_OF.get(method) not in self.capabilities:
            raise RpcError(METHOD_NOT_FOUND, "The client does not offer this method.")
        if method == ROOTS:
            result: Json = {"roots": [{"uri": self.root, "name": "Folder"}]}
        else:
            result = self._elicit(params) if method == ELICITATION else self._sample(params)
        if runs_tasks and method != ROOTS and isinstance(params.get("task"), dict):
            return self.tasks.create(result)
        if task := member(params, "_meta", TASK_KEY):
            result["_meta"] = {TASK_KEY: task}
        return result

    def _elicit(self, params: Json) -> Json:
        mode = params.get("mode", "form")
        if mode not in list(self.capabilities["elicitation"] or ["form"]):
            raise RpcError(INVALID_PARAMS, "The client does not offer this mode of elicitation.")
        # The probe opens no URL, so it does not claim that it will.
        if mode == "url" or self.declining:
            return {"action": "decline"}
        schema = params.get("requestedSchema")
        properties = as_object(member(schema, "properties"))
        defaults = frozenset(
            name for name in properties if "default" in as_object(properties[name])
        )
        content = example_object(schema, defaults) or example_object(schema)
        if content is None or not all(map(self._is_form_value, content.values())):
            return {"action": "cancel"}
        return {"action": "accept", "content": content}

    def _is_form_value(self, value: Any) -> bool:
        if isinstance(value, list):
            return self.traits.has_multi_select_forms and all(isinstance(v, str) for v in value)
        return isinstance(value, str | int | float)

    def _sample(self, params: Json) -> Json:
        tools, mode = objects(params.get("tools"), "name"), member(params, "toolChoice", "mode")
        if (tools or mode) and "tools" not in self.capabilities["sampling"]:
            raise RpcError(INVALID_PARAMS, "The client does not offer tools in sampling.")
        messages = as_list(params.get("messages"))
        uses = _count_tool_uses(messages)
        reply = {"role": "assistant", "model": "mcp-trace-probe"}
        if mode != "required":
            # Use no tool unless required, or the server would run one that the user did not choose.
            text = {"type": "text", "text": "An example reply."}
            return reply | {"content": text, "stopReason": "endTurn"}
        for tool in tools:
            if (arguments := example_object(tool.get("inputSchema"))) is not None:
                use = {"type": "tool_use", "id": f"use-{uses + 1}", "name": tool["name"]}
                return reply | {"content": [use | {"input": arguments}], "stopReason": "toolUse"}
        raise RpcError(INVALID_PARAMS, "A tool must be used, and none can be.")


def _count_tool_uses(messages: list[Any]) -> int:
    """Raises `RpcError` unless each use of tools is followed by a message of just the results."""
    count, awaited = 0, set[str]()
    for message in [*messages, None]:
        content = member(message, "content")
        blocks = objects(content if isinstance(content, list) else [content], "type")
        results = [str(b.get("toolUseId")) for b in blocks if b["type"] == "tool_result"]
        if awaited - set(results) or 0 < len(results) < len(blocks):
            raise RpcError(INVALID_PARAMS, "Tool results are missing, or mixed with other content.")
        awaited = {str(block.get("id")) for block in blocks if block["type"] == "tool_use"}
        count += len(awaited)
    return count
