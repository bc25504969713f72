"""What several checks of the base protocol ask about a message."""

from typing import Final, cast

from mcp_trace.protocol.names import (
    CAPABILITIES_KEY,
    ELICITATION,
    JSON,
    LISTEN,
    NAMED_CALLS,
    ROOTS,
    SAMPLING,
    SESSION_HEADER,
    STREAM,
    TASK_OPERATIONS,
    VERSION_HEADER,
    VERSION_KEY,
)
from mcp_trace.protocol.revisions import HANDSHAKE_REVISIONS
from mcp_trace.session.context import Evidence
from mcp_trace.session.listeners import request, response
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
    Session,
)

OPENING_METHODS: Final = (
    "initialize",
    "server/discover",
    "tools/list",
    "prompts/list",
    "resources/list",
)
SOME_MESSAGES: Final = (request(*OPENING_METHODS), response(*OPENING_METHODS))
"""Where a check counts its passes when no message that parses can break it: hearing every one
would slow each call down, and find nothing more."""

UNPAIRED: Final = cast("str", None)
"""The method under which a response that answers no request is routed. Responses to the methods
that no check names take the same route, so a listener must still look at `request`."""

REQUEST_METHODS: Final = (
    *OPENING_METHODS,
    "ping",
    *NAMED_CALLS,
    "resources/templates/list",
    "resources/subscribe",
    "resources/unsubscribe",
    "completion/complete",
    "logging/setLevel",
    LISTEN,
    SAMPLING,
    ELICITATION,
    ROOTS,
    *TASK_OPERATIONS,
)

_KINDS: Final[dict[type, str]] = {
    type(None): "null",
    bool: "a boolean",
    str: "a string",
    list: "an array",
    dict: "an object",
}


def kind_of(value: object) -> str:
    return _KINDS.get(type(value), "a number")


def error_text(refusal: Error) -> str:
    text = refusal.error.get("message")
    return text.lower() if type(text) is str else ""


def status_of(body: Body) -> int | None:
    return body.exchange.status if body.exchange else None


def media_type_of(body: Body) -> str | None:
    exchange = body.exchange
    return exchange.response.media_type if exchange and exchange.response else None


def has_wrong_media(exchange: Exchange | None, session: Session) -> bool:
    """A POST's response is typed as neither JSON nor a stream. That is its fault, not its body."""
    head = exchange.response if exchange and exchange.verb == "POST" else None
    if head is None or head.headers is None or session.revision < "2025-03-26":
        return False
    if head.media_type is None:
        return session.has(Evidence.HEADERS)
    return head.media_type not in (JSON, STREAM)


def is_refusal_page(body: Body) -> bool:
    """The body of an HTTP refusal need not be JSON-RPC, unless it answers a request by its ID."""
    if body.sender != SERVER or (status_of(body) or 0) < 300:
        return False
    return not (isinstance(body, Response) and body.request and body.key is not None)


def is_preempted(answer: Response) -> bool:
    """Its HTTP status is one with which a gateway or a guard may refuse any request."""
    return status_of(answer) not in (None, 200, 400)


def is_well_formed(call: Call) -> bool:
    """Its receiver can be expected to read it as the request or notification that it is."""
    payload = call.payload
    if payload.get("jsonrpc") != "2.0" or not call.method:
        return False
    if type(payload.get("params", call.params)) is not dict:
        return False
    if type(call) is Request:
        return type(call.key) is int or type(call.key) is str
    return "id" not in payload and call.method not in REQUEST_METHODS


def is_mixed(batch: Batch) -> bool:
    """It holds responses beside requests or notifications."""
    return len({isinstance(item, Call) for item in batch.items if isinstance(item, Message)}) > 1


def is_legacy_attempt(asked: Request) -> bool:
    """On 2026-07-28: it comes from a client of an older revision that has been given no session."""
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
