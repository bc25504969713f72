"""Pairs responses with the requests of one party."""

from collections.abc import Hashable

from mcp_trace.session.subjects import Error, Request, Response


class InFlight:
    """The requests that one party has sent and that are still owed an answer."""

    __slots__ = ("_unpairable", "last_stray_seq", "requests")

    def __init__(self) -> None:
        self.requests: dict[Hashable, Request] = {}
        self._unpairable: dict[Hashable, int] = {}
        self.last_stray_seq = -1
        """The peer's latest junk or unpaired response: it may have answered anything before it."""

    def add_twin(self, request: Request) -> None:
        self.requests[request.key].has_twin = request.has_twin = True
        self.requests[request.key] = request
        self.tolerate(request.key)

    def tolerate(self, key: Hashable) -> None:
        """Something that is not in flight carried this ID, so a response to it is no fault."""
        self._unpairable[key] = self._unpairable.get(key, 0) + 1

    def remove(self, request: Request) -> None:
        if self.requests.get(request.key) is request:
            del self.requests[request.key]
        elif request.has_twin:
            self._take_unpairable(request.key)

    def expects(self, key: Hashable) -> bool:
        return key in self.requests or key in self._unpairable

    def pair(self, response: Response) -> Request | None:
        """Finds the request that a response answers, and takes it out of flight."""
        key, exchange = response.key, response.exchange
        if exchange is not None:
            asked = exchange.message
            if (
                type(asked) is Request
                and asked.sender != response.sender
                and asked.session is response.session
                and not asked.answered
                and (asked.key == key or (key is None and type(response) is Error))
            ):
                self.remove(asked)
                return asked
        request = self.requests.pop(key, None)
        if request is not None and not request.has_twin:
            return request
        response.in_doubt = request is not None or self._take_unpairable(key)
        if not response.in_doubt:
            self.last_stray_seq = response.seq
        return None

    def may_have_ended(self, request: Request) -> bool:
        """It is in flight on paper, but a twin's answer or a garbled one may have been its own."""
        return request.has_twin or request.seq < self.last_stray_seq

    def _take_unpairable(self, key: Hashable) -> bool:
        count = self._unpairable.pop(key, 0)
        if count > 1:
            self._unpairable[key] = count - 1
        return count > 0
