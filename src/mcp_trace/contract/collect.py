"""Turns what the sessions of one trace showed into the servers of a report."""

from collections.abc import Iterator
from functools import partial
from typing import Final, cast

from mcp_trace.contract.tidy import tidy_arguments, tidy_definition, tidy_name
from mcp_trace.protocol.json_values import Json, as_object, member, objects
from mcp_trace.protocol.tool_errors import failure_text
from mcp_trace.report.contracts import (
    FailedCall,
    FailedRead,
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
from mcp_trace.session.state.offers import Called, Ending, Offer, OfferedList, Offers
from mcp_trace.session.subjects import HttpResponse, Notification, Response, Result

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
        failed=[
            call
            for called in offer.failures
            if called.kind == "tool"
            for call in _failed_calls(path, called.name, offer)
        ],
        served=[_subject(called) for called in offer.served if _definitions(called, offer)],
        unserved=[
            read
            for called in offer.failures
            if called.kind != "tool" and (read := _failed_read(path, called, offer))
        ],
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
    for request, answer in offer.failures[Called("tool", tool)].items():
        arguments = request.params.get("arguments", {})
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


def _failed_read(path: str, called: Called, offer: Offer) -> FailedRead | None:
    """One failed request for a listed prompt or resource, with all the required arguments."""
    definitions = _definitions(called, offer)
    arguments = (a for listed in definitions for a in objects(listed.get("arguments"), "name"))
    required = {argument["name"] for argument in arguments if argument.get("required")}
    for request, answer in offer.failures[called].items() if definitions else ():
        if required <= as_object(request.params.get("arguments")).keys():
            seen = _at(path, answer)
            return FailedRead(subject=_subject(called), error=_error_of(answer), seen=seen)
    return None


def _definitions(called: Called, offer: Offer) -> list[Json]:
    lists = (listed for (name, _), listed in offer.lists.items() if name == f"{called.kind}s")
    return [shown.definition for listed in lists for shown in listed.items.get(called.name, ())]


def _subject(called: Called) -> str:
    return f"{called.kind} {tidy_name(called.name)}"


def fits(tool: Json, arguments: object, revision: str) -> bool:
    from mcp_trace.protocol.schemas.fit import fitter

    schema = fitter(as_object(tool.get("inputSchema")), revision)
    return schema is not None and schema.check(arguments) is True


def _error_of(answer: Ending) -> str:
    if isinstance(answer, HttpResponse):
        return f"HTTP {answer.status}"
    if isinstance(answer, Notification):
        return "no answer before the client's timeout"
    text: object = None
    if isinstance(answer, Result):
        outcome = as_object(answer.result.get("result")) or answer.result
        text = failure_text(outcome) or answer.result.get("statusMessage")
    text = text or member(answer.payload, "error", "message")
    return excerpt(text) if type(text) is str else ""


def _at(path: str, answer: Ending, pointer: str = "") -> Sighting:
    event = answer.event
    within = answer.pointer + pointer if isinstance(answer, Response) else ""
    return Sighting(trace=event.origin or path, line=event.line, seq=event.seq, pointer=within)
