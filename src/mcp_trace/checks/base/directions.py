"""Most methods travel one way only."""

from typing import Final

from mcp_trace.checks.listeners import notification, request
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, Problem, Verdict
from mcp_trace.protocol import ELICITATION, LISTS, NAMED_CALLS, ROOTS, SAMPLING
from mcp_trace.session.subjects import CLIENT, PEER, SERVER, Call

_INITIALIZED: Final = "notifications/initialized"
_CLIENT_REQUESTS: Final = (
    "initialize",
    *LISTS,
    *NAMED_CALLS,
    "resources/subscribe",
    "resources/unsubscribe",
    "completion/complete",
    "logging/setLevel",
)
_SERVER_NOTIFICATIONS: Final = (
    "notifications/message",
    "notifications/resources/updated",
    *(f"notifications/{feature}/list_changed" for feature in ("tools", "prompts", "resources")),
)


@check(
    on=[
        request(*_CLIENT_REQUESTS, by=SERVER),
        request(SAMPLING, ELICITATION, ROOTS, by=CLIENT),
        notification(_INITIALIZED, "notifications/roots/list_changed", by=SERVER),
        notification(_INITIALIZED, *_SERVER_NOTIFICATIONS, by=CLIENT),
    ]
)
def method_is_the_senders_to_send(call: Call) -> Verdict:
    if call.sender == CLIENT and call.method == _INITIALIZED:
        return OK
    text = f"The {call.sender} sent {call.method}, which only a {PEER[call.sender]} sends."
    return Problem(text, "/method")
