"""The requests that one party has sent and that have no answer yet."""

from collections.abc import Hashable
from typing import Generic, Protocol, TypeVar


class _Request(Protocol):
    key: Hashable
    has_twin: bool

    @property
    def seq(self) -> int: ...


R = TypeVar("R", bound=_Request)


class InFlight(Generic[R]):
    def __init__(self) -> None:
        self.requests: dict[Hashable, R] = {}
        self._tolerated: dict[Hashable, int] = {}
        self.last_stray_seq = -1
        """The peer's latest junk or unpaired response. It may have answered any earlier request."""

    def add_twin(self, request: R) -> None:
        """Adds a request whose ID is already in flight."""
        self.requests[request.key].has_twin = request.has_twin = True
        self.requests[request.key] = request
        self.tolerate(request.key)

    def tolerate(self, key: Hashable) -> None:
        """Allows one response with this ID, though it cannot be paired with a request."""
        self._tolerated[key] = self._tolerated.get(key, 0) + 1

    def take_tolerated(self, key: Hashable) -> bool:
        """Whether such a response was allowed. Each allowance can be used once."""
        count = self._tolerated.pop(key, 0)
        if count > 1:
            self._tolerated[key] = count - 1
        return count > 0

    def remove(self, request: R) -> None:
        if self.requests.get(request.key) is request:
            del self.requests[request.key]
        elif request.has_twin:
            self.take_tolerated(request.key)

    def expects(self, key: Hashable) -> bool:
        return key in self.requests or key in self._tolerated

    def may_have_ended(self, request: R) -> bool:
        """Whether a response that we could not pair may have been the answer to this request."""
        return request.has_twin or request.seq < self.last_stray_seq
