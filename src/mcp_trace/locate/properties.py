"""Follows a path such as `inputSchema/properties/city` from a tool's definition to a line."""

import re
from collections.abc import Iterator

from mcp_trace.locate.declarations import (
    Declaration,
    assigned_value,
    declarations,
    next_group,
    resolve,
)
from mcp_trace.locate.definition_forms import INPUT_KEYS, Definition
from mcp_trace.locate.fields import Member, Span, fields_of, parameters, return_type
from mcp_trace.locate.source import OPENERS, Source, normalized, words
from mcp_trace.locate.tree import Tree
from mcp_trace.protocol.pointers import unescape_step
from mcp_trace.report.model import Location

_MAX_DEPTH = 12
_NOT_SCHEMAS = {
    *("describe", "default", "refine", "superRefine", "transform", "meta", "omit", "pick"),
    *("partial", "required", "Field", "enum", "literal", "Literal", "catch"),
}
"""Calls whose arguments declare no properties."""
_WELL_KNOWN = re.compile(
    r"BaseModel|TypedDict|Annotated|Optional|Union|Any|None|List|Dict|Context|Sequence|String|Vec"
    r"|Option|Parameters|Json|Result|Task|Schema|CallToolResult|CallToolRequest|McpError"
)
_SCHEMA_WORDS = {"schema", "shape", "params", "parameters", "args", "input", "output", "properties"}
_GO_OPTIONS = re.compile(r"With(?:String|Number|Integer|Boolean|Array|Object|Any)")


def find_property(tree: Tree, definition: Definition, part: str) -> Location | None:
    """The line of the property, or else of the nearest enclosing one that is unambiguous."""
    schema, names = _parse(part)
    if not names:
        return None
    members = list(_top_members(tree, definition, schema))
    location = None
    for remaining, name in enumerate(names, 1 - len(names)):
        matches = {(m.value.source.path, m.location.line): m for m in members if m.name == name}
        if len(matches) != 1:
            break
        (member,) = matches.values()
        location = member.location
        members = list(_SchemaReader(tree).members(member.value)) if remaining else []
    return location


def _parse(part: str) -> tuple[str, list[str]]:
    schema, *steps = part.strip("/").split("/")
    names, rest = [], iter(steps)
    for step in rest if schema in ("inputSchema", "outputSchema") else ():
        if step == "properties" and (name := next(rest, None)) is not None:
            names.append(unescape_step(name))
        elif step not in ("items", "anyOf", "oneOf", "allOf") and not step.isdecimal():
            break
    return schema, names


def _top_members(tree: Tree, definition: Definition, schema: str) -> Iterator[Member]:
    source, _, group, function = definition
    is_input = schema == "inputSchema"
    reader = _SchemaReader(tree)
    if value := _declared_schema(tree, definition, INPUT_KEYS if is_input else ("outputschema",)):
        yield from reader.members(Span(source, value))
    elif function is not None:
        yield from reader.signature(source, function, is_input)
    elif group is None:
        return
    elif source.language == "go" and source.code(group) == "{":
        call = source.parent(group)
        if source.callee(call)[-1:] == ["AddTool"]:
            yield from reader.go_handler(Span(source, source.entries(call)[-1].value), is_input)
    elif is_input and source.code(group) == "(" and source.code(group - 1) != "registerTool":
        for key, value in source.entries(group):
            is_handler = any(
                source.code(at) in ("=>", "function", "->") for at in source.top_level(value)
            )
            if key is None and definition.at not in value and not is_handler:
                yield from reader.members(Span(source, value))


def _declared_schema(tree: Tree, definition: Definition, keys: tuple[str, ...]) -> range | None:
    """The value of a key such as `inputSchema`: beside the name, in options, or in a builder."""
    source, at, group, _ = definition
    if group is None:
        group = source.parent(at)
        for index in source.top_level(source.inside(group)) if source.language != "python" else ():
            if normalized(source.code(index)) in keys and (value := assigned_value(source, index)):
                return value
        return None
    fields = dict(source.fields(group))
    if source.code(group) == "(":
        for key, value in source.entries(group):
            if key is None and (options := _object_literal(tree, source, value)) is not None:
                # In `tool(name, shape, handler)`, a key such as `params` is a property.
                inner = source.fields(options)
                fields |= {k: v for k, v in inner.items() if k.endswith("putschema")}
        link = source.after(group)
        while source.code(link) == "." and source.code(link + 2) == "(":
            fields[normalized(source.code(link + 1))] = source.inside(link + 2)
            link = source.after(link + 2)
    return next((fields[key] for key in keys if key in fields), None)


def _object_literal(tree: Tree, source: Source, value: range) -> int | None:
    """The object that an argument is, or that it names in the same file."""
    if len(value) == 1 and source[value.start].kind == "word":
        found = tree.cached(declarations, source, source.code(value.start))
        value = (assigned_value(source, found[0].at) if len(found) == 1 else None) or value
    return value.start if source.code(value.start) == "{" else None


class _SchemaReader:
    """Lists the properties that an expression or a type declares, following its names."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._followed: set[Declaration] = set()

    def members(self, span: Span, depth: int = 0) -> Iterator[Member]:
        source, tokens = span
        if depth > _MAX_DEPTH:
            return
        self._tree.check_time()
        for at in source.top_level(tokens):
            token, code = source[at], source.code(at)
            if code == "{":
                yield from self._object(source, at, depth + 1)
            elif code == "(" and _GO_OPTIONS.fullmatch(source.code(at - 1)):
                yield Member(source[at + 1].text, source.location(at + 1), Span(source, range(0)))
            elif code in OPENERS and source.code(at - 1) not in _NOT_SCHEMAS:
                # Later arguments of a converter, such as zodToJsonSchema, are its options.
                parts = source.split(source.inside(at))
                for part in parts[:1] if code == "(" else parts:
                    yield from self.members(Span(source, part), depth + 1)
            elif token.kind == "string" and token.text.lstrip().startswith("{"):
                written = source.content[token.offset : token.end]
                if written.count("\n") == token.text.count("\n"):
                    json = Source(source.path, "json", token.text, first_line=source.line(at))
                    yield from self._object(json, 0, depth + 1)
            elif token.kind == "word" and _may_be_schema(source, at, tokens):
                yield from self._named(source, code, depth + 1)

    def signature(self, source: Source, function: int, is_input: bool) -> Iterator[Member]:
        group = next_group(source, function, "(")
        if group is None:
            return
        if not is_input:
            yield from self.members(Span(source, return_type(source, group)))
        elif source.language == "rust":
            for part in source.split(source.inside(group)):
                if any(source.code(at) == "Parameters" for at in part):
                    yield from self.members(Span(source, part))
        else:
            yield from parameters(source, group)

    def go_handler(self, handler: Span, is_input: bool) -> Iterator[Member]:
        """In `func(ctx, request, In) (result, Out, error)`, the types are the schemas."""
        source, at = handler.source, handler.tokens.start
        if source.code(at) != "func":
            function = resolve(self._tree, source, source.code(handler.tokens.stop - 1))
            if function is None or function.kind != "function":
                return
            source, at, _ = function
        group = next_group(source, at, "(")
        if group is not None and not is_input:
            group = source.after(group)
        if group is not None and source.code(group) == "(":
            parts = source.split(source.inside(group))
            if len(parts) == 3:
                yield from self.members(Span(source, parts[2 if is_input else 1][-1:]))

    def _object(self, source: Source, group: int, depth: int) -> Iterator[Member]:
        """A JSON Schema, or else a map from names to schemas, as Zod has."""
        fields = source.fields(group)
        is_schema = "type" in fields and (
            source[fields["type"].start].kind == "string"
            or source.code(fields["type"].start) == "["
        )
        if "inputschema" in fields:  # a tool's options, whose keys are no properties
            return
        if not is_schema and not ("properties" in fields and source.language != "js"):
            yield from self._map(source, group, depth)
        elif "properties" in fields:
            value = fields["properties"]
            if literal := [at for at in source.top_level(value) if source.code(at) == "{"]:
                yield from self._map(source, literal[-1], depth)
            else:
                yield from self.members(Span(source, value), depth)
        elif "items" in fields:
            yield from self.members(Span(source, fields["items"]), depth)

    def _map(self, source: Source, group: int, depth: int) -> Iterator[Member]:
        for key, value in source.entries(group):
            if key is not None:
                yield Member(source[key].text, source.location(key), Span(source, value))
            elif source.code(value.start) in ("...", "**"):
                yield from self.members(Span(source, value[1:]), depth)
            elif len(value) == 1:
                yield Member(source.code(value[0]), source.location(value[0]), Span(source, value))

    def _named(self, user: Source, name: str, depth: int) -> Iterator[Member]:
        declaration = resolve(self._tree, user, name)
        if declaration is None or declaration in self._followed:
            return
        self._followed.add(declaration)
        source, at, kind = declaration
        if kind == "type":
            own = list(fields_of(source, at))
            yield from own
            if source.language == "python" and source.code(at + 1) == "(":
                inherited = self.members(Span(source, source.inside(at + 1)), depth)
                yield from (m for m in inherited if all(m.name != field.name for field in own))
        elif kind == "value" and (value := assigned_value(source, at)):
            is_function = any(source.code(index) == "=>" for index in source.top_level(value))
            if not is_function:
                yield from self.members(Span(source, value), depth)


def _may_be_schema(source: Source, at: int, expression: range) -> bool:
    """Whether a word may name a schema or a model. Looking one up searches every file."""
    name, following = source.code(at), source.code(at + 1)
    if _WELL_KNOWN.fullmatch(name) or following in ("(", "{", "::") or source.code(at - 1) == "as":
        return False
    if source.code(at - 1) == "." and not name[0].isupper():
        return False
    if following == "." and source.code(at + 3) != "(" and source.code(at + 2) != "shape":
        return False  # a member of it is meant
    is_whole_expression = len(expression) == 1 and (
        source.language in ("js", "go") or len(name) > 5
    )
    return is_whole_expression or name[0].isupper() or not _SCHEMA_WORDS.isdisjoint(words(name))
