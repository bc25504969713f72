"""Elicitations that send the user to a URL."""

import ipaddress
import re
from collections.abc import Iterator
from typing import Any, Final
from urllib.parse import SplitResult, parse_qsl, urlsplit

from mcp_trace.checks.client.elicitation import elicitations_in_mode, has_member
from mcp_trace.checks.client.problems import request_problem
from mcp_trace.checks.registry import check
from mcp_trace.checks.unanswered_calls import called_thing
from mcp_trace.checks.verdicts import (
    OK,
    Formerly,
    Problem,
    Verdict,
    Verdicts,
    named,
    pointer,
    quote,
)
from mcp_trace.protocol.json_values import as_list, as_object
from mcp_trace.protocol.names import ELICITATION, URL_ELICITATION_REQUIRED
from mcp_trace.session.context import Evidence
from mcp_trace.session.listeners import error, notification, request
from mcp_trace.session.memos import Recent, TraceMemo, remember
from mcp_trace.session.state.input_requests import Asking, InputRequest, Target, asking, target_of
from mcp_trace.session.subjects import CLIENT, SERVER, Error, Notification, Request

_ELICITATION_REQUIRED: Final = error(by=SERVER, codes=(URL_ELICITATION_REQUIRED,))
_WITH_URLS: Final = (*asking(ELICITATION), _ELICITATION_REQUIRED)
_ID: Final = "elicitationId"
_CREDENTIALS: Final = ("password", "access_token", "refresh_token", "client_secret")
_MAY_BE_SENSITIVE: Final = ("apikey", "email", "phone", "dateofbirth", "dob", "birthdate", "ssn")
"""A key may be an application's public one, and an address need not be the user's."""
_NEVER_IN_A_HOST: Final = r'[<>"`^|{}\\]|%(?![0-9A-Fa-f]{2})'
_LOCAL_NAMES: Final = (".localhost", ".local", ".internal", ".test", ".example", ".invalid")


class StartedElicitations(TraceMemo):
    """All sessions share this, because a client may learn the outcome in a new session."""

    def __init__(self) -> None:
        self.ids: Recent[str, None] = Recent()


def _elicitations_in(refusal: Error) -> list[Any]:
    return as_list(as_object(refusal.error.get("data")).get("elicitations"))


def _url_elicitations(subject: Asking | Error) -> Iterator[InputRequest]:
    if not isinstance(subject, Error):
        yield from elicitations_in_mode(subject, "url")
    elif subject.session.traits.has_elicitation_ids:
        target = target_of(subject.request) if subject.request else Target()
        for index, params in enumerate(map(as_object, _elicitations_in(subject))):
            path = ("error", "data", "elicitations", index)
            yield InputRequest(ELICITATION, params, None, path, target, subject.event.line)


def _urls(subject: Asking | Error) -> Iterator[tuple[InputRequest, str]]:
    for ask in _url_elicitations(subject):
        if type(url := ask.params.get("url")) is str:
            yield ask, url


def _parsed(url: str) -> SplitResult | None:
    try:
        parts = urlsplit(url)
        _ = parts.port  # Reading the port raises if it is invalid.
    except ValueError:
        return None
    is_web = parts.scheme in ("http", "https")
    is_broken = re.search(r"[\x00-\x20\x7f]", url) or (is_web and not parts.hostname)
    has_bad_host = re.search(_NEVER_IN_A_HOST, parts.hostname or "")
    return parts if parts.scheme and not (is_broken or has_bad_host) else None


@check(on=asking(ELICITATION))
def url_elicitation_is_whole(subject: Asking) -> Verdicts:
    for ask in elicitations_in_mode(subject, "url"):
        yield has_member(ask, "mode")
        yield has_member(ask, "url")
        if subject.session.traits.has_elicitation_ids:
            yield has_member(ask, _ID)


@check(on=_WITH_URLS)
def elicitation_url_is_valid(subject: Asking | Error) -> Verdicts:
    for ask, url in _urls(subject):
        text = f"The elicitation's `url`, {quote(url)}, is not a valid absolute URL."
        yield OK if _parsed(url) else request_problem(ask, text, "url")


@check(on=_WITH_URLS)
def elicitation_url_has_no_credential(subject: Asking | Error) -> Verdicts:
    for ask, url in _urls(subject):
        if parts := _parsed(url):
            names = {name.lower() for name, _ in parse_qsl(f"{parts.query}&{parts.fragment}")}
            found = [f"the parameter `{name}`" for name in _CREDENTIALS if name in names]
            found += ["a password before its host"] if parts.password else []
            doubtful = sorted(n for n in names if re.sub("[_-]", "", n) in _MAY_BE_SENSITIVE)
            if found:
                text = f"The elicitation's URL has a credential: {found[0]}."
                yield request_problem(ask, text, "url")
            elif doubtful:
                text = f"The elicitation's URL seems to hold sensitive data in {quote(doubtful)}."
                yield request_problem(ask, text, "url", notice=True)
            else:
                yield OK


def _is_public(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_global
    except ValueError:
        return "." in host and not host.endswith(_LOCAL_NAMES)


@check(on=_WITH_URLS)
def elicitation_url_is_https(subject: Asking | Error) -> Verdicts:
    for ask, url in _urls(subject):
        parts = _parsed(url)
        if parts and parts.scheme == "https":
            yield OK
        elif parts and parts.scheme == "http" and _is_public(parts.hostname or ""):
            text = f"The user is sent to {quote(parts.hostname)} over plain HTTP"
            yield request_problem(
                ask, f"{text}, which is only for development.", "url", notice=True
            )


@check(on=_ELICITATION_REQUIRED)
def required_elicitations_are_listed(refusal: Error) -> Verdict:
    if _elicitations_in(refusal):
        return OK
    text = "Error -32042 lists no elicitation in `data.elicitations`."
    return _refusal_problem(refusal, text, "/error/data/elicitations")


@check(on=_ELICITATION_REQUIRED)
def required_elicitation_is_in_url_mode(refusal: Error) -> Verdicts:
    for index, entry in enumerate(map(as_object, _elicitations_in(refusal))):
        lacks = [name for name in (_ID, "url", "message") if type(entry.get(name)) is not str]
        if entry.get("mode") != "url":
            member, how = "mode", 'does not have the mode "url"'
        elif lacks:
            member, how = lacks[0], f"has no string `{lacks[0]}`"
        else:
            yield OK
            continue
        at = pointer("error", "data", "elicitations", index, member)
        yield _refusal_problem(refusal, f"Elicitation {index} in error -32042 {how}.", at)


def _refusal_problem(refusal: Error, text: str, at: str) -> Problem:
    """A tool's own code builds this error, so the tool is at fault."""
    asked = refusal.request
    if asked is None or (thing := called_thing(asked)) is None:
        return Problem(text, at)
    return Problem(text, at, thing, formerly=Formerly(named("method", asked.method)))


@remember(on=[request(ELICITATION, by=SERVER, having=_ID), _ELICITATION_REQUIRED])
def note_started_elicitation(subject: Request | Error, started: StartedElicitations) -> None:
    for entry in _elicitations_in(subject) if isinstance(subject, Error) else [subject.params]:
        if type(found := as_object(entry).get(_ID)) is str:
            started.ids.put(found, None)


@check(on=notification("notifications/elicitation/complete", by=SERVER))
def completion_names_its_elicitation(done: Notification, started: StartedElicitations) -> Verdict:
    found, at, session = done.params.get(_ID), pointer("params", _ID), done.session
    if type(found) is not str:
        return Problem(f"The notification of completion has no string `{_ID}`.", at)
    if found in started.ids:
        return OK
    if started.ids.has_forgotten or not session.has(Evidence.START | Evidence.COMPLETE):
        return None
    if not session.is_stdio and session.in_flight[CLIENT].requests:
        return None  # It may have overtaken its elicitation, which is on another stream.
    return Problem(f"No elicitation was started with the ID {quote(found)}.", at)
