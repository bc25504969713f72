"""The forms of code in which a value is the name of a tool, a prompt or a resource."""

from typing import NamedTuple

from mcp_trace.locate.declarations import FUNCTION_WORDS, assigned_name, enclosing_type
from mcp_trace.locate.lexer import DATA
from mcp_trace.locate.source import Source, normalized, words
from mcp_trace.report.model import Location

INPUT_KEYS = (
    *("inputschema", "rawinputschema", "paramsschema", "argsschema", "zodschema"),
    *("parameters", "schema", "params", "args", "input"),
)
_HANDLER_KEYS = {"handler", "execute", "run", "callback", "cb", "invoke", "fn", "func"}
_NAME_KEYS = {
    "tool": ("name", "toolname"),
    "prompt": ("name", "promptname"),
    "resource": ("uri", "uritemplate"),
}
_DEFINING_WORDS = {"register", "add", "new", "define", "create", "make", "build"}
_DEFINING_WORDS |= {"mcp", "server", "raw", "function"}
_AFTER_NOUN = {"", "template", "definition", "def", "spec", "config", "attribute"}
_FACTORIES = {"new", "builder", "create", "fromfunction", "newwithraw"}
_CONSUMER_WORDS = {"client", "message", "content"}
_USAGE_WORDS = {"call", "use", "block", "request", "result"}
_CONVERSIONS = {"into", "to_string", "to_owned", "value"}


class Definition(NamedTuple):
    source: Source
    at: int
    """The token that gives the name."""
    group: int | None = None
    """The call or object that defines it."""
    function: int | None = None
    """The name of the function whose parameters are its arguments."""

    @property
    def location(self) -> Location:
        return self.source.location(self.at)


def defines(callee: list[str], noun: str) -> bool:
    """Whether a name such as `registerTool` or `Tool::new` defines a `noun`, unlike `callTool`."""
    if len(callee) > 1 and normalized(callee[-1]) in _FACTORIES:
        callee = callee[:-1]
    parts = words(callee[-1]) if callee else []
    if noun not in parts or (
        len(callee) > 1 and not _CONSUMER_WORDS.isdisjoint(words(callee[-2])[-1:])
    ):
        return False
    before, after = parts[: parts.index(noun)], parts[parts.index(noun) + 1 :]
    is_variant = bool(before) and after[:1] == ["with"]  # addToolWithAuth
    return (is_variant or "".join(after) in _AFTER_NOUN) and (
        not before or before[0] in _DEFINING_WORDS
    )


def named_by(source: Source, value: range, noun: str) -> Definition | None:
    """The definition in which the expression `value` is the name or URI, if there is one."""
    start, stop = value.start, value.stop
    if source.code(stop) == "." and source.code(stop + 1) in _CONVERSIONS:
        stop = source.after(stop + 2) if source.code(stop + 2) == "(" else stop + 2
    elif source.code(stop) == "as":
        stop += 2
    group = source.parent(start)
    if source.code(stop) not in (",", ")", "}", "]", ";") and not (
        stop >= len(source.tokens) or (source.starts_line(stop) and source.code(stop) != "+")
    ):
        return None
    if (
        source.code(start - 1) in (":", "=")
        and normalized(source[start - 2].text) in _NAME_KEYS[noun]
    ):
        if group >= 0 and _describes(source, group, noun):
            return Definition(source, start, group)
    elif source.code(start - 1) in ("(", ",") and source.code(group) == "(":
        return _positional(source, group, range(start, stop), noun)
    elif source.language == "js" and source.code(start - 1) in ("{", ","):  # `{ name }`
        is_name = source.code(group) == "{" and normalized(source.code(start)) in _NAME_KEYS[noun]
        is_definition = is_name and _describes(source, group, noun)
        return Definition(source, start, group) if is_definition else None
    return _class_attribute(source, start, noun)


def keyed_by(source: Source, at: int, noun: str) -> Definition | None:
    """The definition in `tools = {name: {description, ...}}`, with the name at `at`."""
    if source.code(at + 1) != ":" or source.code(at + 2) != "{":
        return None
    keys = source.fields(at + 2).keys()
    if "description" not in keys or keys & _NAME_KEYS[noun]:
        return None
    in_table = noun + "s" in _label_words(source, source.parent(at))
    if (noun == "tool" and "inputschema" in keys) or (in_table and len(keys) > 1):
        return Definition(source, at, at + 2)
    return None


def _positional(source: Source, group: int, value: range, noun: str) -> Definition | None:
    callee = source.callee(group)
    if not callee:
        return None
    if normalized(callee[-1]) in _NAME_KEYS[noun]:
        return _builder(source, group, noun)
    if callee[-1] in ("Borrowed", "from", "AnyUrl", "Url", "URL"):
        return named_by(source, range(group - 2 * len(callee) + 1, source.after(group)), noun)
    if not _call_defines(source, group, noun) or source.code(group - 2) in FUNCTION_WORDS:
        return None
    entries = source.entries(group)
    position = next((n for n, entry in enumerate(entries) if entry.value == value), None)
    after_server = position == 1 and words(source.code(group + 1))[-1:] in (["server"], ["mcp"])
    if position != (1 if after_server else _name_position(source, group, noun, position)):
        return None
    is_decorator = source.code(group - 2 * len(callee)) in ("@", "[")
    is_getter = len(entries) == 1 and callee[-1] == noun and source.code(source.after(group)) != "("
    return None if is_getter and not is_decorator else Definition(source, value.start, group)


def _name_position(source: Source, group: int, noun: str, position: int | None) -> int:
    """A resource has a name and a URI: in that order in JavaScript, and else the other way."""
    starts = [value.start for _, value in source.entries(group)]
    if noun != "resource" or len(starts) < 2:
        return 0
    if source.language == "js":
        has_uri_next = source[starts[1]].kind == "string" or source.code(starts[1]) == "new"
        return int(position == 1 or has_uri_next)
    return int(position == 1 and source[starts[0]].kind != "string")


def _call_defines(source: Source, group: int, noun: str) -> bool:
    callee = source.callee(group)
    if callee[-1:] == ["prompt"] and source.code(group - 2 * len(callee)) not in ("@", "["):
        # Terminals and browsers have a `prompt` too.
        receiver = set(words("_".join(callee[:-1])))
        if len(source.entries(group)) < 3 and not receiver & {"server", "mcp"}:
            return False
    return defines(callee, noun)


def _builder(source: Source, group: int, noun: str) -> Definition | None:
    """`Tool.builder().title(...).name("x")`"""
    call = group
    for _ in range(20):
        if source.code(call - 2) != "." or source.code(call - 3) != ")":
            break
        call = source.matching_bracket.get(call - 3, 0)
    return Definition(source, group + 1, call) if defines(source.callee(call), noun) else None


def _describes(source: Source, group: int, noun: str) -> bool:
    """Whether a call or object that has a name describes a `noun`, and does not just use one."""
    keys = source.fields(group).keys()
    outer = source.parent(group)
    if noun == "resource" and keys & {"text", "blob", "type"} and "name" not in keys:
        return False
    if noun == "resource" and any(
        source[at].text == "resource_link" for at in source.inside(group)
    ):
        return False
    if _call_defines(source, group, noun):
        return True
    is_argument = source.code(outer) == "(" and not source.label(group)
    if is_argument and _call_defines(source, outer, noun):
        return True
    type_words = words("_".join(source.callee(group)[-1:]))
    is_listing = source.language in DATA and "result" in _label_words(source, source.parent(outer))
    if is_listing or _USAGE_WORDS.intersection(type_words[-1:]):
        return False
    labels = _label_words(source, group) | set(type_words)
    if source.code(outer) == "[" or source.code(outer - 2) == "]":
        labels |= _label_words(source, outer) | set(words("_".join(source.callee(outer))))
    if labels & {"arguments", "argument", "args", "parameters", "link", "contents"}:
        return False
    is_labelled = bool(labels & {noun, noun + "s"})
    if noun == "resource":
        return "name" in keys and (is_labelled or bool(keys & {"mimetype", "uritemplate"}))
    if noun == "prompt":
        has_body = keys & {"arguments", "argsschema", "messages", "template"}
        return "description" in keys and bool(is_labelled or has_body) and "tool" not in labels
    if labels & {"prompt", "prompts", "resource", "resources"} and not is_labelled:
        return False
    has_input, has_handler = not keys.isdisjoint(INPUT_KEYS), bool(keys & _HANDLER_KEYS)
    return "inputschema" in keys or (
        "description" in keys and is_labelled + has_input + has_handler >= 2
    )


def _label_words(source: Source, group: int) -> set[str]:
    return set(words("_".join(source.label(group))))


def _class_attribute(source: Source, value: int, noun: str) -> Definition | None:
    """`class Search extends Tool { name = "search" }`"""
    name = assigned_name(source, value)
    if name is None or normalized(source.code(name)) not in _NAME_KEYS[noun]:
        return None
    owner = enclosing_type(source, name)
    if owner is None:
        return None
    for at in range(owner, min(name, owner + 12)):
        if source.code(at) in ("{", ":") and source.language != "csharp":
            break
        if words(source.code(at))[-1:] == [noun]:
            return Definition(source, value)
    return None
