"""Sets apart the HTTP exchanges that are not MCP, as either their request or response shows."""

from collections.abc import Callable
from typing import Final

from mcp_trace.session.http.flows import HttpFlows
from mcp_trace.session.http.inference import Inference
from mcp_trace.session.http.parts import lower_names
from mcp_trace.session.subjects import CLIENT, SERVER, HttpRequest, SideFetch
from mcp_trace.trace.events import TO_SERVER, Event

WELL_KNOWN: Final = "/.well-known/"
_MOST_KEPT: Final = 256


class SideFetches:
    def __init__(
        self,
        flows: HttpFlows,
        inference: Inference,
        withdraw: Callable[[int | None], HttpRequest | None],
    ) -> None:
        self._flows = flows
        self._inference = inference
        self._withdraw = withdraw
        """Takes back a request that looked like MCP until its response showed otherwise."""
        self.requests: dict[int | None, SideFetch] = {}
        """The key is the exchange number, or None for the latest unanswered fetch without one."""
        self._unnumbered: list[SideFetch] = []
        self._statuses_owed = 0
        self._some_left_to_inference = False
        """Fetches that were left to inference may still be answered."""

    def take(self, event: Event) -> bool:
        """Takes a request or response if it belongs to a side fetch, and says whether it did."""
        if event.direction == TO_SERVER:
            return self._take_request(event)
        return self._take_response(event)

    def _take_request(self, event: Event) -> bool:
        number, path = event.exchange, event.path
        if path is None and WELL_KNOWN in (event.target_path or ""):
            path = event.target_path
        if path is None:
            self.requests.pop(number, None)
            if number is None:
                self._leave_to_inference()
            return False
        request = self._deliver_request(event, path)
        if number is None:
            self._unnumbered = [*self._unnumbered[-_MOST_KEPT:], request]
            self._statuses_owed += 1
        return True

    def _take_response(self, event: Event) -> bool:
        number, path = event.exchange, event.path
        request = self.requests.get(number)
        if request is None:
            if path is None and event.document is None:
                return False
            if mistaken := self._withdraw(number):
                request = self._deliver_request(mistaken.event, path or "")
            if number is None:
                self.requests.pop(None, None)
        elif number is None:
            if path is None and event.document is None and self._inference.owes_status:
                self._leave_to_inference()
                return False
            request = self._pair_unnumbered(path)
        if path := path or (request.path if request else None):
            headers = lower_names(event.headers)
            self._flows.add_side_fetch(SideFetch(event, SERVER, None, path, headers, request))
        return True

    def _deliver_request(self, event: Event, path: str) -> SideFetch:
        headers = lower_names(event.headers)
        request = SideFetch(event, CLIENT, None, path, headers)
        self.requests[event.exchange] = request
        if len(self.requests) > _MOST_KEPT:
            del self.requests[next(iter(self.requests))]
        self._flows.add_side_fetch(request)
        return request

    def _pair_unnumbered(self, path: str | None) -> SideFetch | None:
        """Of fetches that overlap, only a `path` on the response says which one it answers."""
        candidates = [request for request in self._unnumbered if path in (None, request.path)]
        self._some_left_to_inference &= self._inference.owes_status
        if path is None and self._some_left_to_inference:
            candidates = []
        self._statuses_owed -= 1
        if self._statuses_owed <= 0:
            self._forget_unnumbered()
        return candidates[0] if len(candidates) == 1 else None

    def _leave_to_inference(self) -> None:
        """A fetch overlaps an MCP request, so a status without a path may answer either."""
        self._some_left_to_inference = self._statuses_owed > 0 or (
            self._some_left_to_inference and self._inference.owes_status
        )
        self._inference.expect_side_fetches(self._statuses_owed)
        self._forget_unnumbered()

    def _forget_unnumbered(self) -> None:
        self._unnumbered, self._statuses_owed = [], 0
        self.requests.pop(None, None)
