"""Checks of tools that mirror parameters into headers, and of the calls to them."""

import re
from collections.abc import Iterator
from typing import Final

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, Problem, Verdict, Verdicts, named, pointer, quote
from mcp_trace.protocol.header_annotations import KEYWORD, Annotation, annotations_of
from mcp_trace.protocol.ids import id_key
from mcp_trace.protocol.json_values import as_list, as_object
from mcp_trace.session.listeners import request, result
from mcp_trace.session.state.mirrored_headers import SAFE_INTEGER, MirroredHeaders, value_at
from mcp_trace.session.state.tools import ToolList
from mcp_trace.session.subjects import CLIENT, SERVER, Request, Result

_SECRET_NAME: Final = re.compile(
    r"(password|passwd|passphrase|apikey|secret|secretkey|privatekey"
    r"|(access|auth|api|bearer|refresh)token|^ssn)\Z"
)


@check(on=result("tools/list", by=SERVER))
def header_annotation_is_well_formed(listing: Result) -> Verdicts:
    for index, name, found in _annotations(listing):
        if found.flaw != "place":
            yield _problem(index, name, found, found.why) if found.flaw else OK


@check(on=result("tools/list", by=SERVER))
def header_annotation_is_reachable(listing: Result) -> Verdicts:
    for index, name, found in _annotations(listing):
        yield _problem(index, name, found, found.why) if found.flaw == "place" else OK


@check(on=result("tools/list", by=SERVER))
def header_annotation_exposes_no_secret(listing: Result) -> Verdicts:
    for index, name, found in _annotations(listing):
        if found.flaw is None:
            letters = "".join(filter(str.isalpha, str(found.path[-1]).lower()))
            why = f"shows the parameter {quote(found.path[-1])} to every proxy on the way"
            yield _problem(index, name, found, why) if _SECRET_NAME.search(letters) else OK


@check(on=request("tools/call", by=CLIENT))
def invalid_tool_is_not_called(call: Request, mirrors: MirroredHeaders, tools: ToolList) -> Verdict:
    found = mirrors.annotations(call)
    if not found:
        return None
    flawed = next((annotation for annotation in found if annotation.flaw), None)
    if flawed is None:
        return OK
    name, shown = call.params["name"], tools.shown_to(call)
    if shown is None or not any(
        a.flaw for a in annotations_of(shown.definition.get("inputSchema"))
    ):
        return None  # Only another client was shown the invalid definition.
    return Problem(
        f"The client called the tool {quote(name)}, which it had to drop from the list: its "
        f"{KEYWORD} {flawed.why}.",
        at="/params/name",
        thing=named("tool", name),
        see=shown.line,
    )


@check(on=request("tools/call", by=CLIENT))
def mirrored_integer_is_safe(call: Request, mirrors: MirroredHeaders) -> Verdicts:
    for found in mirrors.annotations(call) or ():
        value = id_key(value_at(call, found.path)) if found.flaw is None else None
        if type(value) is not int:
            continue
        if abs(value) <= SAFE_INTEGER:
            yield OK
            continue
        yield Problem(
            f"The argument {quote(found.path[-1])} is mirrored into a header, but {quote(value)} "
            "is outside the range of integers that a double holds exactly.",
            at=pointer("params", "arguments", *found.path),
            thing=named("tool", call.params["name"], "inputSchema" + pointer(*found.steps)),
            # On other transports a client may ignore the annotation altogether.
            notice=call.session.is_stdio,
        )


def _annotations(listing: Result) -> Iterator[tuple[int, object, Annotation]]:
    for index, item in enumerate(as_list(listing.result.get("tools"))):
        tool = as_object(item)
        for found in annotations_of(tool.get("inputSchema")):
            yield index, tool.get("name"), found


def _problem(index: int, tool: object, found: Annotation, why: str) -> Problem:
    return Problem(
        f"In the tool {quote(tool)}, the {KEYWORD} {quote(found.name)} {why}.",
        at=pointer("result", "tools", index, "inputSchema", *found.steps, KEYWORD),
        thing=named("tool", tool, "inputSchema" + pointer(*found.steps)),
    )
