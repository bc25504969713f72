"""Relays the stateless revisions, in which each request declares its own version."""

import uuid
from collections.abc import Callable
from typing import Any

from mcp_trace.capture.bridge.endpoint import Endpoint
from mcp_trace.capture.bridge.post import Post
from mcp_trace.capture.bridge.stdio import Stdio
from mcp_trace.capture.jsonrpc import Message
from mcp_trace.capture.routing import ParamHeaders, header_value, param_headers, routing_headers
from mcp_trace.protocol.json_values import member
from mcp_trace.protocol.names import HEADER_MISMATCH, VERSION_HEADER

_MAX_PAGES = 100


class StatelessRelay:
    def __init__(self, endpoint: Endpoint, stdio: Stdio) -> None:
        self._endpoint = endpoint
        self._stdio = stdio
        self._tools: dict[str, ParamHeaders] = {}

    async def send(
        self, message: Message, version: str, on_answer: Callable[[Message], None]
    ) -> None:
        mismatches: list[Message] = []

        def take(answer: Message) -> None:
            code = member(answer.value, "error", "code")
            if message.method == "tools/call" and code == HEADER_MISMATCH:
                mismatches.append(answer)
            else:
                on_answer(self._learn_tools(answer) if message.method == "tools/list" else answer)

        headers = self._headers(message, version)
        await Post(self._endpoint, self._stdio, message, take).run(headers)
        if not mismatches:
            return
        # The agent called a tool that it knew from before, or whose schema has changed.
        await self._list_tools(message, version)
        if (corrected := self._headers(message, version)) == headers:
            on_answer(mismatches[0])
        else:
            await Post(self._endpoint, self._stdio, message, on_answer).run(corrected)

    def _headers(self, message: Message, version: str) -> dict[str, str]:
        params = self._tools.get(str(member(message.value, "params", "name")))
        routing = routing_headers(message.value, params)
        return {VERSION_HEADER: header_value(version), **routing}

    async def _list_tools(self, call: Message, version: str) -> None:
        meta = member(call.value, "params", "_meta") or {}
        params: dict[str, Any] = {
            "_meta": {key: meta[key] for key in meta if key.startswith("io.modelcontextprotocol/")}
        }
        answers: list[Message] = []
        for _ in range(_MAX_PAGES):
            request = {"jsonrpc": "2.0", "id": f"bridge-{uuid.uuid4()}", "method": "tools/list"}
            await self.send(Message.of({**request, "params": params}), version, answers.append)
            params["cursor"] = member(answers.pop().value, "result", "nextCursor")
            if params["cursor"] is None:
                return

    def _learn_tools(self, answer: Message) -> Message:
        """Note each tool's headers. A client on HTTP must hide tools whose headers are invalid."""
        tools = member(answer.value, "result", "tools")
        if not isinstance(tools, list):
            return answer
        valid = []
        for tool in tools:
            name = str(member(tool, "name"))
            try:
                self._tools[name] = param_headers(member(tool, "inputSchema"))
                valid.append(tool)
            except ValueError as error:
                self._stdio.warn(f"the server: tool {name!r} is left out, since {error}")
        if len(valid) == len(tools):
            return answer
        return Message.of({**answer.value, "result": {**answer.value["result"], "tools": valid}})
