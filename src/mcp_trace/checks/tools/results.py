"""What a tool returns."""

import json
from contextlib import suppress
from typing import Any, Final

import msgspec

from mcp_trace.checks.capabilities import declares
from mcp_trace.checks.members import member_name, part
from mcp_trace.checks.registry import check
from mcp_trace.checks.task_origins import TaskOrigins, is_task_handle
from mcp_trace.checks.tools.listed import Listings
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, named, pointer, quote
from mcp_trace.secrets import MASK
from mcp_trace.session.context import Evidence
from mcp_trace.session.listeners import result
from mcp_trace.session.subjects import SERVER, Result

_STRUCTURED: Final = "structuredContent"
_NOT_TEXT: Final = ("image", "audio", "resource", "resource_link")
_NOTHING: Final[tuple[object, ...]] = (None, {"result": None}, {"result": []})
"""How SDKs say that a tool returned nothing, which leaves nothing to repeat."""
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


@check(on=result("tools/call", by=SERVER), needs=Evidence.ORDER)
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
    if structured in _NOTHING or (name := called_tool(answer)) is None:
        return None
    if not has_text:
        seen = "with no text block, so a client that reads only `content` does not get the data"
    elif answer.result.get("isError") or _may_be_a_copy(blocks, structured):
        return None
    else:
        seen = "but no text block holds the same data as JSON, for clients that read only `content`"
    return Problem(
        f"Tool {quote(name)} returned `structuredContent` {seen}.",
        at="/result/content",
        thing=named("tool", name),
        # That revision's own example of a valid result has a summary in place of the JSON.
        notice=has_text and answer.session.is_modern,
    )


def _may_be_a_copy(blocks: list[Any], structured: object) -> bool:
    """SDKs wrap a value that is no object, as {"result": 3}, and give the bare value as text."""
    texts: list[Any] = [
        b.get("text") for b in blocks if type(b) is dict and b.get("type") == "text"
    ]
    bare = (
        next(iter(structured.values()))
        if type(structured) is dict and len(structured) == 1
        else structured
    )
    if bare in texts or not texts or any(type(text) is not str for text in texts):
        return True
    values = [_value_in(text) for text in texts]
    if structured in values or bare in values:
        return True
    if type(bare) is list and len(bare) == len(texts):
        return all(item in forms for item, *forms in zip(bare, texts, values, strict=True))
    return any(MASK in text for text in texts) or MASK in repr(structured)


def _value_in(text: str) -> object:
    """Its JSON, or else the object that it holds amid other words."""
    for candidate in (text, text[text.find("{") : text.rfind("}") + 1]):
        with suppress(ValueError, RecursionError):
            return json.loads(candidate)
    return text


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
