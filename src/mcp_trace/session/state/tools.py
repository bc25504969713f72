"""The server's tools, as its `tools/list` results have described them so far."""

from dataclasses import dataclass, field
from typing import NamedTuple

from mcp_trace.protocol.json_values import Json, objects
from mcp_trace.protocol.names import list_changed
from mcp_trace.session.listeners import notification, result
from mcp_trace.session.memos import Memo, Recent, remember
from mcp_trace.session.subjects import SERVER, Notification, Request, Result


class ShownTool(NamedTuple):
    definition: Json
    line: int


@dataclass
class Listing:
    """One pass through the tool list, which may take several pages."""

    asked_seq: int
    """The earliest request for one of its pages."""
    lines: dict[str, int] = field(default_factory=dict)
    """The line that listed each name, in the order of the list."""


class ToolList(Memo):
    """A check takes this as a parameter, and sees the tools as they were before its subject."""

    def __init__(self) -> None:
        self.definitions: dict[str, Json] = {}
        """The latest definition of each tool that was listed since the list last changed."""
        self.repeated: set[str] = set()
        """The names that one listing gave to several tools."""
        self.complete: Listing | None = None
        """The latest listing that was read to its end, unless the list has changed since."""
        self.listed_seq = -1
        """The latest result of `tools/list`."""
        self.changed_seq = -1
        """The latest notification that the list has changed."""
        self._by_next_cursor: Recent[str, Listing] = Recent(16)
        self._by_lower_case: dict[str, str] = {}
        self._shown: Recent[tuple[str, str], ShownTool] = Recent()

    def get(self, name: object) -> Json | None:
        """The definition of a tool, or None if it is unknown."""
        return self.definitions.get(name) if type(name) is str else None

    def shown_to(self, call: Request) -> ShownTool | None:
        """The called tool as it was last listed for the client that calls it."""
        name = call.params.get("name")
        return self._shown.get((call.client_identity, name)) if type(name) is str else None

    def name_ignoring_case(self, name: str) -> str | None:
        """How the complete listing spells a name."""
        return self._by_lower_case.get(name.lower())

    def earlier_pages(self, page: Result) -> Listing | None:
        """The listing that a page continues or begins.

        It is None if an earlier page is missing, or if the list changed while it was being read.
        """
        if page.request is None or page.request.seq < self.changed_seq:
            return None
        cursor = page.request.params.get("cursor")
        if cursor is None:
            return Listing(page.request.seq)
        identifies_page = type(cursor) is str and cursor != page.result.get("nextCursor")
        return self._by_next_cursor.get(cursor) if identifies_page else None

    def names_completed_by(self, page: Result) -> list[str] | None:
        """All the names of a listing, if this page is its last."""
        earlier = self.earlier_pages(page)
        if earlier is None or not is_last_page(page) or not _names_every_tool(page):
            return None
        return list(dict.fromkeys([*earlier.lines, *(tool["name"] for tool in _named_tools(page))]))

    def add(self, page: Result) -> None:
        self.listed_seq = page.seq
        if page.request is None or "tools" not in page.result:
            return
        listing = self.earlier_pages(page)
        lines = listing.lines if listing else {}
        if lines:
            del self._by_next_cursor[page.request.params["cursor"]]
        client, line = page.request.client_identity, page.event.line
        for tool in _named_tools(page):
            name = tool["name"]
            self.definitions[name] = tool
            self._shown.put((client, name), ShownTool(tool, line))
            if name in lines:
                self.repeated.add(name)
            lines.setdefault(name, line)
        if listing is None:
            return
        listing.asked_seq = min(listing.asked_seq, page.request.seq)
        if not _names_every_tool(page):
            self.complete = None
        elif is_last_page(page):
            self.complete = listing
            self._by_lower_case = {name.lower(): name for name in lines}
        elif type(cursor := page.result["nextCursor"]) is str:
            self._by_next_cursor.put(cursor, listing)

    def forget(self, changed_seq: int) -> None:
        self.definitions.clear()
        self.repeated.clear()
        self._by_next_cursor.clear()
        self.complete, self.changed_seq = None, changed_seq


@remember(on=result("tools/list", by=SERVER))
def note_tool_page(page: Result, tools: ToolList) -> None:
    tools.add(page)


@remember(on=notification(list_changed("tools"), by=SERVER))
def note_tool_change(change: Notification, tools: ToolList) -> None:
    tools.forget(change.seq)


def is_last_page(page: Result) -> bool:
    return page.result.get("nextCursor") is None


def _named_tools(page: Result) -> list[Json]:
    return objects(page.result.get("tools"), having="name")


def _names_every_tool(page: Result) -> bool:
    """An item without a name may be any tool, so its listing cannot be compared with another."""
    listed = page.result.get("tools")
    return type(listed) is list and len(listed) == len(_named_tools(page))
