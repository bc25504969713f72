"""Lists and their pages."""

from typing import Final

from mcp_trace.capture.probe.state import RevisionProbe
from mcp_trace.protocol.json_values import Json, member, objects
from mcp_trace.protocol.names import LISTINGS

_MAX_PAGES: Final = 50


def declared_lists(probe: RevisionProbe) -> list[str]:
    return [
        method
        for method, listing in LISTINGS.items()
        if probe.declares(*listing.capability)
        and method not in probe.facts.fatal_steps
        and (method != "tasks/list" or probe.traits.has_core_tasks)
    ]


def harmless_method(probe: RevisionProbe) -> str:
    """A method that needs no parameters and changes nothing. Faulty requests use it."""
    if probe.traits.has_ping and "ping" not in probe.facts.fatal_steps:
        return "ping"
    return next(iter(declared_lists(probe)), "ping" if probe.traits.has_ping else "server/discover")


async def read_list(probe: RevisionProbe, method: str) -> None:
    listing = LISTINGS[method]
    items: dict[str, Json] = {}
    cursors: set[str] = set()
    params: Json | None = None
    for _ in range(_MAX_PAGES):
        result = (await probe.client.request(method, params)).result
        for item in objects(member(result, listing.member), listing.key):
            items.setdefault(item[listing.key], item)
        cursor = member(result, "nextCursor")
        if not isinstance(cursor, str) or cursor in cursors:
            is_whole = result is not None and not isinstance(cursor, str)
            probe.facts.has_whole_tool_list |= is_whole and method == "tools/list"
            break
        cursors.add(cursor)
        params = {"cursor": cursor}
    else:
        probe.facts.note(f"Only the first {_MAX_PAGES} pages of {method} were read.", "limit")
    probe.lists[method] = list(items.values())
    if method == "tools/list":
        probe.facts.listed_tools.update(items)


async def list_at_once(probe: RevisionProbe) -> None:
    """Overlapping requests, with IDs of both types, expose a server that mixes up its answers."""
    methods = [harmless_method(probe), *declared_lists(probe)]
    calls = [probe.client.start(method, text_id=n % 2 == 0) for n, method in enumerate(methods)]
    for call in calls:
        await probe.client.require_answer(call)


async def list_in_batch(probe: RevisionProbe) -> None:
    for call in probe.client.start_batch(["ping", *declared_lists(probe)[:1]]):
        await probe.client.require_answer(call)
