"""Questions about a single message that many checks ask."""

import json
import re
from typing import Final

from mcp_trace.protocol.names import (
    CAPABILITIES_KEY,
    JSON,
    REQUEST_METHODS,
    SESSION_HEADER,
    STREAM,
    VERSION_HEADER,
    VERSION_KEY,
)
from mcp_trace.protocol.revisions import HANDSHAKE_REVISIONS
from mcp_trace.secrets import excerpt
from mcp_trace.session.context import Evidence
from mcp_trace.session.subjects import (
    SERVER,
    Batch,
    Body,
    Call,
    Error,
    Exchange,
    Message,
    Request,
    Response,
    Result,
    Session,
)

_MOST_CHARACTERS: Final = 500
"""Only the start of an error's message is searched."""


def error_text(refusal: Error) -> str:
    """The error's message, in lower case."""
    text = refusal.error.get("message")
    return text.lower() if type(text) is str else ""


def is_final(answer: Response) -> bool:
    """Whether this is a result that neither asks for input nor stands for work still to come."""
    if not isinstance(answer, Result) or not answer.is_object:
        return False
    return bool(answer.result.get("resultType", "complete") == "complete")


def says(answer: Response, pattern: str) -> bool:
    """Whether this is an error whose message matches the pattern."""
    text = answer.error.get("message") if isinstance(answer, Error) else None
    return type(text) is str and re.search(pattern, text[:_MOST_CHARACTERS].lower()) is not None


def status_of(body: Body) -> int | None:
    return body.exchange.status if body.exchange else None


def media_type_of(body: Body) -> str | None:
    exchange = body.exchange
    return exchange.response.media_type if exchange and exchange.response else None


def has_wrong_media(exchange: Exchange | None, session: Session) -> bool:
    """Whether the response to a POST is labelled as neither JSON nor an SSE stream.

    Another check reports the label, so the body is not judged.
    """
    response = exchange.response if exchange and exchange.verb == "POST" else None
    if response is None or response.headers is None or not session.traits.has_streamable_http:
        return False
    if response.media_type is None:
        return session.has(Evidence.HEADERS)
    return response.media_type not in (JSON, STREAM)


def is_refusal_page(body: Body) -> bool:
    """Whether this is the body of an HTTP refusal, which need not be valid JSON-RPC.

    A response that names its request by ID does not count: it is judged like any other.
    """
    if body.sender != SERVER or (status_of(body) or 0) < 300:
        return False
    return not (isinstance(body, Response) and body.request and body.key is not None)


def may_be_gateway_refusal(answer: Response) -> bool:
    """Whether a gateway, or a check of access, may have refused the request without reading it."""
    return status_of(answer) not in (None, 200, 400)


def is_well_formed(call: Call) -> bool:
    """Whether the receiver can be expected to read this request or notification."""
    payload = call.payload
    if payload.get("jsonrpc") != "2.0" or not call.method:
        return False
    if type(payload.get("params", call.params)) is not dict:
        return False
    if type(call) is Request:
        return type(call.key) is int or type(call.key) is str
    return "id" not in payload and call.method not in REQUEST_METHODS


def has_only_valid_meta(asked: Request) -> bool:
    """Whether a well-formed request declares capabilities in `_meta` and has no other parameter."""
    has_capabilities = type(asked.meta.get(CAPABILITIES_KEY)) is dict
    return has_capabilities and len(asked.params) == 1 and is_well_formed(asked)


def declares_its_revision(asked: Request) -> bool:
    """Whether a stateless request names the session's revision and the client's capabilities."""
    is_same = asked.meta.get(VERSION_KEY) == asked.session.revision
    return is_same and asked.client_capabilities is not None


def is_mixed(batch: Batch) -> bool:
    """Whether the batch holds responses beside requests or notifications."""
    return len({isinstance(item, Call) for item in batch.items if isinstance(item, Message)}) > 1


def is_legacy_attempt(asked: Request) -> bool:
    """Whether a request in a stateless session comes from a client that expects a handshake."""
    if asked.method == "initialize":
        return True
    if VERSION_KEY in asked.meta or CAPABILITIES_KEY in asked.meta:
        return False
    session, exchange = asked.session, asked.exchange
    if asked.method == "server/discover" or session.initialize_result is not None:
        return False
    if exchange is not None:
        version = exchange.header(VERSION_HEADER)
        if version is not None:
            return version in HANDSHAKE_REVISIONS
        if exchange.header(SESSION_HEADER) is not None:
            return True
    return session.initialize is not None


def text_of(junk: Body) -> str:
    """The junk as text, even where it was recorded as a JSON value."""
    if type(junk.payload) is str:
        return junk.payload
    try:
        return json.dumps(junk.payload, default=str)
    except (ValueError, RecursionError):  # It holds a huge integer, or nests deeply.
        return excerpt(junk.payload, 80)
