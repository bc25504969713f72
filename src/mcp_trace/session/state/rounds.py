"""Matches a retry with the `input_required` result that it follows.

No ID links the two, so we compare the method, target, arguments and `requestState`.
"""

from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Final

from mcp_trace.protocol.json_values import Json, as_object, digest
from mcp_trace.protocol.names import CLIENT_INFO_KEY
from mcp_trace.session.context import Evidence
from mcp_trace.session.listeners import request, result
from mcp_trace.session.memos import Memo, Recent, remember
from mcp_trace.session.state.input_requests import (
    RETRYABLE,
    InputRequest,
    Target,
    input_requests_in,
    needs_input,
    target_of,
)
from mcp_trace.session.subjects import CLIENT, SERVER, Request, Result

STATE: Final = "requestState"
RESPONSES: Final = "inputResponses"
RETRY: Final = request(by=CLIENT, having=(STATE, RESPONSES))
_MOST_CALLS: Final = 1000
_MOST_ROUNDS_PER_CALL: Final = 16


@dataclass(eq=False, slots=True)
class Round:
    """One `input_required` result, which the client answers by retrying its request."""

    target: Target
    request_key: Hashable
    state: int | None
    """The digest of its `requestState`, if it has one."""
    asks: dict[str, InputRequest]
    line: int
    has_invalid_state: bool
    """Its `requestState` is not a string, so the client need not return it."""
    caller: int | None
    is_open: bool = True
    """No retry of it has had a result yet."""

    def close(self) -> None:
        self.is_open = False
        self.asks = {key: ask._replace(params={}) for key, ask in self.asks.items()}


class Rounds(Memo):
    def __init__(self) -> None:
        self._by_call: Recent[tuple[Target, int | None], deque[Round]] = Recent(_MOST_CALLS)
        self.by_state: Recent[int | None, Round] = Recent(_MOST_CALLS)
        self.by_input_key: Recent[str, Round] = Recent(_MOST_CALLS)
        self.retries: Recent[int, list[Round]] = Recent(_MOST_CALLS)
        """The rounds that each retry may follow, by the `seq` of the retry."""
        self._overflowed: Recent[Target, None] = Recent(_MOST_CALLS)
        """The targets for which an open round had to be forgotten."""

    def knows_every_open_round(self, call: Request) -> bool:
        return not (self._by_call.has_forgotten or target_of(call) in self._overflowed)

    def add(self, call: Request, latest: Round) -> None:
        call_key = _call_key(call)
        rounds = self._by_call.pop(call_key, None) or deque(maxlen=_MOST_ROUNDS_PER_CALL)
        if len(rounds) == _MOST_ROUNDS_PER_CALL and rounds[0].is_open:
            self._overflowed.put(latest.target, None)
        rounds.append(latest)
        self._by_call.put(call_key, rounds)
        if latest.state is not None:
            self.by_state.put(latest.state, latest)
        for key in latest.asks:
            self.by_input_key.put(key, latest)

    def of(self, call: Request) -> list[Round]:
        """The rounds of every call with the same method, target and arguments."""
        return list(self._by_call.get(_call_key(call), ()))

    def followed_by(self, retry: Request) -> list[Round]:
        """The open rounds that the retry may follow. A retry is at fault only if it fits none."""
        if target_of(retry) in self._overflowed:
            return []
        state = state_in(retry.params)
        matching = [each for each in self.of(retry) if each.is_open and each.state == state]
        answered = responses_in(retry).keys()
        return [each for each in matching if each.asks.keys() == answered] or matching


def state_in(holder: Json) -> int | None:
    """The digest of the `requestState` in a result or in parameters."""
    state = holder.get(STATE)
    return None if state is None else digest(state)


def responses_in(retry: Request) -> Json:
    return as_object(retry.params.get(RESPONSES))


def is_attributable(retry: Request) -> bool:
    """Without a state, a retry may come from another client whose round was never recorded."""
    return retry.params.get(STATE) is not None or retry.session.has(Evidence.ONE_CLIENT)


def caller_of(call: Request) -> int | None:
    """A digest of what identifies the client. None if its HTTP request is unknown."""
    if not call.session.is_stdio and not (call.exchange and call.exchange.request):
        return None
    token = call.exchange.header("authorization") if call.exchange else None
    return digest([token, call.meta.get(CLIENT_INFO_KEY), call.client_capabilities])


def _call_key(call: Request) -> tuple[Target, int | None]:
    return target_of(call), digest(call.params.get("arguments") or None)


@remember(on=RETRY)
def note_retry(retry: Request, rounds: Rounds) -> None:
    if followed := rounds.followed_by(retry):
        rounds.retries.put(retry.seq, followed)


@remember(on=[result(*RETRYABLE, by=SERVER), result(by=SERVER, having=(STATE, "inputRequests"))])
def note_round(answer: Result, rounds: Rounds) -> None:
    call = answer.request
    if call is None:
        return
    if rounds.retries and (followed := rounds.retries.pop(call.seq, None)):
        still_open = [each for each in followed if each.is_open]
        if len(still_open) == 1:  # With several, we cannot tell which one has ended.
            still_open[0].close()
    if needs_input(answer):
        asks = {ask.key: ask for ask in input_requests_in(answer)}
        state = state_in(answer.result)
        has_invalid_state = type(answer.result.get(STATE, "")) is not str
        line = answer.event.line
        rounds.add(
            call,
            Round(target_of(call), call.key, state, asks, line, has_invalid_state, caller_of(call)),
        )
