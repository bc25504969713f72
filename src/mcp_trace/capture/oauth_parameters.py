"""Picks out the OAuth parameters of an exchange, for the `oauth` member of its events.

A secret becomes a label: a keyed hash whose key is never stored. Equal secrets have equal labels
within one trace, and a label helps nobody to guess its secret.
"""

import base64
import hashlib
import hmac
import secrets
from collections.abc import Mapping
from contextlib import suppress
from typing import Final
from urllib.parse import parse_qsl, unquote_plus

from mcp_trace.capture.messages import parse_json
from mcp_trace.protocol.json_values import Json, as_list, as_object
from mcp_trace.secrets import MASK, mask_urls

_PUBLIC: Final = (
    *("response_type", "grant_type", "redirect_uri", "scope", "resource", "iss"),
    *("code_challenge_method", "application_type"),
)
_SECRET: Final = (
    *("client_id", "client_secret", "client_assertion", "code", "state", "code_challenge"),
    *("code_verifier", "access_token", "refresh_token", "request", "request_uri"),
)
_SIGNS_OF_A_REQUEST: Final = frozenset(
    ("response_type", "grant_type", "redirect_uri", "redirect_uris")
)


def s256(verifier: str) -> str:
    """The PKCE challenge of a verifier."""
    digest = hashlib.sha256(verifier.encode(errors="replace")).digest()
    return base64.urlsafe_b64encode(digest).decode().rstrip("=")


def basic_credentials(header: str) -> dict[str, str]:
    scheme, _, encoded = header.partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            name, _, password = base64.b64decode(encoded).decode().partition(":")
            return {"client_id": unquote_plus(name), "client_secret": unquote_plus(password)}
    return {}


def bearer_token(header: str) -> str:
    scheme, _, token = header.strip().partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def body_parameters(body: bytes) -> Json:
    """The members of a JSON object, or the fields of a form."""
    try:
        return as_object(parse_json(body))
    except (ValueError, RecursionError):
        return dict(parse_qsl(body.decode(errors="replace")))


class OAuthParameters:
    """Every method gives None for traffic that is not OAuth."""

    def __init__(self) -> None:
        self._key = secrets.token_bytes(32)
        self._has_seen_tokens = False

    def of_request(self, target: str, authorization: str, body: bytes) -> Json | None:
        sent = _query(target) | body_parameters(body)
        # Values that another recorder has masked cannot be compared.
        if _SIGNS_OF_A_REQUEST.isdisjoint(sent) or MASK in sent.values():
            return None
        kept = self._kept(sent | basic_credentials(authorization))
        if type(verifier := sent.get("code_verifier")) is str:
            kept["code_verifier_s256"] = self._label(s256(verifier))
        if "redirect_uris" in sent:
            uris = as_list(sent["redirect_uris"])
            kept["redirect_uris"] = [_masked(uri) for uri in uris if type(uri) is str]
        return kept

    def of_mcp_request(self, authorization: str) -> Json | None:
        """A token's label is of use only where the trace shows tokens being issued."""
        token = bearer_token(authorization) if self._has_seen_tokens else ""
        return self._kept({"access_token": token}) or None

    def of_redirect(self, location: str) -> Json | None:
        sent = _query(location)
        return self._kept(sent) if sent.get("code", MASK) != MASK else None

    def of_document(self, document: object) -> Json | None:
        sent = as_object(document)
        self._has_seen_tokens |= "access_token" in sent
        return self._kept(sent) if "access_token" in sent or "client_id" in sent else None

    def _kept(self, sent: Mapping[str, object]) -> Json:
        kept: Json = {}
        for name in (*_PUBLIC, *_SECRET):
            if type(value := sent.get(name)) is str and value not in ("", MASK):
                is_public = name in _PUBLIC or (name == "client_id" and "://" in value)
                kept[name] = _masked(value) if is_public else self._label(value)
        return kept

    def _label(self, secret: str) -> str:
        return "#" + hmac.digest(self._key, secret.encode(errors="replace"), "sha256").hex()[:12]


def _query(url: str) -> Json:
    return dict(parse_qsl(url.partition("#")[0].partition("?")[2]))


def _masked(text: str) -> str:
    return mask_urls(text.encode(errors="replace").decode())
