"""Hides credentials: in the text that reports quote, and in what recorders write."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from json.encoder import encode_basestring
from typing import Any, Final

from mcp_trace.trace.secret_patterns import (
    MASK,
    is_credential_name,
    is_secret_name,
    mask,
    mask_urls,
)

__all__ = [
    "MASK",
    "excerpt",
    "mask",
    "mask_document",
    "mask_headers",
    "mask_target",
    "names_credential",
]

_SCHEME: Final = re.compile(
    r"\s*(bearer|basic|dpop|digest|negotiate|ntlm|token|apikey|api-key|oauth|aws4-hmac-sha256)"
    r"(?=\s|$)",
    re.IGNORECASE,
)
_BEARER: Final = re.compile(r"\s*bearer\s+\S", re.IGNORECASE)
_KEY_WORDS: Final = frozenset(
    {"key", "apikey", "token", "secret", "password", "pat", "jwt", "signature", "assertion"}
    | {"auth", "authentication"}
)
_PARAMETER_NAME: Final = re.compile(r"[\w.%\[\]-]{1,64}", re.ASCII)
# These ranges take milliseconds to compile, so they stay as text until a finding needs them.
_UNPRINTABLE: Final = (
    "[\x7f-\x9f\u061c\u200b-\u200f\u2028-\u202e\u2060-\u2069\ufeff\ud800-\udfff\ufffe\uffff]"
)
# How far past an excerpt's end a string is read, so that a secret that starts inside is known.
_LOOKAHEAD: Final = 512
_IN_WORD: Final = r"[^\s\"',;\x80-\U0010ffff]"
_LAST_WORD: Final = rf"(?<!{_IN_WORD}){_IN_WORD}*\Z"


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


def _mask_header(name: str, value: str) -> str:
    if name.startswith(("mcp-", "access-control-")) or not value:
        return value
    if name.endswith("authorization"):
        # A first word that is no known scheme may be the credential itself.
        scheme = _SCHEME.match(value)
        return scheme[1] if scheme else MASK
    if name.endswith("authenticate"):  # a challenge, which is evidence
        return value
    if names_credential(name) or _BEARER.match(value):
        return MASK
    return mask_urls(value) if "=" in value or "@" in value else value


def names_credential(name: str) -> bool:
    """Whether a header, query parameter or environment variable of this name holds one."""
    return is_credential_name(name) or not _KEY_WORDS.isdisjoint(re.split("[-_]", name.lower()))


def mask_target(target: str) -> str:
    """A request's path and query as a trace may hold them: the query keeps its names alone."""
    path, _, query = target.partition("?")
    return f"{path}?{'&'.join(map(_mask_parameter, query.split('&')))}" if query else path


def _mask_parameter(parameter: str) -> str:
    name, _, value = parameter.partition("=")
    # What has no value may itself be a key, with or without Base64's padding.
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


def excerpt(value: object, limit: int = 160) -> str:
    """One line of JSON-like text, of at most `limit` characters, with secrets masked."""
    text = ""
    stack = [_pieces(value, limit, secret=False)]
    while stack and len(text) <= limit:
        piece = next(stack[-1], None)
        if piece is None:
            stack.pop()
        elif isinstance(piece, str):
            text += piece
        else:
            stack.append(_pieces(piece[0], limit, secret=piece[1]))
    return text if len(text) <= limit else text[: max(limit - 1, 0)] + "…"


def _pieces(value: object, limit: int, secret: bool) -> Iterator[str | tuple[object, bool]]:
    """Yields text, and in place of each child the child and whether it is a secret."""
    if isinstance(value, Mapping):
        yield "{"
        for index, (key, item) in enumerate(value.items()):
            yield f"{', ' if index else ''}{_quote(str(key), limit)}: "
            # The object under a secret's name is most often that argument's schema.
            inherited = secret and key not in ("type", "description", "title", "format")
            yield item, inherited or is_secret_name(str(key))
        yield "}"
    elif isinstance(value, list | tuple):
        yield "["
        for index, item in enumerate(value):
            yield ", " if index else ""
            yield item, secret
        yield "]"
    elif value is None or isinstance(value, bool):
        yield json.dumps(value)
    elif secret and value != "":
        yield f'"{MASK}"'
    elif isinstance(value, int) and value.bit_length() > 2000:
        yield f"<an integer of {value.bit_length()} bits>"
    elif isinstance(value, int | float):
        yield json.dumps(value)
    else:
        yield _quote(value if isinstance(value, str) else f"<{type(value).__name__}>", limit)


def _quote(text: str, limit: int) -> str:
    if len(text) <= limit + _LOOKAHEAD:
        shown = mask(text)
    else:
        # The word that the cut splits may be a secret whose telling part lies beyond it.
        shown = mask(re.sub(_LAST_WORD, "", text[: limit + _LOOKAHEAD])) + "…"
    quoted = encode_basestring(shown[: limit + 1])
    return re.sub(_UNPRINTABLE, lambda found: f"\\u{ord(found[0]):04x}", quoted)
