"""What a trace shows of the origins that its server allows."""

from mcp_trace.session.listeners import error, http_request
from mcp_trace.session.memos import Recent, TraceMemo, remember
from mcp_trace.session.messages import error_text
from mcp_trace.session.subjects import SERVER, Error, HttpRequest


class KnownOrigins(TraceMemo):
    def __init__(self) -> None:
        self.seen: Recent[str, None] = Recent(100)
        """The origins of ordinary requests.

        A deliberate fault with one of these tests something else.
        """
        self.forbidden: Recent[str, None] = Recent(100)
        """Each origin that the server said it does not allow, with the host that said so."""


@remember(on=http_request("POST", having="origin"))
def note_ordinary_origin(asked: HttpRequest, known: KnownOrigins) -> None:
    if asked.headers and not asked.is_deliberate:
        known.seen.put(asked.headers["origin"], None)


@remember(on=error(by=SERVER))
def note_forbidden_origin(refusal: Error, known: KnownOrigins) -> None:
    exchange = refusal.exchange
    if exchange is None or exchange.request is None or exchange.status != 403:
        return
    if "origin" in error_text(refusal):
        known.forbidden.put(origin_at_host(exchange.request), None)


def origin_at_host(asked: HttpRequest) -> str:
    return f"{asked.exchange.header('origin')} {asked.exchange.header('host')}"
