"""Finds the line on which a server uses a feature of the protocol."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from mcp_trace.locate.definition_forms import Definition
from mcp_trace.locate.definitions import find_definition
from mcp_trace.locate.imports import is_client
from mcp_trace.locate.lexer import DATA
from mcp_trace.locate.source import Source, normalized
from mcp_trace.locate.tree import SearchLimitReached, Tree
from mcp_trace.report.model import Location


@dataclass(frozen=True)
class Feature:
    """How a feature looks in source code."""

    calls: str
    """A regular expression for the end of a callee's `normalized` name."""
    literals: tuple[str, ...]


def find_use(tree: Tree, feature: Feature, tool: str) -> Location | None:
    """Its first use in the tool, else its only use anywhere, else the tool's definition."""
    definition = None
    with suppress(SearchLimitReached):
        definition = find_definition(tree, "tool", tool) if tool else None
        if definition:
            body = _body(definition)
            if inside := [at for at in _uses(definition.source, feature) if at in body]:
                return definition.source.location(min(inside))
        if len(anywhere := tree.cached(_all_uses, tree, feature)) == 1:
            return anywhere[0]
    return definition.location if definition else None


def _all_uses(tree: Tree, feature: Feature) -> list[Location]:
    hint = re.compile("|".join(filter(None, (feature.calls, *map(_hint, feature.literals)))))
    if not hint.pattern:
        return []
    files = (
        file
        for file in tree.files
        if not (file.is_test or file.language in DATA)
        and hint.search(normalized(file.data.decode())) is not None
    )
    sources = (source for source in tree.parse(files) if not tree.cached(is_client, source))
    return list({source.location(at): None for source in sources for at in _uses(source, feature)})


def _hint(literal: str) -> str:
    return re.escape(normalized(literal))


def _uses(source: Source, feature: Feature) -> Iterator[int]:
    for group in source.find("symbol", "(") if feature.calls else ():
        if re.search(f"(?:{feature.calls})$", normalized(".".join(source.callee(group)))):
            yield group - 1
    for at, token in enumerate(source.tokens):
        if token.text in feature.literals and not _is_imported(source, at):
            yield at


def _is_imported(source: Source, at: int) -> bool:
    return any(source.code(start - 1) == "import" for start in (at, source.parent(at)))


def _body(definition: Definition) -> range:
    """The tokens of the tool's function, or of the call that registers it."""
    source, function = definition.source, definition.function
    if source.language == "python" and function is not None:
        first = function - 1 - (source.code(function - 2) == "async")
        ends = (
            at
            for at in source.top_level(range(function, len(source.tokens)))
            if source.starts_line(at) and source.column(at) <= source.column(first)
        )
        return range(function, next(ends, len(source.tokens)))
    if function is not None:
        blocks = source.top_level(range(function, len(source.tokens)))
        block = next((at for at in blocks if source.code(at) == "{"), None)
        return range(0) if block is None else source.inside(block)
    return range(0) if definition.group is None else source.inside(definition.group)
