"""The kinds of shape. Each gives pydantic a strict schema, and explains a value that fails it."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any, Final, NamedTuple

from pydantic_core import CoreSchema, SchemaValidator
from pydantic_core import core_schema as core

Path = tuple[str | int, ...]
MISSING: Final = object()


class Fault(NamedTuple):
    path: Path
    found: object
    """`MISSING` where a required member is absent."""
    expected: str
    is_optional: bool = False

    def words(self, quote: Callable[[object], str]) -> str:
        """What follows the member's name in a sentence."""
        found = self.found
        if found is None and self.is_optional:
            return f"is null; leave it out, or make it {self.expected}"
        if found is MISSING:
            seen = "missing"
        elif type(found) is list:
            seen = f"an array of {len(found)} item{'' if len(found) == 1 else 's'}"
        else:
            seen = f"the string {quote(found)}" if type(found) is str else quote(found)
        return f"is {seen}; it must be {self.expected}"


class Shape:
    def __init__(self, expected: str, schema: Callable[[], CoreSchema]) -> None:
        self.expected = expected
        self.schema = schema

    @cached_property
    def accepts(self) -> Callable[[object], bool]:
        return SchemaValidator(self.schema()).isinstance_python

    def faults(self, value: object, path: Path = ()) -> Iterator[Fault]:
        if not self.accepts(value):
            yield from self.explain(value, path)

    def explain(self, value: Any, path: Path) -> Iterator[Fault]:
        """The innermost faults of a value that was refused."""
        yield Fault(path, value, self.expected)


class Array(Shape):
    def __init__(self, item: Shape, most: int | None = None) -> None:
        super().__init__(
            "an array" if most is None else f"an array of at most {most} items",
            lambda: core.list_schema(item.schema(), max_length=most, strict=True, fail_fast=True),
        )
        self._item, self._most = item, most

    def explain(self, value: Any, path: Path) -> Iterator[Fault]:
        if type(value) is not list or (self._most is not None and len(value) > self._most):
            yield Fault(path, value, self.expected)
            return
        for index, item in enumerate(value):
            yield from self._item.faults(item, (*path, index))


class Map(Shape):
    def __init__(self, item: Shape) -> None:
        super().__init__("an object", lambda: core.dict_schema(None, item.schema(), strict=True))
        self._item = item

    def explain(self, value: Any, path: Path) -> Iterator[Fault]:
        if type(value) is not dict:
            yield Fault(path, value, self.expected)
            return
        for key, item in value.items():
            yield from self._item.faults(item, (*path, key))


Members = Mapping[str, Shape]
"""A name that ends in `?` is optional. A later entry replaces an earlier one of the same name."""


class Object(Shape):
    """Members that it does not name are allowed."""

    def __init__(self, *groups: Members) -> None:
        super().__init__("an object", self._schema)
        self._groups = groups

    @cached_property
    def _members(self) -> dict[str, tuple[Shape, bool]]:
        return {
            name.removesuffix("?"): (shape, name.endswith("?"))
            for group in self._groups
            for name, shape in group.items()
        }

    def _schema(self) -> CoreSchema:
        fields = {
            name: core.typed_dict_field(shape.schema(), required=not is_optional)
            for name, (shape, is_optional) in self._members.items()
        }
        return core.typed_dict_schema(fields, strict=True, extra_behavior="ignore")

    def explain(self, value: Any, path: Path) -> Iterator[Fault]:
        if type(value) is not dict:
            yield Fault(path, value, self.expected)
            return
        for name, (shape, is_optional) in self._members.items():
            at = (*path, name)
            if name in value:
                for fault in shape.faults(value[name], at):
                    yield fault._replace(is_optional=is_optional) if fault.path == at else fault
            elif not is_optional:
                yield Fault(at, MISSING, shape.expected)


class Tagged(Shape):
    """Objects that are told apart by the value of one member."""

    def __init__(self, tag: str, branches: Members) -> None:
        super().__init__("an object", self._schema)
        self._tag, self._branches = tag, branches

    def _schema(self) -> CoreSchema:
        choices = {name: branch.schema() for name, branch in self._branches.items()}
        return core.tagged_union_schema(choices, self._tag, strict=True, from_attributes=False)

    def explain(self, value: Any, path: Path) -> Iterator[Fault]:
        if type(value) is not dict:
            yield Fault(path, value, self.expected)
        elif type(tag := value.get(self._tag, MISSING)) is str and tag in self._branches:
            yield from self._branches[tag].explain(value, path)
        else:
            yield Fault((*path, self._tag), tag, one_of(*self._branches).expected)


class Either(Shape):
    """Any branch will do. A refused value is held against the first branch whose hint it has:
    the name of a member, or a test."""

    def __init__(self, expected: str, *branches: tuple[str | Callable[[Any], bool], Shape]) -> None:
        super().__init__(expected, lambda: _union(*(shape.schema() for _, shape in branches)))
        self._branches = branches

    def explain(self, value: Any, path: Path) -> Iterator[Fault]:
        for hint, shape in self._branches:
            if (type(value) is dict and hint in value) if isinstance(hint, str) else hint(value):
                return shape.explain(value, path)
        return super().explain(value, path)


def is_object(value: object) -> bool:
    return type(value) is dict


def is_array(value: object) -> bool:
    return type(value) is list


def one_of(*words: str) -> Shape:
    quoted = [f'"{word}"' for word in words]
    expected = " or ".join(filter(None, (", ".join(quoted[:-1]), quoted[-1])))
    return Shape(expected, lambda: core.literal_schema(list(words)))


def any_of(expected: str, *shapes: Shape) -> Shape:
    return Shape(expected, lambda: _union(*(shape.schema() for shape in shapes)))


def _union(*choices: CoreSchema) -> CoreSchema:
    return core.union_schema(list(choices), mode="left_to_right")


def _whole(value: float) -> float:
    if not value.is_integer():
        raise ValueError("it has a fraction")
    return value


def _integer(least: int | None = None) -> CoreSchema:
    """To JSON Schema, 60000.0 is an integer."""
    spelled_as_float = core.float_schema(strict=True, ge=least)
    return _union(
        core.int_schema(strict=True, ge=least),
        core.no_info_after_validator_function(_whole, spelled_as_float),
    )


ANYTHING: Final = Shape("any JSON value", core.any_schema)
NULL: Final = Shape("null", core.none_schema)
STRING: Final = Shape("a string", lambda: core.is_instance_schema(str))
BOOLEAN: Final = Shape("true or false", lambda: core.bool_schema(strict=True))
OBJECT: Final = Shape("an object", lambda: core.is_instance_schema(dict))
INTEGER: Final = Shape("an integer", _integer)
COUNT: Final = Shape("an integer of 0 or more", lambda: _integer(0))
NUMBER: Final = Shape(
    "a number", lambda: _union(core.float_schema(strict=True), core.int_schema(strict=True))
)
FRACTION: Final = Shape("a number from 0 to 1", lambda: core.float_schema(strict=True, ge=0, le=1))
STRINGS: Final = Array(STRING)
IDENTIFIER: Final = any_of("a string or an integer", STRING, INTEGER)
