"""Compares two definitions of one tool, prompt, resource or template."""

from collections.abc import Iterator
from typing import Final, NamedTuple

from mcp_trace.contract import phrases
from mcp_trace.contract.difference import Difference, Rule, of_description
from mcp_trace.contract.schemas import compare_schemas
from mcp_trace.protocol.json_values import Json, member, objects
from mcp_trace.report.contracts import ChangeClass


class _Hint(NamedTuple):
    default: bool
    promise: bool
    """The value on which a client relies."""
    loss: ChangeClass
    check: str
    quality: str


_HINTS: Final = {
    "readOnlyHint": _Hint(False, True, "breaking", "read_only", "read-only"),
    "destructiveHint": _Hint(True, False, "breaking", "destructive", "free of destructive effects"),
    "idempotentHint": _Hint(False, True, "risky", "idempotent", "idempotent"),
    "openWorldHint": _Hint(True, False, "risky", "open_world", "confined to a closed world"),
}
_IMPLIED_BY_READ_ONLY: Final = ("destructiveHint", "idempotentHint")


def compare_definitions(list_name: str, old: Json, new: Json) -> list[Difference]:
    compare = {"tools": _of_tool, "prompts": _of_prompt}.get(list_name, _of_resource)
    return [*compare(old, new), *_of_texts(old, new)]


def _of_texts(old: Json, new: Json) -> Iterator[Difference]:
    yield from _of_description("", "description", old, new)
    before, after = (d.get("title") or member(d, "annotations", "title") for d in (old, new))
    if before != after:
        words = f"its title went from {_shown(before)} to {_shown(after)}"
        yield Difference(Rule.OTHER, "safe", "title", words, "title")


def _of_description(whose: str, part: str, old: Json, new: Json) -> Iterator[Difference]:
    before, after = (str(definition.get("description", "")) for definition in (old, new))
    if before.split() != after.split():
        yield of_description(whose, part, before, after)


def _of_tool(old: Json, new: Json) -> Iterator[Difference]:
    yield from compare_schemas("inputSchema", old.get("inputSchema"), new.get("inputSchema"))
    yield from compare_schemas("outputSchema", old.get("outputSchema"), new.get("outputSchema"))
    yield from _of_hints(old, new)
    before, after = (member(d, "execution", "taskSupport") or "forbidden" for d in (old, new))
    if before != after:
        words = f"its `taskSupport` went from {_shown(before)} to {_shown(after)}"
        if after == "optional":
            yield Difference(Rule.OTHER, "safe", "task_support", words, "execution")
        else:
            # From `optional` to `forbidden`, plain calls still work.
            level: ChangeClass = "breaking" if "required" in (before, after) else "risky"
            yield Difference(Rule.CAPABILITY, level, "task_support", words, "execution")


def _of_hints(old: Json, new: Json) -> Iterator[Difference]:
    is_read_only = _promises(old, "readOnlyHint") or _promises(new, "readOnlyHint")
    for name, hint in _HINTS.items():
        had, has = _promises(old, name), _promises(new, name)
        if had == has or (is_read_only and name in _IMPLIED_BY_READ_ONLY):
            continue
        words = f"it is {'now' if has else 'no longer'} marked as {hint.quality} (`{name}`)"
        rule = Rule.OTHER if has else Rule.HINT
        level: ChangeClass = "safe" if has else hint.loss
        yield Difference(rule, level, hint.check, words, f"annotations/{name}")


def _promises(tool: Json, name: str) -> bool:
    given, hint = member(tool, "annotations", name), _HINTS[name]
    return (given if type(given) is bool else hint.default) == hint.promise


def _of_prompt(old: Json, new: Json) -> Iterator[Difference]:
    before, after = (
        {a["name"]: a for a in objects(d.get("arguments"), "name")} for d in (old, new)
    )
    for name in before | after:
        whose, part = f"argument `{name}`", f"arguments/{name}"
        was_required, is_required = (member(a, name, "required") is True for a in (before, after))
        if name not in after:
            words = f"{whose} is gone, and may be silently ignored"
            yield Difference(Rule.INPUT, "risky", "ignored", words, part)
        elif is_required and not was_required:
            words = f"{whose} is {'now' if name in before else 'new and'} required"
            yield Difference(Rule.INPUT, "breaking", "required", words, part)
        elif name not in before or was_required != is_required:
            words = f"{whose} is {'now' if name in before else 'new and'} optional"
            yield Difference(Rule.OTHER, "safe", "optional", words, part)
        if name in before and name in after:
            yield from _of_description(whose, part, before[name], after[name])


def _of_resource(old: Json, new: Json) -> Iterator[Difference]:
    for name, check in (("mimeType", "media_type"), ("name", "name")):
        before, after = old.get(name), new.get(name)
        if before != after:
            words = f"its `{name}` went from {_shown(before)} to {_shown(after)}"
            if name == "mimeType" and before:
                yield Difference(Rule.OUTPUT, "risky", check, words, name)
            else:
                yield Difference(Rule.OTHER, "safe", check, words, name)


def _shown(value: object) -> str:
    return "none" if value is None else phrases.quoted(value)
