"""One view of what a server asks, be it in a request or inside an `input_required` result."""

from collections.abc import Iterator
from typing import Final, NamedTuple

from mcp_trace.checks.verdicts import Problem, Thing, named, pointer
from mcp_trace.protocol.names import ELICITATION, NAMED_CALLS, ROOTS, SAMPLING
from mcp_trace.session.listeners import Listener, request, result
from mcp_trace.session.subjects import SERVER, Json, Request, Result, as_object

CAPABILITY_FOR: Final = {SAMPLING: "sampling", ELICITATION: "elicitation", ROOTS: "roots"}

RETRYABLE: Final = tuple(NAMED_CALLS)

Asking = Request | Result


class Ask(NamedTuple):
    method: str
    params: Json
    capabilities: Json | None
    """What the client had declared; None when that is unknown."""
    at: str
    """Points at `params`."""
    owner: Thing
    line: int
    key: str = ""
    """Its key in `inputRequests`."""

    def problem(self, text: str, *steps: str | int, notice: bool = False) -> Problem:
        """`steps` lead from `params` to the member at fault."""
        part = "/".join(step for step in steps if type(step) is str)
        at = self.at + pointer(*steps)
        return Problem(text, at, self.owner._replace(part=part), notice=notice)


def asking(method: str) -> list[Listener]:
    return [request(method, by=SERVER), result(by=SERVER, having="inputRequests")]


def target_of(call: Request) -> Thing:
    """The tool, prompt or resource that a request is about, or else its method."""
    kind, member = NAMED_CALLS.get(call.method, ("method", None))
    return named(kind, call.params.get(member) if member else call.method)


def needs_input(answer: Result) -> bool:
    return answer.result.get("resultType") == "input_required"


def asks_in(subject: Asking, method: str | None = None) -> Iterator[Ask]:
    """Only the form that the revision knows counts: the other is a fault of its own."""
    line, is_modern = subject.event.line, subject.session.is_modern
    if isinstance(subject, Request):
        if not is_modern:
            declared = subject.client_capabilities
            yield Ask(subject.method, subject.params, declared, "/params", target_of(subject), line)
    elif is_modern and needs_input(subject):
        call = subject.request
        declared = call.client_capabilities if call else None
        owner = target_of(call) if call else Thing()
        for key, entry in as_object(subject.result.get("inputRequests")).items():
            found = as_object(entry).get("method")
            if type(found) is str and found in CAPABILITY_FOR and method in (None, found):
                at = pointer("result", "inputRequests", key, "params")
                yield Ask(found, as_object(entry.get("params")), declared, at, owner, line, key)
