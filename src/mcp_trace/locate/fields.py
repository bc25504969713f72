"""The parameters of a function and the fields of a type, under their names on the wire."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mcp_trace.locate.declarations import next_group, python_block
from mcp_trace.locate.source import Source, words
from mcp_trace.report.model import Location

_GO_TAG = re.compile(r'\bjson:"([^",]+)')
_RENAMES = ("alias", "validation_alias", "rename", "JsonPropertyName", "JsonProperty")


class Span(NamedTuple):
    source: Source
    tokens: range


class Member(NamedTuple):
    name: str
    location: Location
    value: Span
    """Its type or schema."""


def parameters(source: Source, group: int) -> Iterator[Member]:
    for part in source.split(source.inside(group)):
        if member := _member(source, part):
            yield member


def return_type(source: Source, parameter_group: int) -> range:
    start = source.after(parameter_group)
    if source.language in ("java", "csharp"):
        start = parameter_group - 2
        while start > 0 and not source.starts_line(start):
            start -= 1
        return range(start, parameter_group - 1)
    if source.code(start) == "->":
        for at in source.top_level(range(start, len(source.tokens))):
            if source.code(at) in (":", "{"):
                return range(start + 1, at)
    return range(0)


def fields_of(source: Source, name: int) -> Iterator[Member]:
    """The fields of the class, struct or record whose name is at `name`."""
    if source.language == "python":
        for at in python_block(source, name):
            is_field = source[at].kind == "word" and source.code(at + 1) == ":"
            if is_field and (member := _member(source, source.expression(at))):
                yield member
    elif source.code(name + 1) == "(":
        yield from _in_camel_case(parameters(source, name + 1), source.language == "csharp")
    elif (body := next_group(source, name, "{")) is None:
        return
    elif source.language == "go":
        yield from _go_fields(source, body)
    elif source.language == "rust":
        attributes = range(name - 16, name)
        renamed = any(source[at].text == "camelCase" for at in attributes)
        yield from _in_camel_case(parameters(source, body), renamed)
    elif source.language == "csharp":
        yield from _in_camel_case(_csharp_properties(source, body), True)
    elif source.language == "java":
        for part in source.split(source.inside(body), ";"):
            is_method = any(source.code(at) == "{" for at in source.top_level(part))
            if not is_method and (member := _member(source, part)):
                yield member


def _member(source: Source, part: range) -> Member | None:
    """`name: Type = default`, or in Java and C# `Type name = default`."""
    level = list(source.top_level(part))
    ends = (":", "=") if source.language in ("python", "rust", "js") else ("=",)
    end = next((n for n, at in enumerate(level) if source.code(at) in ends), len(level))
    if not end or source[name := level[end - 1]].kind != "word":
        return None
    type_is_first = ":" not in ends
    type_tokens = range(part.start, name) if type_is_first else range(name + 1, part.stop)
    renames = (
        source[at + 2].text
        for at in part
        if source.code(at) in _RENAMES and source[at + 2].kind == "string"
    )
    return Member(
        next(renames, source.code(name)), source.location(name), Span(source, type_tokens)
    )


def _go_fields(source: Source, body: int) -> Iterator[Member]:
    for at in source.top_level(source.inside(body)):
        if source[at].kind == "word" and (source.starts_line(at) or at == body + 1):
            field = source.expression(at)
            tag = _GO_TAG.search(source[field.stop - 1].text)
            yield Member(
                tag[1] if tag else source.code(at), source.location(at), Span(source, field[1:])
            )


def _csharp_properties(source: Source, body: int) -> Iterator[Member]:
    start = body + 1
    for at in source.top_level(source.inside(body)):
        if source.code(at + 1) == "get" and (member := _member(source, range(start, at))):
            yield member
        if source.code(at) in ("{", ";"):
            start = source.after(at)


def _in_camel_case(members: Iterator[Member], applies: bool) -> Iterator[Member]:
    """The members as written and, where the serializer renames them, in camel case too."""
    for member in members:
        yield member
        if applies and (parts := words(member.name)):
            yield member._replace(name=parts[0] + "".join(map(str.capitalize, parts[1:])))
