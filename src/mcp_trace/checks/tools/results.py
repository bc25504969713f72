"""What a tool returns."""

import json
from contextlib import suppress
from typing import Any, Final

import msgspec

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, named, pointer, quote
from mcp_trace.protocol.capabilities import declares
from mcp_trace.protocol.json_values import as_list, as_object
from mcp_trace.secrets import MASK
from mcp_trace.session.listeners import result
from mcp_trace.session.state.tasks import TaskOrigins
from mcp_trace.session.subjects import SERVER, Result

_STRUCTURED: Final = "structuredContent"
_NOT_TEXT: Final = ("image", "audio", "resource", "resource_link")
_NOTHING: Final[tuple[object, ...]] = (None, {"result": None}, {"result": []})
"""SDKs send these for a tool that returned nothing. They need no copy as text."""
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


@check(on=result("tools/call", "tasks/result", by=SERVER, having=_STRUCTURED))
def structured_content_has_a_text_copy(answer: Result) -> Verdict:
    structured, blocks = answer.result[_STRUCTURED], answer.result.get("content")
    if type(blocks) is not list:
        return None
    has_text = False
    for block in blocks:
        kind = block.get("type") if type(block) is dict else None
        if kind not in _NOT_TEXT:  # A malformed block may have been meant as the copy.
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
        notice=has_text and answer.session.traits.may_summarize_structured_content,
    )


def _may_be_a_copy(blocks: list[Any], structured: object) -> bool:
    """SDKs wrap a value that is no object, as {"result": 3}, and give the bare value as text."""
    texts = [b.get("text") for b in blocks if as_object(b).get("type") == "text"]
    members = list(as_object(structured).values())
    bare = members[0] if len(members) == 1 else structured
    if bare in texts or not texts or any(type(text) is not str for text in texts):
        return True
    values = [_value_in(text) for text in texts]
    if structured in values or bare in values:
        return True
    if type(bare) is list and len(bare) == len(texts):
        return all(item in forms for item, *forms in zip(bare, texts, values, strict=True))
    return any(MASK in text for text in texts) or MASK in repr(structured)


def _value_in(text: str) -> object:
    """Parses the text as JSON or, failing that, the part of it that is between braces."""
    for candidate in (text, text[text.find("{") : text.rfind("}") + 1]):
        with suppress(ValueError, RecursionError):
            return json.loads(candidate)
    return text


@check(on=result("tools/call", "tasks/result", by=SERVER, having="content"))
def embedding_server_declares_resources(answer: Result) -> Verdict:
    blocks = answer.result["content"]
    for block in as_list(blocks):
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
