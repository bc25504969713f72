"""Describes each way in which a tool's result does not fit its output schema."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from mcp_trace.checks.members import member_name, part
from mcp_trace.checks.verdicts import Formerly, Problem, Thing, named, pointer, quote
from mcp_trace.protocol.json_values import Json, as_list, as_object
from mcp_trace.protocol.schemas.walk import Path, subschemas

if TYPE_CHECKING:
    from mcp_trace.protocol.schemas.native import Misfit


def misfit_problems(name: str, schema: Json, misfits: "list[Misfit]") -> Iterator[Problem]:
    """One problem for each declared member at fault, however many items of an array share it."""
    declared = _declared_names(schema)
    seen: set[Thing] = set()
    for misfit in misfits:
        direct, rest = _follow(schema, misfit.path)
        # A member behind a `$ref` or in a union is declared too. Any other key may vary by run.
        further = [word for step in rest if step in declared for word in ("properties", step)]
        thing, shallow = _member(name, [*direct, *further]), _member(name, direct)
        if thing in seen:
            continue
        path = ("structuredContent", *misfit.path)
        yield Problem(
            f"The result of tool {quote(name)} does not fit its output schema: "
            f"`{member_name(path)}` {misfit.words(quote)}.",
            at=pointer("result", *path),
            thing=thing,
            # 1.0.0 reported only the first misfit, and followed no `$ref`.
            formerly=Formerly(shallow) if further and not seen else None,
        )
        seen.add(thing)


def _member(tool: str, steps: list[str | int]) -> Thing:
    return named("tool", tool, part(("outputSchema", *(steps or ["properties"]))))


def _declared_names(schema: Json) -> set[str]:
    return {
        name
        for _, inner in subschemas(schema)
        for name in (*as_object(inner.get("properties")), *as_list(inner.get("required")))
        if type(name) is str
    }


def _follow(schema: Any, path: Path) -> tuple[list[str | int], Path]:
    """The steps into the schema by `properties` and `items`, and what is left of the path."""
    steps: list[str | int] = []
    for depth, step in enumerate(path):
        keywords = ["items"] if isinstance(step, int) else ["properties", step]
        for keyword in keywords:
            schema = schema.get(keyword) if type(schema) is dict else None
        if schema is None:
            return steps, path[depth:]
        steps += keywords
    return steps, ()
