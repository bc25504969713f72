"""Small values that fit a JSON Schema: tool arguments and answers to forms."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, Final, NoReturn
from urllib.parse import unquote

import jsonschema_rs

from mcp_trace.capture.probe.constants import INVALID_HOST
from mcp_trace.capture.probe.patterns import matching
from mcp_trace.protocol.json_values import Json, as_list, as_object, is_number, member

_MAX_DEPTH: Final = 12
_MAX_NODES: Final = 2000
_MAX_SIZE: Final = 1024
_ATTEMPTS: Final = 6

# Each address is reserved for documentation, or never resolves.
_FORMATS: Final = {
    "date-time": "2025-01-01T00:00:00Z",
    "date": "2025-01-01",
    "time": "00:00:00Z",
    "duration": "PT1S",
    "email": f"probe@{INVALID_HOST}",
    "idn-email": f"probe@{INVALID_HOST}",
    "hostname": INVALID_HOST,
    "idn-hostname": INVALID_HOST,
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    "uuid": "00000000-0000-4000-8000-000000000000",
    "json-pointer": "/example",
    "byte": "ZXhhbXBsZQ==",
    **dict.fromkeys(("uri", "url", "iri", "uri-reference"), f"https://{INVALID_HOST}/"),
}
_FORMAT_BY_NAME: Final = re.compile(r"(ur[il]|email|hostname|uuid)s?$", re.IGNORECASE)
_TYPE_BY_KEYWORD: Final = {
    "properties": "object",
    "required": "object",
    "items": "array",
    "minimum": "number",
    "maximum": "number",
}


def example_object(schema: Any, also: frozenset[str] = frozenset()) -> Json | None:
    """An object with the required members and those named in `also`; None if none was found."""
    fits = validator(schema)
    for attempt in range(_ATTEMPTS):
        builder = _ValueBuilder(as_object(schema), attempt, also)
        try:
            value = builder.build({"type": "object"}, schema)
        except (_TooLarge, ArithmeticError, ValueError):
            continue
        if isinstance(value, dict) and (fits is None or fits(value)):
            return value
    return None


def validator(schema: Any) -> Callable[[Any], bool] | None:
    """None if the schema is invalid. The checks report that."""
    try:
        compiled = jsonschema_rs.validator_for(
            schema,
            retriever=_refuse,
            pattern_options=jsonschema_rs.FancyRegexOptions(backtrack_limit=10_000),
        )
    except (ValueError, TypeError, jsonschema_rs.ReferencingError):
        return None

    def fits(value: Any) -> bool:
        try:
            return compiled.is_valid(value)
        except ValueError:  # The value holds a lone surrogate.
            return False

    return fits


def _refuse(uri: str) -> NoReturn:
    raise ValueError("references outside the schema are not followed")


class _TooLarge(Exception):
    """The schema is recursive, or asks for more than a probe should send."""


@dataclass
class _ValueBuilder:
    """Makes one candidate. Each `attempt` takes other branches and other sample values."""

    root: Json
    attempt: int
    also: frozenset[str]
    nodes: int = 0

    def build(self, *schemas: Any, name: str = "", depth: int = 0, index: int = 0) -> Any:
        schema: Json = {}
        for part in schemas:
            schema = _merged(schema, self._flatten(part, depth))
        if "const" in schema:
            return schema["const"]
        # The schema's own examples are often invalid, so only every other attempt uses them.
        if self.attempt % 2 == 0 and depth and not index:
            for sample in (schema.get("default"), *as_list(schema.get("examples"))):
                if sample is not None:
                    return sample
        if choices := as_list(schema.get("enum")):
            return choices[(self.attempt // 2 + index) % len(choices)]
        match _type_of(schema):
            case "object":
                return self._object(schema, depth)
            case "array":
                return self._array(schema, name, depth)
            case "integer" | "number" as kind:
                return _number(schema, kind == "integer", index)
            case "boolean":
                return index % 2 == 1
            case "null":
                return None
        return self._string(schema, name, index)

    def _flatten(self, schema: Any, depth: int) -> Json:
        """The schema with its reference, its `allOf` and one branch of each choice folded in."""
        self.nodes += 1
        if depth > _MAX_DEPTH or self.nodes > _MAX_NODES:
            raise _TooLarge
        flat = dict(as_object(schema))
        parts = [*as_list(flat.pop("allOf", None))]
        if isinstance(reference := flat.pop("$ref", None), str):
            parts.append(self._resolve(reference))
        for keyword in ("anyOf", "oneOf"):
            branches = as_list(flat.pop(keyword, None))
            if branches and all(member(branch, "const") is not None for branch in branches):
                flat["enum"] = [branch["const"] for branch in branches]
            elif branches:
                branches = sorted(branches, key=lambda branch: member(branch, "type") == "null")
                parts.append(branches[self.attempt // 2 % len(branches)])
        for part in parts:
            flat = _merged(self._flatten(part, depth + 1), flat)
        return flat

    def _resolve(self, reference: str) -> Any:
        target: Any = self.root if reference.startswith("#") else None
        for token in unquote(reference).split("/")[1:]:
            if isinstance(target, list) and token.isdecimal() and int(token) < len(target):
                target = target[int(token)]
            else:
                target = member(target, token.replace("~1", "/").replace("~0", "~"))
        return target

    def _object(self, schema: Json, depth: int) -> Json:
        properties = as_object(schema.get("properties"))
        names = [name for name in as_list(schema.get("required")) if isinstance(name, str)]
        names += [name for name in properties if name in self.also and name not in names]
        spare = (name for name in (*properties, "example") if name not in names)
        names += list(islice(spare, max(0, _size(schema, "minProperties") - len(names))))
        other = schema.get("additionalProperties")
        return {
            name: self.build(properties.get(name, other), name=name, depth=depth + 1)
            for name in names
        }

    def _array(self, schema: Json, name: str, depth: int) -> list[Any]:
        fixed = as_list(schema.get("prefixItems")) or as_list(schema.get("items"))
        # Prefer one item, but leave deep arrays empty so that a recursive schema ends.
        wanted = 1 if depth < 3 and schema.get("maxItems") != 0 else 0
        length = max(_size(schema, "minItems"), len(fixed) or wanted)
        rest = schema.get("items", schema.get("contains"))
        return [
            self.build(
                fixed[index] if index < len(fixed) else rest,
                name=name,
                depth=depth + 1,
                index=index if schema.get("uniqueItems") else 0,
            )
            for index in range(length)
        ]

    def _string(self, schema: Json, name: str, index: int) -> str:
        least, most = _size(schema, "minLength"), schema.get("maxLength")
        most = int(most) if most is not None and is_number(most) else _MAX_SIZE
        by_name = _FORMAT_BY_NAME.search(name)
        known = _FORMATS.get(str(schema.get("format") or (by_name and by_name[1].lower())))
        plain = (known or f"{index or ''}example").ljust(least, "x")[:most]
        if not isinstance(pattern := schema.get("pattern"), str):
            return plain
        fits = validator({"pattern": pattern}) or bool
        for text in _pattern_samples(plain, pattern, least):
            if least <= len(text) <= most and fits(text):
                return text
        return plain


def _pattern_samples(plain: str, pattern: str, least: int) -> Iterator[str]:
    yield plain
    for repeats in (1, 0, least, least // 2 + 1):
        if (text := matching(pattern, repeats)) is not None:
            yield text


def _merged(base: Json, over: Json) -> Json:
    merged = base | over
    merged["properties"] = as_object(base.get("properties")).copy()
    for name, schema in as_object(over.get("properties")).items():
        earlier = merged["properties"].get(name)
        merged["properties"][name] = schema if earlier is None else {"allOf": [earlier, schema]}
    merged["required"] = as_list(base.get("required")) + as_list(over.get("required"))
    return merged


def _type_of(schema: Json) -> str:
    declared = schema.get("type")
    if isinstance(declared, list):
        return str(next((kind for kind in declared if kind != "null"), "null"))
    implied = (kind for keyword, kind in _TYPE_BY_KEYWORD.items() if schema.get(keyword))
    return str(declared or next(implied, "string"))


def _size(schema: Json, keyword: str) -> int:
    size = schema[keyword] if is_number(schema.get(keyword)) else 0
    if size > _MAX_SIZE:
        raise _TooLarge
    return int(size)


def _number(schema: Json, integer: bool, index: int) -> int | float:
    """The allowed number nearest to 1, since numbers are often counts and durations."""
    bounds = {keyword: value for keyword, value in schema.items() if is_number(value)}
    step = bounds.get("multipleOf") or 1
    low = max(bounds.get("minimum", -math.inf), bounds.get("exclusiveMinimum", -math.inf))
    high = min(bounds.get("maximum", math.inf), bounds.get("exclusiveMaximum", math.inf))
    nearest = math.floor(min(max(1, low), high) / step) + index
    for multiple in (nearest or 1, nearest + 1, nearest, nearest - 1):
        value: int | float = multiple * step
        excluded = value in (bounds.get("exclusiveMinimum"), bounds.get("exclusiveMaximum"))
        if low <= value <= high and not excluded and not (integer and value % 1):
            return int(value) if value % 1 == 0 else value
    middle: float = (low + high) / 2
    return middle if math.isfinite(middle) else 1
