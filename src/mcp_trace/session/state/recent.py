"""A dictionary of limited size, so that memos do not grow with the trace."""

from collections import OrderedDict
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Recent(OrderedDict[K, V]):
    """Drops its oldest entry when full. Once it `has_forgotten`, a missing key proves nothing."""

    def __init__(self, most: int = 10_000) -> None:
        super().__init__()
        self._most = most
        self.has_forgotten = False

    def put(self, key: K, value: V) -> None:
        self[key] = value
        if len(self) > self._most:
            self.popitem(last=False)
            self.has_forgotten = True
