"""Batches, which are arrays of messages. Only 2025-03-26 allows them."""

import re
from typing import Final

from mcp_trace.checks.base.response_ids import has_faulty_request_open
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Formerly, Problem, Verdict, named
from mcp_trace.protocol.names import (
    INVALID_REQUEST,
    JSON,
    NAMED_CALLS,
    SESSION_HEADER,
    VERSION_HEADER,
)
from mcp_trace.session.context import COMPLETE_AND_ORDERED
from mcp_trace.session.listeners import batch, http_response, message, request, response
from mcp_trace.session.messages import error_text, is_mixed, is_well_formed, media_type_of
from mcp_trace.session.state.history import History
from mcp_trace.session.subjects import (
    CLIENT,
    PEER,
    SERVER,
    Batch,
    Body,
    Call,
    Error,
    Exchange,
    HttpResponse,
    Message,
    Request,
    Response,
    Session,
)

_SAYS_LIMIT: Final = re.compile(r"too (?:large|many|big)|exceed|limit|maximum")


def _holds_only_responses(sent: Batch) -> bool:
    return all(isinstance(item, Response) for item in sent.items)


@check(on=[batch(), message()])
def message_is_not_a_batch(sent: Batch | Message, history: History) -> Verdict:
    if not isinstance(sent, Batch):
        return None if sent.pointer else OK
    if _holds_only_responses(sent) and PEER[sent.sender] in history.has_batched:
        return None  # It answers the peer's batch, so the peer is to blame.
    return Problem(
        f"The {sent.sender} sent an array of messages, and {sent.session.revision} has no batches.",
        thing=SESSION,
    )


@check(on=batch())
def batch_holds_calls_or_responses(sent: Batch) -> Verdict:
    if not is_mixed(sent):
        return OK
    return Problem("The batch mixes responses with requests or notifications.", thing=SESSION)


@check(on=batch(by=SERVER))
def array_of_responses_answers_a_batch(sent: Batch, history: History) -> Verdict:
    if not _holds_only_responses(sent):
        return None
    if sent.exchange is not None and media_type_of(sent) == JSON:
        if sent.exchange.message is None:
            return None
        was_batch = type(sent.exchange.message) is not Request
    elif sent.session.is_stdio and sent.session.has(COMPLETE_AND_ORDERED):
        was_batch = CLIENT in history.has_batched
    else:
        return None  # On a stream, a server may put any responses into one array.
    if was_batch:
        return OK
    return Problem("A request that came alone was answered with an array.", thing=SESSION)


@check(on=request("initialize", by=CLIENT))
def initialize_is_not_batched(asked: Request) -> Verdict:
    return Problem("`initialize` was sent inside a batch.") if asked.pointer else OK


def _is_acceptable(sent: Body | None) -> bool:
    """Whether this is a batch that holds requests and gives its receiver no reason to refuse it."""
    if type(sent) is not Batch or sent.is_deliberate or sent.session.initialized is None:
        return False
    return any(type(item) is Request for item in sent.items) and all(
        isinstance(item, Call) and is_well_formed(item) and item.method != "initialize"
        for item in sent.items
    )


def _has_other_cause(answer: Response, history: History) -> bool:
    """Whether the error may answer another message, perhaps one that was not recorded."""
    return (
        PEER[answer.sender] in history.has_sent_malformed
        or not answer.session.has(COMPLETE_AND_ORDERED)
        or has_faulty_request_open(answer)
    )


def _refused_batch(answer: Response, history: History) -> Batch | None:
    """The batch that an error without an ID refuses as a whole."""
    if type(answer) is not Error or answer.key is not None or _states_a_limit(answer):
        return None
    exchange, session = answer.exchange, answer.session
    sent: Body | None = history.latest_batch.get(PEER[answer.sender])
    if exchange and exchange.status == 200 and _is_acceptable_post(exchange, session, history):
        sent = exchange.message
    elif not session.is_stdio or _has_other_cause(answer, history):
        return None
    if type(sent) is not Batch:
        return None
    is_open = not any(type(item) is Request and item.answered for item in sent.items)
    return sent if is_open and _is_acceptable(sent) else None


def is_refused_for_its_batch(answer: Response) -> bool:
    """Whether the error says that its request was refused because it came in a batch."""
    asked = answer.request
    if asked is None or not asked.pointer or type(answer) is not Error:
        return False
    # A tool may speak of batches of its own.
    is_general = answer.code == INVALID_REQUEST or asked.method not in NAMED_CALLS
    return is_general and "batch" in error_text(answer) and not _states_a_limit(answer)


def _states_a_limit(answer: Error) -> bool:
    return _SAYS_LIMIT.search(error_text(answer)) is not None


def _is_acceptable_post(exchange: Exchange, session: Session, history: History) -> bool:
    return (
        _is_acceptable(exchange.message)
        and not history.has_deleted
        and exchange.header(SESSION_HEADER) == session.id
        and exchange.header(VERSION_HEADER) in (None, session.revision)
    )


@check(on=[response(), http_response("POST", statuses=(400, 422))])
def batch_is_accepted(answer: Response | HttpResponse, history: History) -> Verdict:
    if isinstance(answer, Response):
        if answer.request is not None:
            return _judge_item(answer, answer.request, history)
        sent = _refused_batch(answer, history)
        text = f"The {answer.sender} refused a well-formed batch as a whole."
        return None if sent is None else Problem(text, thing=SESSION, see=sent)
    exchange = answer.exchange
    if not _is_acceptable_post(exchange, answer.session, history):
        return None
    text = f"The server refused a well-formed batch with HTTP {answer.status}."
    return Problem(text, thing=SESSION, see=exchange.message)


def _judge_item(answer: Response, asked: Request, history: History) -> Verdict:
    if not asked.pointer:
        return None
    if not is_refused_for_its_batch(answer):
        return OK
    sent = history.latest_batch.get(asked.sender)
    if sent is None or asked not in sent.items or not _is_acceptable(sent):
        return None
    text = f"The {answer.sender} refused a well-formed request because it came in a batch."
    as_ping = Formerly(named("method", "ping"), "ping_gets_empty_result")
    formerly = as_ping if asked.method == "ping" else None
    return Problem(text, thing=SESSION, see=sent, formerly=formerly)
