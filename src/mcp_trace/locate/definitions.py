"""Find the one definition of a tool, prompt, resource or resource template."""

import re
from collections.abc import Iterator

from mcp_trace.locate.declarations import (
    assigned_name,
    declarations,
    enclosing_type,
    resolve,
)
from mcp_trace.locate.decorators import decorators
from mcp_trace.locate.shapes import Definition, keyed_by, makes, named_by
from mcp_trace.locate.source import Source, plain, words
from mcp_trace.locate.tree import File, Tree, positions

KINDS = {
    "tool": "tool",
    "prompt": "prompt",
    "resource": "resource",
    "resource-template": "resource",
}
_DATA = ("json", "yaml")
_LISTINGS = ("manifest.json", "package.json", "server.json", "smithery.yaml")
"""These repeat what the server defines, for a registry."""
_QUOTES = (b'"', b"'", b"`")
_MAX_NAME = 2000
_DEFINES_FUNCTION = (b"def ", b"fn ")
_STARTS_OBJECT = re.compile(rb":\s*\{")
_TAKES_NAMES = re.compile(
    rb"(?:[Tt]ool|[Pp]rompt|[Rr]esource|from_function)\w*+\s*+[({]|[Nn]ame|(?i:uri)"
)


def find_definition(tree: Tree, kind: str, name: str) -> Definition | None:
    return tree.once(_find, tree, KINDS[kind], name) if len(name) <= _MAX_NAME else None


def _find(tree: Tree, noun: str, name: str) -> Definition | None:
    needle = name.encode(errors="replace")
    files = [
        file
        for file in tree.files()
        if (needle in file.data and _may_name(file, needle, noun))
        or (file.language == "csharp" and plain(name) in tree.once(_csharp_methods, file))
    ]
    # A test that defines a name which the source mentions is a stand-in for the real thing.
    sources = tree.parse(file for file in files if not file.is_test) or tree.parse(files)
    found = {}
    for source in sources:
        for definition in _in_source(tree, source, noun, name):
            tree.check_time()
            found[definition.source, definition.at] = definition
    in_code = [each for each in found.values() if each.source.language not in _DATA]
    candidates = in_code or list(found.values())
    return candidates[0] if len(candidates) == 1 else None


def _may_name(file: File, name: bytes, noun: str) -> bool:
    """A quick look at the bytes, so that few files need to be parsed."""
    data = file.data
    if file.language in _DATA:
        is_listing = file.path.rpartition("/")[2] in _LISTINGS
        return not is_listing and any(word in data for word in (noun.encode(), b"Schema", b"uri"))
    has_noun = noun[1:].encode() in data or noun.upper().encode() in data or b"nputSchema" in data
    for at in positions(data, name):
        end = at + len(name)
        if data[at - 1 : at] in _QUOTES and data[end : end + 1] in _QUOTES:
            line = data[max(at - 80, 0) : at - 1].rstrip()
            if has_noun or line.endswith((b"=", b"name:", b"uri:", b"Template:")):
                return True
        elif data[end : end + 1] in b"(<[" and data.endswith(_DEFINES_FUNCTION, 0, at):
            if has_noun or file.language == "python":
                return True
        elif has_noun and (
            _STARTS_OBJECT.match(data, end)
            or (b"@" in data and data[end : end + 1] == b"(" and file.language != "python")
        ):
            return True
    return False


def _csharp_methods(file: File) -> set[str]:
    if b"McpServer" not in file.data:
        return set()
    names = {plain(name.decode()) for name in re.findall(rb"\b(\w++)\s*+\(", file.data)}
    return names | {name.removesuffix("async") for name in names}


def _in_source(tree: Tree, source: Source, noun: str, name: str) -> Iterator[Definition]:
    for at in source.find("string", name):
        tree.check_time()
        if definition := named_by(source, range(at, at + 1), noun) or keyed_by(source, at, noun):
            yield _with_function(tree, definition)
        elif source.language not in _DATA:
            for definition in _through_constant(tree, source, at, noun):
                yield _with_function(tree, definition)
    for at in source.find("word", name) if source.language == "js" else ():
        if definition := keyed_by(source, at, noun):
            yield definition
    if noun != "resource":
        yield from _decorated(tree, source, noun, name)
        if source.language == "python":
            yield from _registered(tree, source, noun, name)


def _with_function(tree: Tree, definition: Definition) -> Definition:
    for decorator in tree.once(decorators, definition.source):
        if definition.group is not None and decorator.arguments == definition.group:
            return definition._replace(function=decorator.function)
    return definition


def _gives_name(source: Source, group: int | None) -> bool:
    """Whether the arguments of a decorator or registration may override the function's name."""
    return group is not None and (
        "name" in source.fields(group)
        or (source.language == "python" and source.code(group + 1) == "**")
        or any(
            key is None and source[value.start].kind == "string"
            for key, value in source.entries(group)
        )
    )


def _decorated(tree: Tree, source: Source, noun: str, name: str) -> Iterator[Definition]:
    for decorator, group, function in tree.once(decorators, source):
        own_name = source.code(function)
        names = {own_name}
        if source.language == "csharp":
            # Its SDK drops Async, and writes the rest in snake case; early versions did neither.
            short = own_name.removesuffix("Async")
            names |= {short, "_".join(words(short)), "_".join(words(own_name))}
        if name not in names or not makes([decorator], noun) or _gives_name(source, group):
            continue
        if group is None or all(key is not None for key, _ in source.entries(group)):
            yield Definition(source, function, group, function)


def _registered(tree: Tree, source: Source, noun: str, name: str) -> Iterator[Definition]:
    """A Python function that is passed to `add_tool(f)` or `tool()(f)`, here or elsewhere."""
    for function in declarations(source, name):
        if function.kind != "function":
            continue
        for user, at in _uses(tree, source, name, noun):
            group = user.parent(at)
            calls = [group]
            if user.code(group - 1) == ")":
                calls.append(user.partners.get(group - 1, group))
            is_first = user.code(group) == "(" and at + 1 == user.entries(group)[0].value.stop
            if (
                is_first
                and makes(user.callee(calls[-1]), noun)
                and not any(_gives_name(user, call) for call in calls)
                and resolve(tree, user, name) == function
            ):
                yield Definition(
                    source, function.at, calls[-1] if user is source else None, function.at
                )


def _uses(tree: Tree, source: Source, name: str, noun: str) -> Iterator[tuple[Source, int]]:
    needle, hint = name.encode(), noun[1:].encode()
    files = (
        file
        for file in tree.files()
        if file.language == source.language
        and needle in file.data
        and (hint in file.data or b"Schema" in file.data)
        and file.is_test == source.is_test
        and any(
            file.data[at + len(needle) : at + len(needle) + 1] in b",).\r\n }"
            for at in positions(file.data, needle)
        )
    )
    for user in tree.parse(files):
        for at in user.find("word", name):
            tree.check_time()
            yield user, at


def _through_constant(tree: Tree, source: Source, value: int, noun: str) -> Iterator[Definition]:
    """Definitions that take their name from the constant, or enum member, set at `value`."""
    constant = assigned_name(source, value)
    if (
        constant is not None
        and source.expression(value).stop > value + 1
        and source.code(value + 1) != "as"
    ):
        return
    owners: list[str] = []
    if constant is not None:
        owner = enclosing_type(source, constant)
        owners = [] if owner is None else [source.code(owner)]
    elif source.code(value - 1) == ":" and source.code(value + 1) in (",", "}"):
        constant, owners = value - 2, source.label(source.parent(value))
        if not owners or source[constant].kind != "word":
            return
    else:
        return
    name = source.code(constant)
    must_qualify = bool(owners) and source.language in ("python", "js")
    is_private = not owners and plain(name) in ("name", "uri", "toolname")
    local = [(source, at) for at in source.find("word", name)]
    uses = local if is_private else _uses(tree, source, owners[-1] if must_qualify else name, noun)
    for user, at in uses:
        if must_qualify and user.code(at) != name:
            at += 2
        if user.code(at) != name or (user, at) == (source, constant):
            continue
        start = at
        while user.code(start - 1) in (".", "::") and user[start - 2].kind == "word":
            start -= 2
        definition = named_by(user, range(start, at + 1), noun)
        if definition is None:
            continue
        if start < at and user.code(at - 2) in owners:
            is_ours = resolve(tree, user, user.code(at - 2))
        elif must_qualify or (is_private and start < at):
            continue
        else:
            is_ours = resolve(tree, user, name)
        if is_ours and is_ours.source is source:
            yield definition
