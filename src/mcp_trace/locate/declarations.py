"""Where a file declares a function, a type or a constant."""

from collections.abc import Iterable
from itertools import islice
from typing import Literal, NamedTuple

from mcp_trace.locate.files import File
from mcp_trace.locate.imports import module_of
from mcp_trace.locate.queries import DeclarationQuery
from mcp_trace.locate.source import Source
from mcp_trace.locate.tree import Tree

FUNCTION_WORDS = ("def", "fn", "func", "function")
TYPE_WORDS = ("class", "struct", "record", "interface", "type", "enum")
_MAX_HEAD = 80


class Declaration(NamedTuple):
    source: Source
    at: int
    kind: Literal["function", "type", "value"]


def declarations(source: Source, name: str) -> list[Declaration]:
    found = []
    for at in source.find("word", name):
        before = source.code(at - 1)
        is_go_method = source.language == "go" and (
            before == ")" and source.code(source.matching_bracket.get(at - 1, 0) - 1) == "func"
        )
        if before in FUNCTION_WORDS or is_go_method:
            found.append(Declaration(source, at, "function"))
        elif before in TYPE_WORDS and source.code(at + 1) not in (",", "}"):
            found.append(Declaration(source, at, "type"))
        elif assigned_value(source, at):
            found.append(Declaration(source, at, "value"))
    return found


def resolve(tree: Tree, source: Source, name: str) -> Declaration | None:
    """What `name` means in `source`: its one declaration there, in its module, or anywhere."""
    found = tree.cached(declarations, source, name) or tree.cached(_elsewhere, tree, source, name)
    return found[0] if len(found) == 1 else None


def _elsewhere(tree: Tree, source: Source, name: str) -> list[Declaration]:
    def declared(files: Iterable[File]) -> list[Declaration]:
        sources = tree.parse(file for file in files if source.is_test or not file.is_test)
        return list(islice((each for s in sources for each in declarations(s, name)), 2))

    query = DeclarationQuery(name, source.language)
    if source.language in ("python", "js"):
        module = module_of(source, name)
    else:
        module = "/" + source.path.rpartition("/")[0]
    if module is not None:
        if any(source.code(at - 1) == "as" for at in source.find("word", name)):
            return []  # it is declared under another name
        named = tree.by_module.get(module.rpartition("/")[2], [])
        if found := declared(tree.search_among(query, (f for f in named if _is_in(f, module)))):
            return found
        if not named and not module.startswith("/"):
            return []  # It comes from a library.
    return declared(tree.search(query))


def _is_in(file: File, module: str) -> bool:
    """Whether the file is that module, or lies directly in that package."""
    paths = ("/" + file.path.rpartition(".")[0], "/" + file.path.rpartition("/")[0])
    if module.startswith("/"):
        return module in paths
    return any(path.endswith("/" + module) for path in paths)


def assigned_value(source: Source, name: int) -> range | None:
    """The value in a statement `name = value` or `name: Type = value`."""
    group = source.parent(name)
    in_list = source.code(group) in ("(", "[") and source.code(group - 1) not in ("const", "var")
    if in_list or (
        source.code(name - 1) == "." and source.code(name - 2) not in ("this", "exports")
    ):
        return None
    at = name + 1
    if source.language == "go":  # const name string = value
        if source.code(name) == "string":
            return None
        at += source.code(at) == "string"
    if source.code(at) == ":":
        while source.code(at) not in ("=", ";", ",", "}") and at < name + _MAX_HEAD:
            at = source.after(at)
            if source.starts_line(at):
                return None
    elif source.code(name - 1) in (":", "&", "|") and not source.starts_line(name):
        return None  # the type in `x: name = value`
    if source.code(at) in ("=", ":=") and at + 1 < len(source.tokens):
        return source.expression(at + 1)
    return None


def assigned_name(source: Source, value: int) -> int | None:
    """The name in the statement that assigns the expression which starts at `value`."""
    if source.code(value - 1) in ("=", ":="):
        for at in range(value - 2, value - 12, -1):
            span = assigned_value(source, at) if source[at].kind == "word" else None
            if span and span.start == value:
                return at
    return None


def is_parameter(source: Source, name: str, use: int) -> bool:
    """Whether a function around `use` has a parameter that hides the constant `name`."""
    for at in source.find("word", name):
        group = source.parent(at)
        if source.code(group) == "{":  # destructured
            group = source.parent(group)
        if at >= use or source.code(group) != "(" or source.code(at - 1) not in ("(", ",", "{"):
            continue
        if source.language == "python":
            if source.code(group - 2) == "def":
                return True
        elif (body := next_group(source, source.after(group), "{")) is not None:
            is_head = source.code(source.after(group)) in ("{", "=>", ":", "->")
            if is_head and use in source.inside(body):
                return True
    return False


def next_group(source: Source, at: int, opener: str) -> int | None:
    """The first `opener` in the head of the declaration at `at`."""
    for index in source.top_level(range(at, at + _MAX_HEAD)):
        if source.code(index) == opener:
            return index
        if source.code(index) in (";", "}"):
            break
    return None


def python_block(source: Source, name: int) -> list[int]:
    """The first token of each statement directly in the body of a class."""
    indent = source.column(name - 1)
    statements: list[int] = []
    for at in source.top_level(range(name, len(source.tokens))):
        if source.starts_line(at):
            if source.column(at) <= indent:
                break
            if not statements or source.column(at) == source.column(statements[0]):
                statements.append(at)
    return statements


def enclosing_type(source: Source, at: int) -> int | None:
    """The name of the class or enum whose body, or constructor, holds the token."""
    if source.language == "python":
        before = [word + 1 for word in source.find("word", "class") if word < at]
        return before[-1] if before and at in python_block(source, before[-1]) else None
    group = source.parent(at)
    if source.code(at - 2) == "this":
        group = source.parent(group)
    for index in range(group - 1, group - _MAX_HEAD, -1):
        if source.code(index) in ("class", "enum"):
            return index + 1
        if source.code(index) in (";", "{", "}"):
            break
    return None
