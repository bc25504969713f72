"""Says where a problem is in the trace, and quotes it without secrets."""

from typing import Any

from mcp_trace.checks.verdicts import Problem
from mcp_trace.protocol.names import SESSION_HEADER
from mcp_trace.report.model import Occurrence
from mcp_trace.secrets import MASK, excerpt, is_credential_name, mask
from mcp_trace.session.subjects import Body, HttpRequest, HttpResponse, SideFetch, Subject

_SHORTEST_SECRET = 6
"""A shorter session ID would be found in ordinary words."""


def occurrence(path: str, place: Subject, problem: Problem) -> Occurrence:
    see = problem.see
    if isinstance(see, Subject):
        see = see.event.line if see.event.origin == place.event.origin else None
    at = place.pointer + problem.at if isinstance(place, Body) else ""
    return Occurrence(
        trace=place.event.origin or path,
        line=place.event.line,
        seq=place.seq,
        pointer=without_secrets(at[:500], place),
        excerpt=without_secrets(_excerpt(place, problem), place),
        related_line=see,
        test=place.event.test and without_secrets(place.event.test[:300], place),
    )


def without_secrets(text: str, subject: Subject | None = None) -> str:
    return mask(text if subject is None else without_known(text, known_secrets(subject)))


def known_secrets(subject: Subject) -> list[str]:
    """The session's ID and the request's credentials, which need not look like secrets."""
    request = subject.exchange.request if subject.exchange else None
    found = [subject.session.id or ""]
    for name, value in (request.headers or {}).items() if request else ():
        if name == SESSION_HEADER:
            found.append(value)
        elif is_credential_name(name):
            found += value.split()[1:] or [value] * (name != "authorization")
    return [secret for secret in found if len(secret) >= _SHORTEST_SECRET and secret != MASK]


def without_known(text: str, secrets: list[str]) -> str:
    for secret in secrets:
        text = text.replace(secret, "***")
        before, start, after = text.rpartition(secret[:_SHORTEST_SECRET])
        rest, cut, after = after.partition("…")
        if start and cut and secret.startswith(start + rest):  # an excerpt ended inside it
            text = f"{before}***…{after}"
    return text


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
        if problem.thing and problem.thing.kind == "document":
            shown["document"] = _member(event.document, f"/{problem.thing.part}")
    return excerpt({name: value for name, value in shown.items() if value is not None})


def _member(payload: Any, pointer: str) -> Any:
    """The member under its own name, or the nearest value that should have held it."""
    value = shown = payload
    for step in pointer.split("/")[1:]:
        name = step.replace("~1", "/").replace("~0", "~")
        if type(value) is dict and name in value:
            value = value[name]
            shown = {name: value}
        elif type(value) is list and name.isdecimal() and int(name) < len(value):
            value = shown = value[int(name)]
        else:
            break
    return shown
