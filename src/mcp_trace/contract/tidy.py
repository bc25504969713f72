"""Makes a definition the same in every recording: sorted, and free of times.

Most secrets and IDs are masked later, with the rest of the report.
"""

import hashlib
import json
import math
import re
from collections.abc import Iterator
from typing import Any, Final

from mcp_trace.protocol.json_values import Json, as_list, as_object, member, objects
from mcp_trace.protocol.schemas import walk
from mcp_trace.secrets import MASK, is_secret_name

_TEXTS: Final = {
    "tools": ("title", "description"),
    "prompts": ("title", "description"),
    "resources": ("name", "title", "description", "mimeType"),
    "templates": ("name", "title", "description", "mimeType"),
    "capabilities": (),
}
_HINTS: Final = ("title", "readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint")
_HOLDERS: Final = frozenset(
    {*walk.IN_PLACE, *walk.ON_MEMBERS, *walk.ON_ITEMS, *walk.DEFINITIONS, "propertyNames"}
)
_KEYWORDS: Final = frozenset(
    {"$schema", "$id", "$ref", "$anchor", "$dynamicRef", "$dynamicAnchor", "$recursiveRef"}
    | {"type", "nullable", "enum", "const", "required", "uniqueItems"}
    | {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "pattern"}
    | {"minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"}
    | {"minContains", "maxContains", "format", "contentEncoding", "description", "default"}
)
"""Any other keyword, such as `title` or `examples`, changes nothing for a caller."""
_UNIONS: Final = ("anyOf", "oneOf", "allOf")
_DAY: Final = (
    r"\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{4}"
    r"|[A-Z][a-z]{2},? (?:[A-Z][a-z]{2} [ \d]?\d|\d\d? [A-Z][a-z]{2})(?: \d{4})?"
)
_CLOCK: Final = r"\d\d?:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:Z|[+-]\d\d:?\d\d|\s[AP]M)?"
_TIME: Final = re.compile(f"(?:{_DAY})(?:T|,? ){_CLOCK}")
"""A date alone is kept, since it is usually a version."""
_SURROGATE: Final = re.compile("[\ud800-\udfff]")
_DEEPEST: Final = 100


def tidy_name(name: str) -> str:
    return _TIME.sub("[time]", _SURROGATE.sub("\ufffd", name))


def tidy_definition(list_name: str, listed: Json) -> Json:
    """The members that callers rely on. Icons, sizes and `_meta` are left out."""
    kept: Json = {name: listed[name] for name in _TEXTS[list_name] if type(listed.get(name)) is str}
    if list_name == "tools":
        kept["annotations"] = _scalars(listed.get("annotations"), _HINTS)
        kept["execution"] = _scalars(listed.get("execution"), ("taskSupport",))
    if list_name == "prompts":
        arguments = sorted(objects(listed.get("arguments"), "name"), key=lambda a: a["name"])
        kept["arguments"] = [_scalars(a, ("name", "description", "required")) for a in arguments]
    kept = _tidy_value({name: value for name, value in kept.items() if value})
    for side in ("inputSchema", "outputSchema") if list_name == "tools" else ():
        if type(listed.get(side)) is dict:
            kept[side] = _tidy_schema(listed[side])
    tidy: Json = json.loads(_SURROGATE.sub("\ufffd", _text(kept)))
    return tidy


def tidy_arguments(arguments: Json) -> Json | None:
    """None if they are too large to carry along."""
    if _is_too_deep(arguments) or len(_text(arguments)) > 2000:
        return None
    return as_object(_tidy_value(arguments, keep_times=True))


def _scalars(holder: Any, names: tuple[str, ...]) -> Json:
    return {name: holder[name] for name in names if type(member(holder, name)) in (str, bool)}


def _tidy_schema(original: Json) -> Json:
    if _is_too_deep(original):
        return _stand_in(original)
    root: Json = json.loads(_text(original))
    schemas = list(walk.subschemas(root))
    pointers = " ".join(str(schema.get("$ref", "")) for _, schema in schemas)
    unordered = ["type", "required", "enum", *(u for u in _UNIONS if f"/{u}/" not in pointers)]
    subschemas = {id(schema) for _, schema in schemas}
    for _, schema in reversed(schemas):
        for keyword, value in list(schema.items()):
            if keyword in ("dependentRequired", "dependencies"):
                continue  # Their keys are the names of members, and their values no secrets.
            if keyword in _KEYWORDS:
                schema[keyword] = _tidy_value(value, keyword not in ("description", "default"))
            elif keyword in _HOLDERS:
                schema[keyword] = _tidy_holder(value, subschemas)
            elif f"/{keyword}/" not in pointers:
                del schema[keyword]
        for keyword in unordered:
            if as_list(schema.get(keyword)):
                schema[keyword].sort(key=_text)
    return root


def _tidy_holder(value: Any, subschemas: set[int]) -> Any:
    """Tidies whatever is no schema, among the schemas that a keyword holds."""
    if id(value) in subschemas or (type(value) is list and any(id(v) in subschemas for v in value)):
        return value
    if type(value) is not dict:
        return _tidy_value(value)
    return value | _tidy_value({k: v for k, v in value.items() if id(v) not in subschemas})


def _tidy_value(value: Any, keep_times: bool = False) -> Any:
    """It also masks the secrets that only their place shows: under a name, or after a flag."""
    if type(value) is str:
        return value if keep_times else _TIME.sub("[time]", value)
    if type(value) is list:
        flags = [type(v) is str and v.startswith("--") and is_secret_name(v) for v in value]
        return [
            MASK if follows_flag else _tidy_value(item, keep_times)
            for item, follows_flag in zip(value, [False, *flags], strict=False)
        ]
    if type(value) is dict:
        secret = {k for k, v in value.items() if is_secret_name(k) and type(v) is not bool}
        return {k: MASK if k in secret else _tidy_value(v, keep_times) for k, v in value.items()}
    is_infinite = type(value) is float and not math.isfinite(value)
    return math.copysign(1e308, value) if is_infinite else value


def _text(value: Any) -> str:
    return json.dumps(value, sort_keys=True, ensure_ascii=False)


def _levels(value: Any) -> Iterator[list[Any]]:
    """The values at each depth, without recursion."""
    level = [value]
    while level:
        yield level
        holders = (v.values() if type(v) is dict else v for v in level if type(v) in (dict, list))
        level = [item for holder in holders for item in holder]


def _is_too_deep(value: Any) -> bool:
    return sum(1 for _ in _levels(value)) > _DEEPEST


def _stand_in(schema: Json) -> Json:
    """A reference that no validator follows, so that any change to the schema is risky."""
    values = (value for level in _levels(schema) for value in level if type(value) is not list)
    words = sorted(repr(sorted(value) if type(value) is dict else value) for value in values)
    return {"$ref": f"too-deep:{hashlib.sha256(' '.join(words).encode()).hexdigest()[:16]}"}
