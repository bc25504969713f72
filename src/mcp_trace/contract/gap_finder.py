"""Finds the places where one schema may refuse what another accepts.

It walks both at once. If it finds no gap, that proves that the second schema takes every value of
the first, as far as the value holds only members that the first declares.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any, Final

from mcp_trace.contract import phrases
from mcp_trace.contract.annotation_gaps import annotation_gaps
from mcp_trace.contract.gap import ANY_ITEM, ANY_KEY, REFUSALS, WORDING, Gap, Kind
from mcp_trace.contract.plain_limits import plainly_covers
from mcp_trace.contract.proofs import covers
from mcp_trace.contract.undeclared_keys import (
    for_key_pattern,
    for_other_keys,
    is_map,
    under_patterns,
)
from mcp_trace.protocol.schemas.exact import exact_validator
from mcp_trace.protocol.schemas.scalars import bounds_of
from mcp_trace.protocol.schemas.shapes import Document, Parts, Shape
from mcp_trace.protocol.schemas.values import Values
from mcp_trace.protocol.schemas.walk import Schema

_LONGEST_WITNESS: Final = 20_000
_MOST_GAPS: Final = 100
_MOST_TRIES: Final = 1000
_STRINGS: Final = {"type": ["string"]}


class GapFinder:
    """Raises `TooComplex` when the budget of either document runs out."""

    def __init__(self, first: Document, second: Document) -> None:
        self._first, self._second = first, second
        self._values = Values(first, _LONGEST_WITNESS)
        self._have_same_definitions = repr(first.definitions) == repr(second.definitions)
        self._known: dict[object, list[Gap]] = {}

    def gaps(self) -> list[Gap]:
        found = self._between((self._first.root,), (self._second.root,))
        return [gap for gap in found if not any(map(gap.repeats, found))]

    def _between(self, mine: Parts, theirs: Parts) -> list[Gap]:
        text = repr(mine)
        self._first.spend(1 + len(text) // 2000)
        if text == repr(theirs) and (self._have_same_definitions or "'$ref'" not in text):
            return []
        found: dict[object, Gap] = {}
        lost: list[Gap] = []
        for shape in self._first.shapes(mine):
            for gap in self._of_shape(shape, theirs):
                if gap.kind is Kind.VALUES and not gap.path:
                    lost.append(gap)
                else:
                    found.setdefault((gap.kind, gap.path, gap.first, gap.second), gap)
        gaps = [*([_as_one(lost)] if lost else []), *found.values()]
        return sorted(gaps, key=lambda gap: gap.kind not in REFUSALS)[:_MOST_GAPS]

    def _of_shape(self, shape: Shape, theirs: Parts) -> Iterator[Gap]:
        self._second.spend(len(every := self._second.shapes(theirs)) // 20)
        others = [other for other in every if other.type == shape.type]
        if shape.listed is not None:
            yield from self._of_listed(shape, others)
        elif not (others := [other for other in others if not shape.excludes(other)] or others):
            yield Gap(Kind.VALUES, phrases.type_of(shape), "", self._refused(shape, []))
        elif shape.type in ("object", "array"):
            yield from self._of_container(shape, others)
        else:
            yield from self._of_scalar(shape, others)

    def _refused(
        self, shape: Shape, others: list[Shape], near: Iterable[float] = ()
    ) -> Callable[[], Iterator[Any]]:
        def candidates() -> Iterator[Any]:
            values = islice(self._values.of_shape(shape, near=near), _MOST_TRIES)
            return (value for value in values if _all_refuse(others, value))

        return candidates

    def _of_listed(self, shape: Shape, others: list[Shape]) -> Iterator[Gap]:
        lost: list[Any] = []
        takers: dict[Shape, None] = {}
        for key, value in (shape.listed or {}).items():
            if shape.accepts(value) is not False:
                likely = (o for o in others if o.listed is None or key in o.listed)
                if taker := next((other for other in likely if other.accepts(value)), None):
                    takers[taker] = None
                else:
                    lost.append(value)
        if lost:
            is_whole_type = not shape.all("enum") and not takers
            words = phrases.type_of(shape) if is_whole_type else phrases.values(lost)
            yield Gap(Kind.VALUES, words, "", lambda: (v for v in lost if _all_refuse(others, v)))
        for taker in islice(takers, 1):
            yield from annotation_gaps(shape, taker)

    def _of_scalar(self, shape: Shape, others: list[Shape]) -> Iterator[Gap]:
        plain = next((other for other in others if plainly_covers(other, shape)), None)
        yield from annotation_gaps(shape, plain or others[0])
        if plain or self._union_covers(others, shape):
            return
        if shape.type == "number":
            near = [bound for other in others for bound in bounds_of(other)]
        else:
            near = [n + 1 for other in others for n in other.all("maxLength")]
        yield Gap(Kind.LIMITS, *phrases.limits(shape, others), self._refused(shape, others, near))

    def _union_covers(self, others: list[Shape], shape: Shape) -> bool:
        branches = [{"type": [other.type], "allOf": list(other.parts)} for other in others]
        self._first.spend(50)
        return covers(self._second.standalone({"anyOf": branches}), shape.schema)

    def _of_container(self, shape: Shape, others: list[Shape]) -> Iterator[Gap]:
        """Compares the shape with the branch that is most like it."""
        built = [other for other in others if other.listed is None]
        if not built or (len(others) > 1 and shape.excludes(built[0])):
            yield Gap(Kind.VALUES, phrases.type_of(shape), "", self._refused(shape, others))
            return
        built.sort(key=lambda other: len(other.declared.keys() ^ shape.declared.keys()))
        best = built[0] if len(built) == 1 else self._closest(shape, built)
        gaps = self._of_pair(shape, best)
        if len(others) > 1 and any(gap.kind in REFUSALS for gap in gaps):
            is_covered = self._union_covers(others, shape)
            gaps = [
                replace(gap, candidates=_filtered(gap, others, self._refused(shape, others)))
                if gap.kind in REFUSALS
                else gap
                for gap in gaps
                if not (is_covered and gap.kind in REFUSALS)
            ]
        yield from gaps
        yield from annotation_gaps(shape, best)

    def _closest(self, shape: Shape, others: list[Shape]) -> Shape:
        distances = {}
        for other in others:
            size = len(self._known)
            gaps = self._of_pair(shape, other)
            distances[other] = sum(gap.kind in REFUSALS for gap in gaps), len(gaps)
            if not gaps:
                break
            # What was found on the way assumed that this pair has no gap.
            while len(self._known) > size:
                self._known.popitem()
        return min(distances, key=distances.__getitem__)

    def _of_pair(self, shape: Shape, other: Shape) -> list[Gap]:
        key = shape.key, other.key
        if key not in self._known:
            self._known[key] = []  # Where references loop, a gap is found on the first way round.
            inner = self._of_objects if shape.type == "object" else self._of_arrays
            self._known[key] = [*inner(shape, other), *self._of_rules(shape, other)]
        return self._known[key]

    def _of_objects(self, shape: Shape, other: Shape) -> Iterator[Gap]:
        takes_any_key = is_map(shape)
        for name in other.required:
            if name not in shape.required:
                kind = Kind.REQUIRES if name in shape.declared else Kind.REQUIRES_UNKNOWN
                yield Gap(kind, "", "", self._without(shape, name), (("properties", name),))
        for name in shape.declared | (other.declared if takes_any_key else {}):
            yield from self._of_member(shape, other, name)
        if takes_any_key:
            yield from self._of_map(shape, other)
        elif not shape.all("propertyNames"):  # Those list every key, or it would be a map.
            mine, theirs = for_other_keys(shape), for_other_keys(other)
            if theirs and _text(mine) != _text(theirs) and self._first.shapes(mine):
                yield Gap(Kind.RESTRICTS if self._second.shapes(theirs) else Kind.CLOSES)

    def _without(self, shape: Shape, name: str) -> Callable[[], Iterator[Any]]:
        return lambda: (v for v in islice(self._values.objects(shape), 30) if name not in v)

    def _of_member(self, shape: Shape, other: Shape, name: str) -> Iterator[Gap]:
        mine, theirs = shape.member(name), other.member(name)
        if name in other.declared:
            gaps = self._between(mine, theirs)
        elif not self._first.shapes(mine):
            gaps = []
        elif self._second.shapes(theirs):
            gaps = self._between(mine, theirs) if any(theirs) else []
            gaps = [gap for gap in gaps if gap.kind in REFUSALS] or [Gap(Kind.IGNORES)]
        else:
            gaps = [Gap(Kind.REFUSES, "", "", lambda: self._values.of(mine, name))]
        for gap in gaps:
            if gap.kind not in WORDING or name in shape.declared:
                yield gap.within(
                    ("properties", name), lambda v: self._values.object_with(shape, {name: v})
                )

    def _of_map(self, shape: Shape, other: Shape) -> Iterator[Gap]:
        def keys() -> list[str]:
            theirs = (
                Values(self._second).keys(other) if other.all("patternProperties") else iter(())
            )
            found = chain(islice(self._values.keys(shape), 8), islice(theirs, 4))
            return [key for key in found if key not in shape.declared | other.declared]

        def under_some_key(value: Any) -> Iterator[Any]:
            for key in keys():
                if self._second.accepts(other.member(key), value) is False:
                    yield from self._values.object_with(shape, {key: value})

        patterns = [*chain(*shape.all("patternProperties"))]
        for pattern in (*patterns, None):
            mine = for_key_pattern(shape, pattern)
            theirs = for_key_pattern(other, pattern) + under_patterns(other, but=patterns)
            if self._second.shapes(theirs):
                gaps = self._between(mine, theirs)
            else:
                gaps = [Gap(Kind.REFUSES, "", "", partial(self._values.of, mine))]
            if self._first.shapes(mine):
                yield from (gap.within(ANY_KEY, under_some_key) for gap in gaps)
        names = [(_STRINGS, *each.all("propertyNames")) for each in (shape, other)]
        for gap in self._between(*names):
            if gap.kind not in WORDING:
                yield gap.within(
                    ("propertyNames",), lambda key: self._values.object_with(shape, {}, [key])
                )

    def _of_arrays(self, shape: Shape, other: Shape) -> Iterator[Gap]:
        least, fixed = shape.least("minItems"), max(shape.fixed_items, other.fixed_items)
        has_repeats = shape.most_items > 1 and not shape.all("uniqueItems")
        lengths = [least] if least < other.least("minItems") else []
        if shape.most_items > other.most_items:
            lengths.append(max(least, int(other.most_items) + 1))
        must_differ = has_repeats and other.all("uniqueItems")

        def candidates() -> Iterator[Any]:
            for length in lengths:
                yield from self._values.array_with(shape, length, {})
            if must_differ:
                arrays = self._values.array_with(shape, max(least, shape.fixed_items + 2), {})
                yield from chain(self._values.array_with(shape, max(least, 2), {}), arrays)

        if lengths or must_differ:
            yield Gap(Kind.LIMITS, *phrases.limits(shape, [other]), candidates)
        for index in range(int(min(fixed + 1, shape.most_items, other.most_items))):
            yield from self._of_item(shape, other, index, is_last=index == fixed)

    def _of_item(self, shape: Shape, other: Shape, index: int, is_last: bool) -> Iterator[Gap]:
        length = max(shape.least("minItems"), index + 1)
        step = ANY_ITEM if is_last else ("prefixItems", str(index))
        for gap in self._between(shape.item(index), other.item(index)):
            yield gap.within(step, lambda v: self._values.array_with(shape, length, {index: v}))

    def _of_rules(self, shape: Shape, other: Shape) -> Iterator[Gap]:
        """Conditions such as `if` and `not` are compared as wholes."""
        mine = [self._first.standalone(rule) for rule in shape.rules] if other.rules else []
        for rule in other.rules:
            alone = self._second.standalone(rule)
            if _text(alone) not in map(_text, mine) and not covers(alone, shape.schema):
                words = phrases.rules(shape.rules), phrases.rules(other.rules)
                yield Gap(Kind.LIMITS, *words, self._breaking(shape, alone))

    def _breaking(self, shape: Shape, rule: Schema) -> Callable[[], Iterator[Any]]:
        def candidates() -> Iterator[Any]:
            values = islice(self._values.of_shape(shape), 200)
            if "maxProperties" in rule and is_map(shape):
                keys = islice(self._values.keys(shape), int(rule["maxProperties"]) + 1)
                values = islice(chain(self._values.object_with(shape, {}, keys), values), 200)
            validator = exact_validator(rule)
            return (value for value in values if validator and validator.accepts(value) is False)

        return candidates


def _text(value: Any) -> str:
    """Unlike the values themselves, their texts tell true from 1."""
    return json.dumps(value, sort_keys=True)


def _all_refuse(shapes: list[Shape], value: Any) -> bool:
    return all(shape.accepts(value) is False for shape in shapes)


def _filtered(
    gap: Gap, others: list[Shape], more: Callable[[], Iterable[Any]]
) -> Callable[[], Iterator[Any]]:
    """The candidates that no branch of a union accepts."""
    return lambda: chain((v for v in gap.candidates() if _all_refuse(others, v)), more())


def _as_one(gaps: list[Gap]) -> Gap:
    words = phrases.either(list(dict.fromkeys(gap.first for gap in gaps)))
    return Gap(Kind.VALUES, words, "", lambda: chain.from_iterable(g.candidates() for g in gaps))
