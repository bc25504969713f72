"""Scenarios about pages, result types and schemas."""

from typing import Final

from mcp_trace.capture.serve import ordinary
from mcp_trace.capture.serve.calls import Call
from mcp_trace.capture.serve.scenario import ADD_NUMBERS, Scenario, tool
from mcp_trace.protocol.names import INVALID_PARAMS
from mcp_trace.protocol.revisions import STATELESS_REVISIONS

_TOOLS: Final = (ADD_NUMBERS, tool("second_page"), tool("third_page"), tool("fourth_page"))
# A client that trims, decodes or parses a cursor changes one of these.
_CURSORS: Final = (" page 2/+%20é= ", "003")


async def _list_in_pages(call: Call) -> None:
    # Only the newer revisions say that an empty cursor is not the end.
    cursors = [None, *_CURSORS, "last" if call.traits.has_handshake else ""]
    if (cursor := call.params.get("cursor")) not in cursors:
        return call.refuse(INVALID_PARAMS, "Invalid cursor")
    page = cursors.index(cursor)
    more = {"nextCursor": cursors[page + 1]} if cursors[page + 1 :] else {}
    return call.answer({"tools": [_TOOLS[page]], **more})


async def _let_the_cursor_expire(call: Call) -> None:
    if call.params.get("cursor") is not None:
        call.refuse(INVALID_PARAMS, "Invalid cursor: it has expired")
    elif call.stage.is_first("list"):
        call.answer({"tools": [ADD_NUMBERS], "nextCursor": "expires-at-once"})
    else:
        await ordinary.answer(call)


async def _answer_with_an_unknown_type(call: Call) -> None:
    if "requestState" in call.params:
        return await ordinary.answer(call)
    return call.answer({"resultType": "made_up", "requestState": "unknown-type"}, deliberate=True)


async def answer_with_no_type(call: Call) -> None:
    if "requestState" in call.params:
        return await ordinary.answer(call)
    result = ordinary.tool_result(call) | {"requestState": "no-type"}
    return call.answer_exactly(result, deliberate=True)


async def _list_remote_schemas(call: Call) -> None:
    # The address is this server's own, so that the trace shows a fetch.
    schema = {"type": "object", "properties": {"a": {"$ref": f"{call.stage.origin}/number.json"}}}
    remote = ADD_NUMBERS | {"inputSchema": schema, "outputSchema": schema}
    call.answer({"tools": [remote]}, deliberate=True)


async def _answer_with_structure(call: Call) -> None:
    result = {"content": [ordinary.text('{"a": 8}')], "structuredContent": {"a": 8}}
    call.answer(result, deliberate=True)


SCENARIOS: Final = (
    Scenario(
        "pagination",
        "Lists its tools on four pages, with odd cursors.",
        known_as="tools_call",
        tools=_TOOLS,
        handlers={"tools/list": _list_in_pages},
    ),
    Scenario(
        "expired-cursor",
        "Refuses the cursor that it has just given out.",
        known_as="tools_call",
        revisions=STATELESS_REVISIONS,
        handlers={"tools/list": _let_the_cursor_expire},
        may_give_up=True,
    ),
    Scenario(
        "unknown-result-type",
        "Answers a tool call with a `resultType` that does not exist.",
        known_as="tools_call",
        revisions=STATELESS_REVISIONS,
        handlers={"tools/call": _answer_with_an_unknown_type},
        may_give_up=True,
    ),
    Scenario(
        "missing-result-type",
        "Answers a tool call with no `resultType`.",
        known_as="tools_call",
        revisions=STATELESS_REVISIONS,
        handlers={"tools/call": answer_with_no_type},
        may_give_up=True,
    ),
    Scenario(
        "json-schema-ref-no-deref",
        "Lists a tool whose schemas have a `$ref` to a URL.",
        # Under its own name, the official SDKs' clients use a revision that lacks the rule.
        known_as="tools_call",
        revisions=STATELESS_REVISIONS,
        transports=["http"],
        handlers={"tools/list": _list_remote_schemas, "tools/call": _answer_with_structure},
        may_give_up=True,
    ),
)
