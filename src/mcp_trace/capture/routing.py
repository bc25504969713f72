"""The HTTP headers that repeat parts of a message's body, from revision 2026-07-28 on."""

import base64
import re
from collections.abc import Mapping
from typing import Any

from mcp_trace.protocol.header_annotations import KEYWORD, annotations_of
from mcp_trace.protocol.json_values import member
from mcp_trace.protocol.names import VERSION_KEY

ParamHeaders = Mapping[tuple[str, ...], str]
"""For one tool: the path to an argument, and the name that follows `Mcp-Param-`."""

_NAME_MEMBERS = {
    "tools/call": "name",
    "prompts/get": "name",
    "resources/read": "uri",
    "tasks/get": "taskId",
    "tasks/update": "taskId",
    "tasks/cancel": "taskId",
}
_PLAIN = re.compile(r"([!-~]([ -~]*[!-~])?)?")
_SENTINEL = re.compile(r"=\?base64\?.*\?=")


def declared_version(message: Any) -> str | None:
    """The revision that a request names in its `_meta`."""
    version = member(message, "params", "_meta", VERSION_KEY)
    return version if isinstance(version, str) else None


def routing_headers(message: Any, params: ParamHeaders | None = None) -> dict[str, str]:
    """`Mcp-Method`, `Mcp-Name` and, given the called tool's `params`, each `Mcp-Param-*`."""
    method = member(message, "method")
    if not isinstance(method, str):
        return {}
    headers = {"Mcp-Method": header_value(method)}
    if method in _NAME_MEMBERS:
        name = member(message, "params", _NAME_MEMBERS[method])
        if isinstance(name, str):
            headers["Mcp-Name"] = header_value(name)
    if method == "tools/call":
        for path, suffix in (params or {}).items():
            value = member(message, "params", "arguments", *path)
            if isinstance(value, str | int | float):
                headers[f"Mcp-Param-{suffix}"] = header_value(value)
    return headers


def header_value(value: str | int | float) -> str:
    """A value as text, in the Base64 sentinel if a header could not carry it as it is."""
    if isinstance(value, bool):
        return "true" if value else "false"
    text = str(int(value) if isinstance(value, float) and value.is_integer() else value)
    if _PLAIN.fullmatch(text) and not _SENTINEL.fullmatch(text):
        return text
    return in_base64(text)


def in_base64(text: str) -> str:
    return f"=?base64?{base64.b64encode(text.encode(errors='replace')).decode()}?="


def param_headers(input_schema: object) -> ParamHeaders:
    """Reads a tool's `x-mcp-header` annotations. Raises ValueError if they make it invalid."""
    annotations = annotations_of(input_schema)
    for found in annotations:
        if found.flaw:
            raise ValueError(f"{KEYWORD} {found.name!r} {found.why}")
    return {tuple(map(str, found.path)): str(found.name) for found in annotations}
