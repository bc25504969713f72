"""Most methods may be sent by only one of the two parties."""

from typing import Final

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, Problem, Verdict
from mcp_trace.protocol.names import ELICITATION, LIST_CHANGES, LISTS, NAMED_CALLS, ROOTS, SAMPLING
from mcp_trace.session.listeners import notification, request
from mcp_trace.session.subjects import PEER, SERVER, Call

_CLIENT_NOTIFICATIONS: Final = ("notifications/initialized", "notifications/roots/list_changed")
_CLIENT_REQUESTS: Final = (
    "initialize",
    *LISTS,
    *NAMED_CALLS,
    "resources/subscribe",
    "resources/unsubscribe",
    "completion/complete",
    "logging/setLevel",
)
_SERVER_REQUESTS: Final = (SAMPLING, ELICITATION, ROOTS)
_SERVER_NOTIFICATIONS: Final = (
    "notifications/message",
    "notifications/resources/updated",
    *LIST_CHANGES,
)


@check(
    on=[
        request(*_CLIENT_REQUESTS, by=SERVER),
        request(*_SERVER_REQUESTS),
        notification(*_CLIENT_NOTIFICATIONS, *_SERVER_NOTIFICATIONS),
    ]
)
def method_is_the_senders_to_send(call: Call) -> Verdict:
    is_the_servers = call.method in _SERVER_REQUESTS or call.method in _SERVER_NOTIFICATIONS
    if is_the_servers == (call.sender == SERVER):
        return OK
    text = f"The {call.sender} sent {call.method}, which only a {PEER[call.sender]} sends."
    return Problem(text, "/method")
