"""Elicitations that send the user to a URL."""

import ipaddress
import re
from collections.abc import Iterator
from typing import Any, Final
from urllib.parse import SplitResult, parse_qsl, urlsplit

from mcp_trace.checks.client.asks import Ask, Asking, asking, target_of
from mcp_trace.checks.client.elicitation import asks_in_mode, has_member
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, Verdicts, pointer, quote
from mcp_trace.protocol.names import ELICITATION, URL_ELICITATION_REQUIRED
from mcp_trace.session.context import Evidence
from mcp_trace.session.listeners import error, notification, request
from mcp_trace.session.memos import TraceMemo, remember
from mcp_trace.session.state.recent import Recent
from mcp_trace.session.subjects import (
    CLIENT,
    SERVER,
    Error,
    Notification,
    Request,
    as_list,
    as_object,
)

_REQUIRED: Final = error(by=SERVER, codes=(URL_ELICITATION_REQUIRED,))
_WITH_URLS: Final = (*asking(ELICITATION), _REQUIRED)
_ID: Final = "elicitationId"
_CREDENTIALS: Final = ("password", "access_token", "refresh_token", "client_secret")
_LOCAL_NAMES: Final = (".localhost", ".local", ".internal", ".test", ".example", ".invalid")


class Started(TraceMemo):
    """Of the whole trace, since a client may come back in a new session to hear the outcome."""

    def __init__(self) -> None:
        self.ids: Recent[str, None] = Recent()


def _listed(refusal: Error) -> list[Any]:
    return as_list(as_object(refusal.error.get("data")).get("elicitations"))


def _urls(subject: Asking | Error) -> Iterator[tuple[Ask, str]]:
    if not isinstance(subject, Error):
        asks = list(asks_in_mode(subject, "url"))
    else:
        owner = target_of(subject.request) if subject.request else SESSION
        at, line = "/error/data/elicitations", subject.event.line
        entries = () if subject.session.is_modern else enumerate(_listed(subject))
        asks = [Ask(ELICITATION, as_object(e), None, f"{at}/{n}", owner, line) for n, e in entries]
    return ((ask, ask.params["url"]) for ask in asks if type(ask.params.get("url")) is str)


def _parsed(url: str) -> SplitResult | None:
    try:
        parts = urlsplit(url)
        _ = parts.port  # reading it checks it
    except ValueError:
        return None
    is_web = parts.scheme in ("http", "https")
    is_broken = re.search(r"[\x00-\x20\x7f]", url) or (is_web and not parts.hostname)
    return parts if parts.scheme and not is_broken else None


@check(on=asking(ELICITATION))
def url_elicitation_is_whole(subject: Asking) -> Verdicts:
    for ask in asks_in_mode(subject, "url"):
        yield has_member(ask, "mode")
        yield has_member(ask, "url")
        if not subject.session.is_modern:
            yield has_member(ask, _ID)


@check(on=_WITH_URLS)
def elicitation_url_is_valid(subject: Asking | Error) -> Verdicts:
    for ask, url in _urls(subject):
        text = f"The elicitation's `url`, {quote(url)}, is not a valid absolute URL."
        yield OK if _parsed(url) else ask.problem(text, "url")


@check(on=_WITH_URLS)
def elicitation_url_has_no_credential(subject: Asking | Error) -> Verdicts:
    for ask, url in _urls(subject):
        if parts := _parsed(url):
            names = {name.lower() for name, _ in parse_qsl(f"{parts.query}&{parts.fragment}")}
            found = [f"the parameter `{name}`" for name in _CREDENTIALS if name in names]
            found += ["a password before its host"] if parts.password else []
            if found:
                yield ask.problem(f"The elicitation's URL has a credential: {found[0]}.", "url")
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
            yield ask.problem(f"{text}, which is only for development.", "url", notice=True)


@check(on=_REQUIRED)
def required_elicitations_are_listed(refusal: Error) -> Verdict:
    if _listed(refusal):
        return OK
    text = "Error -32042 lists no elicitation in `data.elicitations`."
    return Problem(text, "/error/data/elicitations")


@check(on=_REQUIRED)
def required_elicitation_is_in_url_mode(refusal: Error) -> Verdicts:
    for index, entry in enumerate(map(as_object, _listed(refusal))):
        lacks = [name for name in (_ID, "url", "message") if type(entry.get(name)) is not str]
        if entry.get("mode") != "url":
            member, how = "mode", 'does not have the mode "url"'
        elif lacks:
            member, how = lacks[0], f"has no string `{lacks[0]}`"
        else:
            yield OK
            continue
        at = pointer("error", "data", "elicitations", index, member)
        yield Problem(f"Elicitation {index} in error -32042 {how}.", at)


@remember(on=[request(ELICITATION, by=SERVER, having=_ID), _REQUIRED])
def note_started_elicitation(subject: Request | Error, started: Started) -> None:
    for entry in _listed(subject) if isinstance(subject, Error) else [subject.params]:
        if type(found := as_object(entry).get(_ID)) is str:
            started.ids.put(found, None)


@check(on=notification("notifications/elicitation/complete", by=SERVER))
def completion_names_its_elicitation(done: Notification, started: Started) -> Verdict:
    found, at, session = done.params.get(_ID), pointer("params", _ID), done.session
    if type(found) is not str:
        return Problem(f"The notification of completion has no string `{_ID}`.", at)
    if found in started.ids:
        return OK
    if started.ids.has_forgotten or not session.has(Evidence.START | Evidence.COMPLETE):
        return None
    if not session.is_stdio and session.in_flight[CLIENT].requests:
        return None  # it may have overtaken its elicitation, which is on another stream
    return Problem(f"No elicitation was started with the ID {quote(found)}.", at)
