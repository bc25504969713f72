"""How the parties find a version that both support, on 2026-07-28."""

import re
from collections.abc import Iterator
from datetime import date
from typing import Final

from mcp_trace.checks.base.common import error_text, is_preempted, is_well_formed, status_of
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, pointer, quote
from mcp_trace.protocol.names import (
    CAPABILITIES_KEY,
    CLIENT_INFO_KEY,
    HEADER_MISMATCH,
    METHOD_NOT_FOUND,
    MISSING_CAPABILITY,
    UNSUPPORTED_VERSION,
    VERSION_HEADER,
    VERSION_KEY,
)
from mcp_trace.protocol.revisions import HANDSHAKE_REVISIONS, MODERN, REVISIONS
from mcp_trace.session.context import Evidence
from mcp_trace.session.listeners import error, request, response, result
from mcp_trace.session.memos import Memo, remember
from mcp_trace.session.subjects import (
    CLIENT,
    SERVER,
    Error,
    Request,
    Response,
    Result,
    as_list,
    as_object,
)

_DATE: Final = re.compile(r"(?<![0-9])[0-9]{4}-[0-9]{2}-[0-9]{2}(?![0-9])")
_SAYS_UNSUPPORTED: Final = re.compile(r"unsupported (?:mcp )?protocol ?version")
_NOT_ABOUT_THE_REQUEST: Final = (401, 403, 407, 429)
_OTHER_REFUSALS: Final = (None, METHOD_NOT_FOUND, HEADER_MISMATCH, MISSING_CAPABILITY)
_BEFORE_MCP: Final = "2024"
_FAR_OFF: Final = "2050"
"""From here on a date is a placeholder, such as 2099-01-01."""


class Supported(Memo):
    """The versions that the server has said it supports."""

    def __init__(self) -> None:
        self.versions: list[str] = []
        self.line = 0
        self.refusal: Error | None = None
        """The newest error -32022 that lists any."""

    @property
    def includes_legacy(self) -> bool:
        return any(version in HANDSHAKE_REVISIONS for version in self.versions)

    @property
    def is_modern_only(self) -> bool:
        return bool(self.versions) and min(self.versions) >= MODERN


def listed_in(answer: Error) -> list[str]:
    return _texts(as_object(answer.error.get("data")).get("supported"))


def _texts(value: object) -> list[str]:
    return [item for item in as_list(value) if type(item) is str]


@remember(on=[error(by=SERVER, codes=(UNSUPPORTED_VERSION,)), result("server/discover", by=SERVER)])
def note_supported_versions(answer: Error | Result, supported: Supported) -> None:
    if isinstance(answer, Error):
        versions = listed_in(answer)
        supported.refusal = answer if versions else supported.refusal
    else:
        versions = _texts(answer.result.get("supportedVersions"))
    if versions:
        supported.versions, supported.line = versions, answer.event.line


def refusal_has_status_400(answer: Error, reason: str) -> Verdict:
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
    return refusal_has_status_400(answer, "an unsupported version")


@check(on=error(by=SERVER, codes=(UNSUPPORTED_VERSION,)))
def unsupported_version_error_lists_versions(answer: Error) -> Verdict:
    listed = as_object(answer.error.get("data")).get("supported")
    if listed and listed_in(answer) == listed:
        return OK
    seen = "is missing" if listed is None else f"is {quote(listed)}"
    return Problem(
        f"Error -32022 must list the server's versions, as strings, but `data.supported` {seen}.",
        at="/error/data/supported",
        thing=SESSION,
    )


def is_invented(version: str, asked: Request) -> bool:
    """No server can implement it: it is no date, predates the protocol, or was made up."""
    if version in REVISIONS:
        return False
    return asked.is_deliberate or not could_be_a_revision(version)


def could_be_a_revision(version: str) -> bool:
    return "draft" in version.lower() or (is_date(version) and _BEFORE_MCP <= version < _FAR_OFF)


def _has_no_other_fault(asked: Request) -> bool:
    has_capabilities = type(asked.meta.get(CAPABILITIES_KEY)) is dict
    return has_capabilities and len(asked.params) == 1 and is_well_formed(asked)


@check(on=response(by=SERVER))
def unsupported_version_is_refused(answer: Response, supported: Supported) -> Verdict:
    asked = answer.request
    version = asked.meta.get(VERSION_KEY) if asked else None
    if asked is None or type(version) is not str or version in supported.versions:
        return None
    if isinstance(answer, Error) and answer.code == UNSUPPORTED_VERSION:
        return OK
    # A client may learn the versions from a discovery that it made with none of them.
    is_unlisted = bool(supported.versions) and asked.method != "server/discover"
    if not (is_unlisted or is_invented(version, asked)):
        return None
    if asked.exchange and asked.exchange.header(VERSION_HEADER) not in (None, version):
        return None  # the mismatch is what it should be refused for
    got, at = "a result", ""
    if isinstance(answer, Error):
        if answer.code in _OTHER_REFUSALS or is_preempted(answer):
            return None
        if not (_has_no_other_fault(asked) or _SAYS_UNSUPPORTED.search(error_text(answer))):
            return None
        got, at = f"error {quote(answer.code)}", "/error/code"
    return Problem(
        f"A request for version {quote(version)}, which the server does not "
        f"{'list as supported' if is_unlisted else 'implement'}, got {got}, not error -32022.",
        at=at,
        thing=SESSION,
        see=supported.line if is_unlisted else asked,
    )


def _is_another_client(asked: Request, refused: Request | None) -> bool:
    if refused is None or asked.session.has(Evidence.ONE_CLIENT):
        return False
    ours, theirs = (r.meta.get(CLIENT_INFO_KEY) for r in (asked, refused))
    return ours is not None and theirs is not None and ours != theirs


@check(on=request(by=CLIENT, having="_meta"), needs=Evidence.ORDER)
def client_picks_a_listed_version(asked: Request, supported: Supported) -> Verdict:
    refusal = supported.refusal
    if refusal is None:
        return None
    version, listed = asked.meta.get(VERSION_KEY), listed_in(refusal)
    if type(version) is not str or _is_another_client(asked, refusal.request):
        return None
    if version in listed:
        return OK
    return Problem(
        f"The request declares version {quote(version)} after the server listed {quote(listed)}.",
        at=pointer("params", "_meta", VERSION_KEY),
        thing=SESSION,
        see=refusal,
    )


def _strings_in(root: object) -> Iterator[str]:
    stack = [root]
    while stack:
        value = stack.pop()
        if type(value) is str:
            yield value
        elif type(value) is dict:
            stack += [*value, *value.values()]
        elif type(value) is list:
            stack += value


def is_date(text: str) -> bool:
    try:
        date.fromisoformat(text)
    except ValueError:
        return False
    return _DATE.fullmatch(text) is not None


@check(on=error("initialize", by=SERVER))
def initialize_refusal_names_a_revision(answer: Error, supported: Supported) -> Verdict:
    texts = _strings_in(answer.payload["error"])
    if any(is_date(found) for text in texts for found in _DATE.findall(text)):
        return OK
    status = status_of(answer) or 200
    if status in _NOT_ABOUT_THE_REQUEST or status > 500:
        return None
    # A server of both eras serves this one as a stateless request, which no older client sends.
    if supported.includes_legacy and answer.request and VERSION_KEY in answer.request.meta:
        return None
    return Problem(
        "The error that refuses `initialize` names no protocol version, "
        "and it is all that the user of an older client gets to see.",
        at="/error",
    )
