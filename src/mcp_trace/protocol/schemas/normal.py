"""Rewrites a schema of any dialect into one spelling of 2020-12.

In the result every subschema is an object, `type` is a list, `const` is an `enum`, and the target
of every reference is numbered under `$defs`. Keywords that are unknown or malformed are left out,
and so are references that lead nowhere.
"""

import re
from collections.abc import Callable
from typing import Any, Final

from mcp_trace.protocol.json_values import as_list, as_object, is_number
from mcp_trace.protocol.schemas import walk
from mcp_trace.protocol.schemas.dialects import DEFAULT, DRAFT_4, DRAFT_6, DRAFT_7, Dialect
from mcp_trace.protocol.schemas.walk import Schema

ANYTHING: Final[Schema] = {}
NOTHING: Final[Schema] = {"not": {}}
ANNOTATIONS: Final = ("description", "default", "examples", "format")

_LARGEST_SAFE_INTEGER: Final = 2**53 - 1
_SMALL_INTEGERS: Final = {
    "uint8": (0, 255),
    "int8": (-128, 127),
    "uint16": (0, 65_535),
    "int16": (-32_768, 32_767),
}
_NAMES_OF_PATTERNS: Final = frozenset(
    {
        "cuid",
        "cuid2",
        "ulid",
        "nanoid",
        "emoji",
        "base64url",
        "starts_with",
        "ends_with",
        "includes",
    }
)
"""Formats that zod 4 writes beside a pattern, and that say no more than it."""
_NEEDLESS_WILDCARD: Final = re.compile(r"^\.\*(?![?+*{])|(?<!\\)\.\*\Z")
_ONE_SCHEMA: Final = frozenset(
    {"not", "if", "then", "else", "items", "contains", "unevaluatedItems"}
    | {"additionalProperties", "unevaluatedProperties", "propertyNames"}
)
_LIST_OF_SCHEMAS: Final = frozenset({"allOf", "anyOf", "oneOf", "prefixItems"})
_SCHEMAS_BY_NAME: Final = frozenset({"properties", "patternProperties", "dependentSchemas"})
_SINCE_2019: Final = frozenset(
    {"prefixItems", "unevaluatedItems", "unevaluatedProperties", "minContains", "maxContains"}
    | {"dependentRequired", "dependentSchemas"}
)
_UNKNOWN_IN: Final = {
    DRAFT_7: _SINCE_2019,
    DRAFT_6: _SINCE_2019 | {"if", "then", "else"},
    DRAFT_4: _SINCE_2019 | {"if", "then", "else", "const", "contains", "propertyNames"},
}


def _is_finite(value: Any) -> bool:
    return is_number(value) and abs(value) < 1e300


def _is_names(value: Any) -> bool:
    return type(value) is list and all(type(name) is str for name in value)


_IS_WELL_FORMED: Final[dict[str, Callable[[Any], bool]]] = {
    **dict.fromkeys(("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"), _is_finite),
    **{
        end + counted: lambda value: _is_finite(value) and value >= 0
        for end in ("min", "max")
        for counted in ("Length", "Items", "Properties", "Contains")
    },
    **dict.fromkeys(("pattern", "format", "description"), lambda value: type(value) is str),
    **dict.fromkeys(("enum", "examples"), lambda value: type(value) is list),
    "multipleOf": lambda value: _is_finite(value) and value > 0,
    "uniqueItems": lambda value: value is True,
    "type": _is_names,
    "required": _is_names,
    "dependentRequired": lambda value: type(value) is dict and all(map(_is_names, value.values())),
    "default": lambda value: value is not None,
}


def normal_form(schema: Any, dialect: Dialect = DEFAULT, annotated: bool = True) -> Schema:
    return _Rewriter(schema, dialect, annotated).document()


def value_key(value: Any) -> Any:
    """A JSON value as a dictionary key: 1 and 1.0 are one value, and true is another."""
    if type(value) is dict:
        return "object", frozenset((name, value_key(item)) for name, item in value.items())
    if type(value) is list:
        return "array", tuple(map(value_key, value))
    return type(value) is bool, value


class _Rewriter:
    def __init__(self, root: Any, dialect: Dialect, annotated: bool) -> None:
        self._root = root
        self._is_before_2019 = dialect in _UNKNOWN_IN
        self._skipped = {*_UNKNOWN_IN.get(dialect, ()), *(() if annotated else ANNOTATIONS)}
        self._targets: list[Any] = []
        self._numbers: dict[int, int] = {}

    def document(self) -> Schema:
        root = self._rewrite(self._root)
        # The list of targets grows while it is being read.
        definitions = {str(n): self._rewrite(target) for n, target in enumerate(self._targets)}
        return root | {"$defs": definitions} if definitions else root

    def _rewrite(self, schema: Any) -> Schema:
        if type(schema) is not dict:
            return NOTHING if schema is False else ANYTHING
        if "$ref" in schema and self._is_before_2019:  # It hides the keywords beside it.
            schema = {k: v for k, v in schema.items() if k in ("$ref", "nullable", *ANNOTATIONS)}
        known = {k: v for k, v in schema.items() if k not in self._skipped}
        new: Schema = {}
        for keyword, value in _respelled(known).items():
            if keyword in _IS_WELL_FORMED:
                if _IS_WELL_FORMED[keyword](value):
                    new[keyword] = value
            elif keyword in _ONE_SCHEMA:
                new[keyword] = self._rewrite(value)
            elif keyword in _LIST_OF_SCHEMAS and as_list(value):
                new[keyword] = [self._rewrite(item) for item in value]
            elif keyword in _SCHEMAS_BY_NAME and type(value) is dict:
                new[keyword] = {name: self._rewrite(item) for name, item in value.items()}
            elif keyword == "$ref" and walk.is_local_pointer(value):
                new[keyword] = f"#/$defs/{self._number(walk.resolve(self._root, value))}"
        _drop_noise(new)
        # OpenAPI's spelling, which the Rust SDK writes.
        return {"anyOf": [new, {"type": ["null"]}]} if schema.get("nullable") is True else new

    def _number(self, target: Any) -> int:
        if id(target) not in self._numbers:
            self._numbers[id(target)] = len(self._targets)
            self._targets.append(target)
        return self._numbers[id(target)]


def _respelled(schema: Schema) -> Schema:
    """Replaces the keywords of older dialects, and those that have a more general twin."""
    if type(schema.get("type")) is str:
        schema["type"] = [schema["type"]]
    if "const" in schema:
        only = schema["const"]
        is_listed = value_key(only) in map(value_key, as_list(schema.get("enum", [only])))
        schema["enum"] = [only] if is_listed else []
    if type(schema.get("items")) is list:
        schema["prefixItems"], schema["items"] = schema["items"], schema.get("additionalItems")
    for bound in ("Minimum", "Maximum"):
        if schema.get(f"exclusive{bound}") is True:
            schema[f"exclusive{bound}"] = schema.pop(bound.lower(), None)
    if type(dependencies := schema.get("dependencies")) is dict:
        for name, needs in dependencies.items():
            keyword = "dependentRequired" if type(needs) is list else "dependentSchemas"
            schema[keyword] = as_object(schema.get(keyword)) | {name: needs}
    if schema.get("contentEncoding") == "base64":
        schema.setdefault("format", "base64")
    return schema


def _drop_noise(schema: Schema) -> None:
    """Evens out what only some versions of a generator spell out."""
    if "integer" in schema.get("type", ()):
        if schema.get("minimum") == -_LARGEST_SAFE_INTEGER:
            del schema["minimum"]
        if schema.get("maximum") == _LARGEST_SAFE_INTEGER:
            del schema["maximum"]
        if bounds := _SMALL_INTEGERS.get(schema.get("format", "")):
            schema.setdefault("minimum", bounds[0])
            schema.setdefault("maximum", bounds[1])
    if "pattern" in schema:
        schema["pattern"] = _NEEDLESS_WILDCARD.sub("", schema["pattern"])
        if schema.get("format") in _NAMES_OF_PATTERNS:
            del schema["format"]
    if schema.get("propertyNames") == {"type": ["string"]}:
        del schema["propertyNames"]
