"""A server that has agreed to a version agrees to it for the next client too."""

import re
from collections.abc import Hashable
from typing import Final

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, Problem, Verdict, named, quote
from mcp_trace.protocol.json_values import strings_in
from mcp_trace.protocol.names import INVALID_REQUEST, SESSION_HEADER, VERSION_HEADER
from mcp_trace.protocol.wire import messages
from mcp_trace.session.exchanges import is_same_caller, lacks_header
from mcp_trace.session.listeners import response, result
from mcp_trace.session.memos import Recent, TraceMemo, remember
from mcp_trace.session.messages import error_text, is_well_formed, status_of
from mcp_trace.session.subjects import SERVER, Error, Request, Response, Result

_SAYS_TAKEN: Final = re.compile(r"already|initiali[sz]ed (?:before|once|twice)")
_SAYS_LIMIT_OR_POLICY: Final = re.compile(
    r"limit|too many|maximum|capacity|busy|again later|unavailable|shutting|at a time"
    r"|auth|token|origin|forbid|denied|not allowed|requir"
)
_WORD: Final = re.compile(r"[\w./-]*\w")


class AcceptedHandshakes(TraceMemo):
    """For each address and version, the first `initialize` that got that version."""

    def __init__(self) -> None:
        self.requests: Recent[Hashable, Request] = Recent(1000)


def _key(asked: Request) -> Hashable:
    post = asked.exchange.request if asked.exchange else None
    address = (post.exchange.header("host"), post.event.target_path) if post else None
    return address, quote(asked.params.get("protocolVersion"))


@remember(on=result("initialize", by=SERVER))
def note_accepted_handshake(answer: Result, accepted: AcceptedHandshakes) -> None:
    asked, version = answer.request, answer.result.get("protocolVersion")
    is_agreed = asked and version == asked.params.get("protocolVersion")
    if asked and is_agreed and _key(asked) not in accepted.requests:
        accepted.requests.put(_key(asked), asked)


@check(on=response("initialize", by=SERVER))
def supported_version_is_not_refused(answer: Response, accepted: AcceptedHandshakes) -> Verdict:
    """A server may be busy or turn a client away, so the error must show another cause."""
    asked = answer.request
    earlier = accepted.requests.get(_key(asked)) if asked else None
    if asked is None or earlier is None or not _opens_a_session(asked, earlier):
        return None
    if not isinstance(answer, Error):
        return OK
    text = error_text(answer)[:500]
    if status_of(answer) not in (None, 200, 400, 409, 422, 500):
        return None
    if _SAYS_LIMIT_OR_POLICY.search(text):
        return None
    seen = f"The server refused a valid `initialize` for {asked.session.revision}, which it speaks"
    said = quote(answer.error.get("message"))
    if _added_capabilities(asked, earlier).intersection(_WORD.findall(text)):
        thing = named("method", "initialize", "capabilities")
        return Problem(f"{seen}, over a capability of the client: {said}.", "/error", thing)
    is_taken = _SAYS_TAKEN.search(text) or answer.code == INVALID_REQUEST
    if is_taken and not asked.session.is_stdio and earlier.seq < asked.seq:
        return Problem(f"{seen}, from a second client: {said}.", "/error", see=earlier)
    return None


def _opens_a_session(asked: Request, earlier: Request) -> bool:
    """Whether this is a faultless first request to the server that accepted the earlier one."""
    session = asked.session
    shape = messages.requests(session.traits.rules_of)["initialize"]
    if asked.is_deliberate or asked.pointer or not is_well_formed(asked):
        return False
    if not shape.accepts(asked.payload):
        return False
    if session.is_stdio:
        return bool(earlier.session.closed)  # One process has one handshake.
    exchange = asked.exchange
    if session.context.transport != "http" or exchange is None or earlier.exchange is None:
        return False
    if exchange.request is None or not lacks_header(exchange.request, SESSION_HEADER):
        return False
    is_agreed = exchange.header(VERSION_HEADER) in (None, session.revision)
    return is_agreed and is_same_caller(earlier.exchange, exchange)


def _added_capabilities(asked: Request, earlier: Request) -> set[str]:
    """The words in the capabilities that the accepted request did not have."""
    ours, theirs = (
        {word.lower() for word in strings_in(call.params.get("capabilities"), with_keys=True)}
        for call in (asked, earlier)
    )
    return ours - theirs
