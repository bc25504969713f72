"""Finds the one definition of a tool, prompt, resource or resource template."""

from collections.abc import Iterable, Iterator

from mcp_trace.locate.declarations import (
    assigned_name,
    declarations,
    enclosing_type,
    is_parameter,
    resolve,
)
from mcp_trace.locate.decorators import decorators
from mcp_trace.locate.definition_forms import Definition, defines, keyed_by, named_by
from mcp_trace.locate.files import File
from mcp_trace.locate.imports import is_agent, is_client
from mcp_trace.locate.lexer import DATA
from mcp_trace.locate.queries import NameQuery, UseQuery
from mcp_trace.locate.source import Source, normalized, words
from mcp_trace.locate.tree import Tree

KINDS = {
    "tool": "tool",
    "prompt": "prompt",
    "resource": "resource",
    "resource-template": "resource",
}
_MAX_NAME = 2000


def find_definition(tree: Tree, kind: str, name: str) -> Definition | None:
    return tree.cached(_find, tree, KINDS[kind], name) if len(name) <= _MAX_NAME else None


def _find(tree: Tree, noun: str, name: str) -> Definition | None:
    files = _files_naming(tree, noun, name)
    # If code outside the tests mentions the name, a definition in a test is only a mock.
    own = [file for file in files if not file.is_test]
    if any(tree.parse(own)):
        files = own
    in_code = [file for file in files if file.language not in DATA]
    in_data = [file for file in files if file.language in DATA]
    for group, find in ((in_code, _in_source), (in_data, _in_source), (in_code, _listed)):
        found = {}
        for source in tree.parse(group):
            if tree.cached(is_client, source) or tree.cached(is_agent, source):
                continue
            for definition in find(tree, source, noun, name):
                if not source.is_test or _is_registered(definition):
                    found[definition.source, definition.at] = definition
            if len(found) > 1:
                return None
        if found:
            return found.popitem()[1]
    return None


def _files_naming(tree: Tree, noun: str, name: str) -> list[File]:
    return [
        file
        for file, relevances in tree.search(NameQuery(noun, name)).items()
        if True in relevances
        or any(tree.search(UseQuery(noun, str(used), file.language)) for used in relevances)
    ]


def _is_registered(definition: Definition) -> bool:
    """Whether the definition is registered with a server, and is not just a test's expectation."""
    source, _, group, function = definition
    if function is not None or group is None:
        return function is not None
    calls = (source.callee(group), source.callee(source.parent(group)))
    return any(
        words(call[-1])[:1] in (["add"], ["register"]) or call[-1] in KINDS
        for call in calls
        if call
    )


def _in_source(tree: Tree, source: Source, noun: str, name: str) -> Iterable[Definition]:
    found = list(_by_the_sdk(tree, source, noun, name))
    return found or _by_own_decorator(tree, source, noun, name)


def _by_the_sdk(tree: Tree, source: Source, noun: str, name: str) -> Iterator[Definition]:
    for at in source.find("string", name):
        tree.check_time()
        if definition := named_by(source, range(at, at + 1), noun) or keyed_by(source, at, noun):
            yield _with_function(tree, definition)
        elif source.language not in DATA:
            uses = list(_through_constant(tree, source, at, noun))
            served = [use for use in uses if _is_registered(use)]
            if len(served or uses) == 1:
                yield _with_function(tree, (served or uses)[0])
            elif uses:  # all of them take the name from this line
                yield Definition(source, at)
    for at in source.find("word", name) if source.language == "js" else ():
        if definition := keyed_by(source, at, noun):
            yield definition
    if noun != "resource":
        decorated = list(_decorated(tree, source, noun, name))
        yield from decorated
        if source.language == "python" and not decorated:
            yield from _registered(tree, source, noun, name)


def _with_function(tree: Tree, definition: Definition) -> Definition:
    for decorator in tree.cached(decorators, definition.source):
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
    for decorator, group, function in tree.cached(decorators, source):
        own_name = source.code(function)
        names = {own_name}
        if source.language == "csharp":
            # Its SDK drops Async, and writes the rest in snake case; early versions did neither.
            short = own_name.removesuffix("Async")
            names |= {short, "_".join(words(short)), "_".join(words(own_name))}
        if name not in names or not defines(decorator[-1:], noun) or _gives_name(source, group):
            continue
        entries = [] if group is None else source.entries(group)
        if all(key is not None for key, _ in entries):
            yield Definition(source, function, group, function)


def _by_own_decorator(tree: Tree, source: Source, noun: str, name: str) -> Iterator[Definition]:
    """A Python function under a project's wrapper, such as `@logged_tool` or `@tools.reader`."""
    if source.language != "python" or noun == "resource":
        return
    applied = [
        each for each in tree.cached(decorators, source) if source.code(each.function) == name
    ]
    if any(defines(each.name[-1:], other) for each in applied for other in KINDS.values()):
        return  # the SDK's own decorator gives it another name or kind
    for decorator, group, function in applied:
        if words(decorator[-1])[-1:] != [noun] and noun + "s" not in decorator[:-1]:
            continue
        first = source[group + 1] if group is not None else None
        is_title = first is not None and first.kind == "string" and " " in first.text
        if not _gives_name(source, group) or (is_title and "name" not in source.fields(group or 0)):
            yield Definition(source, function, None, function)


def _listed(tree: Tree, source: Source, noun: str, name: str) -> Iterator[Definition]:
    """A Python function that its own file lists, as in `TOOLS = [f]` or `TOOL_NAMES = ("f",)`."""
    if source.language != "python" or noun == "resource" or ".call_tool(" in source.content:
        return
    labels = (
        words("_".join(source.label(source.parent(at))[-1:]))
        for at in source.find("string", name) + source.find("word", name)
        if source.code(at - 1) in ("[", "(", ",") and source.code(at + 1) in ("]", ")", ",")
    )
    if any(label[-1:] == [noun + "s"] or label[-2:-1] == [noun] for label in labels):
        decorated = {each.function for each in tree.cached(decorators, source)}
        for _, at, kind in declarations(source, name):
            if kind == "function" and at not in decorated:
                yield Definition(source, at, None, at)


def _registered(tree: Tree, source: Source, noun: str, name: str) -> Iterator[Definition]:
    """A Python function that is passed to `add_tool(f)` or `tool()(f)`, here or elsewhere."""
    for function in declarations(source, name):
        if function.kind != "function":
            continue
        for user, at in _uses(tree, source, name, noun):
            group = user.parent(at)
            calls = [group]
            if user.code(group - 1) == ")":
                calls.append(user.matching_bracket.get(group - 1, group))
            is_first = user.code(group) == "(" and at + 1 == user.entries(group)[0].value.stop
            if (
                is_first
                and defines(user.callee(calls[-1]), noun)
                and not any(_gives_name(user, call) for call in calls)
                and resolve(tree, user, name) == function
            ):
                yield Definition(
                    source, function.at, calls[-1] if user is source else None, function.at
                )


def _uses(tree: Tree, source: Source, name: str, noun: str) -> Iterator[tuple[Source, int]]:
    files = tree.search(UseQuery(noun, name, source.language))
    for user in tree.parse(file for file in files if file.is_test == source.is_test):
        for at in user.find("word", name):
            tree.check_time()
            yield user, at


def _constant_set_at(source: Source, value: int) -> tuple[int, list[str]] | None:
    """The position of the constant's name, and the names of the type or object that holds it."""
    constant = assigned_name(source, value)
    if constant is not None:
        if source.expression(value).stop > value + 1 and source.code(value + 1) != "as":
            return None  # The string is only a part of the value.
        owner = enclosing_type(source, constant)
        return constant, [] if owner is None else [source.code(owner)]
    if source.code(value - 1) == ":" and source.code(value + 1) in (",", "}"):
        owners = source.label(source.parent(value))
        if owners and source[value - 2].kind == "word":
            return value - 2, owners
    return None


def _through_constant(tree: Tree, source: Source, value: int, noun: str) -> Iterator[Definition]:
    """Definitions that take their name from the constant, or enum member, set at `value`."""
    if (found := _constant_set_at(source, value)) is None:
        return
    constant, owners = found
    name = source.code(constant)
    must_qualify = bool(owners) and source.language in ("python", "js")
    is_private = not owners and normalized(name) in ("name", "uri", "toolname")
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
            declaration = resolve(tree, user, user.code(at - 2))
        elif must_qualify or (is_private and start < at):
            continue
        else:
            declaration = resolve(tree, user, name)
        if (
            declaration
            and declaration.source is source
            and not is_parameter(user, user.code(start), start)
        ):
            yield definition
