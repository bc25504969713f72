"""Checks of the answer to a request for a resource that does not exist."""

import re
from typing import Final

from mcp_trace.checks.refusals import refused_with
from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, Problem, Verdict, quote
from mcp_trace.protocol.json_values import as_list, member
from mcp_trace.protocol.names import INVALID_PARAMS, RESOURCE_NOT_FOUND
from mcp_trace.session.listeners import error, response, result
from mcp_trace.session.memos import Memo, Recent, remember
from mcp_trace.session.messages import is_final, is_legacy_attempt, says
from mcp_trace.session.state.listings import ListedItems
from mcp_trace.session.state.ordinary_errors import OrdinaryErrors
from mcp_trace.session.subjects import SERVER, Error, Response, Result

_SAYS_MISSING: Final = (
    r"(unknown|no such) resource(?! (type|template|scheme))"
    r"|resource:? (with (the )?uri:? )?(\S{1,300} )?(was |is )?(not found|does not exist)"
    r"|no resource (found|registered|matches|with|for|at)\b"
    r"|(could not|cannot|unable to) find (the )?resource\b"
    r"|^(uri )?not found(\.?$|: \S+:)|^unknown uri\b"
)
_URI_IN_TEXT: Final = re.compile(r"""\b[A-Za-z][\w+.-]{0,40}://[^\s"'<>`\\]{1,2000}""")
_SAYS_NO_FILE: Final = r"file not found|no such file|\benoent\b"


def _missing_uri(answer: Response, listed: ListedItems, ordinary: OrdinaryErrors) -> str | None:
    """The URI that was asked for, if the trace shows that there is no such resource."""
    asked = answer.request
    if asked is None or not (type(answer) is Error or asked.event.deliberate):
        return None
    uri = asked.params.get("uri")
    if type(uri) is not str:
        return None
    if isinstance(answer, Error) and (
        answer.code in (RESOURCE_NOT_FOUND, 404) or says(answer, _SAYS_MISSING)
    ):
        return uri
    if uri.startswith("file:") and says(answer, _SAYS_NO_FILE):
        return uri
    if not asked.is_deliberate or listed.may_have_listed(uri) or listed.may_fit_template(uri):
        return None
    if isinstance(answer, Error):
        return None if ordinary.may_explain(answer) else uri
    return uri if "resources/list" in listed.finished else None


@check(on=response("resources/read", by=SERVER))
def missing_resource_gets_not_found(
    answer: Response, listed: ListedItems, ordinary: OrdinaryErrors
) -> Verdict:
    uri = _missing_uri(answer, listed, ordinary)
    if uri is None:
        return None
    is_about_params = isinstance(answer, Error) and answer.code == INVALID_PARAMS
    if is_about_params and not says(answer, f"{_SAYS_MISSING}|{_SAYS_NO_FILE}"):
        return None  # The server may have rejected the URI without looking for the resource.
    # The official SDKs send the newer code on every revision, and only a tester got it here.
    if is_about_params and answer.request and answer.request.is_deliberate:
        return None
    return refused_with(RESOURCE_NOT_FOUND, answer, f"for the missing resource {quote(uri)}")


@check(on=response("resources/read", by=SERVER))
def missing_resource_gets_invalid_params(
    answer: Response, listed: ListedItems, ordinary: OrdinaryErrors
) -> Verdict:
    uri = _missing_uri(answer, listed, ordinary)
    if uri is None or (isinstance(answer, Result) and answer.result.get("contents") == []):
        return None
    if isinstance(answer, Error) and answer.code == RESOURCE_NOT_FOUND:
        return None
    return refused_with(INVALID_PARAMS, answer, f"for the missing resource {quote(uri)}")


@check(on=error("resources/read", by=SERVER, codes=(RESOURCE_NOT_FOUND, INVALID_PARAMS)))
def missing_resource_avoids_old_code(answer: Error) -> Verdict:
    """This code has a check of its own, since the clause on withdrawn codes forbids it too."""
    if answer.request is None or is_legacy_attempt(answer.request):
        return None
    if answer.code == INVALID_PARAMS:
        return OK
    text = "A missing resource got error -32002, as in earlier revisions, not error -32602."
    return Problem(text, "/error/code", see=answer.request)


class MentionedUris(Memo):
    """The URIs that tools and prompts have linked to or named, which no list need hold."""

    def __init__(self) -> None:
        self.uris: Recent[str, None] = Recent()


@remember(on=result("tools/call", "prompts/get", by=SERVER))
def note_mentioned_uris(answer: Result, mentioned: MentionedUris) -> None:
    if "resources" not in answer.session.offered and answer.session.server_capabilities is not None:
        return
    messages = as_list(answer.result.get("messages"))
    for block in as_list(answer.result.get("content")) or [member(m, "content") for m in messages]:
        text, uri = member(block, "text"), member(block, "uri") or member(block, "resource", "uri")
        if type(uri) is str:
            mentioned.uris.put(uri, None)
        elif type(text) is str and "://" in text:
            for found in _URI_IN_TEXT.findall(text):
                mentioned.uris.put(found.rstrip(".,;:)"), None)


@check(on=response("resources/read", by=SERVER))
def missing_resource_is_not_empty_contents(
    answer: Response, listed: ListedItems, ordinary: OrdinaryErrors, mentioned: MentionedUris
) -> Verdict:
    if not isinstance(answer, Result):
        return OK if _missing_uri(answer, listed, ordinary) else None
    uri = answer.request_param("uri")
    if answer.result.get("contents") != [] or type(uri) is not str or not is_final(answer):
        return None
    if listed.may_have_listed(uri) or uri in mentioned.uris or mentioned.uris.has_forgotten:
        return None
    return Problem(
        f"Reading {quote(uri)} gave an empty `contents` array, and nothing in the trace shows "
        "that the resource exists.",
        "/result/contents",
        see=answer.request,
        # It may be a folder or a query that exists and holds nothing.
        notice=uri.endswith("/") or listed.may_fit_template(uri),
    )
