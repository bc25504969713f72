"""Names the tool, prompt or resource on which a server died or hung."""

from collections.abc import Sequence

from mcp_trace.checks.verdicts import Formerly, Problem, Thing, named, quote
from mcp_trace.protocol.names import NAMED_CALLS
from mcp_trace.session.subjects import Request, Subject

_MOST_NAMED = 5


def unanswered_problem(
    sentence: str, requests: Sequence[Request], on: Subject | None = None
) -> Problem:
    """In `sentence`, `{requests}` stands for words such as `the "ping" request`."""
    calls = {thing: asked for asked in reversed(requests) if (thing := called_thing(asked))}
    method = named("method", requests[0].method)
    first = min(calls.values(), key=lambda asked: asked.seq, default=requests[0])
    words = f"the {quote(first.method)} request"
    if called := sorted(calls)[:_MOST_NAMED]:
        words += " for " + " or ".join(f"{thing.kind} {quote(thing.name)}" for thing in called)
    if len(requests) > 1:
        words += f" and {len(requests) - 1} more"
    # Any of several calls may be the cause, so none is blamed by itself.
    several = Thing("calls", ", ".join(thing.name for thing in called))
    return Problem(
        sentence.replace("{requests}", words, 1),
        thing=several if len(called) > 1 else called[0] if called else method,
        formerly=Formerly(method) if called else None,
        on=on,
        see=first,
    )


def called_thing(asked: Request) -> Thing | None:
    """The tool, prompt or resource that the request names."""
    kind, key = NAMED_CALLS.get(asked.method, ("", ""))
    name = asked.params.get(key)
    return Thing(kind, name) if kind and type(name) is str else None
