"""One view of what a client answers, be it in a result or inside a retry."""

from collections.abc import Iterator
from typing import NamedTuple

from mcp_trace.checks.client.asks import Ask, asks_in
from mcp_trace.checks.client.rounds import RESPONSES, Rounds, responses_in
from mcp_trace.checks.task_origins import is_task_handle
from mcp_trace.checks.verdicts import SESSION, Problem, pointer
from mcp_trace.protocol.names import ELICITATION, ROOTS, SAMPLING
from mcp_trace.session.listeners import Listener, request, result
from mcp_trace.session.subjects import CLIENT, Json, Request, Result

Replying = Request | Result


class Reply(NamedTuple):
    result: Json
    ask: Ask | None
    """What it answers; None when that was not recorded or is in doubt."""
    capabilities: Json | None
    at: str

    def problem(self, text: str, *steps: str | int) -> Problem:
        """`steps` lead from the result to the member at fault."""
        line = self.ask.line if self.ask else None
        return Problem(text, self.at + pointer(*steps), SESSION, see=line)


def replying(method: str) -> list[Listener]:
    return [result(method, by=CLIENT), request(by=CLIENT, having=RESPONSES)]


def replies_in(subject: Replying, method: str, rounds: Rounds) -> Iterator[Reply]:
    if isinstance(subject, Result):
        outcome = subject.payload.get("result")
        if subject.request and type(outcome) is dict and not is_task_handle(subject):
            for ask in asks_in(subject.request):
                yield Reply(outcome, ask, ask.capabilities, "/result")
    elif subject.session.is_modern:
        followed = rounds.followed_by(subject)
        for key, outcome in responses_in(subject).items():
            found = _agreed([each.asks.get(key) for each in followed])
            if type(outcome) is dict and (found.method if found else _kind(outcome)) == method:
                at = pointer("params", RESPONSES, key)
                yield Reply(outcome, found, subject.client_capabilities, at)


def _agreed(asks: list[Ask | None]) -> Ask | None:
    last = asks[-1] if asks else None
    if last and all(ask and (ask.method, ask.params) == (last.method, last.params) for ask in asks):
        return last
    return None


def _kind(outcome: Json) -> str | None:
    """The method that a response answers, going by its members."""
    kinds = (("action", ELICITATION), ("roots", ROOTS), ("model", SAMPLING))
    return next((method for member, method in kinds if member in outcome), None)
