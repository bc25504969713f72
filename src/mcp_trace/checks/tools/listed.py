"""Helps checks to walk through a `tools/list` result and to report on one of its tools."""

from collections.abc import Iterator
from typing import Final, NamedTuple

from mcp_trace.checks.members import part
from mcp_trace.checks.verdicts import Problem, named, pointer, quote
from mcp_trace.protocol.json_values import Json, as_list
from mcp_trace.session.listeners import result
from mcp_trace.session.subjects import SERVER, Result

TOOL_LIST: Final = result("tools/list", by=SERVER, having="tools")


class ListedTool(NamedTuple):
    position: int
    tool: Json

    @property
    def name(self) -> str | None:
        name = self.tool.get("name")
        return name if type(name) is str else None

    @property
    def label(self) -> str:
        return "a tool with no name" if self.name is None else f"tool {quote(self.name)}"

    def problem(self, message: str, *path: str | int, notice: bool = False) -> Problem:
        """`path` leads from the tool's definition to the member at fault."""
        at = pointer("result", "tools", self.position, *path)
        return Problem(message, at, named("tool", self.name, part(path)), notice=notice)


def listed_tools(page: Result) -> Iterator[ListedTool]:
    tools = enumerate(as_list(page.result.get("tools")))
    return (ListedTool(position, tool) for position, tool in tools if type(tool) is dict)
