"""How a client shuts down a stdio server."""

from typing import Final

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, Problem, Verdict
from mcp_trace.protocol.names import LISTEN
from mcp_trace.session.context import COMPLETE_AND_ORDERED
from mcp_trace.session.exchanges import recorded_seconds_between
from mcp_trace.session.listeners import closing
from mcp_trace.session.subjects import CLIENT, SERVER, Closing

_SECONDS_TO_EXIT: Final = 4.0
"""This is twice what the official clients wait, so that a slow machine causes no false alarm."""


@check(on=closing(by=SERVER), blames=CLIENT, needs=COMPLETE_AND_ORDERED)
def client_closes_input_before_signalling(end: Closing) -> Verdict:
    exit = end.event.exit
    if CLIENT in end.session.closed:
        return OK
    if exit is None or exit.by != CLIENT:
        return None
    return Problem("The client stopped the server without first closing its standard input.")


@check(on=closing(by=SERVER), needs=COMPLETE_AND_ORDERED)
def server_exits_when_input_ends(end: Closing) -> Verdict:
    session, exit = end.session, end.event.exit
    closed = session.closed.get(CLIENT)
    if closed is None or exit is None or closed.event.event != "transport-close":
        return None
    if exit.by != CLIENT:
        return OK
    waited = recorded_seconds_between(closed.event.ts, end.event.ts)
    requests = session.in_flight[CLIENT].requests.values()
    is_busy = any(asked.method != LISTEN for asked in requests)
    if waited is None or waited < _SECONDS_TO_EXIT or is_busy:
        return None
    return Problem(
        f"The server was still running {waited:.0f} s after its input ended, and was stopped.",
        see=closed,
    )
