"""The HTTP headers that repeat parts of a message's body, from revision 2026-07-28 on."""

import base64
import re
from collections.abc import Iterator, Mapping
from typing import Any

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
_ANNOTATION = "x-mcp-header"
_TOKEN = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_PLAIN = re.compile(r"([!-~]([ -~]*[!-~])?)?")
_SENTINEL = re.compile(r"=\?base64\?.*\?=")
_HEADER_TYPES = ("string", "integer", "boolean")
_KEYWORDS_WITH_DATA = ("const", "default", "enum", "examples")
_KEYWORDS_WITH_NAMES = ("properties", "patternProperties", "dependentSchemas")
_KEYWORDS_WITH_DEFINITIONS = ("$defs", "definitions")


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
    return f"=?base64?{base64.b64encode(text.encode(errors='replace')).decode()}?="


def param_headers(input_schema: Any) -> ParamHeaders:
    """Read a tool's `x-mcp-header` annotations. Raises ValueError if they make it invalid."""
    found: dict[tuple[str, ...], str] = {}
    for path, schema in _annotated(input_schema, ()):
        name = schema[_ANNOTATION]
        kinds = schema.get("type")
        kinds = [kind for kind in kinds if kind != "null"] if isinstance(kinds, list) else [kinds]
        if not isinstance(name, str) or not _TOKEN.fullmatch(name):
            raise ValueError(f"{_ANNOTATION} {name!r} is not a header name")
        if not path:
            raise ValueError(f"{_ANNOTATION} {name!r} is not reached through `properties` alone")
        if any(kind not in _HEADER_TYPES for kind in kinds):
            raise ValueError(f"{_ANNOTATION} {name!r} is not on a string, integer or boolean")
        if name.lower() in map(str.lower, found.values()):
            raise ValueError(f"{_ANNOTATION} {name!r} is used twice")
        found[path] = name
    return found


def _annotated(
    schema: Any, path: tuple[str, ...] | None
) -> Iterator[tuple[tuple[str, ...] | None, dict[str, Any]]]:
    """Each annotated subschema, with its path if only `properties` lead to it."""
    if isinstance(schema, list):
        for item in schema:
            yield from _annotated(item, None)
    if not isinstance(schema, dict):
        return
    if _ANNOTATION in schema:
        yield path, schema
    for keyword, value in schema.items():
        if keyword in _KEYWORDS_WITH_NAMES + _KEYWORDS_WITH_DEFINITIONS and isinstance(value, dict):
            for name, subschema in value.items():
                direct = keyword == "properties" and path is not None
                yield from _annotated(subschema, (*(path or ()), name) if direct else None)
        elif keyword not in _KEYWORDS_WITH_DATA:
            yield from _annotated(value, None)
