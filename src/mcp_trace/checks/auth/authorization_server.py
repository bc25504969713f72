"""Checks of the authorization server's metadata, and of the OAuth steps in a recording."""

from typing import Final

from mcp_trace.checks.registry import check
from mcp_trace.checks.verdicts import OK, Problem, Thing, Verdict, Verdicts, named, quote
from mcp_trace.protocol.json_values import Json, as_list, as_object
from mcp_trace.session.authorization import (
    OPENID_METADATA,
    Url,
    parse_url,
    went_to,
)
from mcp_trace.session.listeners import side_fetch
from mcp_trace.session.memos import Recent, TraceMemo, remember
from mcp_trace.session.state.oauth import MOST_KEPT, OAuthEvidence
from mcp_trace.session.subjects import CLIENT, SERVER, SideFetch

_PKCE: Final = "code_challenge_methods_supported"
_ISS: Final = "authorization_response_iss_parameter_supported"
_ENDPOINTS: Final = (
    *("issuer", "authorization_endpoint", "token_endpoint", "registration_endpoint"),
    *("revocation_endpoint", "introspection_endpoint", "jwks_uri"),
)


def _member(name: str) -> Thing:
    return named("document", "oauth-authorization-server", name)


class AuthorizationEndpoints(TraceMemo):
    def __init__(self) -> None:
        self.endpoints: Recent[Url, tuple[frozenset[str], int]] = Recent(MOST_KEPT)
        """For each endpoint, the features that any metadata has offered, and the latest line."""

    def at(self, fetch: SideFetch) -> tuple[frozenset[str], int] | None:
        found = [offer for url, offer in self.endpoints.items() if went_to(fetch, url)]
        return found[0] if len(found) == 1 else None


@remember(on=side_fetch(by=SERVER))
def note_server_metadata(
    fetch: SideFetch, advertised: AuthorizationEndpoints, oauth: OAuthEvidence
) -> None:
    document = oauth.server_metadata(fetch) or {}
    url = parse_url(document.get("authorization_endpoint"))
    if url.is_web:
        offered = {name for name in (_PKCE, _ISS) if document.get(name) not in (None, False)}
        before, _ = advertised.endpoints.get(url, (frozenset[str](), 0))
        advertised.endpoints.put(url, (before | offered, fetch.event.line))


@check(on=side_fetch(by=SERVER))
def server_metadata_is_well_formed(fetch: SideFetch, oauth: OAuthEvidence) -> Verdict:
    document = oauth.server_metadata(fetch)
    if document is None:
        return None
    if parse_url(document.get("issuer")).is_web:
        return _missing_endpoint(document) or OK
    seen = f"is {quote(document['issuer'])}, not a URL" if "issuer" in document else "is missing"
    return Problem(
        f"In the authorization server's metadata, `issuer` {seen}.", thing=_member("issuer")
    )


def _missing_endpoint(document: Json) -> Problem | None:
    """The code flow needs both endpoints, at absolute URLs."""
    grants = document.get("grant_types_supported", ["authorization_code"])
    if "authorization_code" not in as_list(grants):
        return None
    if "code" not in as_list(document.get("response_types_supported")):
        return None
    for name in ("authorization_endpoint", "token_endpoint"):
        if not parse_url(document.get(name)).is_web:
            seen = f"is {quote(document[name])}, not a URL" if name in document else "is missing"
            return Problem(
                f"In the authorization server's metadata, `{name}` {seen}.", thing=_member(name)
            )
    return None


@check(on=side_fetch(by=SERVER))
def server_metadata_names_its_issuer(fetch: SideFetch, oauth: OAuthEvidence) -> Verdict:
    issuer = (oauth.server_metadata(fetch) or {}).get("issuer")
    sought = oauth.issuers_sought(fetch) if parse_url(issuer).is_web else []
    if not sought:
        return None
    if issuer in sought:
        return OK
    return Problem(
        f"The metadata's `issuer` is {quote(issuer)}, but the resource metadata calls this "
        f"authorization server {quote(sought[0])}. The two must be identical.",
        thing=_member("issuer"),
        see=oauth.issuers[sought[0]],
        # Many libraries add or drop a last slash on both sides before they compare.
        notice=parse_url(issuer) in map(parse_url, sought),
    )


@check(on=side_fetch(by=SERVER))
def authorization_server_offers_registration(fetch: SideFetch, oauth: OAuthEvidence) -> Verdict:
    document = oauth.server_metadata(fetch)
    if document is None or "authorization_endpoint" not in document:
        return None
    if document.get("registration_endpoint"):
        return OK
    return Problem(
        "The authorization server's metadata has no `registration_endpoint`, "
        "so a new client cannot register itself.",
        thing=_member("registration_endpoint"),
        # Later revisions put client ID metadata documents in the place of registration.
        notice=document.get("client_id_metadata_document_supported") is True,
    )


@check(on=side_fetch(by=SERVER))
def openid_metadata_lists_pkce_methods(fetch: SideFetch, oauth: OAuthEvidence) -> Verdict:
    document = oauth.server_metadata(fetch)
    if document is None or OPENID_METADATA not in fetch.path:
        return None
    if type(document.get(_PKCE)) is list:
        return OK
    return Problem(
        f"The OpenID configuration has no `{_PKCE}` array, so clients must refuse to sign in.",
        thing=_member(_PKCE),
    )


@check(on=side_fetch(by=SERVER))
def authorization_server_uses_https(fetch: SideFetch, oauth: OAuthEvidence) -> Verdict:
    """Plain HTTP on loopback is usual in tests, and says nothing about the deployment."""
    issuers = (oauth.resource_metadata(fetch) or {}).get("authorization_servers")
    document = oauth.server_metadata(fetch) or {}
    verdict: Verdict = None
    for given in (*as_list(issuers), *map(document.get, _ENDPOINTS)):
        url = parse_url(given)
        if url.scheme == "http" and not url.is_loopback:
            return Problem(
                f"The authorization server is reached over plain HTTP, at {quote(given)}.",
                thing=_member("https"),
                notice=url.is_private,
            )
        if url.scheme == "https":
            verdict = OK
    return verdict


@check(on=side_fetch(by=CLIENT))
def client_stops_without_pkce(fetch: SideFetch, advertised: AuthorizationEndpoints) -> Verdict:
    offer = advertised.at(fetch)
    if offer is None:
        return None
    if _PKCE in offer[0]:
        return OK
    return Problem(
        f"The client went on to the authorization endpoint, though the metadata has no `{_PKCE}`.",
        thing=_member(_PKCE),
        see=offer[1],
    )


@check(on=side_fetch(by=SERVER), blames=CLIENT)
def redirect_uris_are_local_or_https(fetch: SideFetch) -> Verdicts:
    """The body of a registration is not recorded, but the answer repeats it."""
    document = as_object(fetch.event.document)
    if fetch.request is None or fetch.event.status not in (200, 201) or "client_id" not in document:
        return
    for given in as_list(document.get("redirect_uris")):
        url = parse_url(given)
        if url.scheme == "https" or url.is_loopback:
            yield OK
        elif type(given) is str:
            yield Problem(
                f"The client registered the redirect URI {quote(given)}, "
                "which is neither on localhost nor HTTPS.",
                thing=named("document", "registration", "redirect_uris"),
                on=fetch.request,
                see=fetch,
            )


def _granting_redirect(fetch: SideFetch, advertised: AuthorizationEndpoints) -> Url | None:
    """The URL to which the authorization endpoint redirected the browser with a code."""
    location = parse_url((fetch.headers or {}).get("location"))
    return location if location.has_parameter("code") and advertised.at(fetch) else None


@check(on=side_fetch(by=SERVER))
def authorization_response_names_issuer(
    fetch: SideFetch, advertised: AuthorizationEndpoints
) -> Verdict:
    location = _granting_redirect(fetch, advertised)
    if location is None:
        return None
    if location.has_parameter("iss"):
        return OK
    return Problem(
        "The redirect that carries the authorization code has no `iss` parameter.",
        thing=named("header", "location", "iss"),
    )


@check(on=side_fetch(by=SERVER))
def issuer_parameter_is_advertised(fetch: SideFetch, advertised: AuthorizationEndpoints) -> Verdict:
    location, offer = _granting_redirect(fetch, advertised), advertised.at(fetch)
    if location is None or offer is None or not location.has_parameter("iss"):
        return None
    if _ISS in offer[0]:
        return OK
    return Problem(
        f"The redirect has an `iss` parameter, but the metadata does not set `{_ISS}`.",
        thing=_member(_ISS),
        see=offer[1],
    )
