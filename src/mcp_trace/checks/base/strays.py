"""Responses with an unknown ID, in a recording that may have missed their request.

Such a response is a fault only if it came while one request waited, and that one got no other.
"""

from mcp_trace.checks.base.common import UNPAIRED, is_well_formed
from mcp_trace.checks.base.history import History, note_refused_garbage
from mcp_trace.checks.base.response_ids import may_answer_an_unseen_request
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdicts, quote
from mcp_trace.protocol.names import LISTEN
from mcp_trace.session.context import Evidence
from mcp_trace.session.listeners import response, session_end
from mcp_trace.session.memos import Memo, remember
from mcp_trace.session.state.recent import Recent
from mcp_trace.session.subjects import CLIENT, SERVER, Error, Request, Response, Result, SessionEnd


class Strays(Memo):
    def __init__(self) -> None:
        self.by_waiting_request: Recent[Request, Response] = Recent(100)


@remember(on=response(UNPAIRED, by=SERVER), after=note_refused_garbage)
def note_stray(answer: Response, strays: Strays, history: History) -> None:
    waiting = answer.session.in_flight[CLIENT].requests
    if len(waiting) != 1 or history.has_listened or history.has_garbled:
        return
    (asked,) = waiting.values()
    if answer.event.exchange not in (None, asked.event.exchange):
        return
    if type(answer.key) is int and type(asked.key) is int and answer.key < asked.key:
        return  # a counter's earlier value
    if is_well_formed(asked) and may_answer_an_unseen_request(answer, history):
        strays.by_waiting_request.put(asked, answer)


def _verdicts(strays: Strays, kind: type[Response]) -> Verdicts:
    for asked, answer in strays.by_waiting_request.items():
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


@check(on=session_end(of=SERVER), needs=Evidence.COMPLETE | Evidence.ORDER)
def stray_result_leaves_no_request_waiting(end: SessionEnd, strays: Strays) -> Verdicts:
    return _verdicts(strays, Result)


@check(on=session_end(of=SERVER), needs=Evidence.COMPLETE | Evidence.ORDER)
def stray_error_leaves_no_request_waiting(end: SessionEnd, strays: Strays) -> Verdicts:
    return _verdicts(strays, Error)
