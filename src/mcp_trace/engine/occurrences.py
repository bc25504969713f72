"""Says where a problem is in the trace, and quotes it."""

from typing import Any, NamedTuple

from mcp_trace.checks.verdicts import Problem
from mcp_trace.protocol.pointers import steps_of
from mcp_trace.report.model import Occurrence
from mcp_trace.secrets import MASK, excerpt, is_secret_flag, is_secret_name, is_under_secret_name
from mcp_trace.session.subjects import Body, HttpRequest, HttpResponse, SideFetch, Subject


class Member(NamedTuple):
    """The member that a pointer names, or the nearest value that should have held it."""

    value: Any
    name: str | None
    is_there: bool
    is_secret: bool


def occurrence(path: str, place: Subject, problem: Problem) -> Occurrence:
    see = problem.see
    if isinstance(see, Subject):
        see = see.event.line if see.event.origin == place.event.origin else None
    at = place.pointer + problem.at if isinstance(place, Body) else ""
    return Occurrence(
        trace=place.event.origin or path,
        line=place.event.line,
        seq=place.seq,
        pointer=at[:500],
        excerpt=_excerpt(place, problem),
        related_line=see,
        test=place.event.test and place.event.test[:300],
    )


def _excerpt(place: Subject, problem: Problem) -> str:
    event = place.event
    if isinstance(place, Body):
        return excerpt(_member(place.payload, problem.at))
    if event.kind == "message":
        return excerpt(event.payload)
    shown: dict[str, Any] = {"event": event.event, "method": event.method, "status": event.status}
    if event.exit is not None:
        shown |= {"code": event.exit.code, "signal": event.exit.signal}
    if isinstance(place, HttpRequest | HttpResponse | SideFetch) and problem.thing:
        name = problem.thing.name.lower()
        shown |= {"path": event.path, name: (place.headers or {}).get(name)}
    if isinstance(place, SideFetch):
        shown["path"] = place.path
        if problem.thing and problem.thing.kind == "parameter":
            shown[problem.thing.name] = (event.oauth or {}).get(problem.thing.name)
        if problem.thing and problem.thing.kind == "document":
            shown["document"] = _member(event.document, f"/{problem.thing.part}")
    return excerpt({name: value for name, value in shown.items() if value is not None})


def _member(payload: Any, pointer: str) -> Any:
    """The member under its own name."""
    found = member_at(payload, pointer)
    is_shown = not found.is_secret or found.value is None or type(found.value) is bool
    value = found.value if is_shown or is_secret_name(found.name or "") else MASK
    return value if found.name is None else {found.name: value}


def member_at(payload: Any, pointer: str) -> Member:
    steps = steps_of(pointer)
    value, name, follows_flag = payload, None, False
    for count, step in enumerate(steps):
        if type(value) is dict and step in value:
            value, name = value[step], step
        elif type(value) is list and step.isdecimal() and int(step) < len(value):
            before = value[int(step) - 1] if int(step) else None
            follows_flag |= type(before) is str and is_secret_flag(before)
            value, name = value[int(step)], None
        else:
            return Member(value, name, False, follows_flag or is_under_secret_name(steps[:count]))
    return Member(value, name, True, follows_flag or is_under_secret_name(steps))
