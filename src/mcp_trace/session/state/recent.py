"""A bounded memory, so that what checks remember does not grow with the trace."""

from collections import OrderedDict
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Recent(OrderedDict[K, V]):
    """Forgets its oldest entries. Once it `has_forgotten`, a missing key shows nothing."""

    def __init__(self, most: int = 10_000) -> None:
        super().__init__()
        self._most = most
        self.has_forgotten = False

    def put(self, key: K, value: V) -> None:
        self[key] = value
        if len(self) > self._most:
            self.popitem(last=False)
            self.has_forgotten = True
