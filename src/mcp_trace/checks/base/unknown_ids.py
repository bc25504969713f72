"""Responses with an unknown ID, in a recording that may have missed their request.

Such a response is a fault only if exactly one request was open, and it was never answered.
"""

from mcp_trace.checks.base.response_ids import may_answer_an_unseen_request
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdicts, quote
from mcp_trace.protocol.names import LISTEN
from mcp_trace.session.context import COMPLETE_AND_ORDERED
from mcp_trace.session.listeners import session_end, unpaired
from mcp_trace.session.memos import Memo, Recent, remember
from mcp_trace.session.messages import is_well_formed
from mcp_trace.session.state.history import History, note_error_for_malformed
from mcp_trace.session.subjects import CLIENT, SERVER, Error, Request, Response, Result, SessionEnd


class UnknownIdResponses(Memo):
    def __init__(self) -> None:
        self.by_open_request: Recent[Request, Response] = Recent(100)


@remember(on=unpaired(by=SERVER), after=note_error_for_malformed)
def note_unknown_id(answer: Response, unknown: UnknownIdResponses, history: History) -> None:
    waiting = answer.session.in_flight[CLIENT].requests
    if len(waiting) != 1 or history.has_listened or history.has_sent_malformed:
        return
    (asked,) = waiting.values()
    if answer.event.exchange not in (None, asked.event.exchange):
        return
    if type(answer.key) is int and type(asked.key) is int and answer.key < asked.key:
        return  # IDs count up, so it may answer a request from before the recording.
    if is_well_formed(asked) and may_answer_an_unseen_request(answer, history):
        unknown.by_open_request.put(asked, answer)


def _verdicts(unknown: UnknownIdResponses, kind: type[Response]) -> Verdicts:
    for asked, answer in unknown.by_open_request.items():
        if type(answer) is not kind:
            continue
        if asked.answered:
            yield OK
        elif not (asked.cancelled or asked.has_twin or asked.method == LISTEN):
            text = (
                f"The {kind.__name__.lower()} has the ID {quote(answer.key)}, but the only open "
                f"request has the ID {quote(asked.key)}, and it got no other response."
            )
            yield Problem(text, "/id", SESSION, on=answer, see=asked)


@check(on=session_end(of=SERVER), needs=COMPLETE_AND_ORDERED)
def stray_result_leaves_no_request_waiting(
    end: SessionEnd, unknown: UnknownIdResponses
) -> Verdicts:
    return _verdicts(unknown, Result)


@check(on=session_end(of=SERVER), needs=COMPLETE_AND_ORDERED)
def stray_error_leaves_no_request_waiting(end: SessionEnd, unknown: UnknownIdResponses) -> Verdicts:
    return _verdicts(unknown, Error)
