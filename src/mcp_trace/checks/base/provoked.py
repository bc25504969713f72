"""How a client takes what a scripted server sends to test it, which is marked `deliberate`.

Without that mark, a client may have had its own reasons for what it did next.
"""

import re
from typing import Final

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, Verdicts, quote
from mcp_trace.protocol.names import OPENERS, STREAM
from mcp_trace.protocol.revisions import REVISIONS
from mcp_trace.session.context import COMPLETE_AND_ORDERED
from mcp_trace.session.listeners import request, result, session_end, side_fetch
from mcp_trace.session.memos import Memo, Recent, remember
from mcp_trace.session.messages import media_type_of, text_of
from mcp_trace.session.subjects import CLIENT, SERVER, Request, Result, SessionEnd, SideFetch

_END: Final = session_end(of=CLIENT)
_REMOTE_REF: Final = re.compile(r'"\$ref": "https?://[^/"]+(/[^"#?]*)')
_CONTINUATIONS: Final = {"nextCursor": "cursor", "requestState": "requestState"}
"""Members of a result that a client sends back, each with the parameter in which it does."""


class Openings(Memo):
    def __init__(self) -> None:
        self.answers: Recent[int, Result] = Recent(2)
        """The latest results of `initialize` or `server/discover`."""


@remember(on=result(*OPENERS, by=SERVER))
def note_opening(answer: Result, openings: Openings) -> None:
    openings.answers.put(answer.seq, answer)


@check(on=_END, needs=COMPLETE_AND_ORDERED)
def client_leaves_an_unknown_version(end: SessionEnd) -> Verdict:
    answer, confirmation = end.session.initialize_result, end.session.initialized
    if answer is None or answer.request is None or not answer.event.deliberate:
        return None
    offered = answer.result.get("protocolVersion")
    if offered in (*REVISIONS, answer.request.params.get("protocolVersion")):
        return None
    if confirmation is None or confirmation.seq < answer.seq:
        return OK
    text = f"The client went on although the server offered the made-up version {quote(offered)}."
    return Problem(text, thing=SESSION, on=confirmation, see=answer)


@check(on=_END, needs=COMPLETE_AND_ORDERED)
def client_reads_a_streamed_answer(end: SessionEnd, openings: Openings) -> Verdict:
    """The first answer is the only one after which a client is bound to do something."""
    session, answers = end.session, list(openings.answers.values())
    streamed = [answer for answer in answers if media_type_of(answer) == STREAM]
    if not streamed or streamed[0].request is None:
        return None
    answer, asked, last = streamed[0], streamed[0].request, session.last
    if session.traits.has_handshake:
        went_on = session.initialized is not None
        gave_up = answer.result.get("protocolVersion") == asked.params.get("protocolVersion")
    else:
        calls = last.exchange.calls if last and last.exchange else []
        went_on = any(c.seq > answer.seq and c.method not in OPENERS for c in calls)
        gave_up = len(streamed) > 1 or session.next_initialize is not None
    if went_on:
        return OK
    if not (gave_up and answer.event.deliberate):
        return None
    text = f"The client did not go on from an answer to {asked.method} that came as a stream."
    return Problem(text, thing=SESSION, on=asked, see=answer)


class OddResults(Memo):
    """Results with an unknown type or none, by the parameter and value that would continue them."""

    def __init__(self) -> None:
        self.waiting: Recent[tuple[str, str], Result] = Recent(100)
        self.followed: Recent[Result, Request] = Recent(100)


@remember(on=result(by=SERVER, having=tuple(_CONTINUATIONS)))
def note_odd_result(answer: Result, odd: OddResults) -> None:
    is_odd = answer.result.get("resultType") not in ("complete", "input_required")
    for member, parameter in _CONTINUATIONS.items():
        if type(value := answer.result.get(member)) is not str:
            continue
        if is_odd and answer.event.deliberate:
            odd.waiting.put((parameter, value), answer)
        else:
            odd.waiting.pop((parameter, value), None)  # The client now has it from a sound result.


@remember(on=request(by=CLIENT, having=tuple(_CONTINUATIONS.values())))
def note_continuation(asked: Request, odd: OddResults) -> None:
    for parameter in _CONTINUATIONS.values():
        value = asked.params.get(parameter)
        if type(value) is str and (answer := odd.waiting.get((parameter, value))):
            odd.followed.put(answer, asked)


@check(on=_END, needs=COMPLETE_AND_ORDERED)
def unknown_result_type_is_not_followed(end: SessionEnd, odd: OddResults) -> Verdicts:
    for answer in odd.waiting.values():
        kind, asked = answer.result.get("resultType"), answer.request
        declared = asked.client_capabilities if asked else None
        if kind is None or declared is None or declared.get("extensions"):
            continue
        text = f"The client went on from a result of the unknown type {quote(kind)}."
        next_request = odd.followed.get(answer)
        yield Problem(text, thing=SESSION, on=next_request, see=answer) if next_request else OK


@check(on=_END, needs=COMPLETE_AND_ORDERED)
def result_without_a_type_is_complete(end: SessionEnd, odd: OddResults) -> Verdicts:
    for (parameter, _), answer in odd.waiting.items():
        if "resultType" in answer.result:
            continue
        next_request = odd.followed.get(answer)
        if parameter == "cursor":
            yield OK if next_request else None  # A client need not ask for the next page.
        elif next_request:
            text = "The client took a result with no `resultType` for a request for input."
            yield Problem(text, "/params/requestState", SESSION, on=next_request, see=answer)
        else:
            yield OK


class RemoteSchemas(Memo):
    def __init__(self) -> None:
        self.listings: Recent[str, Result] = Recent(100)
        """For the path of each schema on the network, the list of tools that referred to it."""
        self.was_fetched = False


@remember(on=result("tools/list", by=SERVER))
def note_remote_schemas(listing: Result, remote: RemoteSchemas) -> None:
    if listing.event.deliberate:
        for path in _REMOTE_REF.findall(text_of(listing)):
            remote.listings.put(path, listing)


@check(on=[side_fetch(by=CLIENT), _END], needs=COMPLETE_AND_ORDERED)
def remote_schema_is_not_fetched(subject: SideFetch | SessionEnd, remote: RemoteSchemas) -> Verdict:
    if isinstance(subject, SessionEnd):
        return OK if remote.listings and not remote.was_fetched else None
    listing = remote.listings.get(subject.path)
    if listing is None:
        return None
    remote.was_fetched = True
    text = f"The client fetched {quote(subject.path)}, which a tool's schema names in a $ref."
    return Problem(text, thing=SESSION, see=listing)
