"""Keeps the secrets in `--header`, `--env` and the URL's query out of the trace and messages."""

import json
import re
from collections.abc import Iterator
from typing import Final
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from mcp_trace.capture.probe.settings import Settings
from mcp_trace.trace.redaction import MASK, mask_headers, names_credential
from mcp_trace.trace.secret_patterns import is_credential_name

_SHORTEST: Final = 8
# Replacing these wherever they occur would change what the server said.
_ORDINARY: Final = re.compile(
    r"[a-z]{1,15}|\d{4}-\d\d-\d\d|(application|text)/[a-z+.-]+|https?://[^/@]+/?"
)
_URL_PASSWORD: Final = re.compile(r"://[^\s/:]*:([^\s/]+)@")


def hidden_header(name: str, value: str) -> str:
    """What the trace holds for a header that the user gave: at most its scheme."""
    masked = mask_headers({name: value})[name]
    return masked if name.endswith("authorization") else MASK


class Secrets:
    """Takes the values out of whatever a server sends back."""

    def __init__(self, settings: Settings) -> None:
        forms = {
            form.encode()
            for value in _values(settings)
            if len(value) >= _SHORTEST
            for form in _spellings(value)
        }
        self._forms = sorted(forms, key=len, reverse=True)

    def scrub(self, line: bytes) -> bytes:
        for form in self._forms:
            # The stand-in must stay legal inside a number, a name or a URI.
            line = line.replace(form, b"11111111" if form.isdigit() else b"REDACTED")
        return line


def _values(settings: Settings) -> Iterator[str]:
    for name, value in [*settings.headers.items(), *parse_qsl(urlsplit(settings.url or "").query)]:
        credential = mask_headers({name: value})[name] != value
        parts = [part.partition("=")[2] for part in value.split(";")] if name == "cookie" else []
        for part in (value.rpartition(" ")[2] if credential else value, *parts):
            if _is_secret(name, part):
                yield part
    for name, value in settings.env.items():
        if names_credential(name) and _is_secret(name, value):
            yield value
        for password in _URL_PASSWORD.findall(value):  # such as that of DATABASE_URL
            if not _ORDINARY.fullmatch(password):
                yield from (password, unquote(password))


def _is_secret(name: str, value: str) -> bool:
    """A plain word is a secret in `API_KEY`, but not in `AUTH_MODE`."""
    is_key = is_credential_name(name) or name.lower().endswith("key")
    return is_key or not _ORDINARY.fullmatch(value)


def _spellings(value: str) -> set[str]:
    escaped = json.dumps(value)[1:-1]
    plain = json.dumps(value, ensure_ascii=False)[1:-1]
    return {plain, escaped, escaped.replace("/", r"\/"), quote(value, safe="")}
