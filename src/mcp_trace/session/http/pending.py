"""What is still to be answered in HTTP traffic that has no `exchange` numbers."""

from collections.abc import Hashable
from itertools import islice
from typing import Final

from mcp_trace.session.context import Evidence
from mcp_trace.session.flow import Flow
from mcp_trace.session.http.parts import FlowExchange
from mcp_trace.session.subjects import Body, Error, Exchange, Junk, Request, Response, Result

WINDOW: Final = 64
"""How many overlapping exchanges are compared. Older ones can no longer be told apart."""


class PendingAnswers:
    """The unanswered requests of all flows, and the HTTP refusals whose body may still come."""

    def __init__(self) -> None:
        self._by_key: dict[Hashable, list[tuple[Flow, Request]]] = {}
        self.count_by_flow: dict[Flow, int] = {}
        self._refusals: list[FlowExchange] = []

    def add_request(self, flow: Flow, request: Request) -> None:
        self._by_key.setdefault(request.key, []).append((flow, request))
        self.count_by_flow[flow] = self.count_by_flow.get(flow, 0) + 1

    def remove_request(self, request: Request) -> None:
        asked = self._by_key.get(request.key, [])
        for index, (flow, other) in enumerate(asked):
            if other is request:
                del asked[index]
                if not asked:
                    del self._by_key[request.key]
                self.count_by_flow[flow] -= 1
                if not self.count_by_flow[flow]:
                    del self.count_by_flow[flow]
                return

    def latest_flows(self) -> list[Flow]:
        return list(islice(reversed(self.count_by_flow), WINDOW))

    def pair(self, response: Response) -> list[Flow]:
        """Returns the flows that await a response's ID, and sets its exchange if that is sure."""
        candidates = self._by_key.get(response.key, [])[:WINDOW]
        if not candidates:
            return []
        _, first = candidates[0]
        if len(candidates) == 1 and not (
            first.has_twin or self._may_refuse_another(response, first)
        ):
            response.exchange = first.exchange
        else:
            for flow, request in candidates:
                request.has_twin = True
                if Evidence.ONE_CLIENT not in flow.evidence:
                    flow.mark_ambiguous()  # We cannot tell which client got this answer.
        self.remove_request(first)
        return [flow for flow, _ in candidates]

    def note_status(self, exchange: FlowExchange) -> None:
        if (exchange.status or 0) >= 300:
            self._refusals = [*self._refusals[-WINDOW:], exchange]
        self._refusals = [r for r in self._refusals if _may_have_body(r, after=exchange)]

    def take_refusals_for(self, body: Body) -> list[FlowExchange]:
        """Returns the refusals whose body this may be. The first of them stops waiting for one."""
        if not self._refusals or not isinstance(body, Junk | Response):
            return []
        key = body.key if isinstance(body, Response) else None
        same_id = [r for r in self._refusals if any(call.key == key for call in r.calls)]
        if type(body) is Result and not same_id:
            return []
        if key in self._by_key and not (same_id and type(body) is Error):
            return []
        candidates = same_id or list(self._refusals)
        self._refusals.remove(candidates[0])
        return candidates

    def _may_refuse_another(self, answer: Response, asked: Request) -> bool:
        """Whether an error may be the body of a refusal whose request we do not know."""
        if type(answer) is not Error or (asked.exchange and asked.exchange.response):
            return False
        return any(
            r.request is None and r.response and r.response.seq > asked.seq for r in self._refusals
        )


def _may_have_body(refusal: Exchange, after: Exchange) -> bool:
    """If a refusal announced no body, we stop waiting once a later request has its status."""
    response = refusal.response
    if response is None or after.request is None or after.request.seq < response.seq:
        return True
    is_empty = (response.headers or {}).get("content-length") == "0"
    return response.media_type is not None and not is_empty
