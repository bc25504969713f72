"""Validation that leaves no keyword out, for small values that we make up.

`fit` judges values from a trace, and drops what it cannot judge in linear time. A value that is
offered as proof must meet the whole schema, so here patterns may backtrack, up to a limit.
"""

import json
import re
from functools import lru_cache
from typing import Any, Final

import jsonschema_rs

from mcp_trace.protocol.schemas import dialects
from mcp_trace.protocol.schemas.cost import Outline, Unbounded
from mcp_trace.protocol.schemas.dialects import DEFAULT, DRAFT_4, DRAFT_7, Dialect
from mcp_trace.protocol.schemas.native import encodable
from mcp_trace.protocol.schemas.patterns import with_plain_hyphens
from mcp_trace.protocol.schemas.walk import Schema, subschemas

_SHORT: Final = 2000
_PATTERNS: Final = jsonschema_rs.FancyRegexOptions(backtrack_limit=100_000)


class ExactValidator:
    def __init__(self, schema: Schema, dialect: Dialect, is_simple: bool) -> None:
        self.dialect = dialect
        self._outline = None if is_simple else Outline(schema)
        self._validator: jsonschema_rs.Validator = getattr(jsonschema_rs, dialect.validator)(
            schema, validate_formats=False, offline=True, pattern_options=_PATTERNS
        )

    @property
    def size(self) -> int:
        return len(self._outline.schemas) if self._outline else 1

    def accepts(self, value: Any) -> bool | None:
        """None when that cannot be told in bounded time."""
        if self._outline and not (self._outline.is_small or self._outline.is_cheap_on(value)):
            return None
        try:
            if self._validator.is_valid(value):
                return True
        except ValueError:  # The value holds a lone surrogate.
            return None
        return None if type(value) is str and self._gave_up_on(value) else False

    def _gave_up_on(self, text: str) -> bool:
        gave_up = jsonschema_rs.ValidationErrorKind.BacktrackLimitExceeded
        return any(isinstance(error.kind, gave_up) for error in self._validator.iter_errors(text))


def exact_validator(schema: Any) -> ExactValidator | None:
    """None for a schema that is invalid, is in an unknown dialect, or cannot be bounded.

    A schema that names no dialect is read in the newest one in which it is valid.
    """
    try:
        return _from_text(json.dumps(schema)) if type(schema) is dict else None
    except (ValueError, RecursionError):
        return None


@lru_cache(maxsize=1024)
def _from_text(text: str) -> ExactValidator | None:
    schema = json.loads(text)
    schema = encodable(schema) if "\\ud" in text else schema
    for _, inner in subschemas(schema) if '"pattern"' in text else ():
        if type(inner.get("pattern")) is str:
            inner["pattern"] = with_plain_hyphens(inner["pattern"])
    named = dialects.declared(schema)
    possible = [named] if "$schema" in schema else [DEFAULT, DRAFT_7, DRAFT_4]
    schema.pop("$schema", None)
    # Only size, references or what is left unevaluated can make validation slow.
    is_simple = len(text) < _SHORT and not re.search(r'[rR]ef"|"unevaluated', text)
    for dialect in filter(None, possible):
        try:
            return ExactValidator(schema, dialect, is_simple)
        except (Unbounded, ValueError, TypeError, jsonschema_rs.ReferencingError):
            continue
    return None
