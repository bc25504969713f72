"""Checks that the URIs of resources follow RFC 3986."""

import re
from collections.abc import Iterator
from typing import Final

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, Problem, Verdicts, named, pointer, quote
from mcp_trace.protocol.json_values import as_list, as_object
from mcp_trace.session.listeners import result
from mcp_trace.session.subjects import SERVER, Result

_SCHEME: Final = r"[A-Za-z][A-Za-z0-9+.-]*"
_NEVER_IN_A_URI: Final = r'[^\x21-\x7e]|["<>\\^`{|}]|%(?![0-9A-Fa-f]{2})'
_ENCODED_BY_EXPANSION: Final = r"[^\x00-\x9f]"
"""RFC 6570 lets a template hold these characters unencoded."""
_ENDS_A_HOST: Final = ("/", "?", "#", "+")
"""A template variable with one of these operators may end the host."""
_STANDARD_SCHEMES: Final = ("http:", "https:", "file:", "git:")
_URIS_IN: Final = {
    "resources/list": ("resources", "uri", "resource"),
    "resources/templates/list": ("resourceTemplates", "uriTemplate", "resource-template"),
    "resources/read": ("contents", "uri", "resource"),
}


def uri_flaw(uri: str) -> str | None:
    """Says what is wrong with the URI, as the end of a sentence."""
    scheme, colon, rest = uri.partition(":")
    if not colon:
        return "has no scheme"
    if not re.fullmatch(_SCHEME, scheme):
        return f"has the scheme {quote(scheme)}, which RFC 3986 does not allow"
    if found := re.search(_NEVER_IN_A_URI, uri):
        return f"holds {quote(found[0])}, which must be percent-encoded"
    if rest.count("#") > 1:
        return 'holds a second "#", which must be percent-encoded'
    host = re.split("[/?#]", rest[2:])[0].rpartition("@")[2] if rest.startswith("//") else ""
    port = host.rpartition("]")[2].partition(":")[2]
    return (
        "has a colon in its host, but no port number after it" if port.strip("0123456789") else None
    )


def _expanded(template: str) -> str | None:
    """Puts a digit, which fits anywhere, for each variable. Gives None if one may be the scheme."""
    start, brace, _ = template.partition("{")
    if brace and (not start or re.fullmatch(_SCHEME, start)):
        return None
    scheme, colon, rest = template.partition(":")
    encoded = scheme + colon + re.sub(_ENCODED_BY_EXPANSION, "0", rest)
    return re.sub(r"\{([^{}]?)[^{}]*+\}", lambda v: "/0" if v[1] in _ENDS_A_HOST else "0", encoded)


def _is_template(uri: str) -> bool:
    """Braces around anything but variable names, as in JSON, are only unencoded characters."""
    return re.search(r"\{[+#./;?&]?\w[\w.,:*]*\}", uri) is not None


def _uris(answer: Result) -> Iterator[tuple[str, Problem | None]]:
    if answer.request is None:
        return
    member, key, kind = _URIS_IN[answer.request.method]
    for index, item in enumerate(as_list(answer.result.get(member))):
        uri = as_object(item).get(key)
        if type(uri) is not str or uri == answer.request.params.get("uri"):
            continue  # The server only echoes the client's URI.
        judged = _expanded(uri) if key == "uriTemplate" else uri
        if judged is None:
            continue
        if flaw := uri_flaw(judged):
            if key == "uri" and _is_template(uri):
                flaw = "is a template, which belongs in resources/templates/list as a `uriTemplate`"
            at = pointer("result", member, index, key)
            yield uri, Problem(f"The URI {quote(uri)} {flaw}.", at, named(kind, uri))
        else:
            yield uri, None


def _is_standard(uri: str) -> bool:
    return uri[:6].lower().startswith(_STANDARD_SCHEMES)


@check(on=result(*_URIS_IN, by=SERVER))
def resource_uri_is_well_formed(answer: Result) -> Verdicts:
    return (problem or OK for uri, problem in _uris(answer) if not _is_standard(uri))


@check(on=result("resources/list", "resources/templates/list", by=SERVER))
def standard_uri_is_well_formed(page: Result) -> Verdicts:
    for uri, problem in _uris(page):
        if _is_standard(uri):
            if problem is not None:
                problem.thing = named("scheme", uri.partition(":")[0].lower())
            yield problem or OK
