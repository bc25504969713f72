"""What a server asks of a client: sampling, elicitation or roots.

Some revisions ask in a request, and others inside an `input_required` result. This module gives
checks one view of both.
"""

from collections.abc import Iterator
from typing import Final, NamedTuple

from mcp_trace.protocol.capabilities import CAPABILITY_FOR
from mcp_trace.protocol.json_values import Json, as_object
from mcp_trace.protocol.names import NAMED_CALLS
from mcp_trace.session.listeners import Listener, request, result
from mcp_trace.session.subjects import SERVER, Request, Result

RETRYABLE: Final = tuple(NAMED_CALLS)
"""The requests that a server may answer with `input_required`."""

Asking = Request | Result
"""A message that may hold input requests."""


class Target(NamedTuple):
    """The tool, prompt or resource that a request is about, or else its method."""

    kind: str = ""
    name: str = ""


class InputRequest(NamedTuple):
    method: str
    params: Json
    capabilities: Json | None
    """What the client had declared; None when that is unknown."""
    path: tuple[str | int, ...]
    """The steps from the root of the message to `params`."""
    target: Target
    line: int
    key: str = ""
    """Its key in `inputRequests`."""


def asking(method: str) -> list[Listener]:
    """Listens for the messages in which a server may ask for `method`."""
    return [request(method, by=SERVER), result(by=SERVER, having="inputRequests")]


def target_of(call: Request) -> Target:
    kind, member = NAMED_CALLS.get(call.method, ("method", None))
    name = call.params.get(member) if member else call.method
    return Target(kind, name if type(name) is str else "")


def needs_input(answer: Result) -> bool:
    return answer.result.get("resultType") == "input_required"


def input_requests_in(subject: Asking, method: str | None = None) -> Iterator[InputRequest]:
    """Ignores a form of asking that the revision lacks, because another check reports that."""
    line, asks_by_request = subject.event.line, subject.session.traits.has_server_requests
    if isinstance(subject, Request):
        if asks_by_request:
            declared, target = subject.client_capabilities, target_of(subject)
            yield InputRequest(subject.method, subject.params, declared, ("params",), target, line)
    elif not asks_by_request and needs_input(subject):
        call = subject.request
        declared = call.client_capabilities if call else None
        target = target_of(call) if call else Target()
        for key, entry in as_object(subject.result.get("inputRequests")).items():
            found, params = as_object(entry).get("method"), as_object(entry).get("params")
            if type(found) is str and found in CAPABILITY_FOR and method in (None, found):
                path = ("result", "inputRequests", key, "params")
                yield InputRequest(found, as_object(params), declared, path, target, line, key)
