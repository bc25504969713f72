"""How the parties of a stateless session find a version that both support."""

import re
from typing import Final

from mcp_trace.checks.members import outcome_of
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, SESSION, Problem, Verdict, pointer, quote
from mcp_trace.protocol.json_values import member, strings_in
from mcp_trace.protocol.names import (
    CLIENT_INFO_KEY,
    HEADER_MISMATCH,
    METHOD_NOT_FOUND,
    MISSING_CAPABILITY,
    UNSUPPORTED_VERSION,
    VERSION_HEADER,
    VERSION_KEY,
)
from mcp_trace.protocol.revisions import DATE, STATELESS_REVISIONS, is_date
from mcp_trace.session.context import Evidence
from mcp_trace.session.listeners import error, request, response
from mcp_trace.session.messages import (
    error_text,
    has_only_valid_meta,
    may_be_gateway_refusal,
    status_of,
)
from mcp_trace.session.state.versions import SupportedVersions, is_invented, listed_in
from mcp_trace.session.subjects import CLIENT, SERVER, Error, Request, Response

_SAYS_UNSUPPORTED: Final = re.compile(r"unsupported (?:mcp )?protocol ?version")
_ACCESS_REFUSALS: Final = (401, 403, 407, 429)
_OTHER_REFUSALS: Final = (None, METHOD_NOT_FOUND, HEADER_MISMATCH, MISSING_CAPABILITY)


@check(on=error(by=SERVER, codes=(UNSUPPORTED_VERSION,)))
def unsupported_version_error_lists_versions(answer: Error) -> Verdict:
    listed = member(answer.error, "data", "supported")
    if listed and listed_in(answer) == listed:
        return OK
    seen = "is missing" if listed is None else f"is {quote(listed)}"
    return Problem(
        f"Error -32022 must list the server's versions, as strings, but `data.supported` {seen}.",
        at="/error/data/supported",
        thing=SESSION,
    )


@check(on=response(by=SERVER))
def unsupported_version_is_refused(answer: Response, supported: SupportedVersions) -> Verdict:
    asked = answer.request
    version = asked.meta.get(VERSION_KEY) if asked else None
    if asked is None or type(version) is not str or version in supported.versions:
        return None
    if isinstance(answer, Error) and answer.code == UNSUPPORTED_VERSION:
        return OK
    # A client may call server/discover with any version, to learn which ones are supported.
    is_unlisted = bool(supported.versions) and asked.method != "server/discover"
    if not (is_unlisted or is_invented(version, asked)):
        return None
    if asked.exchange and asked.exchange.header(VERSION_HEADER) not in (None, version):
        return None  # The server should refuse it for the mismatch, not for the version.
    if isinstance(answer, Error):
        if answer.code in _OTHER_REFUSALS or may_be_gateway_refusal(answer):
            return None
        if not (has_only_valid_meta(asked) or _SAYS_UNSUPPORTED.search(error_text(answer))):
            return None
    got, at = outcome_of(answer)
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
def client_picks_a_listed_version(asked: Request, supported: SupportedVersions) -> Verdict:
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


@check(on=error("initialize", by=SERVER))
def initialize_refusal_names_a_revision(answer: Error, supported: SupportedVersions) -> Verdict:
    texts = strings_in(answer.payload["error"], with_keys=True)
    named = {found for text in texts for found in DATE.findall(text) if is_date(found)}
    # An error that only repeats the version which it refuses names none that would work.
    requested = answer.request_param("protocolVersion")
    if any(date != requested or date in STATELESS_REVISIONS for date in named):
        return OK
    status = status_of(answer) or 200
    if status in _ACCESS_REFUSALS or status > 500:
        return None
    # A server that supports both kinds of revision reads this `initialize` as a stateless
    # request. No older client sends one like it.
    if supported.includes_legacy and answer.request and VERSION_KEY in answer.request.meta:
        return None
    return Problem(
        "The error that refuses `initialize` names no protocol version that would work, "
        "and it is all that the user of an older client gets to see.",
        at="/error",
    )
