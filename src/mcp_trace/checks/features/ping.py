"""Checks that a ping is answered with an empty result."""

from typing import Final

from mcp_trace.checks.base.batches import is_refused_for_its_batch
from mcp_trace.checks.refusals import is_refused_otherwise
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, Problem, Verdict, pointer, quote
from mcp_trace.protocol.names import INVALID_REQUEST
from mcp_trace.session.context import COMPLETE_AND_ORDERED
from mcp_trace.session.exchanges import seconds_between
from mcp_trace.session.listeners import request, response, session_end
from mcp_trace.session.memos import Memo, remember
from mcp_trace.session.messages import is_well_formed
from mcp_trace.session.state.issued_ids import IssuedIds
from mcp_trace.session.subjects import PEER, SERVER, Error, Party, Request, Result, SessionEnd

_ON_ANY_RESULT: Final = ("_meta", "resultType")
_LATER_ANSWERS_NEEDED: Final = 2
"""Once this many later requests are answered, the ping's answer is not merely slow."""
_SECONDS_FOR_A_SCRIPTED_PING: Final = 4
"""A scripted server waits longer than this, and records the client to its end."""


class OpenPings(Memo):
    def __init__(self) -> None:
        self.oldest: dict[Party, tuple[Request, int]] = {}
        """Each party's oldest open ping, and how many requests it had sent before."""


def _is_called_invalid(ping: Request, answer: Error) -> bool:
    """Whether the ping got -32600, though nothing was wrong with it or with its session."""
    is_valid = (
        is_well_formed(ping) and not ping.cancelled and answer.session.initialized is not None
    )
    return answer.code == INVALID_REQUEST and is_valid and answer.session.is_stdio


@check(on=response("ping"))
def ping_gets_empty_result(answer: Result | Error) -> Verdict:
    ping = answer.request
    if isinstance(answer, Result):
        if not answer.is_object:
            return None
        extra = next((name for name in answer.result if name not in _ON_ANY_RESULT), None)
        if extra is None:
            return OK
        text = f"The result of a ping holds {quote(extra)}; it must be empty."
        return Problem(text, pointer("result", extra), see=ping)
    if ping is None or ping.is_deliberate or is_refused_for_its_batch(answer):
        return None
    if is_refused_otherwise(answer) and not _is_called_invalid(ping, answer):
        return None
    is_plain = ping.payload.get("params", {}) in ({}, {"_meta": ping.meta})
    if not is_plain or ping.payload.get("jsonrpc") != "2.0" or answer.session.terminated:
        return None
    text = f"A ping was answered with error {quote(answer.code)}, not with an empty result."
    return Problem(text, "/error", see=ping)


@remember(on=request("ping"))
def note_ping(ping: Request, pings: OpenPings, issued: IssuedIds) -> None:
    earlier = pings.oldest.get(ping.sender)
    if earlier is None or earlier[0].answered or earlier[0].cancelled:
        ids = issued.ids[ping.sender]
        pings.oldest[ping.sender] = (ping, ids.count() - (ping.key in ids))


def _was_delivered(ping: Request) -> bool:
    """Over HTTP we know this only of a ping on a stream that the client kept reading."""
    exchange = ping.exchange
    if ping.sender != SERVER or exchange is None or not exchange.numbered:
        return ping.session.is_stdio
    end = exchange.end
    return end is None or (end.sender == SERVER and end.event.event == "transport-close")


@check(on=session_end(), needs=COMPLETE_AND_ORDERED)
def ping_is_answered(end: SessionEnd, pings: OpenPings, issued: IssuedIds) -> Verdict:
    session, requester = end.session, PEER[end.sender]
    if requester not in pings.oldest:
        return None
    ping, before = pings.oldest[requester]
    if ping.answered:
        return OK
    running = session.in_flight[requester]
    if not _was_delivered(ping) or running.may_have_ended(ping) or not is_well_formed(ping):
        return None
    if ping.cancelled or ping.is_deliberate:
        return None
    if next(iter(session.closed), None) == end.sender == SERVER:
        return None  # Another check reports all that a server left unanswered when it closed.
    waited = seconds_between(ping.event.ts, end.event.ts) or 0
    if ping.is_scripted and waited >= _SECONDS_FOR_A_SCRIPTED_PING:
        return Problem(f"The client left a ping unanswered for {waited:.0f} seconds.", see=ping)
    still_open = sum(asked.seq >= ping.seq for asked in running.requests.values())
    answered = issued.ids[requester].count() - before - still_open
    if answered < _LATER_ANSWERS_NEEDED:
        return None
    text = f"The {end.sender} never answered a ping, though it answered {answered} later requests."
    return Problem(text, see=ping)
