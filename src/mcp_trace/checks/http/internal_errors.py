"""Checks of status 500 where a clause prescribes a refusal.

A server that is out of order answers everything so. The verdicts therefore wait until the session
ends, and stand only if the trace shows a server that otherwise works.
"""

from collections.abc import Callable
from typing import Final, NamedTuple

from mcp_trace.checks.base.metadata import missing_keys
from mcp_trace.checks.http.endings import is_on_ended_session, says_session_is_over
from mcp_trace.checks.http.eras import is_for_unknown_method
from mcp_trace.checks.http.metadata_validated import INVALID
from mcp_trace.checks.http.origins import is_foreign
from mcp_trace.checks.http.sessions import lacks_session_id
from mcp_trace.checks.http.version_header import has_bad_version
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdicts
from mcp_trace.protocol.names import (
    HEADER_MISMATCH,
    INVALID_PARAMS,
    METHOD_NOT_FOUND,
    UNSUPPORTED_VERSION,
    VERSION_KEY,
)
from mcp_trace.session.exchanges import only_request
from mcp_trace.session.listeners import error, http_response, session_end
from mcp_trace.session.state.mirrored_headers import MirroredHeaders
from mcp_trace.session.state.origins import KnownOrigins
from mcp_trace.session.state.outages import Outages
from mcp_trace.session.state.versions import is_invented
from mcp_trace.session.subjects import SERVER, Error, HttpRequest, HttpResponse, SessionEnd, Subject

_VERBS: Final = ("POST", "GET", "DELETE")
_CRASH: Final = http_response("POST", statuses=(500,))
_END: Final = session_end(of=SERVER)


class _Expectation(NamedTuple):
    """A kind of request, in words, and the answer that it is owed."""

    request: str
    answer: str
    code: int | None = None
    """Another check reports the status that comes with this error."""


@check(on=[http_response(*_VERBS, statuses=(403, 500)), _END])
def foreign_origin_gets_no_500(subject: Subject, outages: Outages, known: KnownOrigins) -> Verdicts:
    expected = _Expectation("A request from a foreign Origin", "403")
    return _judge(subject, outages, expected, lambda asked: is_foreign(asked, known))


@check(on=[http_response(*_VERBS, statuses=(400, 500)), _END])
def bad_version_header_gets_no_500(subject: Subject, outages: Outages) -> Verdicts:
    expected = _Expectation("A request with an unsupported MCP-Protocol-Version", "400")
    return _judge(subject, outages, expected, has_bad_version)


@check(on=[http_response(*_VERBS, statuses=(400, 500)), _END])
def missing_session_id_gets_no_500(subject: Subject, outages: Outages) -> Verdicts:
    expected = _Expectation("A request without a session ID", "400")
    return _judge(subject, outages, expected, lacks_session_id)


@check(on=[http_response(*_VERBS, statuses=(404, 500)), _END])
def ended_session_gets_no_500(subject: Subject, outages: Outages) -> Verdicts:
    expected = _Expectation("A request on a session that the server had ended", "404")
    for verdict in _judge(subject, outages, expected, is_on_ended_session):
        exchange = verdict.on.exchange if type(verdict) is Problem and verdict.on else None
        # `forgotten_session_gets_404` reports an error that names the cause.
        if exchange is None or not says_session_is_over(exchange.refusal):
            yield verdict


@check(on=[_CRASH, error(by=SERVER, codes=(HEADER_MISMATCH,)), _END])
def header_fault_gets_no_500(
    subject: Subject, outages: Outages, mirrors: MirroredHeaders
) -> Verdicts:
    def has_fault(asked: HttpRequest) -> bool:
        return any(m.state in INVALID for m in mirrors.when_sent(only_request(asked.exchange)))

    expected = _Expectation(
        "A request with a faulty header", "400 and error -32020", HEADER_MISMATCH
    )
    return _judge(subject, outages, expected, has_fault)


@check(on=[_CRASH, error(by=SERVER, codes=(UNSUPPORTED_VERSION,)), _END])
def unsupported_version_gets_no_500(subject: Subject, outages: Outages) -> Verdicts:
    def has_fault(asked: HttpRequest) -> bool:
        call = only_request(asked.exchange)
        version = call.meta.get(VERSION_KEY) if call else None
        return call is not None and type(version) is str and is_invented(version, call)

    expected = _Expectation(
        "A request for a made-up version", "400 and error -32022", UNSUPPORTED_VERSION
    )
    return _judge(subject, outages, expected, has_fault)


@check(on=[_CRASH, error(by=SERVER, codes=(INVALID_PARAMS,)), _END])
def missing_meta_gets_no_500(subject: Subject, outages: Outages) -> Verdicts:
    expected = _Expectation(
        "A request that lacks required `_meta`", "400 and error -32602", INVALID_PARAMS
    )
    return _judge(
        subject, outages, expected, lambda r: bool(missing_keys(only_request(r.exchange)))
    )


@check(on=[_CRASH, error(by=SERVER, codes=(METHOD_NOT_FOUND,)), _END])
def unknown_method_gets_no_500(
    subject: Subject, outages: Outages, mirrors: MirroredHeaders
) -> Verdicts:
    expected = _Expectation(
        "A request for an unknown method", "404 and error -32601", METHOD_NOT_FOUND
    )
    # A method that we do not know may be the server's own, unless a tester made it up.
    return _judge(
        subject, outages, expected, lambda r: r.is_deliberate and is_for_unknown_method(r, mirrors)
    )


def _judge(
    subject: Subject,
    outages: Outages,
    expected: _Expectation,
    applies: Callable[[HttpRequest], bool],
) -> Verdicts:
    """The subject is a 500, the answer that is owed, or the end of the session."""
    if type(subject) is SessionEnd:
        for response in outages.confirmed(subject.session, expected):
            body = response.exchange.refusal
            if expected.code is None or type(body) is not Error or body.code != expected.code:
                text = f"{expected.request} got status 500, not {expected.answer}."
                yield Problem(text, thing=SESSION, on=response, see=response.exchange.request)
        return
    asked = subject.exchange.request if subject.exchange else None
    if asked is None or not applies(asked):
        return
    if type(subject) is HttpResponse and subject.status == 500:
        outages.suspect(subject, expected)
    elif subject.exchange and subject.exchange.status != 500:
        yield OK
