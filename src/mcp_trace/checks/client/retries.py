"""How a client retries a request that needed input, and how a server treats missing input."""

from typing import Final

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Thing, Verdict, pointer, quote
from mcp_trace.protocol.capabilities import CAPABILITY_FOR, declares
from mcp_trace.protocol.names import (
    INVALID_REQUEST,
    METHOD_NOT_FOUND,
    MODERN_ERRORS,
    REQUEST_METHODS,
)
from mcp_trace.session.context import COMPLETE_AND_ORDERED, Evidence
from mcp_trace.session.listeners import error, result
from mcp_trace.session.messages import may_be_gateway_refusal
from mcp_trace.session.state.input_requests import RETRYABLE, needs_input, target_of
from mcp_trace.session.state.rounds import (
    RESPONSES,
    RETRY,
    STATE,
    Round,
    Rounds,
    caller_of,
    is_attributable,
    responses_in,
    state_in,
)
from mcp_trace.session.subjects import SERVER, Error, Request, Response, Result

_SHORTEST_UNIQUE_STATE: Final = 16
"""A shorter state, such as "step-1", may well be issued for more than one tool."""
_OTHER_REFUSALS: Final = (INVALID_REQUEST, METHOD_NOT_FOUND, *MODERN_ERRORS)


def _other_requests_round(retry: Request, rounds: Rounds) -> tuple[str, Round] | None:
    """If the retry uses a member of another request's round, gives the member and the round."""
    own, state, target = rounds.of(retry), state_in(retry.params), target_of(retry)
    is_sure = retry.method not in RETRYABLE or retry.session.has(Evidence.ONE_CLIENT)
    if not rounds.knows_every_open_round(retry) or any(each.state == state for each in own):
        return None
    if state is not None:
        other, text = rounds.by_state.get(state), retry.params[STATE]
        is_sure = is_sure or (type(text) is str and len(text) >= _SHORTEST_UNIQUE_STATE)
        member = STATE
    else:
        others = {rounds.by_input_key.get(key) for key in responses_in(retry)}
        other = others.pop() if len(others) == 1 and not own else None
        # An extension's method, such as tasks/update, may have input keys of its own.
        is_core = retry.method in REQUEST_METHODS
        is_sure = is_sure and is_core and other is not None and other.is_open
        member = RESPONSES
    return (member, other) if is_sure and other and other.target != target else None


@check(on=RETRY, needs=COMPLETE_AND_ORDERED)
def round_stays_with_its_request(retry: Request, rounds: Rounds) -> Verdict:
    found = _other_requests_round(retry, rounds)
    if found is None:
        return OK if rounds.followed_by(retry) else None
    member, other = found
    return Problem(
        f"This {quote(retry.method)} request carries the `{member}` that belongs to the request "
        f"for {other.target.kind} {quote(other.target.name)}.",
        at=pointer("params", member),
        thing=SESSION,
        see=other.line,
    )


def _surely_continues(retry: Request, waiting: list[Round]) -> bool:
    """Whether the retry follows the one open round, although several clients share the trace.

    Otherwise it may follow a round from before the recording.
    """
    only, *others = waiting
    is_same_caller = only.caller is not None and only.caller == caller_of(retry)
    if others or not is_same_caller or only.asks.keys() != responses_in(retry).keys():
        return False
    if only.state is None or retry.params.get(STATE) is None:
        # An earlier round of the same call would agree with this one in having a state or not.
        return True
    return type(only.request_key) is int and retry.key == only.request_key + 1


def _unmatched_round(retry: Request, rounds: Rounds) -> Round | None:
    """The round that awaits this retry, if the retry's state matches no open round."""
    own, state = rounds.of(retry), state_in(retry.params)
    waiting = [each for each in own if each.is_open]
    if (
        not waiting
        or not rounds.knows_every_open_round(retry)
        or _other_requests_round(retry, rounds)
    ):
        return None
    answered = responses_in(retry).keys()
    same = [each for each in own if each.state == state]
    if state is not None and type(retry.params[STATE]) is not str:
        return None
    if state is None or same:
        # Unless it answers only a waiting round, it is a new call or repeats an earlier retry.
        answers_waiting = any(each.asks.keys() & answered for each in waiting)
        if not answers_waiting or any(e.is_open or e.asks.keys() & answered for e in same):
            return None
    if not retry.session.has(Evidence.ONE_CLIENT) and not _surely_continues(retry, waiting):
        return None
    return next((each for each in reversed(waiting) if each.state is not None), waiting[-1])


@check(on=RETRY, needs=COMPLETE_AND_ORDERED)
def request_state_is_echoed(retry: Request, rounds: Rounds) -> Verdict:
    if retry.params.get(STATE) is None:
        return None
    if rounds.followed_by(retry):
        return OK
    awaited = _unmatched_round(retry, rounds)
    if awaited is None or awaited.state is None or awaited.has_invalid_state:
        return None
    return _state_problem("is not the one that the server sent", awaited)


@check(on=RETRY, needs=COMPLETE_AND_ORDERED)
def request_state_is_returned(retry: Request, rounds: Rounds) -> Verdict:
    if retry.params.get(STATE) is not None:
        return OK if rounds.followed_by(retry) else None
    awaited = _unmatched_round(retry, rounds)
    if awaited is None or awaited.has_invalid_state:
        return None
    return _state_problem("is missing, though the server sent one", awaited)


@check(on=RETRY, needs=COMPLETE_AND_ORDERED)
def request_state_is_not_invented(retry: Request, rounds: Rounds) -> Verdict:
    if retry.params.get(STATE) is None:
        return OK if rounds.followed_by(retry) else None
    awaited = _unmatched_round(retry, rounds)
    if awaited is None or awaited.state is not None:
        return None
    return _state_problem("was made up: the server sent none", awaited)


def _state_problem(how: str, awaited: Round) -> Problem:
    text = f"The `requestState` of the retry {how}."
    return Problem(text, pointer("params", STATE), SESSION, see=awaited.line)


@check(on=RETRY, needs=COMPLETE_AND_ORDERED)
def retry_has_a_new_id(retry: Request, rounds: Rounds) -> Verdict:
    followed = rounds.followed_by(retry)
    if not followed or not is_attributable(retry):
        return None
    if any(each.request_key != retry.key for each in followed):
        return OK
    text = f"The retry has the ID {quote(retry.key)}, the same as the request that it repeats."
    return Problem(text, "/id", SESSION, see=followed[-1].line)


def _missing_inputs(retry: Request, followed: list[Round]) -> list[str]:
    """The inputs that the retry lacks, for the round that it fits best.

    An input does not count if the client never declared the capability for it.
    """
    given = responses_in(retry)
    missing_by_round = (
        [
            key
            for key, ask in each.asks.items()
            if key not in given and declares(ask.capabilities, CAPABILITY_FOR[ask.method])
        ]
        for each in followed
    )
    return min(missing_by_round, key=len, default=[])


@check(on=RETRY, needs=COMPLETE_AND_ORDERED)
def retry_has_the_requested_inputs(retry: Request, rounds: Rounds) -> Verdict:
    followed = rounds.followed_by(retry)
    if not any(each.asks for each in followed) or not is_attributable(retry):
        return None
    if type(retry.params.get(RESPONSES, {})) is not dict:
        return None
    missing = _missing_inputs(retry, followed)
    if not missing:
        return OK
    return Problem(
        f"The retry has no entry in `inputResponses` for {quote(missing)}.",
        at=pointer("params", RESPONSES, missing[0]),
        thing=SESSION,
        see=followed[-1].line,
    )


@check(
    on=[error(*RETRYABLE, by=SERVER), result(*RETRYABLE, by=SERVER, having="inputRequests")],
    needs=COMPLETE_AND_ORDERED,
)
def missing_input_is_asked_for_again(answer: Response, rounds: Rounds) -> Verdict:
    retry = answer.request
    if retry is None or type(retry.params.get(RESPONSES, {})) is not dict:
        return None
    missing = _missing_inputs(retry, rounds.retries.get(retry.seq, []))
    if not missing or not is_attributable(retry):
        return None
    if isinstance(answer, Result):
        return OK if needs_input(answer) else None
    if may_be_gateway_refusal(answer) or (
        isinstance(answer, Error) and answer.code in _OTHER_REFUSALS
    ):
        return None
    return Problem(
        f"A retry that left out the input {quote(missing[0])} got an error, "
        "not a new `input_required` result.",
        at="/error",
        thing=Thing(*target_of(retry)),
        see=retry,
    )
