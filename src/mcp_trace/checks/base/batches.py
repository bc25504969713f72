"""Batches, which are arrays of messages. Only 2025-03-26 allows them."""

from mcp_trace.checks.base.response_ids import has_faulty_request_open
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict
from mcp_trace.protocol.names import JSON, SESSION_HEADER, VERSION_HEADER
from mcp_trace.session.context import COMPLETE_AND_ORDERED
from mcp_trace.session.listeners import batch, http_response, message, request, response
from mcp_trace.session.messages import is_mixed, is_well_formed, media_type_of
from mcp_trace.session.state.history import History
from mcp_trace.session.subjects import (
    CLIENT,
    PEER,
    SERVER,
    Batch,
    Body,
    Call,
    HttpResponse,
    Message,
    Request,
    Response,
)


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
    """The batch that an error without an ID refuses as a whole, on stdio."""
    sent = history.latest_batch.get(PEER[answer.sender])
    if sent is None or not answer.session.is_stdio or answer.key is not None:
        return None
    if "error" not in answer.payload or _has_other_cause(answer, history):
        return None
    is_open = not any(type(item) is Request and item.answered for item in sent.items)
    return sent if is_open and _is_acceptable(sent) else None


@check(on=[response(), http_response("POST", statuses=(400, 422))])
def batch_is_accepted(answer: Response | HttpResponse, history: History) -> Verdict:
    if isinstance(answer, Response):
        if answer.request is not None:
            return OK if answer.request.pointer else None
        sent = _refused_batch(answer, history)
        text = f"The {answer.sender} refused a well-formed batch as a whole."
        return None if sent is None else Problem(text, thing=SESSION, see=sent)
    exchange, session = answer.exchange, answer.session
    if (
        not _is_acceptable(exchange.message)
        or history.has_deleted
        or exchange.header(SESSION_HEADER) != session.id
        or exchange.header(VERSION_HEADER) not in (None, session.revision)
    ):
        return None
    text = f"The server refused a well-formed batch with HTTP {answer.status}."
    return Problem(text, thing=SESSION, see=exchange.message)
