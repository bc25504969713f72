"""A tool's input and output schemas are valid JSON Schema."""

import json
from functools import lru_cache
from typing import Final, NamedTuple

from mcp_trace.checks.members import member_name
from mcp_trace.checks.registry import check
from mcp_trace.checks.tools.listed import TOOL_LIST, listed_tools
from mcp_trace.checks.verdicts import OK, Problem, Verdicts, named, pointer, quote
from mcp_trace.protocol.json_values import Json, as_object
from mcp_trace.protocol.schemas import dialects, validity
from mcp_trace.protocol.schemas.dialects import Dialect
from mcp_trace.session.subjects import Result

_MEMBERS: Final = ("inputSchema", "outputSchema")


class _SchemaProblem(NamedTuple):
    path: tuple[str | int, ...]
    words: str
    is_draft_3: bool = False


@check(on=TOOL_LIST)
def input_schema_is_an_object(page: Result) -> Verdicts:
    for listed in listed_tools(page):
        schema = listed.tool.get("inputSchema")
        if type(schema) is dict:
            # In a dialect that we do not know, nothing shows that the object is a valid schema.
            yield OK if dialects.possible(schema, page.session.revision) else None
            continue
        seen = quote(schema) if "inputSchema" in listed.tool else "missing"
        yield listed.problem(
            f"In {listed.label}, `inputSchema` is {seen}; it must be a JSON Schema object, "
            'such as {"type": "object"}.',
            "inputSchema",
        )


@check(on=TOOL_LIST)
def input_schema_is_valid(page: Result) -> Verdicts:
    return _validity(page, "inputSchema")


@check(on=TOOL_LIST)
def output_schema_is_valid(page: Result) -> Verdicts:
    return _validity(page, "outputSchema")


@check(on=TOOL_LIST)
def schema_uses_the_default_dialect(page: Result) -> Verdicts:
    for listed in listed_tools(page):
        for member in _MEMBERS:
            schema = listed.tool.get(member)
            uri = as_object(schema).get("$schema", dialects.DEFAULT.uri)
            if type(schema) is not dict or type(uri) is not str:
                continue
            if "$schema" not in schema or dialects.declared(schema) == dialects.DEFAULT:
                yield OK
                continue
            yield Problem(
                f"The schema of {listed.label} declares the dialect {quote(uri)}. That is "
                "allowed, but 2020-12 is the only one that every client must support.",
                at=pointer("result", "tools", listed.position, member, "$schema"),
                thing=named("dialect", uri),
                notice=True,
            )


def _validity(page: Result, member: str) -> Verdicts:
    for listed in listed_tools(page):
        schema = listed.tool.get(member)
        problems = _problems_in(schema, page.session.revision) if type(schema) is dict else None
        if problems == ():
            yield OK
        for problem in problems or ():
            path = (member, *problem.path)
            message = f"In {listed.label}, `{member_name(path)}` {problem.words}"
            yield listed.problem(message, *path, notice=problem.is_draft_3)


def _problems_in(schema: Json, revision: str) -> tuple[_SchemaProblem, ...] | None:
    try:
        text = json.dumps(schema)
    except (ValueError, RecursionError):
        return None
    possible = dialects.possible(schema, revision)
    return _problems_in_text(text, possible) if possible else None


@lru_cache(maxsize=1024)
def _problems_in_text(
    text: str, possible: tuple[Dialect, ...]
) -> tuple[_SchemaProblem, ...] | None:
    """The cache is keyed by the text, since every session lists the same tools again."""
    schema = json.loads(text)
    tried = []
    for dialect in possible:
        faults = validity.faults(schema, dialect)
        if faults is None:
            return None
        tried.append((faults, dialect))
        if not faults:
            break
    faults, dialect = min(tried, key=lambda attempt: len(attempt[0]))
    why = f"The schema is not valid JSON Schema {dialect.name}"
    if len(possible) > 1:
        why += ", nor valid in another dialect since draft-04"
    elif "$schema" not in schema:
        why += ", which holds when it names no dialect"
    problems = [
        _SchemaProblem(
            f.path, f"{f.words(quote)}. {why}.", len(possible) > 1 and _is_draft_3(f.path, f.found)
        )
        for f in faults
    ]
    problems += (
        _SchemaProblem(path, f"is {quote(target)}, but the schema has nothing at that place.")
        for path, target in validity.dangling_references(schema)
    )
    return tuple(problems)


def _is_draft_3(path: tuple[str | int, ...], found: object) -> bool:
    """Whether a fault is valid in draft 3, which a revision that names no dialect still allows."""
    keyword = path[-1] if path else None
    return (keyword == "required" and type(found) is bool) or (keyword, found) == ("type", "any")
