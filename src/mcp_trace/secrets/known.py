"""Removes credentials whose values we know, since servers quote the tokens that they refuse."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import Final
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from mcp_trace.secrets.http import mask_headers, may_hold_credential
from mcp_trace.secrets.patterns import MASK, is_credential_name
from mcp_trace.secrets.text import secrets_in

_JSON_STRING: Final = re.compile(rb'"(?:[^"\\]++|\\.)*+"')
_URL_PASSWORD: Final = re.compile(r"://[^\s/:]*:([^\s/]+)@")
# Replacing a word, a date, a media type or an origin everywhere would change what the server said.
_ORDINARY_VALUE: Final = re.compile(
    r"[a-z]{1,15}|\d{4}-\d\d-\d\d|(application|text)/[a-z+.-]+|https?://[^/@]+/?"
)


class KnownSecrets:
    """A set of secrets, each in every spelling that it can have in JSON or in a URL."""

    def __init__(self, min_length: int, max_spellings: int | None = 256) -> None:
        """A token under `min_length` could be any word, so it counts only after `Bearer`.

        A proxy can see any number of tokens, so past `max_spellings` the oldest are forgotten.
        """
        self._min_length = min_length
        self._max_spellings = max_spellings
        self._spellings: dict[bytes, None] = {}

    def add(self, token: str, *, is_bearer: bool = True) -> None:
        if len(token) < self._min_length and not is_bearer:
            return
        secret = token if len(token) >= self._min_length else f"Bearer {token}"
        self._spellings.update(dict.fromkeys(_spellings_of(secret)))
        while self._max_spellings and len(self._spellings) > self._max_spellings:
            del self._spellings[next(iter(self._spellings))]

    def scrub(self, json_text: bytes) -> bytes:
        """Writes `[masked]` for each secret inside the strings of a JSON text."""
        found = self._found_in(json_text)

        def scrub_string(match: re.Match[bytes]) -> bytes:
            string = match[0]
            for spelling in found:
                string = string.replace(spelling, MASK.encode())
            return string

        return _JSON_STRING.sub(scrub_string, json_text) if found else json_text

    def scrub_text(self, text: str) -> str:
        return str(json.loads(self.scrub(json.dumps(text).encode())))

    def redact(self, text: bytes) -> bytes:
        """Replaces each secret with text that is still legal inside a number, a name or a URI."""
        for spelling in self._found_in(text):
            text = text.replace(spelling, b"11111111" if spelling.isdigit() else b"REDACTED")
        return text

    def _found_in(self, text: bytes) -> list[bytes]:
        """The longest comes first, since one secret can contain another."""
        found = [spelling for spelling in self._spellings if spelling in text]
        return sorted(found, key=len, reverse=True)


def _spellings_of(secret: str) -> list[bytes]:
    escaped = json.dumps(secret)[1:-1]
    plain = json.dumps(secret, ensure_ascii=False)[1:-1]
    in_url = quote(secret, safe="", errors="backslashreplace")
    spellings = (escaped, escaped.replace("/", r"\/"), quote(escaped, safe=""), plain, in_url)
    return [spelling.encode(errors="backslashreplace") for spelling in spellings]


def credentials_in(headers: Mapping[str, str], query: Mapping[str, str]) -> Iterator[str]:
    """The tokens, keys and cookie values of a request."""
    for name, value in headers.items():
        if name.lower() == "cookie":
            yield from (cookie.strip('" ') for cookie in _cookie_values(value))
        # An idempotency key is no secret, and can be the request's id.
        elif "idempotency" not in name.lower():
            masked = mask_headers({name: value})[name]
            if masked == MASK or name.lower().endswith("authorization"):
                yield value.strip().rpartition(" ")[2]
    yield from (value for name, value in query.items() if may_hold_credential(name))


def given_secrets(
    headers: Mapping[str, str], url: str | None, env: Mapping[str, str], command: Sequence[str] = ()
) -> KnownSecrets:
    """The secrets among the headers, URL, variables and command line that a user gave."""
    values: list[str] = []
    for name, value in [*headers.items(), *parse_qsl(urlsplit(url or "").query)]:
        is_credential = mask_headers({name: value})[name] != value
        parts = [value.rpartition(" ")[2] if is_credential else value]
        parts += _cookie_values(value) if name == "cookie" else []
        values += (part for part in parts if _is_secret(name, part))
    for name, value in env.items():
        if may_hold_credential(name) and _is_secret(name, value):
            values.append(value)
        for password in _URL_PASSWORD.findall(value):  # such as that of DATABASE_URL
            if not _ORDINARY_VALUE.fullmatch(password):
                values += password, unquote(password)
    values += secrets_in(shlex.join(command))
    secrets = KnownSecrets(min_length=8, max_spellings=None)
    for value in values:
        secrets.add(value, is_bearer=False)
    return secrets


def _cookie_values(header: str) -> list[str]:
    return [cookie.partition("=")[2] for cookie in header.split(";")]


def _is_secret(name: str, value: str) -> bool:
    """A plain word is a secret in `API_KEY`, but not in `AUTH_MODE`."""
    is_key = is_credential_name(name) or name.lower().endswith("key")
    return is_key or not _ORDINARY_VALUE.fullmatch(value)
