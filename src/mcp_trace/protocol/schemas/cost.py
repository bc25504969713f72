"""Bounds the work of a validation beforehand, since native code cannot be interrupted."""

from collections.abc import Iterator
from itertools import repeat
from typing import Any, Final

from mcp_trace.protocol.schemas import walk
from mcp_trace.protocol.schemas.walk import Path, Schema

_MOST_SCHEMAS: Final = 20_000
_MOST_PATTERNS: Final = 200
_DEEPEST: Final = 800
"""Schemas may nest this deeply, through references, and still fit a native stack of 1 MiB."""
_SMALL: Final = 500
"""A schema of at most this size, with its references expanded, is cheap on any value."""
_BASE_STEPS: Final = 5000
_STEPS_PER_VALUE: Final = 100
_CHARACTERS_PER_STEP: Final = 4
_UNBOUNDED: Final = float("inf")


class Unbounded(Exception):
    """The schema is too large, or has a reference that cannot be followed here."""


class Outline:
    """The schemas that validation can reach, and what each of them applies."""

    def __init__(self, root: Schema) -> None:
        self.root = root
        self.schemas: list[Schema] = []
        self._applied: dict[int, list[tuple[Path, Schema]]] = {}
        self._explore()
        patterns = sum(len(_patterns(schema)) for schema in self.schemas)
        size = self._expanded_size(root, {})
        revisits = any(_repeats(schema) > 1 for schema in self.schemas)
        if patterns > _MOST_PATTERNS or (revisits and size > _MOST_SCHEMAS):
            raise Unbounded
        self.is_small = size <= _SMALL and not patterns

    def applied(self, schema: Schema) -> list[tuple[Path, Schema]]:
        return self._applied[id(schema)]

    def _explore(self) -> None:
        targets = {id(self.root): self.root}
        has_references = False
        stack = [self.root]
        while stack:
            schema = stack.pop()
            if id(schema) in self._applied:
                continue
            applied = [c for c in walk.children(schema) if c[0][0] not in walk.DEFINITIONS]
            if "$ref" in schema:
                has_references = True
                if type(target := self._target(schema["$ref"])) is dict:
                    applied.append((("$ref",), targets.setdefault(id(target), target)))
            self._applied[id(schema)] = applied
            self.schemas.append(schema)
            stack += (child for _, child in applied)
            is_dynamic = "$dynamicRef" in schema or "$recursiveRef" in schema
            if is_dynamic or len(self.schemas) > _MOST_SCHEMAS:
                raise Unbounded
        heights: dict[int, int] = {}
        depth = sum(self._height(target, heights) for target in targets.values())
        if depth > _DEEPEST or (has_references and walk.has_inner_resources(self.root)):
            raise Unbounded

    def _target(self, reference: Any) -> Any:
        if not walk.is_local_pointer(reference):
            raise Unbounded
        target = walk.resolve(self.root, reference)
        if type(target) not in (dict, bool):
            raise Unbounded
        return target

    def _height(self, schema: Schema, known: dict[int, int]) -> int:
        if id(schema) not in known:
            below = (child for steps, child in self.applied(schema) if steps[0] != "$ref")
            known[id(schema)] = 1 + max((self._height(c, known) for c in below), default=0)
        return known[id(schema)]

    def _expanded_size(self, schema: Schema, known: dict[int, float]) -> float:
        """The size of the schema with every reference expanded."""
        if id(schema) not in known:
            known[id(schema)] = _UNBOUNDED  # This stays if the schema refers to itself.
            below = 0.0
            for _, child in self.applied(schema):
                below += self._expanded_size(child, known)
            known[id(schema)] = _own_steps(schema) + _repeats(schema) * below
        return known[id(schema)]

    def is_cheap_on(self, value: Any) -> bool:
        """Whether trying every branch on the value takes work in proportion to its size."""
        steps = _BASE_STEPS + _STEPS_PER_VALUE * sum(1 for _ in values_in(value))
        stack = [(self.root, value, 0)]
        while stack:
            schema, value, depth = stack.pop()
            pending = len(stack)
            for keyword, child in self.applied(schema):
                subjects = _subjects(schema, keyword, value)
                stack += zip(repeat(child), subjects * _repeats(schema), repeat(depth + 1))
                if len(stack) - pending > steps:
                    return False
            steps -= _own_steps(schema) + len(stack) - pending + len(self.applied(schema)) // 10
            steps -= _matched_characters(schema, value) // _CHARACTERS_PER_STEP
            if steps < 0 or depth > _DEEPEST:
                return False
        return True


def cost_of_explaining(outline: Outline, value: Any, most: int) -> int:
    """The most values that one error may copy, counted no further than just past `most`.

    An error in a union holds every error of every branch, each with a copy of its value.
    """
    sizes: dict[int, int] = {}
    largest = steps = 0
    stack: list[tuple[Schema, Any, list[int] | None]] = [(outline.root, value, None)]
    while stack and max(largest, steps) <= most:
        schema, value, copied = stack.pop()
        if copied is not None:
            copied[0] += _size(value, sizes) + _size(schema.get("enum"), sizes)
            largest = max(largest, copied[0])
        union = copied or [0]
        for keyword, child in outline.applied(schema):
            subjects = _subjects(schema, keyword, value)
            counter = union if keyword[0] in ("anyOf", "oneOf") else copied
            stack += zip(repeat(child), subjects, repeat(counter))
            if (steps := steps + len(subjects)) > most:
                break
    return max(largest, steps)


def _size(value: Any, known: dict[int, int]) -> int:
    if type(value) is str:
        return 1 + len(value) // 100
    if type(value) not in (dict, list):
        return 1
    if id(value) not in known:
        items = [*value, *value.values()] if type(value) is dict else value
        known[id(value)] = 1 + sum(_size(item, known) for item in items)
    return known[id(value)]


def size_of(value: Any) -> int:
    return _size(value, {})


def values_in(value: Any) -> Iterator[Any]:
    stack = [value]
    while stack:
        yield (value := stack.pop())
        if type(value) is dict:
            stack += value.values()
        elif type(value) is list:
            stack += value


def _subjects(schema: Schema, steps: Path, value: Any) -> list[Any]:
    """The values to which the child under `steps` may be applied."""
    keyword = steps[0]
    if keyword == "$ref" or keyword in walk.IN_PLACE:
        return [value]
    if type(value) is list and keyword in walk.ON_ITEMS:
        index = steps[-1]
        return value[index : index + 1] if isinstance(index, int) else value
    if type(value) is not dict or keyword in walk.ON_ITEMS:
        return []
    if keyword == "properties":
        return [value[steps[-1]]] if steps[-1] in value else []
    if keyword == "propertyNames":
        return list(value)
    named = schema.get("properties") if keyword == "additionalProperties" else None
    return [item for key, item in value.items() if type(named) is not dict or key not in named]


def _own_steps(schema: Schema) -> int:
    lists = (schema.get("enum"), schema.get("required"))
    return 1 + sum(len(items) for items in lists if type(items) is list) // 20


def _repeats(schema: Schema) -> int:
    """To learn what is left unevaluated, a validator applies the other keywords again."""
    return 3 if "unevaluatedProperties" in schema or "unevaluatedItems" in schema else 1


def _patterns(schema: Schema) -> list[str]:
    by_pattern = schema.get("patternProperties")
    own = [schema["pattern"]] if "pattern" in schema else []
    return own + list(by_pattern) if type(by_pattern) is dict else own


def _matched_characters(schema: Schema, value: Any) -> int:
    if type(value) is str and "pattern" in schema:
        return len(value)
    if type(value) is dict and "patternProperties" in schema:
        return sum(map(len, value)) * len(_patterns(schema))
    return 0
