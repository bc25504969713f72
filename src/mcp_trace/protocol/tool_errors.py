"""The text of a failed tool call, and the words in which SDKs refuse a tool's own output."""

import re
from typing import Final, NamedTuple

from mcp_trace.protocol.json_values import Json, objects, strings_in

_LONGEST: Final = 100_000

_NAMING_THE_TOOL: Final = re.compile(
    # TypeScript. The prefixes vary with the version; a second copy of either shows a relay.
    r"(?:MCP error -32602: )?(?:Output validation error: )?"
    r"(?:Invalid structured content for tool (?P<misfit>[^\n]{1,300}?): "
    r"|Tool (?P<missing>[^\n]{1,300}?) has an output schema but no structured content)"
    r"|Tool \((?P<java>[^\n]{1,300}?)\) output validation failed: "
)
_NOT_NAMING_THE_TOOL: Final = (
    "Output validation error: outputSchema defined but no structured output returned",  # Python
    "Validation failed: structuredContent does not match tool outputSchema",  # Java
    "Response missing structured content which is expected when calling tool",  # Java
    "validating tool output: validating ",  # Go
)
_PYTHON: Final = "Output validation error: "
# The Python SDK's prefix is ordinary English, so a message of the jsonschema library must follow.
_JSONSCHEMA: Final = re.compile(
    r"'(?P<member>\w+)' is a required property$|is not of type '(?P<type>\w+)'"
    r"|is a required property$|is not one of \[|is (?:not )?valid under |should not be valid under "
    r"| was expected$|(?:properties|items) are not allowed|is (?:less|greater) than "
    r"|is too (?:long|short)$|should be non-empty$|is expected to be empty$|do(?:es)? not match "
    r"|has non-unique elements$|is not a multiple of |is a dependency of |Expected at most "
    r"|has too many properties$|does not have enough properties$|does not contain items "
)
_FASTMCP: Final = "Error executing tool "
_PYDANTIC: Final = re.compile(r"\d+ validation errors? for (\w+)\n")


class Refusal(NamedTuple):
    """An SDK's report that a tool's output did not fit the tool's output schema."""

    is_certain: bool
    """False if the tool may have failed to build the same type from its arguments."""


def failure_text(result: Json) -> str:
    """The first text in a result with `isError`."""
    blocks = objects(result.get("content"), having="text")
    return str(blocks[0]["text"]) if blocks else ""


def may_be_sdk_refusal(text: str) -> bool:
    """Whether `sdk_refusal` could take the text for one, once the tool's schema is known."""
    return text.startswith((_PYTHON, _FASTMCP, *_NOT_NAMING_THE_TOOL))


def sdk_refusal(text: str, name: str, schema: Json | None, arguments: object) -> Refusal | None:
    """Whether the error is the SDK's own, about this tool. `schema` is None if it is unknown.

    A tool may pass on the error of another server, or repeat its input. So the text must start
    as the SDK's does, and agree with the tool's name and output schema.
    """
    if len(text) > _LONGEST:
        return None
    if named := _NAMING_THE_TOOL.match(text):
        found = Refusal(True) if name in named.groups() else None
    else:
        found = _unnamed_refusal(text, name, schema) if schema is not None else None
    return found if found and text not in strings_in(arguments) else None


def _unnamed_refusal(text: str, name: str, schema: Json) -> Refusal | None:
    if text.startswith(_NOT_NAMING_THE_TOOL):
        return Refusal(True)
    if text.startswith(_PYTHON) and (said := _JSONSCHEMA.search(text)):
        word = said["member"] or said["type"]
        return Refusal(True) if not word or word in strings_in(schema) else None
    # FastMCP, in version 1 of the Python SDK, checks the output with a model that has this title.
    prefix = f"{_FASTMCP}{name}: "
    model = _PYDANTIC.match(text, len(prefix)) if text.startswith(prefix) else None
    if model is None:
        return None
    title = f"{name}DictOutput" if model[1] == "DictModel" else model[1]
    is_generated = title in (f"{name}Output", f"{name}DictOutput")
    return Refusal(is_generated) if title == schema.get("title") else None
