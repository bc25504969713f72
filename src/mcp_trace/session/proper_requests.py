"""Tells a refusal that says something of the server from one that the client brought on itself."""

from typing import Final

from mcp_trace.protocol.names import CAPABILITIES_KEY, SESSION_HEADER, VERSION_KEY
from mcp_trace.session.exchanges import has_other_flaw, lacks_header
from mcp_trace.session.messages import is_well_formed
from mcp_trace.session.subjects import Request

_CLIENTS_FAULT: Final = (307, 308, 401, 403, 406, 415)
"""After these statuses the client has to ask again, in another way."""


def is_proper(asked: Request) -> bool:
    """Whether nothing in the request, or in its timing, gave the server a reason to refuse it."""
    session, exchange = asked.session, asked.exchange
    if asked.is_deliberate or asked.pointer or not is_well_formed(asked) or session.terminated:
        return False
    if session.traits.has_handshake:
        if session.initialized is None or asked.seq < session.initialized.seq:
            return False
    elif asked.meta.get(VERSION_KEY) != session.revision or CAPABILITIES_KEY not in asked.meta:
        return False
    if exchange is None or exchange.request is None:
        return True
    if exchange.status in _CLIENTS_FAULT:
        return False
    if session.id and lacks_header(exchange.request, SESSION_HEADER):
        return False
    return exchange.status != 400 or not has_other_flaw(exchange.request)
