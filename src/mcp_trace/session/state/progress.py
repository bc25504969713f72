"""Which request each progress token belongs to."""

from collections.abc import Hashable
from typing import Final, NamedTuple

from mcp_trace.protocol import extensions
from mcp_trace.protocol.ids import id_key
from mcp_trace.session.context import Evidence
from mcp_trace.session.listeners import request
from mcp_trace.session.memos import Memo, Recent, remember
from mcp_trace.session.subjects import PEER, SERVER, Exchange, Notification, Party, Request

TOKEN_MEMBER: Final = "progressToken"
_MOST_TOKENS: Final = 1000


class _TokenUse(NamedTuple):
    request: Request
    is_shared: bool
    """An earlier request with this token may still be reporting."""


class Report(NamedTuple):
    value: float
    line: int
    exchange: Exchange | None


class ProgressTokens(Memo):
    """The latest request that gave each progress token, by the party that gave it."""

    def __init__(self) -> None:
        self.given: Recent[tuple[Party, Hashable], _TokenUse] = Recent(_MOST_TOKENS)
        self.reports: Recent[int, Report] = Recent(_MOST_TOKENS)
        """The latest progress of each request, by the request's `seq`."""

    def owner(self, progress: Notification) -> Request | None:
        """The request whose progress this reports, or None if there is any doubt."""
        token = progress.params.get(TOKEN_MEMBER)
        if token is None:
            return None
        key, exchange = id_key(token), progress.exchange
        if exchange is not None and exchange.numbered and progress.sender == SERVER:
            own = exchange.message
            if type(own) is Request and id_key(own.meta.get(TOKEN_MEMBER)) == key:
                return own
        use = self.given.get((PEER[progress.sender], key))
        if use is None or use.is_shared or not progress.session.has(Evidence.COMPLETE):
            return None
        return use.request


@remember(on=request(having="_meta"))
def note_progress_token(asked: Request, tokens: ProgressTokens) -> None:
    token = asked.meta.get(TOKEN_MEMBER)
    if token is not None:
        key = (asked.sender, id_key(token))
        earlier = tokens.given.pop(key, None)
        is_shared = earlier is not None and (
            earlier.is_shared or not earlier.request.answered or may_be_task(earlier.request)
        )
        tokens.given.put(key, _TokenUse(asked, is_shared))


def may_be_task(asked: Request) -> bool:
    """The progress token of a task stays in use after the response to its request."""
    if not asked.session.traits.has_handshake:
        return extensions.TASKS in extensions.declared_in(asked.client_capabilities)
    return asked.session.traits.has_core_tasks and "task" in asked.params
