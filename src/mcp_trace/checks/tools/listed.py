"""The tools of a `tools/list` result, and the list that its pages add up to."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from mcp_trace.checks.members import part
from mcp_trace.checks.verdicts import Problem, named, pointer, quote
from mcp_trace.session.listeners import notification, result
from mcp_trace.session.memos import Memo, remember
from mcp_trace.session.state.recent import Recent
from mcp_trace.session.subjects import SERVER, Json, Notification, Result, as_list, as_object

if TYPE_CHECKING:
    from mcp_trace.protocol.schemas.fit import Fitter

TOOL_LIST = result("tools/list", by=SERVER, having="tools")


class Listed(NamedTuple):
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


def listed_tools(page: Result) -> Iterator[Listed]:
    tools = enumerate(as_list(page.result.get("tools")))
    return (Listed(position, tool) for position, tool in tools if type(tool) is dict)


def is_last_page(page: Result) -> bool:
    return page.result.get("nextCursor") is None


def _is_legible(page: Result) -> bool:
    """A misshapen item may be any tool, so its list cannot be compared with another."""
    tools = page.result["tools"]
    return type(tools) is list and all(type(as_object(tool).get("name")) is str for tool in tools)


class Listings(Memo):
    """Names map to the line that listed them, in the order of the list."""

    def __init__(self) -> None:
        self._unfinished: Recent[str, dict[str, int]] = Recent(16)
        self.whole: dict[str, int] | None = None
        """The latest list that was read to its end, unless it has changed since."""
        self._by_lower_case: dict[str, str] = {}
        self.repeated: set[str] = set()
        self.changed_seq = -1
        self._fitters: Recent[str, tuple[Json, Fitter | None]] = Recent()

    def fitter(self, name: str, schema: Json, revision: str) -> "Fitter | None":
        """A tool's output schema, compiled once for each definition."""
        known = self._fitters.get(name)
        if known is None or known[0] is not schema:
            from mcp_trace.protocol.schemas.fit import fitter

            self._fitters.put(name, known := (schema, fitter(schema, revision)))
        return known[1]

    def before(self, page: Result) -> dict[str, int] | None:
        """The earlier pages of this page's list; None unless all were seen and still hold."""
        if page.request is None or page.request.seq < self.changed_seq:
            return None
        cursor = page.request.params.get("cursor")
        if cursor is None:
            return {}
        is_telling = type(cursor) is str and cursor != page.result.get("nextCursor")
        return self._unfinished.get(cursor) if is_telling else None

    def in_any_case(self, name: str) -> str | None:
        return self._by_lower_case.get(name.lower())

    def names_through(self, page: Result) -> list[str] | None:
        """The whole list, if this page ends one."""
        earlier = self.before(page)
        if earlier is None or not is_last_page(page) or not _is_legible(page):
            return None
        here = (listed.name for listed in listed_tools(page) if listed.name is not None)
        return list(dict.fromkeys([*earlier, *here]))

    def add(self, page: Result) -> None:
        earlier = self.before(page)
        names = {} if earlier is None else earlier
        if names and page.request:
            del self._unfinished[page.request.params["cursor"]]
        for listed in listed_tools(page):
            if listed.name in names:
                self.repeated.add(listed.name)
            elif listed.name is not None:
                names[listed.name] = page.event.line
        if earlier is None:
            return
        if not _is_legible(page):
            self.whole = None
        elif is_last_page(page):
            self.whole = names
            self._by_lower_case = {name.lower(): name for name in names}
        elif type(cursor := page.result["nextCursor"]) is str:
            self._unfinished.put(cursor, names)

    def forget(self, seq: int) -> None:
        self._unfinished.clear()
        self.repeated.clear()
        self.whole, self.changed_seq = None, seq


@remember(on=TOOL_LIST)
def note_tool_page(page: Result, listings: Listings) -> None:
    listings.add(page)


@remember(on=notification("notifications/tools/list_changed", by=SERVER))
def note_tool_change(change: Notification, listings: Listings) -> None:
    listings.forget(change.seq)
