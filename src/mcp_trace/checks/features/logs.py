"""Checks of log levels, and of when and where a server may send log messages."""

import re
from typing import Final

from mcp_trace.checks.refusals import refused_with
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, quote
from mcp_trace.protocol.json_values import strings_in
from mcp_trace.protocol.names import (
    INVALID_PARAMS,
    LISTEN,
    LOG_LEVEL_KEY,
    LOG_LEVELS,
    SUBSCRIPTION_KEY,
)
from mcp_trace.secrets import MASK
from mcp_trace.session.authorization import token_of
from mcp_trace.session.context import COMPLETE_AND_ORDERED, Evidence
from mcp_trace.session.exchanges import stream_owner
from mcp_trace.session.listeners import notification, request, response
from mcp_trace.session.memos import Memo, Recent, remember
from mcp_trace.session.subjects import CLIENT, SERVER, Notification, Request, Response

_LOG: Final = notification("notifications/message", by=SERVER)
_PRIVATE_KEY: Final = r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----(?:\s|\\n){1,4}[A-Za-z0-9+/]{40}"
_SHORTEST_TOKEN: Final = 16
"""A shorter token could appear in a log by chance."""


class LogLevelRequests(Memo):
    """The requests that set a log level, starting with the oldest that is unanswered."""

    def __init__(self) -> None:
        self.requests: Recent[int, Request] = Recent(1000)
        self.any_ever = False

    def drop_answered(self) -> None:
        while self.requests and next(iter(self.requests.values())).answered:
            self.requests.popitem(last=False)


@remember(on=request(by=CLIENT, having="_meta"))
def note_log_level(asked: Request, log_requests: LogLevelRequests) -> None:
    if LOG_LEVEL_KEY in asked.meta:
        log_requests.drop_answered()
        log_requests.requests.put(asked.seq, asked)
        log_requests.any_ever = True


@check(on=response("logging/setLevel", by=SERVER))
def unknown_log_level_is_refused(answer: Response) -> Verdict:
    level = answer.request_param("level")
    if level in LOG_LEVELS:
        return None
    return refused_with(INVALID_PARAMS, answer, f"for the unknown log level {quote(level)}")


@check(on=response(by=SERVER))
def unknown_request_log_level_is_refused(answer: Response) -> Verdict:
    level = answer.request.meta.get(LOG_LEVEL_KEY) if answer.request else None
    if level is None or level in LOG_LEVELS:
        return None
    fault = f"with the unknown log level {quote(level)}"
    return refused_with(INVALID_PARAMS, answer, fault, thing=SESSION)


def _is_on_subscription(log: Notification) -> bool:
    own = stream_owner(log)
    return log.meta.get(SUBSCRIPTION_KEY) is not None or (own is not None and own.method == LISTEN)


@check(on=_LOG)
def log_stays_off_subscriptions(log: Notification) -> Verdict:
    if not _is_on_subscription(log):
        return OK
    return Problem("A log message was delivered on a subscription's stream.", thing=SESSION)


def _is_late(log: Notification, log_requests: LogLevelRequests) -> bool:
    """Whether the log came after the answer to every request that could have asked for it."""
    own, session = stream_owner(log), log.session
    if own is not None:
        return own.answered and LOG_LEVEL_KEY in own.meta
    is_idle = session.has(Evidence.START) and not session.in_flight[CLIENT].requests
    return is_idle and log_requests.any_ever


@check(on=_LOG, needs=COMPLETE_AND_ORDERED)
def log_comes_before_the_response(log: Notification, log_requests: LogLevelRequests) -> Verdict:
    if not log_requests.any_ever or _is_on_subscription(log) or log.session.initialize is not None:
        return None
    if not _is_late(log, log_requests):
        return OK
    text = "A log message came after the response to the request that set a log level."
    return Problem(text, thing=SESSION)


@check(on=_LOG, needs=COMPLETE_AND_ORDERED)
def log_was_asked_for(log: Notification, log_requests: LogLevelRequests) -> Verdict:
    session, own = log.session, stream_owner(log)
    if _is_on_subscription(log) or session.initialize is not None:
        return None
    if own is not None:
        if LOG_LEVEL_KEY in own.meta:
            return OK
        text = f"The server logged during a {quote(own.method)} request that set no log level."
        return Problem(text, thing=SESSION, see=own)
    log_requests.drop_answered()
    if not session.has(Evidence.START) or log_requests.requests.has_forgotten:
        return None
    if log_requests.requests:
        return OK
    if _is_late(log, log_requests):
        return None
    text = f"The server sent a log message while no running request had set {LOG_LEVEL_KEY}."
    return Problem(text, thing=SESSION)


def _bearer_token(log: Notification) -> str | None:
    """The client's token, unless it is masked or so simple that a log may hold it by chance."""
    token = token_of(log.exchange) or ""
    is_usable = len(token) >= _SHORTEST_TOKEN and MASK not in token
    return token if is_usable and len(set(token)) > _SHORTEST_TOKEN // 2 else None


@check(on=_LOG)
def log_holds_no_credential(log: Notification) -> Verdict:
    token = _bearer_token(log)
    verdict: Verdict = None
    for text in strings_in(log.params.get("data")):
        if token is not None and token in text:
            return Problem("A log message holds the client's access token.", "/params/data")
        if "PRIVATE KEY" in text and re.search(_PRIVATE_KEY, text):
            return Problem("A log message holds a private key.", "/params/data")
        verdict = OK
    return verdict
