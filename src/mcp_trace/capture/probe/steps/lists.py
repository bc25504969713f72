"""Lists and their pages."""

import difflib
from typing import Final

from mcp_trace.capture.probe.errors import ProbeError
from mcp_trace.capture.probe.state import RevisionProbe, names_of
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
    working = [method for method in declared_lists(probe) if method in probe.lists]
    return next(iter(working), "ping" if probe.traits.has_ping else "server/discover")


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
    if items or result is not None:
        probe.lists[method] = list(items.values())
    if method == "tools/list":
        probe.facts.listed_tools.update(items)


def check_skipped(probe: RevisionProbe) -> None:
    """A misspelt --skip would protect nothing, so a near miss ends the probe before any use."""
    listed = {name for items in probe.lists.values() for item in items for name in names_of(item)}
    choice = probe.settings.tools
    unskipped = sorted(name for name in listed if not choice.skips(name))
    templates = tuple(name.partition("{")[0] for name in listed if "{" in name)
    for name in sorted(choice.skipped - listed - probe.facts.listed_tools):
        if "*" not in name and not (":" in name and name.startswith(templates)):
            for meant in difflib.get_close_matches(name, unskipped, 1, 0.85):
                raise ProbeError(f"--skip {name}: the server lists no such name; is {meant} meant?")


async def list_at_once(probe: RevisionProbe) -> None:
    """Overlapping requests, with IDs of both types, expose a server that mixes up its answers."""
    methods = [harmless_method(probe), *declared_lists(probe)]
    calls = [probe.client.start(method, text_id=n % 2 == 0) for n, method in enumerate(methods)]
    for call in calls:
        await probe.client.require_answer(call)


async def list_in_batch(probe: RevisionProbe) -> None:
    for call in probe.client.start_batch(["ping", *declared_lists(probe)[:1]]):
        await probe.client.require_answer(call)
