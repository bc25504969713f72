"""Turns what the sessions of one trace showed into the servers of a report."""

from collections.abc import Iterator
from functools import partial
from typing import Final, cast

from mcp_trace.contract.tidy import tidy_arguments, tidy_definition, tidy_name
from mcp_trace.protocol.json_values import Json, as_object, member
from mcp_trace.protocol.tool_errors import failure_text
from mcp_trace.report.contracts import (
    FailedCall,
    Item,
    Listing,
    ListName,
    Refusal,
    Server,
    Sighting,
    with_names,
)
from mcp_trace.report.model import Tool
from mcp_trace.secrets import excerpt
from mcp_trace.session.state.offers import Offer, OfferedList, Offers
from mcp_trace.session.subjects import Response, Result

_MOST_UNCHECKED_CALLS: Final = 5


def collect_servers(path: str, offers: Offers, tools: list[Tool]) -> list[Server]:
    succeeded: dict[str, list[str]] = {}
    for tool in (tool for tool in tools if tool.succeeded):
        for server in [name for name, worked in tool.servers.items() if worked] or [""]:
            succeeded.setdefault(tidy_name(server), []).append(tidy_name(tool.name))
    parts = [Server(name=name, succeeded=names) for name, names in succeeded.items()]
    for name, offer in offers.by_server.items():
        parts += _parts(path, tidy_name(name), offer)
    return with_names(parts)


def _parts(path: str, name: str, offer: Offer) -> Iterator[Server]:
    yield Server(
        name=name,
        revisions=list(offer.granted),
        refused=[Refusal(revision=r, seen=_at(path, by)) for r, by in offer.refused.items()],
        failed=[call for tool in offer.failures for call in _failed_calls(path, tool, offer)],
    )
    for (list_name, revision), listed in offer.lists.items():
        listing = _listing(path, list_name, revision, listed)
        yield Server(name=name, lists={cast(ListName, list_name): listing})


def _listing(path: str, list_name: str, revision: str, listed: OfferedList) -> Listing:
    items = [
        Item(
            name=tidy_name(name),
            revisions=[revision],
            conditional=listed.always is not None and name not in listed.always,
            definition=tidy_definition(list_name, shown.definition),
            seen=_at(path, shown.page, shown.pointer),
        )
        for name, definitions in listed.items.items()
        for shown in definitions
    ]
    whole, in_part = ([], [revision]) if listed.always is None else ([revision], [])
    return Listing(whole=whole, partial=in_part, items=items, seen=_at(path, listed.last_page))


def _failed_calls(path: str, tool: str, offer: Offer) -> list[FailedCall]:
    """One failed call whose arguments are valid, or a few if the tool is not listed."""
    calls = []
    for answer in offer.failures[tool]:
        arguments = answer.request.params.get("arguments", {}) if answer.request else None
        if type(arguments) is not dict:
            continue
        revision = answer.session.revision
        listed = offer.lists.get(("tools", revision))
        call = partial(
            FailedCall, tool=tidy_name(tool), error=_error_of(answer), seen=_at(path, answer)
        )
        if listed and tool in listed.items:
            if all(fits(shown.definition, arguments, revision) for shown in listed.items[tool]):
                return [call()]
        elif (carried := tidy_arguments(arguments)) is not None:
            calls.append(call(arguments=carried))
    return calls[:_MOST_UNCHECKED_CALLS]


def fits(tool: Json, arguments: object, revision: str) -> bool:
    from mcp_trace.protocol.schemas.fit import fitter

    schema = fitter(as_object(tool.get("inputSchema")), revision)
    return schema is not None and schema.check(arguments) is True


def _error_of(answer: Response) -> str:
    text = failure_text(answer.result) if isinstance(answer, Result) else None
    text = text or member(answer.payload, "error", "message")
    return excerpt(text) if type(text) is str else ""


def _at(path: str, answer: Response, pointer: str = "") -> Sighting:
    event, within = answer.event, answer.pointer + pointer
    return Sighting(trace=event.origin or path, line=event.line, seq=event.seq, pointer=within)
