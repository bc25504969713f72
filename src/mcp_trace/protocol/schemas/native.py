"""Prepares values for jsonschema-rs, and puts its errors into our own words."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Final, NamedTuple, NoReturn

import jsonschema_rs
from jsonschema_rs import ValidationError, Validator

from mcp_trace.protocol.schemas.dialects import Dialect
from mcp_trace.protocol.schemas.unique import UniqueItems
from mcp_trace.protocol.schemas.walk import Path, Schema

Quote = Callable[[object], str]

_LINEAR_PATTERNS: Final = jsonschema_rs.RegexOptions(size_limit=200_000)
_SURROGATE: Final = re.compile("[\ud800-\udfff]")
_TO_PRIVATE_USE: Final = 0x10F000 - 0xD800
_TYPES: Final = {
    "array": "an array",
    "integer": "an integer",
    "object": "an object",
    "null": "null",
}
_DEMANDS: Final = {
    "enum": "one of {}",
    "const": "{}",
    "minimum": "at least {}",
    "maximum": "at most {}",
    "exclusiveMinimum": "more than {}",
    "exclusiveMaximum": "less than {}",
    "multipleOf": "a multiple of {}",
    "minLength": "at least {} characters long",
    "maxLength": "at most {} characters long",
    "minItems": "an array of at least {} items",
    "maxItems": "an array of at most {} items",
    "uniqueItems": "free of repeated items",
    "pattern": "a match for {}",
}


class Misfit(NamedTuple):
    path: Path
    found: Any
    keyword: str
    demand: Any
    """The keyword's value."""

    def words(self, quote: Quote) -> str:
        """What follows the member's name in a sentence."""
        if self.keyword == "required":
            return "is required but missing"
        if self.keyword in ("additionalProperties", "unevaluatedProperties", "falseSchema"):
            return "is not allowed"
        if not self.keyword:
            return "is too large to tell which member is at fault"
        found = f"is {quote(self.found)}"
        if self.keyword == "type":
            return f"{found}, not {' or '.join(_TYPES.get(t, f'a {t}') for t in self.demand)}"
        if self.keyword in _DEMANDS:
            return f"{found}, not {_DEMANDS[self.keyword].format(quote(self.demand))}"
        return f"{found}, which fails `{self.keyword}`"


def _refuse(uri: str) -> NoReturn:
    raise LookupError("references are never fetched")


def compile_schema(schema: Schema, dialect: Dialect) -> Validator:
    """Formats are annotations, patterns run in linear time, and nothing is fetched."""
    validator: Validator = getattr(jsonschema_rs, dialect.validator)(
        schema,
        validate_formats=False,
        retriever=_refuse,
        pattern_options=_LINEAR_PATTERNS,
        keywords={"uniqueItems": UniqueItems},
    )
    return validator


def encodable(value: Any) -> Any:
    """A copy that Rust can hold: each lone surrogate becomes one private-use character."""
    if type(value) is str:
        return value if value.isascii() else _SURROGATE.sub(_stand_in, value)
    if type(value) is list:
        return [encodable(item) for item in value]
    if type(value) is dict:
        return {encodable(key): encodable(item) for key, item in value.items()}
    return value


def _stand_in(surrogate: re.Match[str]) -> str:
    return chr(ord(surrogate[0]) + _TO_PRIVATE_USE)


def misfits(error: ValidationError, root: Any) -> Iterator[Misfit]:
    """One for each fault in the error. `root` is the validated value, as the trace has it."""
    if branch := _intended_branch(error):
        for inner in branch:
            yield from misfits(inner, root)
    else:
        yield _misfit(error, root)


def _misfit(error: ValidationError, root: Any) -> Misfit:
    keyword, details = error.kind.name, error.kind.as_dict()
    demand = next(iter(details.values()), None)
    if keyword in ("anyOf", "oneOf"):
        keyword, demand = _as_one_demand(error)
    steps = list(error.instance_path)
    if keyword in ("additionalProperties", "unevaluatedProperties") and demand:
        steps.append(demand[0])
    path, found = _follow(root, steps)
    if keyword == "required":
        path = (*path, str(demand))
    return Misfit(path, found, keyword, demand)


def _intended_branch(error: ValidationError) -> list[ValidationError]:
    """Within a union, the errors of the one branch that the value was evidently meant for."""
    kinds = jsonschema_rs.ValidationErrorKind
    if not isinstance(error.kind, kinds.AnyOf | kinds.OneOfNotValid):
        return []
    depth = len(error.instance_path)
    branches = [errors for errors in error.kind.context if errors]
    for rules_out in (_is_other_type, _is_other_value, _is_other_tag):
        left = [errors for errors in branches if not any(rules_out(e, depth) for e in errors)]
        branches = left or branches
    return branches[0] if len(branches) == 1 else []


def _as_one_demand(error: ValidationError) -> tuple[str, Any]:
    """A union of plain types reads better as a list of types."""
    branches = getattr(error.kind, "context", [])
    firsts = [errors[0] for errors in branches if errors]
    depth = len(error.instance_path)
    if firsts and len(firsts) == len(branches) and all(_is_other_type(e, depth) for e in firsts):
        return "type", list(dict.fromkeys(name for e in firsts for name in e.kind.types))
    return error.kind.name, None


def _is_other_type(error: ValidationError, depth: int) -> bool:
    return error.kind.name == "type" and len(error.instance_path) == depth


def _is_other_value(error: ValidationError, depth: int) -> bool:
    return error.kind.name in ("const", "enum") and len(error.instance_path) == depth


def _is_other_tag(error: ValidationError, depth: int) -> bool:
    return _is_other_value(error, depth + 1)


def _is_reported_as(key: str, step: str) -> bool:
    """The library turns a key such as "07" into a number."""
    return step in (encodable(key), key.removeprefix("+").lstrip("0") or "0")


def _follow(value: Any, steps: Sequence[str | int]) -> tuple[Path, Any]:
    path: list[str | int] = []
    for step in steps:
        key: str | int | None = None
        if type(value) is list:
            key = int(step)
        elif type(value) is dict:
            key = str(step)
            if key not in value:
                key = next((own for own in value if _is_reported_as(own, key)), None)
        if key is None:
            break
        path.append(key)
        value = value[key]
    return tuple(path), value
