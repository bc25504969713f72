"""What the subjects of a waiting flow show about its revision."""

import re
from typing import Final

from mcp_trace.protocol.json_values import as_list, member
from mcp_trace.protocol.names import CAPABILITIES_KEY, MODERN_ERRORS, VERSION_HEADER, VERSION_KEY
from mcp_trace.protocol.revisions import HANDSHAKE_REVISIONS, REVISIONS, STATELESS_REVISIONS
from mcp_trace.session.flow import Flow
from mcp_trace.session.subjects import (
    CLIENT,
    SERVER,
    Body,
    Error,
    HttpRequest,
    Request,
    Response,
    Result,
    Subject,
)

DISCOVER: Final = "server/discover"
_DISCOVERY_MEMBERS: Final = frozenset({"resultType", "supportedVersions", "capabilities"})
_LIKE_A_REVISION: Final = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}|draft", re.IGNORECASE)
_WANTS_A_HANDSHAKE: Final = re.compile(
    r"(no valid|missing) (mcp-)?session[ -]id|session[ -]id( header)? is required"
    r"|(server|session) (is )?not initialized|before initialization|unsupported protocol version"
)


def is_initialize(body: Body | None) -> bool:
    return type(body) is Request and body.method == "initialize" and body.sender == CLIENT


def answers_initialize(subject: Subject, initialize: Request) -> bool:
    if not isinstance(subject, Response) or subject.sender != SERVER:
        return False
    if agreed_revision(subject):
        return True  # Its content shows what it answers, even if its ID is wrong.
    return subject.key == initialize.key or (subject.key is None and type(subject) is Error)


def agreed_revision(subject: Subject) -> str | None:
    """The revision in a subject that can only be the result of `initialize`."""
    if type(subject) is not Result or subject.sender != SERVER:
        return None
    version = subject.result.get("protocolVersion")
    return version if version in HANDSHAKE_REVISIONS and "serverInfo" in subject.result else None


def may_be_real_revision(unknown: str, initialize: Request) -> bool:
    """Whether a version that we do not know may be a real revision, and not a slip like "1.0"."""
    requested = initialize.params.get("protocolVersion")
    return bool(_LIKE_A_REVISION.search(unknown)) or requested not in HANDSHAKE_REVISIONS


def declared_revision(subject: Subject) -> str | None:
    """The known revision that a request names, in `_meta` or in a header."""
    version = None
    if type(subject) is Request:
        version = subject.meta.get(VERSION_KEY)
        if version is None and CAPABILITIES_KEY in subject.meta:
            return STATELESS_REVISIONS[0]  # Only stateless revisions have that key.
    elif type(subject) is HttpRequest:
        version = subject.exchange.header(VERSION_HEADER)
    return version if version in REVISIONS else None


def supported_stateless_revision(subject: Subject) -> str | None:
    """The latest stateless revision that the server lists in a result or an error."""
    listed = None
    if type(subject) is Result:
        listed = subject.result.get("supportedVersions")
    elif type(subject) is Error:
        listed = member(subject.error, "data", "supported")
    return next((date for date in reversed(STATELESS_REVISIONS) if date in as_list(listed)), None)


def shows_stateless_server(subject: Subject, flow: Flow) -> bool:
    if type(subject) is Error:
        return subject.code in MODERN_ERRORS
    if type(subject) is not Result:
        return False
    if flow.held_methods() <= {DISCOVER} and _DISCOVERY_MEMBERS.isdisjoint(subject.result):
        return False  # Some older servers answer every unknown method with {}.
    return flow.declared in STATELESS_REVISIONS or bool(supported_stateless_revision(subject))


def server_wants_a_handshake(flow: Flow, revision: str) -> bool:
    """Whether stateless requests got an error that is typical of a server with sessions."""
    if any(request.meta.get(VERSION_KEY) != revision for request in flow.held_requests()):
        return False
    said = (s.error.get("message") for s in flow.held if type(s) is Error and s.sender == SERVER)
    return any(type(text) is str and _WANTS_A_HANDSHAKE.search(text[:500].lower()) for text in said)


def initialize_got_401(flow: Flow) -> bool:
    exchange = flow.initialize.exchange if flow.initialize else None
    return exchange is not None and exchange.status == 401


def was_denied_access(flow: Flow) -> bool:
    """Whether every request was refused for its credentials or its host, whatever its revision."""
    statuses = {request.exchange and request.exchange.status for request in flow.held_requests()}
    return statuses <= {401, 403, 421}


def was_challenged(flow: Flow) -> bool:
    """Whether every request got 401."""
    return all(r.exchange and r.exchange.status == 401 for r in flow.held_requests())
