"""Which `input_required` result a retry follows. Nothing on the wire says so outright."""

from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Final

from mcp_trace.checks.client.asks import RETRYABLE, Ask, asks_in, needs_input, target_of
from mcp_trace.checks.verdicts import Thing
from mcp_trace.protocol.names import CLIENT_INFO_KEY
from mcp_trace.session.context import Evidence
from mcp_trace.session.listeners import request, result
from mcp_trace.session.memos import Memo, remember
from mcp_trace.session.state.digests import digest
from mcp_trace.session.state.recent import Recent
from mcp_trace.session.subjects import CLIENT, EMPTY, SERVER, Json, Request, Result, as_object

STATE: Final = "requestState"
RESPONSES: Final = "inputResponses"
RETRY: Final = request(by=CLIENT, having=(STATE, RESPONSES))
_MOST_CALLS: Final = 1000
_MOST_ALIKE: Final = 16


@dataclass(eq=False, slots=True)
class Round:
    """An `input_required` result."""

    target: Thing
    request_key: Hashable
    state: int | None
    """The digest of its `requestState`, if it has one."""
    asks: dict[str, Ask]
    line: int
    is_garbled: bool
    """Its state is no string, so the client cannot be held to it."""
    caller: int | None
    is_open: bool = True
    """No retry of it has had a result."""

    def close(self) -> None:
        self.is_open = False
        self.asks = {key: ask._replace(params=EMPTY) for key, ask in self.asks.items()}


class Rounds(Memo):
    def __init__(self) -> None:
        self._by_call: Recent[tuple[Thing, int | None], deque[Round]] = Recent(_MOST_CALLS)
        self.by_state: Recent[int | None, Round] = Recent(_MOST_CALLS)
        self.by_input_key: Recent[str, Round] = Recent(_MOST_CALLS)
        self.retries: Recent[int, list[Round]] = Recent(_MOST_CALLS)
        """By the `seq` of a retry: the rounds that it may follow."""
        self._crowded: Recent[Thing, None] = Recent(_MOST_CALLS)
        """The targets for which an open round had to be forgotten."""

    def knows_every_open_round(self, call: Request) -> bool:
        return not (self._by_call.has_forgotten or target_of(call) in self._crowded)

    def add(self, call: Request, latest: Round) -> None:
        identity = _identity(call)
        alike = self._by_call.pop(identity, None) or deque(maxlen=_MOST_ALIKE)
        if len(alike) == _MOST_ALIKE and alike[0].is_open:
            self._crowded.put(latest.target, None)
        alike.append(latest)
        self._by_call.put(identity, alike)
        if latest.state is not None:
            self.by_state.put(latest.state, latest)
        for key in latest.asks:
            self.by_input_key.put(key, latest)

    def of(self, call: Request) -> list[Round]:
        """The rounds of every call with the same method, target and arguments."""
        return list(self._by_call.get(_identity(call), ()))

    def followed_by(self, retry: Request) -> list[Round]:
        """The open rounds that the retry may follow. It is at fault only if it fails them all."""
        if target_of(retry) in self._crowded:
            return []
        state = state_in(retry.params)
        fitting = [each for each in self.of(retry) if each.is_open and each.state == state]
        answered = responses_in(retry).keys()
        return [each for each in fitting if each.asks.keys() == answered] or fitting


def state_in(holder: Json) -> int | None:
    state = holder.get(STATE)
    return None if state is None else digest(state)


def responses_in(retry: Request) -> Json:
    return as_object(retry.params.get(RESPONSES))


def is_attributable(retry: Request) -> bool:
    """With no state to go by, it may be another client's, and follow a round never recorded."""
    return retry.params.get(STATE) is not None or retry.session.has(Evidence.ONE_CLIENT)


def caller_of(call: Request) -> int | None:
    """A digest of all that tells one client from another; None if its HTTP request is in doubt."""
    if not call.session.is_stdio and not (call.exchange and call.exchange.request):
        return None
    token = call.exchange.header("authorization") if call.exchange else None
    return digest([token, call.meta.get(CLIENT_INFO_KEY), call.client_capabilities])


def _identity(call: Request) -> tuple[Thing, int | None]:
    return target_of(call), digest(call.params.get("arguments") or None)


@remember(on=RETRY)
def note_retry(retry: Request, rounds: Rounds) -> None:
    if followed := rounds.followed_by(retry):
        rounds.retries.put(retry.seq, followed)


@remember(
    on=[result(*RETRYABLE, by=SERVER), result(by=SERVER, having=(STATE, "inputRequests"))],
)
def note_round(answer: Result, rounds: Rounds) -> None:
    call = answer.request
    if call is None:
        return
    if rounds.retries and (followed := rounds.retries.pop(call.seq, None)):
        still_open = [each for each in followed if each.is_open]
        if len(still_open) == 1:  # of several, it is unknown which one is over
            still_open[0].close()
    if needs_input(answer):
        asks = {ask.key: ask for ask in asks_in(answer)}
        state = state_in(answer.result)
        is_garbled = type(answer.result.get(STATE, "")) is not str
        line = answer.event.line
        rounds.add(
            call, Round(target_of(call), call.key, state, asks, line, is_garbled, caller_of(call))
        )
