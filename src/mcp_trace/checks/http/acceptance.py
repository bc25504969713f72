"""Checks how a server accepts a POST that needs no answer: a notification or a response."""

from typing import Final

from mcp_trace.checks.base.response_ids import notification_answered_in_post
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, Verdicts, named, quote
from mcp_trace.session.exchanges import SUCCESSES, declares_body, is_success
from mcp_trace.session.listeners import error, http_response, junk, session_end, unpaired
from mcp_trace.session.memos import Memo
from mcp_trace.session.state.history import History
from mcp_trace.session.subjects import (
    SERVER,
    Batch,
    Error,
    Exchange,
    HttpResponse,
    Junk,
    Notification,
    Request,
    Response,
    Result,
    Session,
    SessionEnd,
    Subject,
)

_MOST_DEFERRED: Final = 64
_BODY_ON_202: Final = "The 202 that accepts this input has a body; it must be empty."


class UnusualAcceptances(Memo):
    """The 2xx responses that are not an empty 202. An error in the body may yet show a refusal."""

    def __init__(self) -> None:
        self.responses: dict[HttpResponse | None, None] = {}


@check(on=[http_response("POST", statuses=SUCCESSES), junk(by=SERVER), session_end(of=SERVER)])
def accepted_input_gets_empty_202(subject: Subject, unusual: UnusualAcceptances) -> Verdicts:
    exchange = subject.exchange
    if exchange is not None and type(exchange.message) is Request:
        return
    if exchange and exchange.response and _wants_no_answer(exchange, subject.session):
        has_length = declares_body(exchange.response)
        if type(subject) is Junk:
            if exchange.status == 202 and subject.payload != "" and not has_length:
                yield Problem(_BODY_ON_202, thing=named("body", "202"), on=exchange.response)
        elif exchange.status != 202 or has_length:
            unusual.responses[exchange.response] = None
        else:
            yield OK
    if type(subject) is SessionEnd or len(unusual.responses) > _MOST_DEFERRED:
        for response in filter(None, unusual.responses):
            if response.status == 202:
                yield Problem(_BODY_ON_202, thing=named("body", "202"), on=response)
            else:
                what = _describe(response.exchange)
                seen = f"The server accepted {what} with status {response.status}, not 202."
                yield Problem(seen, thing=SESSION, on=response)
        unusual.responses.clear()


@check(on=[http_response("POST", statuses=tuple(range(400, 600))), error(by=SERVER)])
def refused_input_gets_error_status(
    subject: HttpResponse | Error, unusual: UnusualAcceptances
) -> Verdict:
    exchange = subject.exchange
    if exchange is None or not _wants_no_answer(exchange, subject.session):
        return None
    if type(subject) is not Error:
        return OK
    if subject.request is not None or not is_success(exchange.status):
        return None
    unusual.responses.pop(exchange.response, None)
    return Problem(
        f"The server answered {_describe(exchange)} with a JSON-RPC error under status "
        f"{exchange.status}; it must accept it with an empty 202, or refuse it by status.",
        thing=SESSION,
        on=exchange.response,
    )


@check(on=[unpaired(Result, by=SERVER), http_response("POST", statuses=(202,))])
def posted_notification_gets_no_result(
    subject: Result | HttpResponse, unusual: UnusualAcceptances, history: History
) -> Verdict:
    exchange = subject.exchange
    if exchange is None or type(exchange.message) is not Notification:
        return None
    if not isinstance(subject, Result):
        return OK
    if notification_answered_in_post(subject, history) is None:
        return None
    unusual.responses.pop(exchange.response, None)
    return Problem(
        f"The server answered {_describe(exchange)} with status {exchange.status} and a JSON-RPC "
        "result; a notification gets 202 and no body.",
        thing=SESSION,
        on=exchange.response,
        see=subject,
    )


def _wants_no_answer(exchange: Exchange, session: Session) -> bool:
    body = exchange.message
    if body is None or exchange.verb != "POST":
        return False
    if type(body) is Batch and not session.traits.has_batches:
        return False
    return all(
        (type(item) is Notification and "id" not in item.payload)
        or (isinstance(item, Response) and session.traits.has_server_requests)
        for item in (body.items if type(body) is Batch else [body])
    )


def _describe(exchange: Exchange) -> str:
    body = exchange.message
    if type(body) is Notification:
        return f"the {quote(body.method)} notification"
    return "a batch without requests" if type(body) is Batch else "a response"
