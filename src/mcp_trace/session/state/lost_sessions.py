"""The sessions that the server has answered with 404."""

from mcp_trace.protocol.names import (
    INVALID_PARAMS,
    METHOD_NOT_FOUND,
    RESOURCE_NOT_FOUND,
    SESSION_HEADER,
)
from mcp_trace.session.listeners import error, http_response
from mcp_trace.session.memos import Recent, TraceMemo, remember
from mcp_trace.session.subjects import SERVER, Error, HttpResponse


class LostSessions(TraceMemo):
    """The sessions on which a POST got 404. The client's next session needs to know them."""

    def __init__(self) -> None:
        self.first: Recent[str | None, HttpResponse] = Recent(1000)
        self.again: Recent[str | None, int] = Recent(1000)
        """The `seq` of a second 404, given to a request that was sent after the first 404."""
        self.awaits_restart = False
        """No new `initialize` has followed the latest 404."""


class Replicas(TraceMemo):
    take_turns = False
    """A session was served after a 404, so any other 404 may have the same cause."""


@remember(on=http_response("POST", statuses=(404,)))
def note_lost_session(response: HttpResponse, lost: LostSessions) -> None:
    request, name = response.exchange.request, response.exchange.header(SESSION_HEADER)
    if request is None or name is None or request.is_deliberate:
        return
    lost.awaits_restart = True
    if name not in lost.first:
        lost.first.put(name, response)
    elif request.seq > lost.first[name].seq and name not in lost.again:
        lost.again.put(name, response.seq)


@remember(on=error(by=SERVER, codes=(METHOD_NOT_FOUND, INVALID_PARAMS, RESOURCE_NOT_FOUND)))
def note_other_meaning_of_404(refusal: Error, lost: LostSessions) -> None:
    """With these errors a 404 means that the method or resource is missing, not the session."""
    name = refusal.exchange.header(SESSION_HEADER) if refusal.exchange else None
    if name in lost.first and lost.first[name].exchange is refusal.exchange:
        del lost.first[name]
