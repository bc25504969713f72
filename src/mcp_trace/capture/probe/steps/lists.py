"""Lists and their pages."""

from typing import Final, NamedTuple

from mcp_trace.capture.probe.protocol import Json, objects
from mcp_trace.capture.probe.visit import Visit
from mcp_trace.capture.routing import member

_MAX_PAGES: Final = 50


class Listing(NamedTuple):
    capability: tuple[str, ...]
    member: str
    key: str


LISTINGS: Final = {
    "tools/list": Listing(("tools",), "tools", "name"),
    "resources/list": Listing(("resources",), "resources", "uri"),
    "resources/templates/list": Listing(("resources",), "resourceTemplates", "uriTemplate"),
    "prompts/list": Listing(("prompts",), "prompts", "name"),
    "tasks/list": Listing(("tasks", "list"), "tasks", "taskId"),
}


def declared_lists(visit: Visit) -> list[str]:
    return [
        method
        for method, listing in LISTINGS.items()
        if visit.declares(*listing.capability)
        and method not in visit.notebook.fatal
        and (method != "tasks/list" or visit.revision == "2025-11-25")
    ]


def harmless_method(visit: Visit) -> str:
    """A request that needs no parameters and changes nothing, to carry a fault."""
    if visit.client.stateless:
        return next(iter(declared_lists(visit)), "server/discover")
    return next(iter(declared_lists(visit)), "ping") if "ping" in visit.notebook.fatal else "ping"


async def read_list(visit: Visit, method: str) -> None:
    listing = LISTINGS[method]
    items: dict[str, Json] = {}
    cursors: set[str] = set()
    params: Json | None = None
    for _ in range(_MAX_PAGES):
        result = (await visit.client.request(method, params)).result
        for item in objects(member(result, listing.member), listing.key):
            items.setdefault(item[listing.key], item)
        cursor = member(result, "nextCursor")
        if not isinstance(cursor, str) or cursor in cursors:
            break
        cursors.add(cursor)
        params = {"cursor": cursor}
    else:
        visit.notebook.note(f"Only the first {_MAX_PAGES} pages of {method} were read.")
    visit.lists[method] = list(items.values())


async def list_at_once(visit: Visit) -> None:
    """Overlapping requests, with IDs of both types, show answers that go to the wrong request."""
    methods = [harmless_method(visit), *declared_lists(visit)]
    calls = [visit.client.start(method, text_id=n % 2 == 0) for n, method in enumerate(methods)]
    for call in calls:
        await visit.client.insist(call)


async def list_in_batch(visit: Visit) -> None:
    for call in visit.client.start_batch(["ping", *declared_lists(visit)[:1]]):
        await visit.client.insist(call)
