"""Masks the credentials in headers, request targets and OAuth bodies before a trace holds them."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, Final

from mcp_trace.secrets.patterns import MASK, is_credential_name, mask_urls, replace_spans
from mcp_trace.secrets.printed import passwords_in_addresses
from mcp_trace.secrets.text import mask

_SCHEME: Final = re.compile(
    r"\s*(bearer|basic|dpop|digest|negotiate|ntlm|token|apikey|api-key|oauth|aws4-hmac-sha256)"
    r"(?=\s|$)",
    re.IGNORECASE,
)
_BEARER: Final = re.compile(r"\s*bearer\s+\S", re.IGNORECASE)
_KEY_WORDS: Final = frozenset(
    {"key", "apikey", "token", "secret", "password", "pat", "jwt", "signature", "assertion"}
    | {"auth", "authentication", "pass"}
)
_PARAMETER_NAME: Final = re.compile(r"[\w.%\[\]-]{1,64}", re.ASCII)


def mask_headers(headers: Mapping[str, str] | Iterable[tuple[str, str]]) -> dict[str, str]:
    """The headers as a trace may hold them. Repeated ones are joined, as HTTP allows.

    `Mcp-Session-Id` and the other `Mcp-` headers stay, since they are evidence.
    """
    masked: dict[str, str] = {}
    spellings: dict[str, str] = {}
    for given, value in headers.items() if isinstance(headers, Mapping) else headers:
        name = spellings.setdefault(given.lower(), str(given))
        value = _mask_header(name.lower(), value)
        masked[name] = f"{masked[name]}, {value}" if name in masked else value
    return masked


def mask_given_header(name: str, value: str) -> str:
    """What a trace holds for a header that the user gave: at most its scheme."""
    return _mask_header(name, value) if name.endswith("authorization") else MASK


def _mask_header(name: str, value: str) -> str:
    if name.startswith(("mcp-", "access-control-")) or not value:
        return value
    if name.endswith("authorization"):
        # A first word that is no known scheme may be the credential itself.
        scheme = _SCHEME.match(value)
        return scheme[1] if scheme else MASK
    if name.endswith("authenticate"):  # a challenge, which is evidence
        return value
    if may_hold_credential(name) or _BEARER.match(value):
        return MASK
    return mask_urls(replace_spans(value, passwords_in_addresses(value)))


def may_hold_credential(name: str) -> bool:
    """A wider test than `is_credential_name`, for headers, query parameters and variables."""
    return is_credential_name(name) or not _KEY_WORDS.isdisjoint(re.split("[-_]", name.lower()))


def mask_target(target: str) -> str:
    """A request's path and query as a trace may hold them: only the query's names stay."""
    path, _, query = target.partition("?")
    return f"{path}?{'&'.join(map(_mask_parameter, query.split('&')))}" if query else path


def _mask_parameter(parameter: str) -> str:
    name, _, value = parameter.partition("=")
    # A parameter without a value may itself be a key, with or without Base64's padding.
    if not value.strip("=") or not _PARAMETER_NAME.fullmatch(name):
        return MASK
    return f"{mask(name)}={MASK}"


def mask_document(value: Any) -> Any:
    """A copy of an OAuth body, or of any JSON value, with its credentials masked."""
    if isinstance(value, dict):
        return {
            key: MASK if _holds_credential(key, item) else mask_document(item)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [mask_document(item) for item in value]
    # Metadata is judged by its URLs, in which a tenant's id can look like a token.
    if isinstance(value, str):
        return mask_urls(value) if value.startswith(("http://", "https://")) else mask(value)
    return value


def _holds_credential(key: str, value: object) -> bool:
    return isinstance(value, str) and (is_credential_name(key) or key in ("code", "assertion"))
