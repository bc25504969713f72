"""The metadata that replaces the handshake in a stateless session, and how a server refuses it."""

from typing import Final

from mcp_trace.checks.members import kind_of, outcome_of
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Formerly, Problem, Verdict, named, pointer, quote
from mcp_trace.protocol import extensions
from mcp_trace.protocol.json_values import as_object
from mcp_trace.protocol.names import (
    CAPABILITIES_KEY,
    CLIENT_INFO_KEY,
    HEADER_MISMATCH,
    INVALID_PARAMS,
    METHOD_NOT_FOUND,
    MISSING_CAPABILITY,
    OPENERS,
    SERVER_INFO_KEY,
    UNSUPPORTED_VERSION,
    VERSION_KEY,
)
from mcp_trace.session.listeners import error, request, response, result
from mcp_trace.session.memos import Memo
from mcp_trace.session.messages import is_legacy_attempt, may_be_gateway_refusal, status_of
from mcp_trace.session.state.versions import SupportedVersions
from mcp_trace.session.subjects import CLIENT, SERVER, Error, Request, Response, Result

_OTHER_REFUSALS: Final = (METHOD_NOT_FOUND, HEADER_MISMATCH, UNSUPPORTED_VERSION)
"""A server may also refuse a request that lacks metadata for its method, headers or version."""


def missing_keys(asked: Request | None) -> list[str]:
    if asked is None or is_legacy_attempt(asked):
        return []
    return [key for key in (VERSION_KEY, CAPABILITIES_KEY) if asked.meta.get(key) is None]


@check(on=request(by=CLIENT))
def request_has_required_meta(asked: Request) -> Verdict:
    missing = missing_keys(asked)
    if not missing:
        return None if is_legacy_attempt(asked) else OK
    return Problem(
        f"The `_meta` of the {quote(asked.method)} request lacks {' and '.join(missing)}.",
        at=pointer("params", "_meta", *(missing if len(missing) == 1 else ())),
        thing=named("meta-key", " ".join(missing)),
    )


@check(on=response(by=SERVER))
def missing_meta_is_refused(answer: Response, supported: SupportedVersions) -> Verdict:
    missing = missing_keys(answer.request)
    if not missing:
        return None
    if isinstance(answer, Error):
        if answer.code == INVALID_PARAMS:
            return OK
        if answer.code is None or answer.code in _OTHER_REFUSALS or may_be_gateway_refusal(answer):
            return None
    if VERSION_KEY in missing and supported.includes_legacy:
        return None  # The server may take it for a request of a revision with a handshake.
    got, at = outcome_of(answer)
    return Problem(
        f"A request that lacks {missing[0]} got {got}, not error -32602.",
        at=at,
        thing=SESSION,
        see=answer.request,
    )


def _has_status_400(answer: Error, reason: str) -> Verdict:
    exchange, status = answer.exchange, status_of(answer)
    if exchange is None or status is None:
        return None
    if status == 400:
        return OK
    return Problem(
        f"Error {answer.code}, for {reason}, came with HTTP {status}, not 400.",
        thing=SESSION,
        on=exchange.response,
        see=answer,
    )


@check(on=error(by=SERVER, codes=(UNSUPPORTED_VERSION,)))
def unsupported_version_gets_status_400(answer: Error) -> Verdict:
    return _has_status_400(answer, "an unsupported version")


@check(on=error(by=SERVER, codes=(INVALID_PARAMS,)))
def missing_meta_gets_status_400(answer: Error) -> Verdict:
    if not missing_keys(answer.request):
        return None
    return _has_status_400(answer, "required `_meta` fields that are missing")


@check(on=error(by=SERVER, codes=(MISSING_CAPABILITY,)))
def missing_capability_gets_status_400(answer: Error) -> Verdict:
    return _has_status_400(answer, "a capability that the client lacks")


@check(on=request(by=CLIENT, having="_meta"))
def request_names_client(asked: Request) -> Verdict:
    if CLIENT_INFO_KEY in asked.meta:
        return OK
    if missing_keys(asked) or is_legacy_attempt(asked):
        return None
    return Problem(
        f"The client does not name itself in {CLIENT_INFO_KEY}.",
        at=pointer("params", "_meta", CLIENT_INFO_KEY),
        thing=SESSION,
        notice=True,
    )


class MissingServerName(Memo):
    is_reported = False
    """The server/discover result lacked the name, so other results are not reported for it."""


def _names_server(answer: Result, what: str, notice: bool) -> Verdict:
    if SERVER_INFO_KEY in as_object(answer.result.get("_meta")):
        return OK
    if not answer.is_object:
        return None
    if type(answer.result.get("_meta", {})) is not dict:
        return None  # The shape checks report a wrong type.
    return Problem(
        f"The server does not name itself in the `_meta` of {what}, under {SERVER_INFO_KEY}.",
        at=pointer("result", "_meta", SERVER_INFO_KEY),
        thing=SESSION,
        notice=notice,
    )


@check(on=result(by=SERVER))
def result_names_server(answer: Result, missing_name: MissingServerName) -> Verdict:
    if answer.request is None or answer.request.method in OPENERS:
        return None
    verdict = _names_server(answer, "its results", notice=True)
    is_repeat = verdict is not OK and missing_name.is_reported
    return None if is_repeat else verdict


@check(on=result("server/discover", by=SERVER))
def discovery_names_server(answer: Result, missing_name: MissingServerName) -> Verdict:
    verdict = _names_server(answer, "its server/discover result", notice=False)
    missing_name.is_reported |= type(verdict) is Problem
    return verdict


@check(on=result(by=SERVER))
def result_has_a_type(answer: Result) -> Verdict:
    kind, asked = answer.result.get("resultType"), answer.request
    if kind in ("complete", "input_required"):
        return OK
    if not answer.is_object or (asked and is_legacy_attempt(asked)):
        return None
    if answer.key is None and asked is None:
        return None  # It should not have been sent at all, which the checks of IDs report.
    if "resultType" not in answer.result:
        text = 'The result has no `resultType`; for a final result it is "complete".'
    elif type(kind) is not str:
        text = f"`resultType` is {kind_of(kind)}, not a string."
    elif asked is None or asked.client_capabilities is None:
        return None
    elif kind == "task" and "taskId" in answer.result:
        return None  # `task_needs_its_extension` judges it.
    elif asked.client_capabilities.get("extensions"):
        return OK
    else:
        text = (
            f"`resultType` is {quote(kind)}. A client that declares no extension knows only "
            '"complete" and "input_required".'
        )
        return Problem(text, "/result/resultType")
    return Problem(text, "/result/resultType", SESSION)


@check(on=result(by=SERVER, having="taskId"))
def task_needs_its_extension(answer: Result) -> Verdict:
    declared = answer.request.client_capabilities if answer.request else None
    if answer.request is None or declared is None or answer.result.get("resultType") != "task":
        return None
    if extensions.TASKS in extensions.declared_in(declared):
        return OK
    return Problem(
        f"The server answered with a task, but the request does not declare {extensions.TASKS}.",
        at="/result/resultType",
        formerly=Formerly(named("method", answer.request.method), "result_has_a_type"),
    )
