"""Small values that fit a JSON Schema: the probe's arguments, and witnesses of a change."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any, Final

from mcp_trace.protocol.json_values import Json
from mcp_trace.protocol.schemas import scalars
from mcp_trace.protocol.schemas.dialects import DEFAULT
from mcp_trace.protocol.schemas.exact import exact_validator
from mcp_trace.protocol.schemas.normal import value_key
from mcp_trace.protocol.schemas.patterns import samples
from mcp_trace.protocol.schemas.shapes import Document, Parts, Shape, TooComplex

_STRINGS: Final = {"type": ["string"]}
_TRIES: Final = 40
_VALUES_PER_MEMBER: Final = 6


def example_object(schema: Any, also: frozenset[str] = frozenset()) -> Json | None:
    """An object with the required members and those named in `also`; None if none was found."""
    return next(example_objects(schema, also), None)


def example_objects(schema: Any, also: frozenset[str] = frozenset()) -> Iterator[Json]:
    """Such objects, the smallest first. For an invalid schema they are a best guess."""
    validator = exact_validator(schema)
    try:
        document = Document(schema, validator.dialect if validator else DEFAULT)
        values = Values(document, also=also)
        shapes = (shape for shape in document.shapes((document.root,)) if shape.type == "object")
        for shape in shapes:
            for value in islice(values.objects(shape), _TRIES):
                if validator is None or validator.accepts(value) is not False:
                    yield value
    except (TooComplex, RecursionError, OverflowError):
        return


class Values:
    """Makes values for the parts of one document. Each method yields none if it finds none.

    No string or array is longer than `longest`. Optional members named in `also` are filled in.
    """

    def __init__(
        self, document: Document, longest: int = 1024, also: frozenset[str] = frozenset()
    ) -> None:
        self._document = document
        self._longest = longest
        self._also = also
        self._being_built: set[object] = set()

    def of(self, parts: Parts, name: str = "") -> Iterator[Any]:
        """One value of each shape, and then the rest. `name` is that of the member."""
        streams = []
        for shape in self._document.shapes(parts):
            streams.append(self.of_shape(shape, name))
            yield from islice(streams[-1], 1)
        yield from chain(*streams)

    def of_shape(self, shape: Shape, name: str = "", near: Iterable[float] = ()) -> Iterator[Any]:
        """Distinct values. `near` holds numbers, or lengths of strings, that are worth a try."""
        # The schema's own examples are often invalid.
        given = chain(shape.all("default"), *shape.all("examples"))
        sure = (value for value in given if shape.accepts(value))
        is_built_to_fit = shape.type in ("object", "array") and shape.listed is None
        is_checked = not is_built_to_fit or shape.rules
        made = self._candidates(shape, name, list(near))
        fitting = (v for v in made if not is_checked or shape.accepts(v) is not False)
        seen = set()
        for value in chain(sure, fitting):
            if (key := value_key(value)) not in seen:
                seen.add(key)
                yield value

    def _candidates(self, shape: Shape, name: str, near: list[float]) -> Iterable[Any]:
        if shape.listed is not None:
            return shape.listed.values()
        if shape.type == "string":
            return scalars.strings(shape, name, map(int, near), self._longest)
        if shape.type == "number":
            return scalars.numbers(shape, near, self._longest)
        if shape.key in self._being_built:
            return ()
        return self.objects(shape) if shape.type == "object" else self._arrays(shape, name)

    def objects(self, shape: Shape) -> Iterator[Json]:
        """The smallest object, then with one more member, with all, and with other values."""
        yield from self.object_with(shape, {})
        optional = [name for name in shape.declared if name not in shape.required]
        for name in optional:
            yield from self.object_with(shape, {}, [name])
        yield from self.object_with(shape, {}, optional)
        for name in shape.declared:
            for value in self._inside(shape, shape.member(name), name, _VALUES_PER_MEMBER):
                yield from self.object_with(shape, {name: value})

    def object_with(self, shape: Shape, given: Json, more: Iterable[str] = ()) -> Iterator[Json]:
        """The smallest object that holds these members, and values for those named in `more`."""
        wanted = (name for name in shape.declared if name in self._also)
        names = dict.fromkeys([*shape.required, *wanted, *given, *more])
        for needs in shape.all("dependentRequired"):
            names |= dict.fromkeys(other for name in list(names) for other in needs.get(name, ()))
        if (missing := min(shape.least("minProperties"), self._longest) - len(names)) > 0:
            spare = (n for n in chain(shape.declared, self.keys(shape)) if n not in names)
            names |= dict.fromkeys(islice(spare, missing))
        built = {}
        for name in names:
            found = (
                [given[name]] if name in given else self._inside(shape, shape.member(name), name)
            )
            if not found:
                return
            built[name] = found[0]
        yield built

    def keys(self, shape: Shape) -> Iterator[str]:
        """Names for the members of a map."""
        patterns = (pattern for named in shape.all("patternProperties") for pattern in named)
        matching = (key for pattern in patterns for key in samples(pattern)[:_VALUES_PER_MEMBER])
        is_open = self._document.shapes(tuple(shape.all("additionalProperties")))
        others = self.of((_STRINGS, *shape.all("propertyNames"))) if is_open else ()
        for key in chain(matching, others):
            if key not in shape.declared and self._document.shapes(shape.member(key)):
                yield key

    def _arrays(self, shape: Shape, name: str) -> Iterator[list[Any]]:
        # A server does more with one item than with none.
        least = shape.least("minItems")
        usual = int(min(max(least, shape.fixed_items or 1), shape.most_items))
        for length in dict.fromkeys((usual, least, usual + 1)):
            yield from self.array_with(shape, length, {}, name)
        if usual:
            for parts in (shape.item(0), (*shape.item(0), *shape.all("contains"))):
                for value in self._inside(shape, parts, name, _VALUES_PER_MEMBER):
                    yield from self.array_with(shape, usual, {0: value}, name)

    def array_with(
        self, shape: Shape, length: int, given: Mapping[int, Any], name: str = ""
    ) -> Iterator[list[Any]]:
        """An array of this length that holds these items."""
        if not shape.least("minItems") <= length <= min(shape.most_items, self._longest):
            return
        is_unique = bool(shape.all("uniqueItems"))
        taken = set(map(value_key, given.values()))
        built: list[Any] = []
        choices: Iterator[Any] = iter(())
        for index in range(length):
            self._document.spend()
            if index <= shape.fixed_items:
                found = self._inside(shape, shape.item(index), name, length if is_unique else 1)
                unused = (value for value in found if value_key(value) not in taken)
                choices = unused if is_unique else iter(found * length)
            picked = [given[index]] if index in given else list(islice(choices, 1))
            if not picked:
                return
            built += picked
            if is_unique:
                taken.add(value_key(picked[0]))
        yield built

    def _inside(self, shape: Shape, parts: Parts, name: str, count: int = 1) -> list[Any]:
        """Values for a member or item. None holds the shape again, so that recursion ends."""
        self._document.spend(5)
        is_outermost = shape.key not in self._being_built
        self._being_built.add(shape.key)
        try:
            return list(islice(self.of(parts, name), count))
        finally:
            if is_outermost:
                self._being_built.remove(shape.key)
