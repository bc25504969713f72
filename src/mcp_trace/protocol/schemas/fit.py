"""Whether a value fits a schema, in bounded time."""

import json
import math
from functools import lru_cache
from typing import Any, Final, Literal

from jsonschema_rs import ValidationError

from mcp_trace.protocol.schemas import dialects, javascript, validity
from mcp_trace.protocol.schemas.cost import (
    Outline,
    Unbounded,
    cost_of_explaining,
    size_of,
    values_in,
)
from mcp_trace.protocol.schemas.dialects import DEFAULT, Dialect
from mcp_trace.protocol.schemas.native import Misfit, compile_schema, encodable, misfits
from mcp_trace.protocol.schemas.walk import Schema

_MOST_REFUSALS: Final = 10
"""After this many values that were too costly, nothing more is validated against the schema."""
_BUDGET: Final = 250_000
_CHEAP: Final = 2000
"""Finding the member at fault is always done up to this cost. Higher costs use up the budget."""
_LARGEST_TO_SEARCH: Final = 50_000
"""In a larger value only one misfit is sought, since the library makes all errors at once."""
_ANNOTATIONS: Final = ("$schema", "contentEncoding", "contentMediaType")
"""The library would act on these: the first picks a dialect, the others fail values in draft-07."""
_INVERTING: Final = ("not", "if", "oneOf", "contains")
"""Below these, a laxer schema can make the whole stricter."""


class Fitter:
    """A compiled schema."""

    def __init__(self, schema: Schema, valid_in: list[Dialect]) -> None:
        schema = encodable(schema)
        self._outline = Outline(schema)
        schema.pop("$schema", None)
        _drop_what_cannot_be_judged(self._outline)
        self._validators = [compile_schema(schema, dialect) for dialect in valid_in]
        self._is_valid = self._validators[0].is_valid
        self._refusals = 0
        self._budget = _BUDGET

    def check(self, value: Any) -> Misfit | Literal[True] | None:
        """True when the value fits, and None when that cannot be told."""
        if not self._outline.is_small and not self._may_validate(value):
            return None
        try:
            if self._is_valid(value):
                return True
        except ValueError:
            pass  # The value holds a lone surrogate, which `_first_misfit` replaces.
        try:
            return self._first_misfit(value)
        except (ValueError, RecursionError):
            return None

    def all_misfits(self, value: Any) -> list[Misfit] | None:
        """One misfit for each member at fault, starting with that of `check`."""
        first = self.check(value)
        if first is None or first is True:
            return None if first is None else []
        by_member = {first.path: first}
        if first.keyword and size_of(value) <= _LARGEST_TO_SEARCH:
            for error in self._validators[0].iter_errors(encodable(value)):
                for found in misfits(error, value):
                    by_member.setdefault(found.path, _as_written(found))
        return list(by_member.values())

    def _may_validate(self, value: Any) -> bool:
        if self._refusals < _MOST_REFUSALS and self._outline.is_cheap_on(value):
            return True
        self._refusals += 1
        return False

    def _first_misfit(self, value: Any) -> Misfit | Literal[True] | None:
        if any(type(item) is float and not math.isfinite(item) for item in values_in(value)):
            return None  # The library would read it as null.
        plain = encodable(value)
        if any(validator.is_valid(plain) for validator in self._validators):
            return True
        most = max(self._budget, _CHEAP)
        if (cost := cost_of_explaining(self._outline, plain, most)) > _CHEAP:
            self._budget -= cost
        if cost > most:
            return Misfit((), value, "", None)
        try:
            self._validators[0].validate(plain)
        except ValidationError as error:
            return _as_written(next(misfits(error, value)))
        return True


def fitter(schema: Schema, revision: str) -> Fitter | None:
    """None for a schema that is invalid, is in an unknown dialect, or cannot be bounded."""
    try:
        return _fitter(json.dumps(schema), dialects.possible(schema, revision))
    except (ValueError, RecursionError):
        return None


@lru_cache(maxsize=512)
def _fitter(text: str, possible: tuple[Dialect, ...]) -> Fitter | None:
    """It is cached by the schema's text, since every session lists the same tools again."""
    schema = json.loads(text)
    # Draft-04 ignores many keywords, so it is used only if no later dialect accepts the schema.
    valid_in = [d for d in possible if validity.faults(schema, d) == []]
    valid_in = [d for d in valid_in if d != dialects.DRAFT_4] or valid_in
    try:
        return Fitter(schema, valid_in) if valid_in else None
    except (Unbounded, ValueError, RecursionError):
        return None


def _drop_what_cannot_be_judged(outline: Outline) -> None:
    """Rewrites patterns, and removes any that we cannot run, so that the rest is still judged."""
    inverted = _below_inverting_keywords(outline)
    for schema in outline.schemas:
        if "$schema" in schema and "$id" in schema:
            raise Unbounded  # It is an inner resource, which may have a dialect of its own.
        for keyword in _ANNOTATIONS:
            schema.pop(keyword, None)
        if type(pattern := schema.get("pattern")) is str:
            try:
                schema["pattern"] = _linear(pattern)
            except Unbounded:
                if id(schema) in inverted:
                    raise
                del schema["pattern"]
        if type(by_pattern := schema.get("patternProperties")) is dict:
            schema["patternProperties"] = {_linear(key): s for key, s in by_pattern.items()}


def _below_inverting_keywords(outline: Outline) -> set[int]:
    stack = [
        child
        for schema in outline.schemas
        for steps, child in outline.applied(schema)
        if steps[0] in _INVERTING
    ]
    found: set[int] = set()
    while stack:
        if id(schema := stack.pop()) not in found:
            found.add(id(schema))
            stack += (child for _, child in outline.applied(schema))
    return found


def _linear(pattern: str) -> str:
    """The pattern for the library's linear engine. Raises `Unbounded` if that cannot run it."""
    rewritten = javascript.for_rust(pattern)
    if rewritten is None:
        raise Unbounded
    try:
        compile_schema({"pattern": rewritten}, DEFAULT)
    except ValueError:
        raise Unbounded from None
    return rewritten


def _as_written(found: Misfit) -> Misfit:
    is_pattern = found.keyword == "pattern"
    return found._replace(demand=javascript.as_written(found.demand)) if is_pattern else found
