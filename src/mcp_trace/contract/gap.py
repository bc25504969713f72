"""A place where one schema may refuse what another accepts, or says something else."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from itertools import chain, islice
from typing import Any, Final

ANY_KEY: Final = ("additionalProperties",)
ANY_ITEM: Final = ("items",)
Step = tuple[str, ...]
"""Such as `("properties", "city")`, `("prefixItems", "0")` or one of the two above."""

_MOST_CANDIDATES: Final = 8


class Kind(Enum):
    """What the second schema does, compared with the first."""

    VALUES = auto()
    """It lacks a type, a listed value or a branch of a union."""
    LIMITS = auto()
    """It has other bounds, patterns or conditions."""
    REQUIRES = auto()
    """It requires a member that is optional in the first."""
    REQUIRES_UNKNOWN = auto()
    """It requires a member that the first does not declare."""
    REFUSES = auto()
    """It is closed, and lacks a member of the first."""
    IGNORES = auto()
    """It is open, and lacks a member of the first."""
    CLOSES = auto()
    """It refuses undeclared members, and the first is open."""
    RESTRICTS = auto()
    """It limits undeclared members, and the first is open."""
    FORMAT = auto()
    DESCRIPTION = auto()
    DEFAULT = auto()


REFUSALS: Final = (Kind.VALUES, Kind.LIMITS, Kind.REQUIRES, Kind.REQUIRES_UNKNOWN, Kind.REFUSES)
WORDING: Final = (Kind.DESCRIPTION, Kind.DEFAULT)


@dataclass(frozen=True)
class Gap:
    kind: Kind
    first: str = ""
    second: str = ""
    """What each schema says here, in words."""
    candidates: Callable[[], Iterable[Any]] = tuple
    """Makes values that the first schema should accept and the second refuse."""
    path: tuple[Step, ...] = ()
    origin: object = field(default_factory=object)
    """It is the same for all the paths that lead to one place through references."""

    def repeats(self, other: "Gap") -> bool:
        """Whether this is the other gap again, further down a recursive schema."""
        above = other.path[:-1]
        is_below = len(self.path) > len(other.path) and self.path[: len(above)] == above
        return self.origin is other.origin and is_below

    def within(self, step: Step, wrap: Callable[[Any], Iterable[Any]]) -> "Gap":
        """The gap as the enclosing object or array sees it. `wrap` builds that around a value."""

        def candidates() -> Iterator[Any]:
            return chain.from_iterable(map(wrap, islice(self.candidates(), _MOST_CANDIDATES)))

        return replace(self, path=(step, *self.path), candidates=candidates)
