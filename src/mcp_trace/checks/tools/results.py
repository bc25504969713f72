"""What a tool returns."""

from typing import Any, Final

import msgspec

from mcp_trace.checks.capabilities import declares
from mcp_trace.checks.listeners import result
from mcp_trace.checks.members import member_name, part
from mcp_trace.checks.registry import check
from mcp_trace.checks.task_origins import TaskOrigins, is_task_handle
from mcp_trace.checks.tools.listed import Listings
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, named, pointer, quote
from mcp_trace.session.context import Evidence
from mcp_trace.session.subjects import SERVER, Result

_STRUCTURED: Final = "structuredContent"
_NOT_TEXT: Final = ("image", "audio", "resource", "resource_link")
_decode: Final = msgspec.json.Decoder().decode


def called_tool(answer: Result) -> str | None:
    """The name of the tool behind a result of `tools/call` or `tasks/result`."""
    if answer.request is None:
        return None
    if answer.request.method == "tasks/result":
        origin = answer.session.memos[TaskOrigins].of(answer)
        return origin.name if origin else None
    name = answer.request.params.get("name")
    return name if type(name) is str else None


@check(on=result("tools/call", by=SERVER), needs=Evidence.ORDER, only_reads=True)
def result_fits_output_schema(answer: Result, listings: Listings) -> Verdict:
    call = answer.request
    if call is None or type(name := call.params.get("name")) is not str:
        return None
    return _fit(answer, name, call.event.seq, listings)


@check(on=result("tasks/result", by=SERVER), needs=Evidence.ORDER)
def task_result_fits_output_schema(
    answer: Result, origins: TaskOrigins, listings: Listings
) -> Verdict:
    origin = origins.of(answer)
    if origin is None or origin.name is None:
        return None
    return _fit(answer, origin.name, origin.seq, listings)


def _fit(answer: Result, name: str, asked_seq: int, listings: Listings) -> Verdict:
    tool, outcome = answer.session.tools.get(name), answer.result
    if tool is None or type(schema := tool.get("outputSchema")) is not dict:
        return None
    # The definition on record may not be the one that served this call.
    if asked_seq < listings.changed_seq or name in listings.repeated:
        return None
    if outcome.get("isError") or outcome.get("resultType", "complete") != "complete":
        return None
    if _STRUCTURED not in outcome:
        if "content" not in outcome or is_task_handle(answer):
            return None
        return Problem(
            f"Tool {quote(name)} declares an output schema, but succeeded without "
            "`structuredContent`.",
            at=pointer("result", _STRUCTURED),
            thing=named("tool", name, "outputSchema"),
        )
    fitter = listings.fitter(name, schema, answer.session.revision)
    misfit = fitter.check(outcome[_STRUCTURED]) if fitter else None
    if misfit is True or misfit is None:
        return misfit
    path = (_STRUCTURED, *misfit.path)
    return Problem(
        f"The result of tool {quote(name)} does not fit its output schema: "
        f"`{member_name(path)}` {misfit.words(quote)}.",
        at=pointer("result", *path),
        thing=named("tool", name, part(("outputSchema", *_declared_steps(schema, misfit.path)))),
    )


def _declared_steps(schema: Any, path: tuple[str | int, ...]) -> list[str]:
    """The place in the schema, as far as it is named there: other keys are data, and vary."""
    steps: list[str] = []
    for step in path:
        keywords = ["items"] if isinstance(step, int) else ["properties", step]
        for keyword in keywords:
            schema = schema.get(keyword) if type(schema) is dict else None
        if schema is None:
            return steps or ["properties"]
        steps += keywords
    return steps or ["properties"]


@check(on=result("tools/call", "tasks/result", by=SERVER, having=_STRUCTURED))
def structured_content_has_a_text_copy(answer: Result) -> Verdict:
    structured, blocks = answer.result[_STRUCTURED], answer.result.get("content")
    if type(blocks) is not list:
        return None
    has_text = False
    for block in blocks:
        kind = block.get("type") if type(block) is dict else None
        if kind not in _NOT_TEXT:  # a misshapen block may have been meant as the copy
            has_text = True
            try:
                if kind == "text" and _decode(block.get("text", "")) == structured:
                    return OK
            except (ValueError, TypeError, RecursionError):
                continue
    # Text in another form serves old clients too, and the specification's own example has it.
    if has_text or structured is None or (name := called_tool(answer)) is None:
        return None
    return Problem(
        f"Tool {quote(name)} returned `structuredContent` with no text block, so a client that "
        "reads only `content` does not get the data.",
        at="/result/content",
        thing=named("tool", name),
    )


@check(on=result("tools/call", "tasks/result", by=SERVER, having="content"))
def embedding_server_declares_resources(answer: Result) -> Verdict:
    blocks = answer.result["content"]
    for block in blocks if type(blocks) is list else ():
        if type(block) is dict and block.get("type") == "resource":
            declared = declares(answer.session.server_capabilities, "resources")
            if declared is not False:
                return declared
            return Problem(
                "A tool result embeds a resource, but the server did not declare the "
                "resources capability.",
                at=pointer("result", "content", blocks.index(block), "type"),
                thing=SESSION,
            )
    return None
