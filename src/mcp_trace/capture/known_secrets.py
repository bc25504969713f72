"""Takes credentials that we know out of text, since servers quote the tokens that they refuse."""

import json
import re
from collections.abc import Iterator, Mapping
from urllib.parse import quote

from mcp_trace.trace.redaction import MASK, mask_headers, names_credential

_JSON_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"')
_MOST_KEPT = 256


def credentials_in(headers: Mapping[str, str], query: Mapping[str, str]) -> Iterator[str]:
    """The tokens, keys and cookie values of a request."""
    for name, value in headers.items():
        if name.lower() == "cookie":
            yield from (cookie.partition("=")[2].strip('" ') for cookie in value.split(";"))
        # An idempotency key is no secret, and can be the request's id.
        elif "idempotency" not in name.lower():
            masked = mask_headers({name: value})[name]
            if masked == MASK or name.lower().endswith("authorization"):
                yield value.strip().rpartition(" ")[2]
    yield from (value for name, value in query.items() if names_credential(name))


class KnownSecrets:
    def __init__(self, min_length: int) -> None:
        """A token under `min_length` could be any word, so it counts only after `Bearer`."""
        self._min_length = min_length
        self._spellings: dict[bytes, None] = {}

    def add(self, token: str, *, is_bearer: bool = True) -> None:
        if len(token) < self._min_length and not is_bearer:
            return
        secret = token if len(token) >= self._min_length else f"Bearer {token}"
        in_json = json.dumps(secret)[1:-1]
        for spelling in (in_json, in_json.replace("/", "\\/"), quote(in_json, safe="")):
            self._spellings[spelling.encode()] = None
        while len(self._spellings) > _MOST_KEPT:
            del self._spellings[next(iter(self._spellings))]

    def scrub(self, json_text: bytes) -> bytes:
        """Mask them inside the strings of a JSON text, which stays valid."""
        if not any(spelling in json_text for spelling in self._spellings):
            return json_text
        return _JSON_STRING.sub(self._scrub_string, json_text)

    def scrub_text(self, text: str) -> str:
        return str(json.loads(self.scrub(json.dumps(text).encode())))

    def _scrub_string(self, found: re.Match[bytes]) -> bytes:
        string = found[0]
        for spelling in self._spellings:
            string = string.replace(spelling, MASK.encode())
        return string
