"""Tells a status 500 that one request provoked from that of a server which is out of order."""

from collections.abc import Hashable
from typing import Final

from mcp_trace.protocol.names import NAMED_CALLS, OPENERS
from mcp_trace.session.listeners import http_response, result
from mcp_trace.session.memos import Recent, TraceMemo, remember
from mcp_trace.session.subjects import SERVER, HttpResponse, Result, Session

_OUT_OF_ORDER: Final = (500, 502, 503, 504)


class Outages(TraceMemo):
    def __init__(self) -> None:
        self._suspects: Recent[HttpResponse, Hashable] = Recent(1000)
        self.has_worked = False
        """The server has answered `initialize` or `server/discover`."""
        self.has_failed = False
        """A request that gave no cause for it got a status of 500 or more."""

    def suspect(self, response: HttpResponse, cause: Hashable) -> None:
        """Notes what may have provoked a 500. Only the first cause counts."""
        if response not in self._suspects:
            self._suspects.put(response, cause)

    def is_suspect(self, response: HttpResponse) -> bool:
        return response in self._suspects

    def confirmed(self, session: Session, cause: Hashable) -> list[HttpResponse]:
        """The 500s of a session that had this cause, if the server worked otherwise."""
        if self.has_failed or not self.has_worked:
            return []
        return [r for r, why in self._suspects.items() if r.session is session and why == cause]


@remember(on=result(*OPENERS, by=SERVER))
def note_working_server(answer: Result, outages: Outages) -> None:
    outages.has_worked = True


@remember(on=http_response("POST", statuses=_OUT_OF_ORDER))
def note_outage(response: HttpResponse, outages: Outages) -> None:
    """A tool, prompt or resource may fail while the server works."""
    is_handlers = any(call.method in NAMED_CALLS for call in response.exchange.calls)
    if not (is_handlers or response.is_deliberate or outages.is_suspect(response)):
        outages.has_failed = True
