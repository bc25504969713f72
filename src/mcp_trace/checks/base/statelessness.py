"""A stateless server needs nothing from earlier requests, such as a handshake."""

import re
from typing import Final

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, quote
from mcp_trace.protocol.names import (
    INTERNAL_ERROR,
    INVALID_REQUEST,
    LISTS,
    NAMED_CALLS,
    VERSION_HEADER,
)
from mcp_trace.session.listeners import error, result
from mcp_trace.session.messages import (
    declares_its_revision,
    error_text,
    is_well_formed,
    may_be_gateway_refusal,
)
from mcp_trace.session.state.versions import SupportedVersions
from mcp_trace.session.subjects import SERVER, Error, Request, Response

_WANTS_A_HANDSHAKE: Final = re.compile(
    r"(?:no valid|missing) (?:mcp-)?session[ -]id|session[ -]id(?: header)? is required"
    r"|(?:^|\b(?:server|session|connection|client) )(?:is |has )?not (?:been )?initiali[sz]ed"
    r"|before (?:session )?initiali[sz]|during session initialization"
    r"|initiali[sz]e\W? (?:request )?(?:first|must)|handshake (?:is )?required"
)


@check(on=[error(by=SERVER), result(*LISTS, by=SERVER)])
def request_needs_no_handshake(answer: Response, supported: SupportedVersions) -> Verdict:
    asked = answer.request
    if asked is None or not _is_complete(asked):
        return None
    if not isinstance(answer, Error):
        return OK
    if answer.session.revision not in supported.versions or may_be_gateway_refusal(answer):
        return None
    # A handler may speak of a session of its own, or of a part that is still starting.
    is_from_handler = asked.method in NAMED_CALLS and answer.key is not None
    if answer.code == INTERNAL_ERROR or (is_from_handler and answer.code != INVALID_REQUEST):
        return None
    if not _WANTS_A_HANDSHAKE.search(error_text(answer)[:500]):
        return None
    return Problem(
        f"The server offers {answer.session.revision}, but refused a complete request for want of "
        f"a handshake: {quote(answer.error['message'])}.",
        at="/error",
        thing=SESSION,
        see=supported.line,
    )


def _is_complete(asked: Request) -> bool:
    revision = asked.session.revision
    if asked.is_deliberate or asked.method == "initialize" or not is_well_formed(asked):
        return False
    if asked.exchange and asked.exchange.header(VERSION_HEADER) != revision:
        return False
    return declares_its_revision(asked)
