"""What tools are called, and how they are listed."""

import string
from typing import Final

from mcp_trace.checks.registry import check
from mcp_trace.checks.tools.listed import TOOL_LIST, listed_tools
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, Verdicts, quote
from mcp_trace.protocol.capabilities import declares
from mcp_trace.protocol.names import METHOD_NOT_FOUND
from mcp_trace.session.context import Evidence
from mcp_trace.session.listeners import response
from mcp_trace.session.state.tools import ToolList
from mcp_trace.session.subjects import SERVER, Error, Response, Result

_LONGEST_NAME: Final = 128
_ALLOWED: Final = frozenset(string.ascii_letters + string.digits + "_-.")


@check(on=TOOL_LIST)
def tool_name_has_a_fit_length(page: Result) -> Verdicts:
    for listed in listed_tools(page):
        if listed.name == "":
            yield listed.problem("A tool's name is empty.", "name")
        elif listed.name and len(listed.name) > _LONGEST_NAME:
            seen = f"The name of {listed.label} has {len(listed.name)} characters"
            yield listed.problem(f"{seen}; keep it to {_LONGEST_NAME}.", "name")
        elif listed.name:
            yield OK


@check(on=TOOL_LIST)
def tool_name_has_plain_characters(page: Result) -> Verdicts:
    for listed in listed_tools(page):
        if not listed.name:
            continue
        if _ALLOWED.issuperset(listed.name):
            yield OK
            continue
        disallowed = [c for c in dict.fromkeys(listed.name) if c not in _ALLOWED][:5]
        shown = ", ".join("a space" if c == " " else quote(c) for c in disallowed)
        yield listed.problem(
            f"The name of {listed.label} contains {shown}; "
            "use only ASCII letters, digits, `_`, `-` and `.`.",
            "name",
        )


@check(on=TOOL_LIST)
def tool_name_is_unique(page: Result, tools: ToolList) -> Verdicts:
    listing = tools.earlier_pages(page)
    earlier, here = listing.lines if listing else {}, set()
    for listed in listed_tools(page):
        if listed.name is None:
            continue
        if listed.name in here or listed.name in earlier:
            problem = listed.problem(f"More than one tool is named {quote(listed.name)}.", "name")
            problem.see = earlier.get(listed.name)
            yield problem
        else:
            here.add(listed.name)
            yield OK


@check(on=response("tools/call", by=SERVER), needs=Evidence.ORDER)
def tool_name_is_case_sensitive(answer: Response, tools: ToolList) -> Verdict:
    name = answer.request_param("name")
    if tools.complete is None or type(name) is not str or name in tools.complete.lines:
        return None
    listed = tools.name_ignoring_case(name)
    if listed is None:
        return None
    if not isinstance(answer, Result) or answer.result.get("isError"):
        return OK
    return Problem(
        f"The server lists {quote(listed)} and no {quote(name)}, yet it ran a call to "
        f"{quote(name)}; names that differ in case are different names.",
        at="/result",
        thing=SESSION,
        see=tools.complete.lines[listed],
    )


@check(on=TOOL_LIST)
def tool_order_is_stable(page: Result, tools: ToolList) -> Verdict:
    names = tools.names_completed_by(page)
    previous = tools.complete.lines if tools.complete else {}
    if names is None or len(names) < 2 or set(names) != previous.keys():
        return None
    for now, before in zip(names, previous, strict=True):
        if now != before:
            return Problem(
                f"The same tools were listed in another order: {quote(now)} now stands "
                f"where {quote(before)} stood.",
                see=previous[before],
                at="/result/tools",
            )
    return OK


@check(on=response("tools/list", by=SERVER))
def declared_tools_can_be_listed(answer: Response) -> Verdict:
    if not declares(answer.session.server_capabilities, "tools"):
        return None
    if not isinstance(answer, Error):
        return OK
    if answer.code != METHOD_NOT_FOUND or (answer.request and answer.request.is_deliberate):
        return None
    return Problem(
        "The server declared the tools capability, but answered tools/list with "
        "-32601 (method not found).",
        at="/error/code",
    )
